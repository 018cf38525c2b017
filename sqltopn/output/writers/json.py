"""JSON and JSON Lines, with exact numbers."""

import json
import math
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqltopn.model.numbers import plain_number
from sqltopn.model.results import Rows
from sqltopn.output.destination import Envelope, Sink
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, identifier, is_numeric, literal

if TYPE_CHECKING:
    from sqltopn.model.jobs import ComparisonResult, Verdict
    from sqltopn.model.look import LookResult


class JsonWriter(Writer):
    name, suffixes = "json", (".json",)
    reads_once = True

    def rows(self, rows: Rows, sink: Sink) -> None:
        sink.lines(_objects(rows.relation), Envelope("[\n  ", ",\n  ", "\n]\n", empty="[]\n"))

    def look(self, look: "LookResult", sink: Sink) -> None:
        sink.text([to_json(look.dicts()) + "\n"])

    def comparison(self, comparison: "ComparisonResult", sink: Sink) -> None:
        sink.text([to_json(_document(comparison)) + "\n"])


class JsonLinesWriter(Writer):
    name, suffixes = "jsonl", (".jsonl", ".ndjson")
    reads_once = True

    def rows(self, rows: Rows, sink: Sink) -> None:
        sink.lines(_objects(rows.relation), Envelope())

    def look(self, look: "LookResult", sink: Sink) -> None:
        sink.text(to_json(entry, indent=None) + "\n" for entry in look.dicts())


def _objects(rows: Relation) -> Relation:
    """Each row as an object on one line."""
    members = (
        f"{literal(to_json(name) + ': ')}, coalesce({_value(name, kind)}, 'null')"
        for name, kind in rows.types().items()
    )
    between = ", ', ', "
    return rows.select(f"concat('{{', {between.join(members)}, '}}')")


def _value(name: str, kind: str) -> str:
    column = identifier(name)
    value = f"CAST(to_json({column}) AS VARCHAR)"
    if kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN or infinity.
        return f"""CASE WHEN isfinite({column}) THEN {value} ELSE '"' || {column} || '"' END"""
    if "JSON" in kind:  # It keeps its layout. A bare line break there can only be white space.
        return rf"regexp_replace({value}, '[\r\n]\s*', ' ', 'g')"
    return as_text(column, kind) if is_numeric(kind) else value


def to_json(value: Any, indent: str | None = "") -> str:
    """Like json.dumps, which cannot write a Decimal as a number.

    Flat values stay on one line, and with no `indent` all do.
    """
    if isinstance(value, Decimal):
        return plain_number(value)
    if isinstance(value, float) and not math.isfinite(value):  # JSON has no NaN or infinity.
        return f'"{value}"'
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    named = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    inner = None if indent is None else indent + "  "
    parts = [("" if k is None else f"{to_json(k)}: ") + to_json(item, inner) for k, item in named]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if indent is None or not any(isinstance(item, dict | list) for _, item in named):
        return opening + ", ".join(parts) + closing
    return f"{opening}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{closing}"


def _document(comparison: "ComparisonResult") -> dict[str, Any]:
    names = list(comparison.types)

    def key(cells: Row) -> Any:
        return cells[0] if len(cells) == 1 else list(cells)

    def strategy(verdict: "Verdict") -> dict[str, Any]:
        rows = [dict(zip(names, row, strict=True)) for row in verdict.rows]
        bounds = {}
        if verdict.bounds:
            bounds = {"error_bound": verdict.bounds.error_bound, "proven": verdict.bounds.proven}
            upper = verdict.bounds.column_beside(names)
            rows = [
                row | {upper: bound} for row, bound in zip(rows, verdict.bounds.upper, strict=True)
            ]
        differences = [(key(d.key), d.fault, d.reason) for d in verdict.differences]
        return {
            "rows": rows,
            "is_exact": verdict.strategy.exact,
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
            "budget": asdict(verdict.budget) if verdict.budget else None,
        }

    return {
        "exact": [dict(zip(names, row, strict=True)) for row in comparison.exact],
        "strategies": {str(verdict.strategy): strategy(verdict) for verdict in comparison.verdicts},
        "smallest_keep": comparison.smallest_keep,
        "notices": list(comparison.notices),
    }
