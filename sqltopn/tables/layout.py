"""Work out a file's layout from its first 64 KB."""

import re
from dataclasses import dataclass, field, replace
from itertools import islice

import duckdb

from sqltopn.errors import InputError
from sqltopn.model.options import Kind, ReadOptions
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_pattern, literal
from sqltopn.tables.dialects import SAMPLE_RECORDS, choose_dialect
from sqltopn.tables.files import InputFile, not_text, open_text
from sqltopn.tables.headers import find_heading
from sqltopn.tables.names import COLUMNS, KEY, SPELLINGS, loose, tidy_names
from sqltopn.tables.numbers import Notation
from sqltopn.tables.records import (
    LONGEST_LINE,
    WHITESPACE,
    Dialect,
    extent,
    lines_of,
    split_records,
)

START_SIZE = 2**16
SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=(.)"?\1*\s*')


@dataclass(frozen=True)
class Layout:
    """How to read one file. Files whose layouts are equal share a scan.

    The rows begin `start` bytes and `skip` lines in. `skip` is None if DuckDB cannot read the
    file as it is. `stored_types` is set for Parquet, which needs none of the text settings.
    """

    columns: tuple[str, ...]
    dialect: Dialect = Dialect(",", quoted=True)  # noqa: RUF009
    newline: str = "\n"
    skip: int | None = 0
    header: tuple[str, ...] = ()
    notations: tuple[tuple[str, Notation], ...] = ()
    stored_types: tuple[str, ...] = ()
    start: int = field(default=0, compare=False)
    titles: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    guessed_header: bool = field(default=False, compare=False)

    def notation(self, column: str) -> Notation:
        return dict(self.notations).get(column, Notation.POINT)


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a line is over 2 MB, which is the limit. Is this a table of text?")


def read_layout(engine: Engine, file: InputFile, kind: Kind, options: ReadOptions) -> Layout:
    if file.parquet:
        return _parquet_layout(engine, file, kind, options)
    above, lines = read_start(file, options)
    if lines and (declared := SEPARATOR_LINE.fullmatch(lines[0])):
        above.append(lines.pop(0))
        options = replace(options, delimiter=options.delimiter or declared[1])
    try:
        layout, heading_lines = _heading(lines, kind, options)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    above, dialect = above + lines[:heading_lines], layout.dialect

    first = (above or lines or [""])[0]
    newline = first[len(first.rstrip("\r\n")) :] or "\n"
    # DuckDB skips rows, not lines, so it may skip only lines that are each plainly one row.
    simple = all(r.cells is not None and r.lines == 1 for r in split_records(above, dialect))
    simple = simple and all(line.rstrip("\r\n") + newline == line for line in above)
    skip = len(above) if simple and not (dialect.spaced and dialect.quoted) else None
    return replace(layout, newline=newline, skip=skip, start=len("".join(above).encode()))


def _heading(lines: list[str], kind: Kind, options: ReadOptions) -> tuple[Layout, int]:
    """The layout's columns, and the number of lines up to the end of the header."""
    dialect = choose_dialect(lines, kind, options)
    rows: list[list[str]] = []
    ends, after_blank, line_count = [], set(), 0
    for record in split_records(lines, dialect):
        line_count += record.lines
        if record.blank:
            after_blank.add(len(rows))
            continue
        rows.append(record.cells or [record.text.strip(WHITESPACE)])
        ends.append(line_count)
        if len(rows) == SAMPLE_RECORDS:
            break
    if not rows:
        return Layout(tuple(options.columns) or COLUMNS.get(kind, ()), dialect), 0

    at, columns, guessed = find_heading(rows, after_blank, dialect, kind, options)
    layout = Layout(tuple(tidy_names(columns)), dialect)
    if at is None:
        return layout, 0
    header, *titles = (tuple(row[: extent(row)]) for row in (rows[at], *rows[:at]))
    return replace(layout, header=header, titles=tuple(titles), guessed_header=guessed), ends[at]


def read_start(file: InputFile, options: ReadOptions) -> tuple[list[str], list[str]]:
    """The lines that --skip-lines covers, and at least 64 KB of whole lines after them."""
    with open_text(file, options) as stream:
        skipped = list(
            islice(iter(lambda: stream.readline(LONGEST_LINE + 2), ""), options.skip_lines)
        )
        parts = []
        while part := stream.read(START_SIZE) + stream.readline(LONGEST_LINE + 2):
            parts.append(part)
            if part.strip(WHITESPACE + ",;|"):
                break
    text = "".join(parts)
    if "\0" in text[:1024]:
        raise not_text(file.name, options.encoding, b"\0")
    lines = lines_of(text)
    for number, line in (
        enumerate(skipped + lines, 1) if len(text) > LONGEST_LINE or skipped else ()
    ):
        if len(line.rstrip("\r\n")) > LONGEST_LINE:
            raise too_long(f"{file.name}:{number}")
    return skipped, lines


def _parquet_layout(engine: Engine, file: InputFile, kind: Kind, options: ReadOptions) -> Layout:
    source = f"read_parquet({literal(file_pattern(file.path))}, hive_partitioning = false)"
    try:
        names, types, *_ = zip(*engine.rows(f"DESCRIBE FROM {source}"), strict=True)
    except (duckdb.InvalidInputException, duckdb.IOException) as error:
        raise InputError(
            f"{file.name}: the Parquet file is cut short or corrupt: {error}"
        ) from None
    if options.columns and len(options.columns) != len(names):
        raise InputError(f"{file.name}: --columns must name all {len(names)} of {', '.join(names)}")
    columns = options.columns or [SPELLINGS[kind].get(loose(name), name) for name in names]
    needed = [KEY[kind]] if kind is Kind.ORDERS else COLUMNS.get(kind, ())
    if missing := [name for name in needed if name not in columns]:
        raise InputError(
            f"{file.name}: no column is called {missing[0]}; it has {', '.join(names)}.\n"
            "Name the file's columns in order with --columns, or rank it as a `table`."
        )
    return Layout(tuple(tidy_names(columns)), stored_types=types)
