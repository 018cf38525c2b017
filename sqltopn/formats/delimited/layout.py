"""Work out a file's layout from its first 64 KB."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.delimited.dialects import SAMPLE_RECORDS, choose_dialect, obvious_dialect
from sqltopn.formats.delimited.headers import Heading, find_heading
from sqltopn.formats.delimited.records import LINE, Dialect, Record, extent, fits, records
from sqltopn.formats.delimited.start import Start, read_start
from sqltopn.formats.span import BOM, count_lines
from sqltopn.formats.text_file import TextFile
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import TABLE, Schema, tidy_names
from sqltopn.values.amounts import is_amount, is_number
from sqltopn.values.base import is_missing
from sqltopn.values.dates import is_date
from sqltopn.values.text import WHITESPACE

SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=(.)"?\1*\s*')
_TELLING_ROWS = 12
_DIGIT = re.compile("[0-9]")
YEAR = re.compile("(19|20)[0-9][0-9]")


@dataclass(frozen=True)
class Layout:
    """How to read one file. The rows begin `start` bytes in.

    DuckDB gets there by skipping `skip` lines; if it is None, DuckDB would miscount them.
    Files can share a scan if they agree on these first fields.
    """

    width: int
    dialect: Dialect
    newline: str = "\n"
    skip: int | None = 0
    header: tuple[str, ...] = ()
    # Whether a row may have too few fields.
    padded: bool = False
    start: int = field(default=0, compare=False)
    header_line: bytes = field(default=b"", compare=False)
    # The lines above the header, with a `sep=;` line.
    titles: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    # Whether a line of dashes borders the header.
    ruled: bool = field(default=False, compare=False)
    # Whether another table may follow a blank line.
    ends_at_a_gap: bool = field(default=True, compare=False)
    quotes_in_doubt: bool = field(default=False, compare=False)
    # The columns of numbers or dates, the surest first.
    value_positions: tuple[int, ...] = field(default=(), compare=False)
    # If so, the scan tells the header of a second table by its lack of one.
    rows_have_digits: bool = field(default=False, compare=False)
    # Whether its first rows have numbers such as 2025.
    has_years: bool = field(default=False, compare=False)

    def fits(self, cells: Sequence[str]) -> bool:
        return fits(cells, self.width) or (self.padded and len(cells) < self.width)


class Opening(NamedTuple):
    """All that a file's start shows. `rows` are the first that have the right number of cells."""

    columns: tuple[str, ...]
    layout: Layout
    rows: Sequence[list[str]] = ()
    heading: Heading = Heading(None, ())
    titles: Sequence[Sequence[str]] = ()
    header_may_be_data: bool = False
    diagnosis: str = ""
    has_quotes: bool = False


@lru_cache(maxsize=2**12)  # Thousands of files may share their dates and prices.
def is_value(text: str) -> bool:
    return is_amount(text) or is_date(text)


def read_opening(
    text: TextFile, schema: Schema, options: ReadOptions, end: int | None = None
) -> Opening:
    """The table may `end` before the text does."""
    start = read_start(text, options.skip_lines)
    start = start._replace(data=start.data[: end and max(end - start.offset, 0)])
    data, first, declaration = start.data, LINE.match(start.data), []
    if first and (declared := SEPARATOR_LINE.fullmatch(first[0].decode())):
        start, data, declaration = start.past(first[0]), data[first.end() :], [("sep=",)]
        options = replace(options, delimiter=options.delimiter or declared[1])
    try:
        opening = _opening(data, schema, options)
    except InputError as error:
        raise InputError(f"{text.file.name}: {error}") from None
    layout = opening.layout
    start, data = start.past(data[: layout.start]), data[layout.start :]

    first_row = next(records(data or start.above, layout.dialect), Record([], "", 0)).text
    newline = first_row[len(first_row.rstrip("\r\n")) :] or "\n"
    layout = replace(
        layout,
        newline=newline,
        ends_at_a_gap=layout.ends_at_a_gap and end is None,
        skip=_lines_to_skip(start, layout.dialect, newline),
        start=start.offset,
        titles=(*declaration, *layout.titles) if layout.header else (),
        quotes_in_doubt=options.quotes is None and not layout.dialect.spaced,
    )
    return opening._replace(layout=layout, has_quotes=layout.dialect.quoted and b'"' in data)


