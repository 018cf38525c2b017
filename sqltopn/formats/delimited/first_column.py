"""What a table has in its first column, which shows whether an odd line can be one of its rows."""

import re
from enum import Enum, auto
from itertools import filterfalse, islice

from sqltopn.formats.delimited.dialects import SAMPLE_RECORDS
from sqltopn.formats.delimited.layout import Layout, is_value
from sqltopn.formats.delimited.records import records
from sqltopn.formats.delimited.start import END_MARKS, START_SIZE
from sqltopn.stores.base import File
from sqltopn.values.base import is_missing
from sqltopn.values.labels import is_label

_CODE = "[^ 0-9]*[0-9][^ ]*"


class Style(Enum):
    VALUES = auto()  # Numbers, dates or codes.
    SINGLE_WORDS = auto()
    PHRASES = auto()


def style_of_first_column(file: File, layout: Layout) -> Style:
    """Going by the first rows. Few files have an odd line, so they are read again for this."""
    data = file.read(layout.start, layout.start + START_SIZE).rstrip(END_MARKS)
    start = records(data, layout.dialect)
    filled = (record for record in start if not record.blank and not record.is_rule)
    rows = (record.cells or [] for record in islice(filled, SAMPLE_RECORDS))
    column = [row[0] for row in rows if layout.fits(row) and any(row[1:])]
    others = list(filterfalse(re.compile(_CODE).fullmatch, column))
    cells = [cell for cell in others if not is_missing(cell) and not is_label(cell)]
    if not cells:
        return Style.VALUES if len(others) < len(column) else Style.PHRASES
    if any(" " in cell and not is_value(cell) for cell in cells):
        return Style.PHRASES
    return Style.VALUES if all(re.search("[0-9]", cell) for cell in cells) else Style.SINGLE_WORDS
