"""Text that DuckDB reads without complaint, but that may not mean what it then reads."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from sqltopn.errors import InputError
from sqltopn.input.formats.delimited.first_column import Style, style_of_first_column
from sqltopn.input.formats.delimited.layout import Layout, is_value
from sqltopn.input.formats.delimited.quotes import in_quotes, quoted_field
from sqltopn.input.formats.delimited.records import Record, fits, records
from sqltopn.input.formats.span import Span
from sqltopn.input.values.base import is_missing
from sqltopn.runtime.engine import Engine

_WINDOW, _OVERLAP = 2**22, 2**16
_LINES_AHEAD = 30


def _windows(span: Span) -> Iterator[tuple[int, bytes]]:
    """Each window's offset and bytes. Those past `_WINDOW` are only for looking ahead."""
    for offset in range(span.start, span.end, _WINDOW):
        yield offset, span.file.read(offset, min(offset + _WINDOW, span.end) + _OVERLAP)


def refuse_stray_quotes(span: Span, layout: Layout, first_quote: int) -> None:
    """Two ditto marks are a valid quoted field, which swallows the rows between them.

    Stop if all of the file's quoted fields are like that. Mostly the first one shows otherwise.
    """
    begin = max(span.start, first_quote - 4096)
    nearby = span.file.read(begin, first_quote + _OVERLAP)
    field = quoted_field(layout.dialect.delimiter)
    if (found := field.search(nearby)) and not _swallows_rows(found, layout):
        return
    first = None
    for offset, window in _windows(Span(span.file, layout.start, span.file.size)):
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


def refuse_second_table(engine: Engine, span: Span, layout: Layout) -> None:
    """After a blank line, words where the table has numbers or dates are another one's header."""
    if not layout.value_positions or layout.double_spaced:
        return
    blank = rb"[ \t%b]*+" % re.escape(layout.dialect.delimiter.encode())
    line_end = rb"\r(?!\n)" if layout.newline == "\r" else rb"\n"
    blank_lines = re.compile(rb"%b(?:%b[\r\n]++)++" % (line_end, blank))
    first_column = cache(lambda: style_of_first_column(span.file, layout))  # Seldom needed.
    # The blank line may end the span before this one.
    for offset, window in _windows(span.between(max(layout.start, span.start - 4096), span.end)):
        engine.check()
        for gap in blank_lines.finditer(window, 0, min(_WINDOW, span.end - offset) + 4096):
            ahead = islice(records(window, layout.dialect, start=gap.end()), _LINES_AHEAD)
            if not (header := _other_header(ahead, layout, first_column)):
                continue
            position = offset + header.end - len(header.text.encode(errors="surrogateescape"))
            with span.file.open() as stream:
                earliest = max(layout.start, position - _OVERLAP)
                if layout.dialect.quoted and in_quotes(
                    stream, earliest, position, layout.dialect.delimiter
                ):
                    continue
            raise InputError(
                f"{span.place(position)}: a second table seems to start here, after a blank line\n"
                f"  {header.text.strip()[:200]}\n"
                "Save each table in a file of its own. If this is a row, remove the blank line; "
                "if the lines above are titles, use --skip-lines."
            )


def _other_header(
    ahead: Iterator[Record], layout: Layout, first_column: Callable[[], Style]
) -> Record | None:
    full = (record for record in ahead if len(record.filled) > 1)  # Shorter ones may be titles.
    if not (first := next(full, None)) or any(map(is_value, first.filled)):
        return None
    cells = first.cells or []
    values = [cells[at] for at in layout.value_positions] if fits(cells, layout.width) else ["x"]
    if all(is_missing(value) or value.startswith("#") for value in values):
        return None  # Its values are missing, or errors such as #DIV/0!.
    if re.fullmatch(r"\S*[0-9]\S*", cells[0]) and first_column() is Style.VALUES:
        return None  # It starts with an id, as the rows do.
    own = [name.lower() for name in layout.header]
    for record in [first, *islice(full, len(layout.titles) + 1)]:
        if [cell.lower() for cell in record.filled] == own:
            return None
        if any(map(is_value, record.filled)):
            return first
    return None