def _lines_to_skip(start: Start, dialect: Dialect, newline: str) -> int | None:
    """DuckDB skips rows, not lines, so it may skip only lines that are each plainly one row."""
    simple = len(start.above) == start.offset and all(
        record.cells is not None
        and record.text.rstrip("\r\n") + newline == record.text
        and count_lines(record.text.encode()) == 1
        for record in records(start.above, dialect)
    )
    return start.lines if simple else None


def _first_records(
    data: bytes, dialect: Dialect, enough: int
) -> tuple[list[Record], set[int], set[int]]:
    """Those that hold anything, and which of them follow a blank line, and which a rule.

    It goes on past `enough` of them while some column has shown no value.
    """
    filled: list[Record] = []
    after_blank, after_rule, unseen = set[int](), set[int](), list[int]()
    for record in records(data, dialect):
        if record.blank or record.is_rule:
            (after_blank if record.blank else after_rule).add(len(filled))
            continue
        cells = record.cells or []
        if not filled:
            unseen = list(range(len(cells)))
        elif unseen:
            unseen = [at for at in unseen if at >= len(cells) or not cells[at]]
        filled.append(record)
        if len(filled) >= (SAMPLE_RECORDS if unseen or after_blank else enough):
            break
    return filled, after_blank, after_rule


def _opening(data: bytes, schema: Schema, options: ReadOptions) -> Opening:
    obvious = obvious_dialect(data, schema, options)
    dialect = obvious or choose_dialect(data, schema, options)
    enough = _TELLING_ROWS + (options.header_rows or 1) if obvious else SAMPLE_RECORDS
    filled, after_blank, after_rule = _first_records(data, dialect, enough)
    if not filled:
        columns = tuple(options.columns) or schema.columns
        return Opening(columns, Layout(len(columns), dialect))

    rows = [record.cells or [record.text.strip(WHITESPACE)] for record in filled]
    heading = find_heading(rows, after_blank | after_rule, dialect, schema, options)
    columns, first = tidy_names(heading.columns), heading.first_of_data
    padding = [""] * len(columns) * options.pad_rows
    good = [row + padding for row in rows[first:] if fits(row + padding, len(columns))]
    if first and not schema.columns and not options.header_rows:
        _refuse_more_header_rows(good, columns)
    double_spaced = 2 * len(after_blank) > len(rows) > 8
    # A blank line may end the first of several tables.
    gap = min((at - first for at in after_blank if at > first), default=len(rows))
    telling = good[: _TELLING_ROWS if double_spaced else min(gap, _TELLING_ROWS)]
    layout = Layout(
        len(columns),
        dialect,
        padded=options.pad_rows,
        ends_at_a_gap=not double_spaced,
        has_years=any(YEAR.fullmatch(cell) for row in telling for cell in row if len(cell) == 4),
        value_positions=_value_positions(telling, columns, schema),
        rows_have_digits=schema.rows_have_digits,
    )
    if options.header_rows:
        _refuse_data_in_header(rows[heading.row : first], telling, layout, options)
    titles = [tuple(record.filled) for record in filled[: heading.row or 0]]
    if first:
        header = filled[first - 1]
        layout = replace(
            layout,
            header=tuple(header.filled or rows[first - 1]),
            start=header.end,
            header_line=header.text.encode().removeprefix(BOM).rstrip(b"\r\n"),
            titles=tuple(tuple(record.filled) for record in filled[: first - 1]),
            ruled=not after_rule.isdisjoint([heading.row, first]),
        )
    is_told = options.header is not None or options.header_rows or options.columns
    in_doubt = not is_told and not schema.columns
    return Opening(
        columns,
        layout,
        good,
        heading,
        titles,
        header_may_be_data=in_doubt and _looks_like_data(layout.header, telling, layout),
        diagnosis=_diagnosis(rows[first:], good, columns, schema, data),
    )


def _refuse_more_header_rows(rows: Sequence[list[str]], columns: Sequence[str]) -> None:
    """A survey's export has its questions, and a table its units, in rows below the names."""
    count = next((at for at, row in enumerate(rows) if any(map(is_value, row))), 0)
    if not 0 < count < _TELLING_ROWS:
        return
    positions = _value_positions(rows[count : count + _TELLING_ROWS], columns, TABLE)
    has_gaps = any(not any(row[at] for at in positions) for row in rows[count:])

    def may_be_data(row: list[str]) -> bool:
        """It says that its values are missing, is a group's heading, or is like later rows."""
        cells = [row[at] for at in positions]
        return all(map(is_missing, cells)) and (any(cells) or extent(row) == 1 or has_gaps)

    suspects = len(list(takewhile(lambda row: not may_be_data(row), rows[:count])))
    if suspects and len(positions) > 1:
        raise InputError(
            f"the row below the header ({', '.join(rows[0][: extent(rows[0])])[:100]}) has none "
            "of the table's numbers or dates.\n"
            f"If the header has {suspects + 1} rows, add --header-rows {suspects + 1}. "
            "If it is data, add --header-rows 1."
        )


