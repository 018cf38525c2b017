"""Write a sheet as CSV, one row a line, so that it is read by the rules of delimited text."""

import csv
import datetime
import io
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import islice
from operator import attrgetter
from typing import Any

import python_calamine as calamine

from sqltopn.formats.containers.outlines import Merge
from sqltopn.formats.sheet import LINE_BREAK
from sqltopn.values.stored import Category, categories_of

_BATCH = 2**12
# This tells the ends of rows from line breaks in cells. XML cannot hold it, so no cell does.
_ROW_END = "\uffff"


class SheetWriter:
    """Writes one sheet, with `mark` as its decimal mark.

    Once its `chunks` have been read, it knows the `categories` of each column's cells, and whether
    any were `merged_down`.
    """

    def __init__(self, sheet: calamine.CalamineSheet, merges: Iterable[Merge], mark: str) -> None:
        self._sheet = sheet
        # For each row in which merges start, from the left: their columns and last rows.
        self._merges: dict[int, list[tuple[int, int]]] = {}
        _, left = sheet.start or (0, 0)
        for (top, column), (bottom, _) in sorted(merges):
            if bottom > top and 0 <= column - left < sheet.width:
                self._merges.setdefault(top, []).append((column - left, bottom))
        self._spellings: dict[type, Callable[[Any], str]] = {
            float: _number if mark == "." else lambda number: _number(number).replace(".", mark),
            bool: lambda value: str(value).upper(),
            datetime.timedelta: _duration,
            calamine.CellError: attrgetter("value"),
        }
        self.categories = [frozenset[Category]()] * sheet.width
        self.merged_down = False

    def chunks(self) -> Iterator[bytes]:
        """Yield the CSV in UTF-8. A line break inside a cell becomes a LINE_BREAK."""
        rows, spelling = self._rows(), self._spellings.get
        while batch := list(islice(rows, _BATCH)):
            # A stray cell may have a million empty rows above it, so those lose their cells.
            batch = [row if row.count("") < len(row) else [] for row in batch]
            for at, cells in enumerate(zip(*filter(None, batch), strict=True)):
                self.categories[at] |= categories_of(map(type, cells))
            texts = ([spelling(type(cell), str)(cell) for cell in row] for row in batch)
            buffer = io.StringIO()
            csv.writer(buffer, lineterminator=_ROW_END).writerows(texts)
            text = re.sub(r"\r\n?|\n", LINE_BREAK, buffer.getvalue())
            yield text.replace(_ROW_END, "\n").encode(errors="replace")

    def _rows(self) -> Iterator[list[Any]]:
        """Yield the rows, with a label that is merged down repeated in each of its rows.

        An amount must not count twice, so a number is a label only if all to its left are too.
        """
        # For each column that is in a merge: the merge's last row, and its label.
        labels: dict[int, tuple[int, Any]] = {}
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows):
            labels = {at: merge for at, merge in labels.items() if number <= merge[0]}
            # The empty rows below a title that is merged down stay empty.
            if labels and row.count("") < len(row):
                for at, (_, label) in labels.items():
                    row[at], self.merged_down = label, True
            for at, last in self._merges.get(number, ()):
                if type(row[at]) not in (int, float) or all(left in labels for left in range(at)):
                    labels[at] = last, row[at]
                else:
                    self.merged_down = True
            yield row


def _number(number: float) -> str:
    """Spell a number with a spreadsheet's 15 digits, so that =0.1+0.2 gives 0.3.

    Only very large and very small numbers get an exponent.
    """
    text = f"{number:.15g}"
    if "e" not in text or not 1e-20 < abs(number) < 1e20:
        return "0" if text == "-0" else text
    return format(Decimal(repr(number) if number.is_integer() else text).normalize(), "f")


def _duration(duration: datetime.timedelta) -> str:
    """Spell a duration as a spreadsheet shows it, such as 36:30:00.5."""
    seconds, fraction = divmod(abs(duration), datetime.timedelta(seconds=1))
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    places = f".{fraction.microseconds:06}".rstrip("0").rstrip(".")
    return ("-" if duration.days < 0 else "") + clock + places
