"""Work out a file's layout and columns from its first 64 KB."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.base import Expectation, Table
from sqltopn.formats.delimited import defused, quotes
from sqltopn.formats.delimited.describing import cells, headers
from sqltopn.formats.delimited.describing.cells import SAMPLE_ROWS, TELLING_ROWS, Rows
from sqltopn.formats.delimited.describing.dialects import choose_dialect, obvious_dialect
from sqltopn.formats.delimited.layout import SEPARATOR_LINE, Layout
from sqltopn.formats.delimited.records import LINE, Dialect, Record, fits, records
from sqltopn.formats.span import BOM, all_end_in, count_lines
from sqltopn.formats.text_file import LONGEST_LINE, TextFile, not_text, too_long
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.model.schema import Schema, tidy_names
from sqltopn.stores.base import File
from sqltopn.values.amounts import is_number
from sqltopn.values.stored import Storage
from sqltopn.values.text import WHITESPACE

_START_SIZE = 2**16
# Old programs fill a file's end with NULs, or close it with ctrl-Z.
END_MARKS = b"\0\x1a"
_FEW_BAD_ROWS = 5
_ODD_HEADER = "If that is not the header, see --skip-lines, --delimiter and --no-header."
_FOR_OTHER_TEXT = (
    "For a log, name its fields with --pattern. `sqltopn top lines` counts whole lines, and "
    "`sqltopn top text` words."
)
_NO_TABLE = f"This may be no table.\n{_FOR_OTHER_TEXT}"
# A line of a log has a time of day or a long number, and several words, before any separator.
# The comma of 10:15:00,123 is none.
_LOG_LINE = re.compile(
    r"(?=[^,;|\t]*?(?:\d:\d\d:\d\d|\d{5}))((?:(?:[^,;|\t\s]|(?<=:\d\d),)++ ++){3}[^,;|\t]++)"
)


class Start(NamedTuple):
    """Some `data` that begins so many bytes and `lines` in. The first of those are kept `above`."""

    offset: int = 0
    lines: int = 0
    above: bytes = b""
    data: bytes = b""

    def past(self, more: bytes) -> "Start":
        """Move on past some whole lines."""
        above = self.above + more if self.offset < _START_SIZE else self.above
        lines = self.lines + count_lines(more)
        return Start(self.offset + len(more), lines, above, self.data[len(more) :])


class Opening(NamedTuple):
    """All that a file's start shows, with its first good `rows` and the `data` below its header."""

    table: Table
    layout: Layout
    rows: Rows
    data: bytes


class _FirstRecords(NamedTuple):
    """The first records that have content, and the indexes of those after a gap or a rule."""

    filled: list[Record]
    after_gap: set[int]
    after_rule: set[int]


def read_start(text: TextFile, skip_lines: int) -> Start:
    """Read about 64 KB of whole lines, after those to be skipped and any long blank stretch."""
    start, name = Start(), text.file.name
    with text.open() as stream:

        def read(size: int) -> str:
            lines = stream.read(size) + stream.readline(LONGEST_LINE + 2)
            if len(lines) > LONGEST_LINE // 4:  # A character may take four bytes.
                for number, line in enumerate(lines.encode().splitlines(), start.lines + 1):
                    if len(line) > LONGEST_LINE:
                        raise too_long(f"{name}:{number}")
            return lines

        while start.lines < skip_lines and (line := read(0)):
            start = start.past(line.encode())
        while (lines := read(_START_SIZE)) and not lines.strip("\r\n").strip(WHITESPACE + ",;|"):
            start = start.past(lines.encode())
        if len(lines) >= _START_SIZE > 2 * len(lines.lstrip()):  # Most of them are blank.
            lines += read(_START_SIZE)
    data = lines.encode().rstrip(END_MARKS)
    # NULs at the end are only filling, unless other control characters come with them.
    if b"\0" in data[:1024] or ("\0" in lines[:1024] and re.search(rb"[\x02-\x08\x7f]", data)):
        raise not_text(name, text.encoding, b"\0")
    return start._replace(data=data)


