"""A comparison, or one job's cost, for people and for programs."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from sqltopn.model.jobs import Comparison, Verdict
from sqltopn.model.results import Relation, Row, plain_number
from sqltopn.output.destination import Destination, send, send_text
from sqltopn.output.formats import Format
from sqltopn.output.grid import NULL, Grid
from sqltopn.output.jobs import describe_bounds, upper_bound_name
from sqltopn.output.rankings import show_value
from sqltopn.output.text import BOLD, DIM, RED, Screen, safe_cell
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import unique_names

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


def send_comparison(engine: Engine, comparison: Comparison, destination: Destination) -> list[str]:
    if destination.format is Format.JSON:
        lines = [to_json(as_document(comparison))]
    elif destination.format is Format.TABLE:
        lines = list(_report(comparison, destination.screen))
    else:
        notes = [f"{v.strategy}: {note}" for v in comparison.verdicts for note in v.notes]
        return notes + send(as_relation(engine, comparison), destination)
    send_text(engine, ["\n".join(lines) + "\n"], destination)
    return []


def to_json(value: Any, indent: str = "") -> str:
    """Like json.dumps, which cannot write a Decimal as a number. Flat values stay on one line."""
    if isinstance(value, Decimal):
        return plain_number(value)
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    named = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    inner = indent + "  "
    parts = [("" if k is None else f"{to_json(k)}: ") + to_json(item, inner) for k, item in named]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if not any(isinstance(item, dict | list) for _, item in named):
        return opening + ", ".join(parts) + closing
    return f"{opening}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{closing}"


def as_document(comparison: Comparison) -> dict[str, Any]:
    names = list(comparison.types)

    def key(cells: Row) -> Any:
        return cells[0] if len(cells) == 1 else list(cells)

    def strategy(verdict: Verdict) -> dict[str, Any]:
        rows = [dict(zip(names, row, strict=True)) for row in verdict.rows]
        bounds = {}
        if verdict.bounds:
            bounds = {"error_bound": verdict.bounds.error_bound, "proven": verdict.bounds.proven}
            upper = upper_bound_name(names)
            rows = [
                row | {upper: bound} for row, bound in zip(rows, verdict.bounds.upper, strict=True)
            ]
        differences = [(key(d.key), d.fault, d.reason) for d in verdict.differences]
        return {
            "rows": rows,
            "matches": verdict.matches,
            "recall": verdict.recall,
            "missing": [key for key, fault, _ in differences if fault == "missing"],
            **bounds,
            "differences": [
                {"key": k, "fault": fault, "reason": why} for k, fault, why in differences
            ],
            "notes": list(verdict.notes),
            "seconds": round(verdict.seconds, 3),
            "counters": asdict(verdict.counters),
        }

    return {
        "exact": [dict(zip(names, row, strict=True)) for row in comparison.exact],
        "strategies": {str(verdict.strategy): strategy(verdict) for verdict in comparison.verdicts},
        "smallest_keep": comparison.smallest_keep,
    }


def as_relation(engine: Engine, comparison: Comparison) -> Relation:
    """Every strategy's rows in one table. A missing key gets a row with no rank or value."""
    *names, strategy, fault, reason = unique_names(
        [*comparison.types, "strategy", "fault", "reason"]
    )
    rows = [("exact", *row, None, None) for row in comparison.exact]
    for verdict in comparison.verdicts:
        faults = {d.row: (d.fault, d.reason) for d in verdict.differences}
        name = str(verdict.strategy)
        rows += [(name, *row, *faults.get(at, (None, None))) for at, row in enumerate(verdict.rows)]
        for d in verdict.differences:
            if d.row is None:
                empty = [None] * (len(names) - len(d.key) - 1)
                rows.append((name, None, *d.key, *empty, d.fault, d.reason))
    types = {strategy: "VARCHAR", **comparison.types, fault: "VARCHAR", reason: "VARCHAR"}
    return Relation.of_rows(engine, "compared", types, rows)


def _label(key: Row) -> str:
    return " / ".join(NULL if cell is None else cell for cell in key)


def _report(comparison: Comparison, screen: Screen) -> Iterator[str]:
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
        notes = [*verdict.notes, *([describe_bounds(verdict.bounds)] if verdict.bounds else [])]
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
        return [f"{mark}{_label(row[1:value_at])}", show_value(question, row[value_at]) or NULL]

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
