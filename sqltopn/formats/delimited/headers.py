"""Find a file's header, or decide that it has none, and name its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.delimited import lists
from sqltopn.formats.delimited.records import Dialect, extent, fits
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, loose
from sqltopn.values.amounts import is_amount, is_number

_NO_VALUE = re.compile(r"(?i)|n/?a|nan|null|none|-+|#[^ ]*")
_DIGIT = re.compile(r"\d")
# Fewer may be titles with values, such as an account's number and its balance.
_ROWS_OF_A_TABLE = 3

Rows = Sequence[list[str]]


class Heading(NamedTuple):
    """`row` is the header's index; the rows above it are titles. `guessed` deserves a notice."""

    row: int | None
    columns: Sequence[str]
    guessed: bool = False
    height: int = 1

    @property
    def first_of_data(self) -> int:
        return 0 if self.row is None else self.row + self.height


def find_heading(
    rows: Rows, after_blank: Collection[int], dialect: Dialect, schema: Schema, options: ReadOptions
) -> Heading:
    """`rows` are a file's first rows that are not blank. Some come `after_blank` ones."""
    if options.header_rows and options.header_rows > 1:
        top = _top_of_header(rows, after_blank, options)
        stacked = zip_longest(*rows[top : top + options.header_rows], fillvalue="")
        flat = [
            [next(filter(None, cells), "") for cells in stacked],
            *rows[top + options.header_rows :],
        ]
        found = find_heading(
            flat, (), dialect, schema, replace(options, header=True, header_rows=1)
        )
        return found._replace(row=top, height=min(options.header_rows, len(rows) - top))
    if not schema.columns:
        return _table_heading(rows, after_blank, options)
    columns = options.columns or schema.columns
    if schema.is_list and not options.columns:
        columns = _list_columns(rows, dialect, schema)
    if options.header is False:
        return Heading(None, columns)

    number_at = columns.index(schema.number) if schema.number in columns else None
    find = _list_header if schema.is_list else _optional_header
    header = find(rows, schema, len(columns), number_at)
    if header is None and (options.header or options.header_rows):
        header = 0
    if header is None:
        return Heading(None, columns)
    if names := schema.named_by(rows[header][: extent(rows[header])]):
        _check_agreement(
            names, [c if c in schema.columns else "" for c in options.columns], options
        )
        return Heading(header, options.columns or names, guessed=schema.is_list)
    if not schema.is_list and not options.columns:
        raise InputError(
            f"the header ({', '.join(rows[header])[:200]}) does not name the columns "
            f"{', '.join(schema.columns)}.\nName the file's columns in order with --columns, or "
            "rank it as a `table`. If that line is data, add --no-header."
        )
    return Heading(header, columns, guessed=not options.header)


def _top_of_header(rows: Rows, after_blank: Collection[int], options: ReadOptions) -> int:
    """Its upper rows may be as sparse as titles. It is no title if data would take its place."""
    top, height = (
        0 if options.header else _header_index(rows, after_blank),
        options.header_rows or 1,
    )
    while top and top not in after_blank and _has_numbers(rows[top + height - 1 : top + height]):
        top -= 1
    return top


def _check_agreement(named: list[str], given: list[str], options: ReadOptions) -> None:
    if named != given and sorted(named) == sorted(given) and not options.header:
        raise InputError(
            "its header has the names in --columns, but in another order.\n"
            "Leave --columns out, or add --header to rename the columns anyway."
        )


def _list_columns(rows: Rows, dialect: Dialect, schema: Schema) -> Sequence[str]:
    usual = lists.usual_rows(rows)
    is_wide = len(usual[0]) > 2 and 2 * len(usual) > len(rows) and lists.number_positions(usual)
    if is_wide and not any(map(schema.named_by, rows[:10])):
        return lists.name_columns(usual, schema)
    lead = sum(is_number(row[0]) - is_number(row[1]) for row in rows if fits(row, 2))
    counts_come_first = lead > 0 if dialect.count_at is None else dialect.count_at == 0
    return schema.columns[::-1] if counts_come_first else schema.columns


def _list_header(rows: Rows, schema: Schema, width: int, count_at: int | None) -> int | None:
    """The row that names the columns, or else a first full row whose count has no digit."""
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
    return first_full if row[at] and not _DIGIT.search(row[at]) else None


def _optional_header(rows: Rows, schema: Schema, width: int, number_at: int | None) -> int | None:
    """The row that names the columns, unless data comes first; or one that reads as names."""
    for index, row in enumerate(rows):
        if schema.named_by(row):
            return index
        if extent(row) < min(width, 3):
            continue
        unknown = _reads_as_names(row, rows[index + 1 :], schema, number_at)
        is_data = fits(row, width) and row[width - 1] and not unknown
        if is_data or not any(map(schema.named_by, rows[index + 1 : index + 10])):
            return index if unknown else None
    return None


