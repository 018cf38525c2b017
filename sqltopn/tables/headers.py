"""Find a file's header, or decide that it has none, and name its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.options import Kind, ReadOptions
from sqltopn.tables.numbers import is_number
from sqltopn.tables.records import extent, fits
from sqltopn.templates import unique_names

ORDER_COLUMNS = ("orderid", "userid", "payment", "productid")
WORD_COLUMNS = ("word", "count")
COLUMNS = {Kind.ORDERS: ORDER_COLUMNS, Kind.WORDS: WORD_COLUMNS}
# A row without this column is a bad row.
KEY = {Kind.ORDERS: "productid", Kind.WORDS: "word"}
NUMBER = {Kind.ORDERS: "payment", Kind.WORDS: "count"}
SPELLINGS = {
    Kind.ORDERS: dict(
        zip((*ORDER_COLUMNS, "订单id", "用户id", "金额", "商品id"), ORDER_COLUMNS * 2, strict=True)
    ),
    Kind.WORDS: {name: name for name in WORD_COLUMNS},
    Kind.TABLE: {},
}
_NO_VALUE = re.compile(r"(?i)|n/?a|nan|null|none|-+|#.*")

Rows = Sequence[list[str]]


class Heading(NamedTuple):
    """`row` is the header's index; the rows above it are titles. `guessed` deserves a notice."""

    row: int | None
    columns: Sequence[str]
    guessed: bool = False


def loose(name: str) -> str:
    """A column name without its case, spaces and underscores."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFC", name)).lower()


def known_names(cells: Sequence[str], kind: Kind) -> list[str] | None:
    """If the cells name every column of the kind: those columns, with "" for any others."""
    if kind is Kind.TABLE or len(cells) < len(COLUMNS[kind]) or any(map(str.isdigit, cells)):
        return None
    names = [SPELLINGS[kind].get(loose(cell), "") for cell in cells[: extent(cells)]]
    return names if sorted(filter(None, names)) == sorted(COLUMNS[kind]) else None


def tidy_names(cells: Sequence[str]) -> list[str]:
    """Distinct names that SQL and terminals can show. A column with none is called by position."""
    visible = ("".join(c if c.isprintable() else " " for c in cell) for cell in cells)
    names = (" ".join(unicodedata.normalize("NFC", name).split()) for name in visible)
    return unique_names(name or f"c{position}" for position, name in enumerate(names, 1))


def find_heading(name: str, rows: Rows, kind: Kind, options: ReadOptions) -> Heading:
    """`rows` are the file's first rows that are not blank; there is at least one."""
    if kind is Kind.TABLE:
        return _table_heading(name, rows, options)
    columns = options.columns or (_word_order(rows) if kind is Kind.WORDS else ORDER_COLUMNS)
    if options.header is False:
        return Heading(None, columns)

    at = columns.index(NUMBER[kind]) if NUMBER[kind] in columns else None
    above_data = []
    for index, row in enumerate(rows):
        if names := known_names(row, kind):
            return Heading(index, options.columns or names, guessed=kind is Kind.WORDS)
        if fits(row, len(columns)) and at is not None and is_number(row[at]):
            break
        above_data.append(row)
    if kind is Kind.WORDS:
        header = _word_header(above_data, len(rows), len(columns), at or 0)
    else:
        header = _order_header(above_data, len(columns), at)
    if header is None and options.header:
        header = 0
    if header is not None and kind is Kind.ORDERS and not options.columns:
        raise InputError(
            f"{name}: the header ({', '.join(rows[header])[:200]}) does not name the columns "
            f"{', '.join(ORDER_COLUMNS)}.\nName the file's columns in order with --columns, or "
            "rank it as a `table`. If that line is an order, add --no-header."
        )
    return Heading(header, columns, guessed=not options.header)


def _word_order(rows: Rows) -> tuple[str, ...]:
    lead = sum(is_number(row[0]) - is_number(row[1]) for row in rows if fits(row, 2))
    return WORD_COLUMNS[::-1] if lead > 0 else WORD_COLUMNS


def _word_header(above_data: Rows, rows: int, width: int, count_at: int) -> int | None:
    for index, row in enumerate(above_data[:10]):
        if extent(row) > 1:
            is_header = fits(row, width) and row[count_at] and not re.search(r"\d", row[count_at])
            return index if is_header and (index == 0 or len(above_data) < rows) else None
    return None


def _order_header(above_data: Rows, width: int, payment_at: int | None) -> int | None:
    """A first full row that reads as names. An order with a bad payment does not."""
    for index, row in enumerate(above_data):
        if extent(row) < min(width, 3):
            continue
        stems = {re.sub(r"[\d\s]", "", cell).lower() for cell in row if cell}
        numbered = len(stems) == 1 and len(set(row)) == len(row) > 2  # col1, col2, ...
        wordy = not any(re.search(r"\d", cell) for cell in row)
        if wordy and payment_at is not None and fits(row, width):
            wordy = not _NO_VALUE.fullmatch(row[payment_at])
        named = sum(loose(cell) in SPELLINGS[Kind.ORDERS] for cell in row) > 1
        return index if (numbered and stems != {""}) or wordy or named else None
    return None


def _table_heading(name: str, rows: Rows, options: ReadOptions) -> Heading:
    usual = max(Counter(map(extent, rows)).items(), key=lambda seen: (seen[1] > 1, seen[::-1]))[0]
    if options.header is False:
        width = Counter(map(len, rows)).most_common(1)[0][0]
        width = min(width, max(map(extent, rows)))
        return Heading(None, options.columns or [""] * width)

    index = _below_titles(rows, usual)
    header = rows[index]
    if options.columns:
        named = list(map(loose, header[: extent(header)])) == list(map(loose, options.columns))
        if options.header or named:
            return Heading(index, options.columns)
        if any(map(is_number, header)):
            return Heading(None, options.columns)
        if any(is_number(cell) for row in rows[index + 1 :] for cell in row):
            return Heading(index, options.columns, guessed=True)
        raise InputError(
            f"{name}: with --columns, its first row may be a header or data.\n"
            "Say which with --header or --no-header."
        )
    # A nameless last column is only a closing separator, unless rows have something there.
    filled = max(extent(row) for row in rows[index:] if len(row) == len(header))
    return Heading(index, header[:filled])


def _below_titles(rows: Rows, usual: int) -> int:
    """Titles are short lines above a row of names."""
    narrow = min(usual - 1, max(2, usual // 2))
    index = next((i for i, row in enumerate(rows) if extent(row) > narrow), 0)
    if any(
        map(is_number, rows[index][:2])
    ):  # That is data, so one of the short lines is the header.
        return next((i for i, row in enumerate(rows[:index]) if extent(row) > 1), index)
    return index
