"""The words of a look, which the terminal and the page share, and its rows for other formats."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqltopn.model.look import ColumnLook, LookResult, TableLook
from sqltopn.model.numbers import places_in, plain_number, plural
from sqltopn.model.results import Rows
from sqltopn.output import captions
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.relation import Relation

# With more columns than this, a look is long enough to need a summary.
MANY_COLUMNS = 20
_MOST_NAMED = 20


def size(look: LookResult) -> str:
    if look.tables:
        return plural(len(look.tables), "table")
    return f"{plural(look.rows_read, look.unit)}, {plural(len(look.columns), 'column')}"


def table_size(table: TableLook) -> str:
    return f"{plural(table.rows or 0, 'row')}, {plural(len(table.columns), 'column')}"


def reading(look: LookResult) -> Iterator[str]:
    yield from look.reading
    if look.where:
        conditions = " and ".join(" ".join(condition.split()) for condition in look.where)
        yield f"The figures are of the {plural(look.rows_matched, look.unit)} where {conditions}."


def notes(look: LookResult) -> list[str]:
    return captions.notes(notice.removesuffix(".") for notice in look.notices)


def summary(look: LookResult) -> Iterator[str]:
    """Of a wide table, in which a note could be missed."""
    if len(look.columns) <= MANY_COLUMNS:
        return
    types = Counter(column.type for column in look.columns).most_common()
    yield f"Columns by type: {', '.join(f'{count:,} {name}' for name, count in types)}."
    groups = {
        "With a note": [column.name for column in look.columns if column.note],
        "Empty": [column.name for column in look.columns if column.distinct == 0],
    }
    for label, names in groups.items():
        others = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        yield from [f"{label}: {', '.join(names[:_MOST_NAMED])}{others}."] * bool(names)


def invitation(look: LookResult) -> str:
    return "Try next, with the same input piped in" if look.name == "stdin" else "Try next"


def count(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"


def spelled(column: ColumnLook) -> tuple[list[str], list[str]]:
    """The ends of its range, unless they say nothing new, and its commonest values."""
    ends = [] if column.min == column.max else [column.min, column.max]
    texts = _alike([*ends, *(value for value, _ in column.top)])
    return texts[: len(ends)], texts[len(ends) :]


def _alike(values: Sequence[Any]) -> list[str]:
    """Numbers may be ids or years, so they have no commas. Money keeps both of its places."""
    places = max((places_in(value) for value in values if isinstance(value, Decimal)), default=0)
    moments = [value for value in values if isinstance(value, datetime)]
    has_seconds = any(moment.second or moment.microsecond for moment in moments)

    def text(value: Any) -> str:
        if isinstance(value, datetime):
            clock = value.replace(tzinfo=None).isoformat(" ", "auto" if has_seconds else "minutes")
            return clock + "Z" * bool(value.tzinfo)
        if isinstance(value, Decimal) and 0 < places <= 2 == -int(value.as_tuple().exponent):
            return f"{value:f}"
        return _plain(value) or captions.BLANK

    return list(map(text, values))


def _plain(value: Any) -> str | None:
    if value is None:
        return None
    return plain_number(value) if isinstance(value, Decimal) else str(value)


def as_rows(look: LookResult, engine: Engine) -> Rows:
    """For the formats that cannot nest: a row for each column, or for each table."""
    rows: list[Row]
    if look.tables:
        types = {"table": "VARCHAR", "rows": "BIGINT", "columns": "VARCHAR", "note": "VARCHAR"}
        rows = [(t.name, t.rows, ", ".join(t.columns), t.note or None) for t in look.tables]
    else:
        most = max((len(column.top) for column in look.columns), default=0)
        types = dict.fromkeys(["column", "type", "notation"], "VARCHAR")
        types |= {"missing": "BIGINT", "distinct": "BIGINT", "min": "VARCHAR", "max": "VARCHAR"}
        for rank in range(1, most + 1):
            types |= {f"value_{rank}": "VARCHAR", f"count_{rank}": "BIGINT"}
        types["note"] = "VARCHAR"
        rows = [_row(column, most) for column in look.columns]
    facts = (f"{look.name}: {size(look)}", *(line.removesuffix(".") for line in reading(look)))
    return Rows(Relation.of_rows(engine, types, rows), notices=(*facts, *look.notices))


def _row(column: ColumnLook, most: int) -> Row:
    top = [cell for value, rows in column.top for cell in (_plain(value), rows)]
    return (
        *(column.name, column.type, column.notation or None, column.missing, column.distinct),
        *(_plain(column.min), _plain(column.max), *top, *[None] * (2 * most - len(top))),
        " ".join(column.note.splitlines()) or None,
    )
