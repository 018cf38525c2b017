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
        sink.text([to_json(_of_comparison(comparison)) + "\n"])


class JsonLinesWriter(Writer):
    name, suffixes = "jsonl", (".jsonl", ".ndjson")
    reads_once = True

    def rows(self, rows: Rows, sink: Sink) -> None:
        sink.lines(_objects(rows.relation), Envelope())

    def look(self, look: "LookResult", sink: Sink) -> None:
        sink.text(to_json(entry, indent=None) + "\n" for entry in look.dicts())


def _objects(rows: Relation) -> Relation:
    """Return a query that spells each row as an object on one line."""
    members = (
        f"{literal(to_json(name) + ': ')}, coalesce({_value(name, kind)}, 'null')"
        for name, kind in rows.types().items()
    )
    between = ", ', ', "
    return rows.select(f"concat('{{', {between.join(members)}, '}}')")


def _value(name: str, kind: str) -> str:
    """Return SQL that spells a column's cell as JSON."""
    column = identifier(name)
    value = f"CAST(to_json({column}) AS VARCHAR)"
    if kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN or infinity.
        return f"""CASE WHEN isfinite({column}) THEN {value} ELSE '"' || {column} || '"' END"""
    if "JSON" in kind:  # It keeps its layout. A bare line break there can only be white space.
        return rf"regexp_replace({value}, '[\r\n]\s*', ' ', 'g')"
    return as_text(column, kind) if is_numeric(kind) else value


def to_json(value: Any, indent: str | None = "") -> str:
    """Spell a value as JSON. json.dumps cannot write a Decimal as a number.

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


def _of_comparison(comparison: "ComparisonResult") -> dict[str, Any]:
    names = list(comparison.types)
    return {
        "exact": [dict(zip(names, row, strict=True)) for row in comparison.exact],
        "strategies": {str(v.strategy): _of_verdict(v, names) for v in comparison.verdicts},
        "smallest_keep": comparison.smallest_keep,
        "splits": comparison.splits,
        "notices": list(comparison.notices),
    }


def _of_verdict(verdict: "Verdict", names: list[str]) -> dict[str, Any]:
    """Return a strategy's object. `names` are those of the columns of its rows."""
    rows = [dict(zip(names, row, strict=True)) for row in verdict.rows]
    of_local_top = {}
    if bounds := verdict.bounds:
        upper = bounds.column_beside(names)
        rows = [row | {upper: bound} for row, bound in zip(rows, bounds.upper, strict=True)]
        of_local_top = {
            "error_bound": bounds.error_bound,
            "proven": bounds.proven,
            "elasticsearch": _of_trial(verdict.elasticsearch),
        }
    differences = [
        {"key": d.key[0] if len(d.key) == 1 else list(d.key), "fault": d.fault, "reason": d.reason}
        for d in verdict.differences
    ]
    return {
        "rows": rows,
        "is_exact": verdict.strategy.exact,
        "keep": verdict.keep,
        "matches": verdict.matches,
        "recall": verdict.recall,
        "missing": [d["key"] for d in differences if d["fault"] == "missing"],
        **of_local_top,
        "differences": differences,
        "notes": list(verdict.notes),
        "seconds": round(verdict.seconds, 3),
        "counters": asdict(verdict.counters),
        "budget": _of_trial(verdict.budget),
    }


def _of_trial(trial: "Verdict | None") -> dict[str, Any] | None:
    """Sum up a run at another budget, if there was one."""
    if not trial:
        return None
    return {
        "keep": trial.keep,
        "matches": trial.matches,
        "recall": trial.recall,
        "counters": asdict(trial.counters),
    }