def _refuse_data_in_header(
    header: Sequence[list[str]], below: Sequence[list[str]], layout: Layout, options: ReadOptions
) -> None:
    """Stop if --header-rows would drop a row of data, as in a file whose header is shorter."""
    top, *lower = header
    suspects = [row for row in lower if _looks_like_data(row, below, layout)]
    # Years may tell apart columns that the top row leaves alike. Otherwise they are numbers.
    if layout.has_years or (all(top) and len(set(top)) == len(top)):
        suspects += [row for row in lower if row[0] and any(map(YEAR.fullmatch, row))]
    if not below:
        suspects += [row for row in lower if any(map(is_value, row))]
    remedy = "--skip-lines, --no-header and --columns in its place"
    if not options.header and _looks_like_data(top, below, layout):
        suspects, remedy = [top], "--header too"
    if suspects:
        raise InputError(
            f"--header-rows {options.header_rows} would drop a row that looks like data "
            f"({', '.join(suspects[0])[:100]}).\n"
            "If it is data, this file has fewer header rows, so read it on its own. "
            f"If it belongs to the header, use {remedy}."
        )


def _value_positions(
    rows: Sequence[list[str]], columns: Sequence[str], schema: Schema
) -> tuple[int, ...]:
    if schema.columns:
        return tuple(at for at, name in enumerate(columns) if name == schema.number)
    found = {}
    for at in range(len(columns)):
        cells = [row[at] for row in rows]
        if not _DIGIT.search("".join(cells)):
            continue
        cells = [cell for cell in cells if cell[:1].isdigit() or not is_missing(cell)]
        if cells and 2 * sum(map(is_value, cells)) > len(cells):
            # A column of ids may hold a word further down, and ids mostly stand to the left.
            found[at] = not cells[0][0].isalpha(), len(cells), not all(map(str.isdigit, cells)), at
    return tuple(sorted(found, key=found.__getitem__, reverse=True))


def _looks_like_data(header: Sequence[str], rows: Sequence[list[str]], layout: Layout) -> bool:
    """Whether the header has a number that is no year above numbers, or a date above dates."""
    for at in layout.value_positions:
        name = header[at] if at < len(header) else ""
        has_dates = is_value(name) and any(is_date(row[at]) for row in rows)
        if is_date(name) if has_dates else is_amount(name) and not YEAR.fullmatch(name):
            return True
    return False


def _diagnosis(
    rows: Sequence[list[str]],
    good: Sequence[list[str]],
    columns: Sequence[str],
    schema: Schema,
    data: bytes,
) -> str:
    if schema.is_list:
        good = [row for row in good if is_number(row[columns.index(schema.number or "")])]
    if 2 * len(good) >= len(rows):
        return ""
    if not schema.columns and 2 * sum(1 < len(row) < len(columns) for row in rows) > len(rows):
        return ""  # The fault of such a row names --pad-rows.
    lines = data[:4096].decode(errors="replace").lstrip(WHITESPACE).splitlines()
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if lines[0].startswith(("{", "[", "<")):
        what = "HTML or XML" if lines[0].startswith("<") else "a log, or JSON that is no table"
        what += ", whose lines `sqltopn top lines` counts"
    elif 2 * sum(len(re.findall(r"[^\W\d_] [^\W\d_]", line)) > 1 for line in lines) > len(lines):
        what = "prose, whose words `sqltopn top text` counts"
    elif width == 1 < len(columns):
        what = "lines with no separator, which `sqltopn top lines` counts; or see --delimiter"
    elif width != len(columns):
        what = f"a table of {width} columns, which --delimiter, --skip-lines or "
        what += "`sqltopn top table` may read"
    else:
        what = f"a table with no {schema.number}s, which `sqltopn top table` reads"
    return f"Most of the file's first lines are like that. It looks like {what}."
