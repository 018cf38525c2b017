"""Find a file's header, or decide that it has none, and name its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile, zip_longest
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.delimited.describing import cells, lists
from sqltopn.formats.delimited.describing.cells import DIGIT, TELLING_ROWS, Rows, has_numbers
from sqltopn.formats.delimited.records import Dialect, extent, fits
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import TABLE, Schema, loose
from sqltopn.values.amounts import is_amount, is_number
from sqltopn.values.base import is_missing

_NO_VALUE = re.compile(r"(?i)|n/?a|nan|null|none|-+|#[^ ]*")
# Fewer may be titles with values, such as an account's number and its balance.
_ROWS_OF_A_TABLE = 3


class Header(NamedTuple):
    """The index of the header's first `row`, if there is one. The rows above it are titles."""

    row: int | None
    columns: Sequence[str]
    # If so, it deserves a notice.
    is_guessed: bool = False
    height: int = 1

    @property
    def first_of_data(self) -> int:
        return 0 if self.row is None else self.row + self.height


def find_header(
    rows: Rows, after_gap: Collection[int], dialect: Dialect, schema: Schema, options: ReadOptions
) -> Header:
    """Find the header among a file's first rows with content. Some of them come `after_gap`."""
    if not rows:
        return Header(None, options.columns or schema.columns)
    if (height := options.header_rows or 1) > 1:
        top = 0 if options.header else _table_header_row(rows, after_gap)
        # Its upper rows may be as sparse as titles. One is no title if data would take its place.
        while top and top not in after_gap and has_numbers(*rows[top + height - 1 : top + height]):
            top -= 1
        stacked = zip_longest(*rows[top : top + height], fillvalue="")
        names = [next(filter(None, column), "") for column in stacked]
        as_one_row = replace(options, header=True, header_rows=1)
        found = find_header([names, *rows[top + height :]], (), dialect, schema, as_one_row)
        return found._replace(row=top, height=min(height, len(rows) - top))
    if schema.columns:
        return _header_of_kind(rows, dialect, schema, options)
    return _header_of_table(rows, after_gap, options)


def refuse_header_in_data(rows: Rows, columns: Sequence[str]) -> None:
    """Stop if the first rows seem to be more of the header, such as a survey's questions."""
    count = next((at for at, row in enumerate(rows) if any(map(cells.is_value, row))), 0)
    if not 0 < count < TELLING_ROWS:
        return
    positions = cells.value_positions(rows[count : count + TELLING_ROWS], columns, TABLE)
    has_empty_rows = any(not any(row[at] for at in positions) for row in rows[count:])

    def may_be_data(row: list[str]) -> bool:
        """Tell whether it marks its values as missing, heads a group, or is like later rows."""
        values = [row[at] for at in positions]
        return all(map(is_missing, values)) and (any(values) or extent(row) == 1 or has_empty_rows)

    height = 1 + len(list(takewhile(lambda row: not may_be_data(row), rows[:count])))
    if height > 1 and len(positions) > 1:
        raise InputError(
            f"the row below the header ({', '.join(rows[0][: extent(rows[0])])[:100]}) has none "
            "of the table's numbers or dates.\n"
            f"If the header has {height} rows, add --header-rows {height}. "
            "If it is data, add --header-rows 1."
        )


def refuse_data_in_header(
    header: Rows, below: Rows, positions: Sequence[int], options: ReadOptions
) -> None:
    """Stop if --header-rows would drop a row of data, as in a file whose header is shorter."""
    top, *lower = header
    # Years may tell apart columns that the top row leaves alike. Otherwise they are numbers.
    years_are_data = cells.has_years(below) or (all(top) and len(set(top)) == len(top))
    suspects = [
        row
        for row in lower
        if cells.looks_like_data(row, below, positions)
        or (years_are_data and row[0] and cells.has_years([row]))
        or (not below and any(map(cells.is_value, row)))
    ]
    remedy = "--skip-lines, --no-header and --columns in its place"
    if not options.header and cells.looks_like_data(top, below, positions):
        suspects, remedy = [top], "--header too"
    if suspects:
        raise InputError(
            f"--header-rows {options.header_rows} would drop a row that looks like data "
            f"({', '.join(suspects[0])[:100]}).\n"
            "If it is data, this file has fewer header rows, so read it on its own. "
            f"If it belongs to the header, use {remedy}."
        )


