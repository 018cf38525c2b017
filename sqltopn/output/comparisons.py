"""A comparison for people: the rankings side by side, the reasons, and the costs."""

import textwrap
from collections.abc import Iterator

from sqltopn.model.jobs import Comparison, Verdict
from sqltopn.output.grid import NULL, Grid
from sqltopn.output.rankings import show_cell
from sqltopn.output.text import BOLD, DIM, RED, Screen, safe_cell
from sqltopn.runtime.engine import Row

MARKS = {
    "missing": "-",
    "intruding": "+",
    "repeated": "*",
    "misplaced": "~",
    "undercounted": "<",
    "overcounted": ">",
}
_SIDE_BY_SIDE = 2
_MOST_REASONS = 25


def _label(key: Row) -> str:
    return " / ".join(NULL if cell is None else cell for cell in key)


def report_lines(comparison: Comparison, screen: Screen) -> Iterator[str]:
    def wrapped(text: str, indent: str = "") -> list[str]:
        if not screen.width and len(max(text.split(), key=len)) > 60:
            return [indent + safe_cell(text)]
        width = min(screen.width or 80, 100)
        return textwrap.wrap(
            safe_cell(text),
            width,
            initial_indent=indent,
            subsequent_indent=indent * 2,
            break_on_hyphens=False,
        )

    verdicts = comparison.verdicts
    shown = [v for v in verdicts if not (v.strategy.exact and v.matches)] or verdicts
    for start in range(0, len(shown), _SIDE_BY_SIDE):
        yield from _rankings(comparison, shown[start : start + _SIDE_BY_SIDE], screen)
        yield ""
    faults = {difference.fault for verdict in verdicts for difference in verdict.differences}
    if faults:
        yield screen.paint(
            "  ".join(f"{mark} {f}" for f, mark in MARKS.items() if f in faults), DIM
        )
    if same := [str(verdict.strategy) for verdict in verdicts if verdict.matches]:
        yield f"Same as the exact ranking: {', '.join(same)}."

    for verdict in verdicts:
        notes = [*verdict.notes, *([str(verdict.bounds)] if verdict.bounds else [])]
        keys: dict[tuple[str, str], list[str]] = {}
        for difference in verdict.differences:
            keys.setdefault((difference.fault, difference.reason), []).append(
                _label(difference.key)
            )
        reasons = [
            f"{MARKS[fault]} {', '.join(group)} {reason}"
            for (fault, reason), labels in keys.items()
            for group in ([labels] if fault == "intruding" else [[label] for label in labels])
        ]
        if len(reasons) > _MOST_REASONS:
            reasons[_MOST_REASONS:] = [
                f"and {len(reasons) - _MOST_REASONS:,} more, listed by -f json"
            ]
        if reasons or notes:
            yield from ("", screen.paint(verdict.strategy, BOLD))
            yield from (line for text in reasons + notes for line in wrapped(text, "  "))
    yield ""
    yield from _costs(verdicts, screen)
    if comparison.smallest_keep is not None:
        yield f"\nThe smallest --keep at which local-top is right: {comparison.smallest_keep:,}."


def _rankings(comparison: Comparison, verdicts: list[Verdict], screen: Screen) -> Iterator[str]:
    question = comparison.question
    value_at = len(question.keys) + 1

    def entry(row: Row, mark: str) -> list[str]:
        value = show_cell(row[value_at], comparison.roles[value_at], question.round)
        return [f"{mark}{_label(row[1:value_at])}", value or NULL]

    columns = [[[str(row[0]), *entry(row, "")] for row in comparison.exact]]
    names = ["rank", "exact", question.columns[value_at]]
    for verdict in verdicts:
        marks = {d.row: MARKS[d.fault] for d in verdict.differences}
        entries = [entry(row, f"│ {marks.get(at, ' ')} ") for at, row in enumerate(verdict.rows)]
        entries += [["│", ""]] * (len(comparison.exact) - len(entries))
        missing = [[f"│ - {_label(d.key)}", ""] for d in verdict.differences if d.row is None]
        columns.append(entries + missing)
        names += [f"│   {verdict.strategy}", names[2]]
    blanks = [["", "", ""], *[["│", ""]] * len(verdicts)]
    rows = [
        [
            cell
            for column, blank in zip(columns, blanks, strict=True)
            for cell in (column[at] if at < len(column) else blank)
        ]
        for at in range(max(map(len, columns)))
    ]
    grid = Grid(names, [at % 2 == 0 for at in range(len(names))], screen)
    grid.measure(rows)
    yield from grid.heading()
    yield from (grid.line(row).rstrip() for row in rows)


def _costs(verdicts: list[Verdict], screen: Screen) -> Iterator[str]:
    names = ["strategy", "right", "recall", "rounds", "records sent", "bytes sent", "seconds"]
    rows = [
        [
            verdict.strategy,
            "yes" if verdict.matches else "NO",
            f"{verdict.recall:.0%}",
            str(verdict.counters.rounds),
            f"{verdict.counters.shuffled_records:,}",
            f"{verdict.counters.shuffled_bytes:,}",
            f"{verdict.seconds:.2f}",
        ]
        for verdict in verdicts
    ]
    grid = Grid(names, [at > 1 for at in range(len(names))], screen)
    grid.measure(rows)
    yield from grid.heading()
    for verdict, row in zip(verdicts, rows, strict=True):
        yield grid.line(row) if verdict.matches else screen.paint(grid.line(row), RED)