def read_opening(text: TextFile, form: str, expected: Expectation, end: int | None) -> Opening:
    """Describe a file as having the format `form`. Its table may `end` before its text does."""
    start = read_start(text, expected.options.skip_lines)
    if end is not None:
        start = start._replace(data=start.data[: max(end - start.offset, 0)])
    try:
        return _opening(text.file.name, form, start, expected, is_picked=end is not None)
    except InputError as error:
        raise InputError(f"{text.file.name}: {error}") from None


def first_column(file: File, layout: Layout) -> cells.Content:
    """Find what the first column holds. Few files need this, so their start is read again."""
    data = file.read(layout.start, layout.start + _START_SIZE).rstrip(END_MARKS)
    filled = (record for record in records(data, layout.dialect) if record.has_content)
    rows = (record.cells or [] for record in islice(filled, SAMPLE_ROWS))
    return cells.content_of([row[0] for row in rows if layout.fits(row) and any(row[1:])])


def _opening(name: str, form: str, start: Start, expected: Expectation, is_picked: bool) -> Opening:
    schema, options = expected.schema, expected.options
    above_header: list[tuple[str, ...]] = []
    line = LINE.match(start.data)
    if line and (declared := SEPARATOR_LINE.fullmatch(line[0].decode())):
        start, above_header = start.past(line[0]), [("sep=",)]
        options = replace(options, delimiter=options.delimiter or declared[1])

    is_told = options.header is not None or options.header_rows or options.columns or schema.columns
    if not is_told:
        _refuse_log(start.data)
    obvious = obvious_dialect(start.data, schema, options)
    dialect = obvious or choose_dialect(start.data, schema, options)
    enough = TELLING_ROWS + (options.header_rows or 1) if obvious else SAMPLE_ROWS
    filled, after_gap, after_rule = _first_records(start.data, dialect, enough)
    rows = [record.cells or [record.text.strip(WHITESPACE)] for record in filled]
    header = headers.find_header(rows, after_gap | after_rule, dialect, schema, options)
    columns, first = tidy_names(header.columns), header.first_of_data

    # A line of a list without separators is split at its count, so it is never short, only bad.
    is_padded = options.pad_rows and dialect.count_at is None
    padding = [""] * len(columns) if is_padded else []
    good = [row + padding for row in rows[first:] if fits(row + padding, len(columns))]
    # A gap may end the first of several tables, unless there is one after most rows.
    is_double_spaced = 2 * len(after_gap) > len(rows) > 8
    gaps = [at - first for at in after_gap if at > first and not is_double_spaced]
    telling = good[: min([*gaps, TELLING_ROWS])]
    positions = cells.value_positions(telling, columns, schema)
    if first and options.header_rows:
        headers.refuse_data_in_header(rows[header.row : first], telling, positions, options)
    elif first and not schema.columns:
        headers.refuse_header_in_data(good, columns)

    names, header_line = tuple[str, ...](), b""
    if first:
        last = filled[first - 1]
        names = tuple(last.filled or rows[first - 1])
        header_line = last.text.encode().removeprefix(BOM).rstrip(b"\r\n")
        above_header += [tuple(record.filled) for record in filled[: first - 1]]
        start = start.past(start.data[: last.end])
    newline = _line_end(start.data or start.above, dialect)
    layout = Layout(
        len(columns),
        dialect,
        newline,
        start.offset,
        skip=_lines_to_skip(start, dialect, newline),
        header=names,
        header_line=header_line,
        titles=tuple(above_header) if first else (),
        padded=is_padded,
        ruled=bool(first) and not after_rule.isdisjoint([header.row, first]),
        quotes_in_doubt=options.quotes is None and not dialect.spaced,
        ends_at_a_gap=bool(positions and rows) and not is_double_spaced and not is_picked,
        value_positions=positions,
        rows_have_digits=schema.rows_have_digits,
        has_years=cells.has_years(telling),
    )
    table = Table(
        form,
        tuple(map(defused.restored, columns)),
        tuple(Storage.of_texts([row[at] for row in good]) for at in range(len(columns))),
        header=tuple(map(defused.restored, names)),
        header_may_be_data=not is_told and cells.looks_like_data(names, telling, positions),
        value_positions=positions,
        usual_mark="," if dialect.delimiter == ";" else ".",
        skips=_skips(name, filled[: header.row or 0], names if header.is_guessed else ()),
        diagnosis=_diagnosis(rows[first:], good, columns, schema, dialect),
        advice="" if len(columns) > 1 and all(header.columns) and not header.row else _ODD_HEADER,
    )
    return Opening(table, layout, good, start.data)


