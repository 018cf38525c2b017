"""Work out a file's layout from its first 64 KB."""

import re
from dataclasses import dataclass, field, replace
from itertools import islice

from sqltopn.errors import InputError
from sqltopn.input.formats.delimited.dialects import SAMPLE_RECORDS, choose_dialect
from sqltopn.input.formats.delimited.headers import find_heading
from sqltopn.input.formats.delimited.records import (
    BOM,
    LINE,
    LONGEST_LINE,
    Dialect,
    Record,
    count_lines,
    extent,
    records,
)
from sqltopn.input.formats.text_file import TextFile, not_text
from sqltopn.input.values.text import WHITESPACE
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, tidy_names

START_SIZE = 2**16
SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=(.)"?\1*\s*')


@dataclass(frozen=True)
class Layout:
    """How to read one file. The rows begin `start` bytes in.

    DuckDB gets there by skipping `skip` lines; if it is None, DuckDB would miscount them.
    """

    width: int
    dialect: Dialect
    newline: str = "\n"
    skip: int | None = 0
    header: tuple[str, ...] = ()
    start: int = field(default=0, compare=False)
    header_line: bytes = field(default=b"", compare=False)
    titles: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    guessed_header: bool = field(default=False, compare=False)


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a line is over 2 MB, which is the limit. Is this a table of text?")


def read_layout(
    text: TextFile, schema: Schema, options: ReadOptions
) -> tuple[tuple[str, ...], Layout]:
    """The file's columns, and its layout."""
    above, data = read_start(text, options.skip_lines)
    first = LINE.match(data)
    if first and (declared := SEPARATOR_LINE.fullmatch(first[0].decode())):
        above, data = above + first[0], data[first.end() :]
        options = replace(options, delimiter=options.delimiter or declared[1])
    try:
        columns, layout = _heading(data, schema, options)
    except InputError as error:
        raise InputError(f"{text.file.name}: {error}") from None
    above, data = above + data[: layout.start], data[layout.start :]

    first_row = next(records(data or above, layout.dialect), Record([], "", 0)).text
    newline = first_row[len(first_row.rstrip("\r\n")) :] or "\n"
    # DuckDB skips rows, not lines, so it may skip only lines that are each plainly one row.
    simple = all(
        record.cells is not None
        and record.text.rstrip("\r\n") + newline == record.text
        and count_lines(record.text.encode()) == 1
        for record in records(above, layout.dialect)
    )
    skip = count_lines(above) if simple else None
    return columns, replace(layout, newline=newline, skip=skip, start=len(above))


def _heading(data: bytes, schema: Schema, options: ReadOptions) -> tuple[tuple[str, ...], Layout]:
    dialect = choose_dialect(data, schema, options)
    filled: list[Record] = []
    after_blank = set()
    for record in records(data, dialect):
        if record.blank:
            after_blank.add(len(filled))
            continue
        filled.append(record)
        if len(filled) == SAMPLE_RECORDS:
            break
    if not filled:
        columns = tuple(options.columns) or schema.columns
        return columns, Layout(len(columns), dialect)

    rows = [record.cells or [record.text.strip(WHITESPACE)] for record in filled]
    at, names, guessed = find_heading(rows, after_blank, dialect, schema, options)
    if at is None:
        return tidy_names(names), Layout(len(names), dialect)
    header, *titles = (tuple(row[: extent(row)]) for row in (rows[at], *rows[:at]))
    return tidy_names(names), Layout(
        len(names),
        dialect,
        header=header,
        start=filled[at].end,
        header_line=filled[at].text.encode().removeprefix(BOM).rstrip(b"\r\n"),
        titles=tuple(titles),
        guessed_header=guessed,
    )


def read_start(text: TextFile, skip_lines: int, size: int = START_SIZE) -> tuple[bytes, bytes]:
    """The lines that are to be skipped, and at least `size` bytes of whole lines after them."""
    name = text.file.name
    with text.open() as stream:
        skipped = list(islice(iter(lambda: stream.readline(LONGEST_LINE + 2), ""), skip_lines))
        parts = []
        while part := stream.read(size) + stream.readline(LONGEST_LINE + 2):
            parts.append(part)
            if part.strip(WHITESPACE + ",;|"):
                break
    above, data = "".join(skipped).encode(), "".join(parts).encode()
    if b"\0" in data[:1024]:
        raise not_text(name, text.encoding, b"\0")
    if len(above + data) > LONGEST_LINE:
        for number, line in enumerate((above + data).splitlines(), 1):
            if len(line) > LONGEST_LINE:
                raise too_long(f"{name}:{number}")
    return above, data
