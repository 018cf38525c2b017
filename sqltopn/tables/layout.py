"""Work out a file's layout from its first 64 KB."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import duckdb

from sqltopn.engine import Engine
from sqltopn.errors import BadValueError, InputError
from sqltopn.options import Kind, ReadOptions
from sqltopn.tables.dialects import SAMPLE_RECORDS, choose_dialect
from sqltopn.tables.files import InputFile, not_text, open_text
from sqltopn.tables.headers import COLUMNS, KEY, SPELLINGS, find_heading, loose, tidy_names
from sqltopn.tables.numbers import TWO_WAYS, Notation, choose_notation, is_number, places
from sqltopn.tables.records import (
    LONGEST_LINE,
    WHITESPACE,
    Dialect,
    extent,
    fits,
    lines_of,
    split_records,
)
from sqltopn.templates import file_pattern, literal

START_SIZE = 2**16
SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=(.)"?\1*\s*')
_NUMBER_OR_TIME = re.compile(r"[-+.,\d][-+.,:'’\d\sTZeE]*")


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
    titles: tuple[str, ...] = field(default=(), compare=False)
    guessed_header: bool = field(default=False, compare=False)

    def notation(self, column: str) -> Notation:
        return dict(self.notations).get(column, Notation.POINT)


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a line is over 2 MB, which is the limit. Is this a table of text?")


def read_layout(engine: Engine, file: InputFile, kind: Kind, options: ReadOptions) -> Layout:
    if file.parquet:
        return _parquet_layout(engine, file, kind, options)
    above, lines = _read_start(file, options)
    if lines and (declared := SEPARATOR_LINE.fullmatch(lines[0])):
        above.append(lines.pop(0))
        options = replace(options, delimiter=options.delimiter or declared[1])
    dialect = choose_dialect(file.name, lines, kind, options)

    # Each of the first rows that are not blank, and the number of lines up to its end.
    rows, ends, line_count = [], [], 0
    for record in split_records(lines, dialect):
        line_count += record.lines
        if not record.blank:
            rows.append(record.cells or [record.text.strip(WHITESPACE)])
            ends.append(line_count)
            if len(rows) == SAMPLE_RECORDS:
                break
    if not rows:
        layout = Layout(options.columns or COLUMNS.get(kind, ()), dialect)
    else:
        heading = find_heading(file.name, rows, kind, options)
        layout = Layout(tuple(tidy_names(heading.columns)), dialect)
        if heading.row is not None:
            header = rows[heading.row]
            layout = replace(
                layout,
                header=tuple(header[: extent(header)]),
                titles=tuple(row[0] for row in rows[: heading.row]),
                guessed_header=heading.guessed,
            )
            above += lines[: ends[heading.row]]

    first = (above or lines or [""])[0]
    newline = first[len(first.rstrip("\r\n")) :] or "\n"
    # DuckDB skips rows, not lines, so it may skip only lines that are each plainly one row.
    simple = all(r.cells is not None and r.lines == 1 for r in split_records(above, dialect))
    simple = simple and all(line.rstrip("\r\n") + newline == line for line in above)
    skip = len(above) if simple and not (dialect.spaced and dialect.quoted) else None
    return replace(layout, newline=newline, skip=skip, start=len("".join(above).encode()))


def _read_start(file: InputFile, options: ReadOptions) -> tuple[list[str], list[str]]:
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


@dataclass(frozen=True)
class ColumnStart:
    """What the start of a file shows of one column."""

    notation: Notation = Notation.POINT
    scale: int = 0
    textual: bool = False


def read_column_starts(
    file: InputFile,
    layout: Layout,
    kind: Kind,
    options: ReadOptions,
    numbers: Sequence[str],
    inferred: Sequence[str],
) -> dict[str, ColumnStart]:
    """For the columns that must be numbers, and those that may be."""
    wanted = [column for column in (*numbers, *inferred) if column in layout.columns]
    given = {".": Notation.POINT, ",": Notation.COMMA, None: None}[options.decimal]
    if file.parquet:
        return {
            column: _stored_start(layout.stored_types[layout.columns.index(column)], given)
            for column in wanted
        }
    skipped, lines = _read_start(file, options)
    text = "".join(skipped + lines).encode()[layout.start :].decode()
    marks = ".," if '"' in text else ".,".replace(layout.dialect.delimiter, "")
    if not inferred and not any(mark in text for mark in marks):
        return dict.fromkeys(wanted, ColumnStart(given or Notation.UNDECIDED))

    width = len(layout.columns)
    records = split_records(lines_of(text), layout.dialect, width)
    header = [cell.lower() for cell in layout.header]
    rows = [
        cells
        for cells, *_ in records
        if cells and fits(cells, width) and [c.lower() for c in cells[: len(header) or 1]] != header
    ]
    values = {
        column: {row[index] for row in rows} - {"", *layout.titles}
        for index, column in enumerate(layout.columns)
        if kind is Kind.TABLE or column in wanted
    }
    starts = {}
    for column in wanted:
        notation = given or choose_notation(values[column])
        if notation is Notation.UNDECIDED and kind is Kind.TABLE:
            notation = _notation_of_neighbours(list(values.values()))
        unclear = sorted(v for v in values[column] if re.fullmatch(TWO_WAYS, v))
        if notation is Notation.UNDECIDED and unclear and column in numbers:
            raise BadValueError(f"{file.name}: {unclear_number(column, unclear[0])}")
        textual = not layout.titles and not all(map(_NUMBER_OR_TIME.fullmatch, values[column]))
        starts[column] = ColumnStart(notation, places(values[column], notation), textual)
    return starts


def unclear_number(column: str, example: str) -> str:
    return (
        f"{column} holds numbers such as {example}, and the file's start does not show how it "
        "marks decimals.\nSay which mark it uses: --decimal . or --decimal ,"
    )


def _notation_of_neighbours(columns: list[set[str]]) -> Notation:
    """One program wrote the whole file, so columns of numbers that agree speak for the rest."""
    shown = {choose_notation(values) for values in columns if all(map(is_number, values))}
    shown.discard(Notation.UNDECIDED)
    return shown.pop() if len(shown) == 1 else Notation.UNDECIDED


def _stored_start(stored_type: str, given: Notation | None) -> ColumnStart:
    if stored_type == "VARCHAR":
        return ColumnStart(given or Notation.UNDECIDED)
    decimal = re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", stored_type)
    return ColumnStart(scale=int(decimal[1]) if decimal else 0)