def _refuse_other_order(named: list[str], given: list[str], options: ReadOptions) -> None:
    if named != given and sorted(named) == sorted(given) and not options.header:
        raise InputError(
            "its header has the names in --columns, but in another order.\n"
            "Leave --columns out, or add --header to rename the columns anyway."
        )


# Orders and word lists, whose columns are known


def _header_of_kind(rows: Rows, dialect: Dialect, schema: Schema, options: ReadOptions) -> Header:
    columns = options.columns or schema.columns
    if schema.is_list and not options.columns:
        columns = lists.columns_of(rows, dialect, schema)
    number_at = columns.index(schema.number) if schema.number in columns else None
    find = _list_header_row if schema.is_list else _optional_header_row
    index = find(rows, schema, len(columns), number_at)
    if index is None and (options.header or options.header_rows):
        index = 0
    if index is None or options.header is False:
        return Header(None, columns)
    if names := schema.named_by(rows[index][: extent(rows[index])]):
        given = [name if name in schema.columns else "" for name in options.columns]
        _refuse_other_order(names, given, options)
        return Header(index, options.columns or names, is_guessed=schema.is_list)
    if not schema.is_list and not options.columns:
        raise InputError(
            f"the header ({', '.join(rows[index])[:200]}) does not name the columns "
            f"{', '.join(schema.columns)}.\nName the file's columns in order with --columns, or "
            "rank it as a `table`. If that line is data, add --no-header."
        )
    return Header(index, columns, is_guessed=not options.header)


def _list_header_row(rows: Rows, schema: Schema, width: int, count_at: int | None) -> int | None:
    """Find the row that names the columns, or else a first full row whose count has no digit."""
    at, first_full = count_at or 0, None
    for index, row in enumerate(rows):
        if schema.named_by(row):
            return index
        # "Word counts 2024", just above the names, is a title.
        above_names = " " in row[0] and index + 1 < len(rows) and schema.named_by(rows[index + 1])
        if fits(row, width) and is_number(row[at]) and not above_names:
            break
        if first_full is None and extent(row) > 1:
            first_full = index
    else:  # With no data below, only the very first row can be a header.
        first_full = 0 if first_full == 0 else None
    if first_full is None or not fits(row := rows[first_full], width):
        return None
    return first_full if row[at] and not DIGIT.search(row[at]) else None


def _optional_header_row(
    rows: Rows, schema: Schema, width: int, number_at: int | None
) -> int | None:
    """Find the row that names the columns, unless data comes first, or one with other names."""
    for index, row in enumerate(rows):
        if schema.named_by(row):
            return index
        if extent(row) < min(width, 3):
            continue
        has_other_names = _reads_as_names(row, rows[index + 1 :], schema, number_at)
        is_data = fits(row, width) and row[width - 1] and not has_other_names
        if is_data or not any(map(schema.named_by, rows[index + 1 : index + 10])):
            return index if has_other_names else None
    return None


def _reads_as_names(row: list[str], below: Rows, schema: Schema, number_at: int | None) -> bool:
    """Tell a row of names that the kind does not know from a row of data whose number is bad."""
    if row == [str(number) for number in range(len(row))]:  # What pandas calls nameless columns.
        return True
    number = row[number_at] if number_at is not None and number_at < len(row) else "unknown"
    if is_amount(number):
        return False
    stems = {re.sub(r"[\d\s]", "", cell).lower() for cell in row if cell}
    is_numbered = len(stems) == 1 and len(set(row)) == len(row) > 2  # As in col1, col2, col3.
    has_known_names = sum(loose(cell) in schema.spellings for cell in row) > 1
    is_all_words = not any(map(DIGIT.search, row)) and not _NO_VALUE.fullmatch(number)
    columns = zip(*(other for other in below if len(other) == len(row)), strict=True)
    words_above_digits = sum(
        at != number_at and row[at] != "" and not DIGIT.search(row[at])
        for at, column in enumerate(columns)
        if all(map(DIGIT.search, column))
    )
    return is_numbered or has_known_names or is_all_words or words_above_digits > 1