def _refuse_log(data: bytes) -> None:
    """Stop if the first line and most others are a log's. Indented lines may be a stack trace."""
    lines = (line[0].decode() for line in islice(LINE.finditer(data), SAMPLE_ROWS))
    entries = (line for line in lines if not line[0].isspace())
    if not _is_log_line(first := next(entries, "")):
        return
    others = list(map(_is_log_line, entries))
    if 2 * sum(others) >= len(others):
        raise InputError(
            f"this looks like a log, and not like a table.\n  {first.strip()[:200]}\n"
            f"{_FOR_OTHER_TEXT}\nIf it is a table, say whether that line is its header: "
            "--header or --no-header."
        )


def _is_log_line(line: str) -> bool:
    found = _LOG_LINE.match(line[:500])
    return bool(found and not cells.is_value(found[1].strip()))


def _first_records(data: bytes, dialect: Dialect, enough: int) -> _FirstRecords:
    """Read `enough` records, or more while a gap has shown or some column has been empty."""
    found, empty = _FirstRecords([], set(), set()), list[int]()
    for record in records(data, dialect):
        if not record.has_content:
            (found.after_gap if record.is_blank else found.after_rule).add(len(found.filled))
            continue
        row = record.cells or []
        if not found.filled:
            empty = list(range(len(row)))
        elif empty:
            empty = [at for at in empty if at >= len(row) or not row[at]]
        found.filled.append(record)
        if len(found.filled) >= (SAMPLE_ROWS if empty or found.after_gap else enough):
            break
    return found


def _line_end(data: bytes, dialect: Dialect) -> str:
    """Find how the first record ends."""
    text = next(records(data, dialect), Record([], "", 0)).text
    return text[len(text.rstrip("\r\n")) :] or "\n"


def _lines_to_skip(start: Start, dialect: Dialect, newline: str) -> int | None:
    """Count the lines above the rows, if each is plainly one row. DuckDB skips rows, not lines."""
    above = start.above.removeprefix(BOM)
    outside = quotes.without_quoted_fields(above, dialect)
    is_plain = (
        len(start.above) == start.offset
        and count_lines(outside) == start.lines
        and all_end_in(newline.encode(), outside)
        and (not above or above.endswith(newline.encode()))
        and not quotes.has_odd_quotes(outside, dialect)
    )
    return start.lines if is_plain else None


def _skips(name: str, titles: list[Record], guessed_header: tuple[str, ...]) -> tuple[Skip, ...]:
    """Give the notices on the lines above the rows."""
    skips = []
    if titles:
        first = (titles[0].filled or [titles[0].text.strip()])[0]
        what = f"{plural(len(titles), 'title line')} ({first[:60]}) above the header"
        skips.append(Skip(name, "titles", what))
    if guessed_header:
        skips.append(Skip(name, "header", f"the header ({', '.join(guessed_header)[:60]})"))
    return tuple(skips)


def _diagnosis(
    rows: Rows, good: Rows, columns: tuple[str, ...], schema: Schema, dialect: Dialect
) -> str:
    """Say what to do in place of --skip-bad, if more than a few of the first rows are bad."""
    if schema.is_list:
        good = [row for row in good if is_number(row[columns.index(schema.number or "")])]
    if len(columns) == 1:  # Then a line with a separator is as likely to be one value.
        return _NO_TABLE
    if len(rows) - len(good) <= min(len(good), _FEW_BAD_ROWS + len(rows) // 10):
        return ""
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width == 1 or dialect.spaced or 2 * count <= len(rows):
        return _NO_TABLE
    if schema.columns:
        return f"Many rows do not fit the kind {schema.kind}. `sqltopn top table` reads any table."
    return "Many rows are like that, so fix them in the file, or where it came from."
