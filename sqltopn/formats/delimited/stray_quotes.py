"""Quotes that DuckDB reads without complaint, but that may be ditto marks."""

import re

from sqltopn.errors import InputError
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.quotes import quoted_field
from sqltopn.formats.span import OVERLAP, Span


def refuse_stray_quotes(span: Span, layout: Layout, first_quote: int) -> None:
    """Two ditto marks are a valid quoted field, which swallows the rows between them.

    Stop if all of the file's quoted fields are like that. Mostly the first one shows otherwise.
    """
    begin = max(span.start, first_quote - 4096)
    nearby = span.file.read(begin, first_quote + OVERLAP)
    field = quoted_field(layout.dialect.delimiter)
    if (found := field.search(nearby)) and not _swallows_rows(found, layout):
        return
    first = None
    for offset, window in span.between(layout.start, span.file.size).windows():
        for found in field.finditer(window):
            if not _swallows_rows(found, layout):
                return
            first = offset + found.start() if first is None else first
    if first is not None:
        raise InputError(
            f"{span.place(first)}: a quote here would join several rows into one field.\n"
            "If it is a ditto mark or a word, add --no-quotes. If it starts a field, add --quotes."
        )


def _swallows_rows(field: re.Match[bytes], layout: Layout) -> bool:
    data, mark = field.string, layout.dialect.delimiter.encode()
    if b"\n" not in field[0] and b"\r" not in field[0]:
        return False
    start = max(data.rfind(b"\n", 0, field.start()), data.rfind(b"\r", 0, field.start())) + 1
    rest = re.compile(rb"[^\r\n]*").match(data, field.end())
    lines = list(filter(None, data[start : rest.end() if rest else None].splitlines()))
    stands_alone = field[0][1:2] in mark + b"\r\n"
    holds_a_row = len(lines) > 2 and layout.width > 1
    return (stands_alone or holds_a_row) and all(
        line.count(mark) == layout.width - 1 for line in lines
    )