# Tables, whose header names their columns


def _header_of_table(rows: Rows, after_gap: Collection[int], options: ReadOptions) -> Header:
    if options.header is False:
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        width = max(map(len, rows)) if options.pad_rows else usual
        return Header(None, options.columns or [""] * min(width, max(map(extent, rows))))

    index = 0 if options.header else _table_header_row(rows, after_gap)
    names = rows[index]
    if not options.columns:
        # A nameless last column is only a closing separator, unless rows have something there.
        width = max(extent(row) for row in rows[index:] if len(row) == len(names))
        return Header(index, names[:width])

    named, given = list(map(loose, names[: extent(names)])), list(map(loose, options.columns))
    _refuse_other_order(named, given, options)
    if options.header or options.header_rows or named == given:
        return Header(index, options.columns)
    if has_numbers(names):
        return Header(None, options.columns)
    if has_numbers(*rows[index + 1 :]):
        return Header(index, options.columns, is_guessed=True)
    raise InputError(
        "with --columns, its first row may be a header or data.\n"
        "Say which with --header or --no-header."
    )


def _table_header_row(rows: Rows, after_gap: Collection[int]) -> int:
    """Find the first row below any titles."""
    # Titles are mostly narrower than the table, so a first row that none exceeds is no such title.
    is_widest = extent(rows[0]) >= max(map(len, rows))
    index = 0 if is_widest else _below_narrow_titles(rows, after_gap)
    # A narrow first table is no title of a wider one. The second is refused later.
    for at in range(index):
        end = min((gap for gap in after_gap if gap > at), default=index)
        if end - at > _ROWS_OF_A_TABLE and _heads_numbers(rows[at], rows[at + 1 : end]):
            return at
    # A title may be as wide as the table, and then a gap sets it apart.
    is_set_apart = index + 1 in after_gap and index + 2 not in after_gap
    below = rows[index + 2 : index + 2 + _ROWS_OF_A_TABLE]
    return index + 1 if is_set_apart and below and _heads_numbers(rows[index + 1], below) else index


def _heads_numbers(names: list[str], below: Rows) -> bool:
    """Tell whether a row has several words, one of them above nothing but numbers."""
    width = extent(names)
    if width < 2 or has_numbers(names) or not all(fits(row, width) for row in below):
        return False
    named = (at for at in range(width) if not _NO_VALUE.fullmatch(names[at]))
    return any(all(is_amount(row[at]) for row in below) for at in named)


def _below_narrow_titles(rows: Rows, after_gap: Collection[int]) -> int:
    """Find the first row that is about as wide as the table."""
    # The usual width is the commonest, and the greatest among equals.
    counts = Counter(map(extent, rows))
    usual = max(counts, key=lambda width: (counts[width], width))
    # However many titles there are, the table is the rows at the end, under a row of names.
    widest = max(rows, key=extent)
    below = [row for row in rows[rows.index(widest) + 1 :] if extent(row) > 1]
    if below and all(fits(row, extent(widest)) for row in below) and not has_numbers(widest):
        usual = extent(widest)
    narrow = min(usual - 1, max(2, usual // 2))
    index = next(at for at, row in enumerate(rows) if len(row) >= usual and extent(row) > narrow)

    # A short line of several cells may be the header itself, so the wide one has to stand out.
    rival = next((at for at, row in enumerate(rows[:index]) if extent(row) > 1), index)
    has_names = not has_numbers(rows[index])
    is_above_numbers = has_names and has_numbers(*rows[index + 1 :])
    is_set_apart = index in after_gap and index > 1 and not is_number(rows[index][0])
    is_far_below = has_names and index - rival > 1 and len(rows[rival]) < usual
    return index if is_above_numbers or is_set_apart or is_far_below else rival