def _reads_as_names(row: list[str], below: Rows, schema: Schema, number_at: int | None) -> bool:
    """A row of data whose number is bad does not."""
    if row == [str(number) for number in range(len(row))]:  # What pandas calls nameless columns.
        return True
    number = row[number_at] if number_at is not None and number_at < len(row) else "unknown"
    if is_amount(number):
        return False
    stems = {re.sub(r"[\d\s]", "", cell).lower() for cell in row if cell}
    if len(stems) == 1 and len(set(row)) == len(row) > 2:  # col1, col2, ...
        return True
    if sum(loose(cell) in schema.spellings for cell in row) > 1:
        return True
    wordy = [at for at, cell in enumerate(row) if not _DIGIT.search(cell)]
    below = [other for other in below if len(other) == len(row)]
    unlike = [
        at
        for at in wordy
        if at != number_at
        and row[at]
        and below
        and all(_DIGIT.search(other[at]) for other in below)
    ]
    return len(unlike) > 1 or (len(wordy) == len(row) and not _NO_VALUE.fullmatch(number))


def _table_heading(rows: Rows, after_blank: Collection[int], options: ReadOptions) -> Heading:
    if options.header is False:
        width = Counter(map(len, rows)).most_common(1)[0][0]
        width = max(map(len, rows)) if options.pad_rows else width
        return Heading(None, options.columns or [""] * min(width, max(map(extent, rows))))

    index = 0 if options.header else _header_index(rows, after_blank)
    header = rows[index]
    if not options.columns:
        # A nameless last column is only a closing separator, unless rows have something there.
        filled = max(extent(row) for row in rows[index:] if len(row) == len(header))
        return Heading(index, header[:filled])

    named, given = list(map(loose, header[: extent(header)])), list(map(loose, options.columns))
    _check_agreement(named, given, options)
    if options.header or options.header_rows or named == given:
        return Heading(index, options.columns)
    if _has_numbers([header]):
        return Heading(None, options.columns)
    if _has_numbers(rows[index + 1 :]):
        return Heading(index, options.columns, guessed=True)
    raise InputError(
        "with --columns, its first row may be a header or data.\n"
        "Say which with --header or --no-header."
    )


def _has_numbers(rows: Rows) -> bool:
    return any(is_amount(cell) for row in rows for cell in row)


def _header_index(rows: Rows, after_blank: Collection[int]) -> int:
    index = _below_titles(rows, after_blank)
    # A narrow first table is no title of a wider one. The second is refused later.
    for at in range(index):
        end = min((gap for gap in after_blank if gap > at), default=index)
        if end - at > _ROWS_OF_A_TABLE and _heads_numbers(rows[at], rows[at + 1 : end]):
            return at
    # A title may be as wide as the table, and then a blank line sets it apart.
    is_alone = index + 1 in after_blank and index + 2 not in after_blank
    if (
        is_alone
        and index + 2 < len(rows)
        and _heads_numbers(rows[index + 1], rows[index + 2 :][:3])
    ):
        return index + 1
    return index


def _heads_numbers(names: list[str], below: Rows) -> bool:
    """Whether it is a row of several words, one of them above nothing but numbers."""
    if extent(names) < 2 or _has_numbers([names]):
        return False
    return any(
        not _NO_VALUE.fullmatch(name)
        and all(fits(row, extent(names)) and is_amount(row[at]) for row in below)
        for at, name in enumerate(names[: extent(names)])
    )


def _below_titles(rows: Rows, after_blank: Collection[int]) -> int:
    """Titles are short lines above a row of names."""
    usual = max(Counter(map(extent, rows)).items(), key=lambda seen: (seen[1] > 1, seen[::-1]))[0]
    # However many titles there are, the table is the rows at the end, under a row of names.
    widest = max(range(len(rows)), key=lambda at: extent(rows[at]))
    below = [row for row in rows[widest + 1 :] if extent(row) > 1]
    if (
        below
        and all(fits(row, extent(rows[widest])) for row in below)
        and not _has_numbers([rows[widest]])
    ):
        usual = max(usual, extent(rows[widest]))
    narrow = min(usual - 1, max(2, usual // 2))
    index = next(i for i, row in enumerate(rows) if len(row) >= usual and extent(row) > narrow)
    # A short line of several cells may be the header itself, so the other needs to stand out.
    rival = next((i for i, row in enumerate(rows[:index]) if extent(row) > 1), index)
    names_above_numbers = not _has_numbers([rows[index]]) and _has_numbers(rows[index + 1 :])
    set_apart = index in after_blank and index > 1 and not is_number(rows[index][0])
    too_narrow = index - rival > 1 and len(rows[rival]) < usual and not _has_numbers([rows[index]])
    return index if names_above_numbers or set_apart or too_narrow else rival
