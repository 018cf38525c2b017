"""Tell data from names by what cells hold. A value is a number, an amount or a date."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from sqltopn.model.schema import Schema
from sqltopn.values.amounts import is_amount
from sqltopn.values.base import is_missing
from sqltopn.values.dates import is_date
from sqltopn.values.labels import is_label

Rows = Sequence[list[str]]

# So many rows show what a table's columns hold, and so many how its lines are split.
TELLING_ROWS, SAMPLE_ROWS = 12, 100
# A year is the one number that often names a column.
YEAR = re.compile("(19|20)[0-9][0-9]")
DIGIT = re.compile(r"\d")
_CODE = re.compile("[^ 0-9]*[0-9][^ ]*")


class Content(Enum):
    """What a column holds. That shows whether an odd line can be one of the table's rows."""

    VALUES = auto()  # Or codes, such as A17.
    SINGLE_WORDS = auto()
    PHRASES = auto()


@lru_cache(maxsize=2**12)  # Thousands of files may share their dates and prices.
def is_value(text: str) -> bool:
    return is_amount(text) or is_date(text)


def has_numbers(*rows: Sequence[str]) -> bool:
    return any(is_amount(cell) for row in rows for cell in row)


def has_years(rows: Rows) -> bool:
    return any(len(cell) == 4 and YEAR.fullmatch(cell) for row in rows for cell in row)


def may_be_header(row: Sequence[str]) -> bool:
    return all(YEAR.fullmatch(cell) or not is_value(cell) for cell in row)


def looks_like_data(row: Sequence[str], below: Rows, positions: Sequence[int]) -> bool:
    """Tell whether a row has a date above dates, or a number that is no year above numbers."""
    for at in positions:
        cell = row[at] if at < len(row) else ""
        has_dates = is_value(cell) and any(is_date(other[at]) for other in below)
        if is_date(cell) if has_dates else is_amount(cell) and not YEAR.fullmatch(cell):
            return True
    return False


def value_positions(rows: Rows, columns: Sequence[str], schema: Schema) -> tuple[int, ...]:
    """Find the columns that mostly hold values, the surest first."""
    if schema.columns:
        return tuple(at for at, name in enumerate(columns) if name == schema.number)
    sureness = {}
    for at, column in zip(range(len(columns)), zip(*rows, strict=False), strict=False):
        if not DIGIT.search("".join(column)):
            continue
        cells = [cell for cell in column if cell[:1].isdigit() or not is_missing(cell)]
        if 2 * sum(map(is_value, cells)) > len(cells):
            # A column of ids may hold a word further down, and ids mostly stand to the left.
            may_be_ids = all(map(str.isdigit, cells))
            sureness[at] = not cells[0][0].isalpha(), len(cells), not may_be_ids, at
    return tuple(sorted(sureness, key=sureness.__getitem__, reverse=True))


def content_of(column: Sequence[str]) -> Content:
    """Judge a column by its cells that are neither codes, nor missing, nor labels of totals."""
    others = [cell for cell in column if not _CODE.fullmatch(cell)]
    texts = [cell for cell in others if not is_missing(cell) and not is_label(cell)]
    if not texts:
        return Content.VALUES if len(others) < len(column) else Content.PHRASES
    if any(" " in text and not is_value(text) for text in texts):
        return Content.PHRASES
    return Content.VALUES if all(map(DIGIT.search, texts)) else Content.SINGLE_WORDS
