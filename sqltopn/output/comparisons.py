"""A comparison in a terminal: the rankings side by side, the reasons, and the costs."""

import textwrap
from collections.abc import Iterator

from sqltopn.model.jobs import ComparisonResult, Verdict
from sqltopn.output.captions import key_label, reuse
from sqltopn.output.grid import NULL, Grid
from sqltopn.output.text import BOLD, DIM, RED, Screen, cell_len, safe_cell
from sqltopn.output.verdicts import (
    BUDGETS,
    BUDGETS_TITLE,
    COSTS,
    MARKS,
    advice,
    agreement,
    caveat,
    columns_of,
    faults_in,
    reasons,
    shown_budgets,
    shown_costs,
    worth_showing,
)
from sqltopn.runtime.engine import Row

_SIDE_BY_SIDE = 2


def report_lines(comparison: ComparisonResult, screen: Screen) -> Iterator[str]:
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

    verdicts, shown = comparison.verdicts, worth_showing(comparison)
    needed = max(map(cell_len, _rankings(comparison, shown[:_SIDE_BY_SIDE], Screen())))
    beside = 1 if screen.width and needed > screen.width else _SIDE_BY_SIDE
    for start in range(0, len(shown), beside):
        yield from _rankings(comparison, shown[start : start + beside], screen)
        yield ""
    if faults := faults_in(comparison):
        yield screen.paint("  ".join(f"{MARKS[fault]} {fault}" for fault in faults), DIM)
    yield from (line for text in agreement(comparison) for line in wrapped(text))
    if warning := caveat(comparison):
        yield from (screen.paint(line, RED) for line in wrapped(warning))

    for verdict in verdicts:
        found, remarks = reasons(verdict)
        if texts := [f"{MARKS[fault]} {keys} {text}" for fault, keys, text in found] + remarks:
            yield from ("", screen.paint(verdict.strategy, BOLD))
            yield from (line for text in texts for line in wrapped(text, "  "))
    yield ""
    yield from _costs(verdicts, screen)
    if budgets := shown_budgets(comparison):
        grid = Grid(BUDGETS, [at > 0 for at in range(len(BUDGETS))], screen)
        grid.measure(budgets)
        yield from ("", *wrapped(f"{BUDGETS_TITLE}:"), *grid.heading(), *map(grid.line, budgets))
    if closing := [*advice(comparison), *reuse(comparison.facts)]:
        yield from ("", *(line for text in closing for line in wrapped(text)))


def _rankings(
    comparison: ComparisonResult, verdicts: list[Verdict], screen: Screen
) -> Iterator[str]:
    shown = columns_of(comparison)
    value_at = shown.value_at

    def entry(row: Row, mark: str) -> list[str]:
        return [f"{mark}{key_label(row[1:value_at])}", shown.cell(row, value_at) or NULL]

    columns = [[[str(row[0]), *entry(row, "")] for row in comparison.exact]]
    names = ["rank", "exact", shown.names[value_at]]
    for verdict in verdicts:
        marks = {d.row: MARKS[d.fault] for d in verdict.differences}
        entries = [entry(row, f"│ {marks.get(at, ' ')} ") for at, row in enumerate(verdict.rows)]
        entries += [["│", ""]] * (len(comparison.exact) - len(entries))
        missing = [[f"│ - {key_label(d.key)}", ""] for d in verdict.differences if d.row is None]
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
    rows = list(map(shown_costs, verdicts))
    grid = Grid(COSTS, [at > 1 for at in range(len(COSTS))], screen)
    grid.measure(rows)
    yield from grid.heading()
    for verdict, row in zip(verdicts, rows, strict=True):
        yield grid.line(row) if verdict.matches else screen.paint(grid.line(row), RED)
