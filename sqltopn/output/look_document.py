"""Make the document of a look, with a card for each column, and its rows for other formats."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqltopn.model.look import ColumnLook, LookResult, TableLook
from sqltopn.model.numbers import percent, places_in, plain_number, plural
from sqltopn.model.results import Rows
from sqltopn.output import captions
from sqltopn.output.document import (
    BLANK,
    Card,
    CardLine,
    Cards,
    Document,
    Paragraph,
    paragraphs,
)
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.relation import Relation

# With more columns than this, a look is long enough to need a summary.
_MANY_COLUMNS = 20
_MOST_NAMED = 20


def look_document(look: LookResult, for_page: bool) -> Document:
    """Make the document. In a terminal the summary comes last, where it stays in view."""
    if look.tables:
        cards = Cards(list(map(_table_card, look.tables)), "list")
    else:
        names = ["column", "type", "missing", "distinct", "commonest", f"{look.unit}s"]
        columns = [_column_card(column, look.rows_matched) for column in look.columns]
        cards = Cards(columns, "panes", names, full_bar=look.rows_matched)
    name, reading = f"A look at {look.name}", paragraphs(_reading(look), "quiet")
    summary, suggestions = paragraphs(_summary(look), "quiet"), _suggestions(look, for_page)
    if not for_page:
        heading = Paragraph(f"{look.name}: {_size(look)}", "heading")
        notes = paragraphs((f"Note: {note.removesuffix('.')}." for note in look.notices), "note")
        return Document(name, [heading, *reading, *notes], [[cards], summary, suggestions])
    notes = paragraphs(captions.notes(look.notices), "note")
    header = [Paragraph(look.name, "title"), Paragraph(_size(look)), *reading, *summary, *notes]
    return Document(name, header, [[cards], suggestions])


def _size(look: LookResult) -> str:
    if look.tables:
        return plural(len(look.tables), "table")
    return f"{plural(look.rows_read, look.unit)}, {plural(len(look.columns), 'column')}"


def _reading(look: LookResult) -> Iterator[str]:
    """Say how the files were read, and which rows were kept."""
    yield from look.reading
    if look.where:
        conditions = " and ".join(" ".join(condition.split()) for condition in look.where)
        yield f"The figures are of the {plural(look.rows_matched, look.unit)} where {conditions}."


def _summary(look: LookResult) -> Iterator[str]:
    """Name the columns with a note, if there are so many columns that it could be missed."""
    noted = [column.name for column in look.columns if column.note]
    if noted and len(look.columns) > _MANY_COLUMNS:
        others = f" and {len(noted) - _MOST_NAMED:,} more" if len(noted) > _MOST_NAMED else ""
        yield f"With a note: {', '.join(noted[:_MOST_NAMED])}{others}."


def _suggestions(look: LookResult, for_page: bool) -> list[Paragraph]:
    if not look.suggestions:
        return []
    invitation = "Try next, with the same input piped in" if look.name == "stdin" else "Try next"
    blocks = [Paragraph(invitation if for_page else f"{invitation}:", "heading")]
    for purpose, command in look.suggestions:
        blocks += [Paragraph(purpose, "comment"), Paragraph(command, "command")]
    return blocks


def _table_card(table: TableLook) -> Card:
    if table.note:
        return Card(table.name, note=table.note)
    size = f"{plural(table.rows or 0, 'row')}, {plural(len(table.columns), 'column')}"
    return Card(table.name, summary=size, detail=", ".join(table.columns))


def _column_card(column: ColumnLook, rows: int) -> Card:
    """Show the figures, the range and the commonest values of a column of so many rows."""
    missing, distinct = ("?" if n is None else f"{n:,}" for n in (column.missing, column.distinct))
    share = f" ({percent(column.missing / rows)})" if column.missing else ""
    has_range = column.type != "text" and column.min != column.max
    ends = [column.min, column.max] if has_range else []
    texts = _spelled_alike([*ends, *(value for value, _ in column.top)])
    return Card(
        column.name,
        column.type,
        summary=f"{distinct} distinct, {missing} missing{share}",
        figures=[missing, distinct],
        ends=texts[: len(ends)],
        detail=column.notation,
        lines=[
            CardLine(text, f"{count:,}", count)
            for text, (_, count) in zip(texts[len(ends) :], column.top, strict=True)
        ],
        note=column.note,
    )


def _spelled_alike(values: Sequence[Any]) -> list[str]:
    """Spell some values of one column in the same way.

    Numbers may be ids or years, so they have no commas. Money keeps both of its places, and times
    have seconds only if one needs them.
    """
    places = max((places_in(value) for value in values if isinstance(value, Decimal)), default=0)
    moments = [value for value in values if isinstance(value, datetime)]
    has_seconds = any(moment.second or moment.microsecond for moment in moments)

    def text(value: Any) -> str:
        if isinstance(value, datetime):
            clock = value.replace(tzinfo=None).isoformat(" ", "auto" if has_seconds else "minutes")
            return f"{clock}Z" if value.tzinfo else clock
        if isinstance(value, Decimal) and places in (1, 2) and value.as_tuple().exponent == -2:
            return f"{value:f}"
        return _plain(value) or BLANK

    return list(map(text, values))


def _plain(value: Any) -> str | None:
    if value is None:
        return None
    return plain_number(value) if isinstance(value, Decimal) else str(value)


def look_rows(look: LookResult, engine: Engine) -> Rows:
    """Make a row for each column, or for each table, for the formats that cannot nest."""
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
        rows = [_column_row(column, most) for column in look.columns]
    facts = (f"{look.name}: {_size(look)}", *(line.removesuffix(".") for line in _reading(look)))
    return Rows(Relation.of_rows(engine, types, rows), notices=(*facts, *look.notices))


def _column_row(column: ColumnLook, most: int) -> Row:
    """Flatten a column's look, with cells for `most` commonest values and their counts."""
    top = [cell for value, rows in column.top for cell in (_plain(value), rows)]
    padding = [None] * (2 * most - len(top))
    return (
        *(column.name, column.type, column.notation or None, column.missing, column.distinct),
        *(_plain(column.min), _plain(column.max), *top, *padding),
        " ".join(column.note.splitlines()) or None,
    )
