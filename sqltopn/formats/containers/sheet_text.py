"""Write a sheet as CSV, one row a line, so that it is read by the rules of delimited text."""

import csv
import datetime
import io
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import islice
from operator import attrgetter
from typing import Any

import python_calamine as calamine

from sqltopn.formats.containers.ods import Merge
from sqltopn.formats.sheet import LINE_BREAK
from sqltopn.values.stored import Category, categories_of

_BATCH = 2**12
_ROW_END = "\uffff"  # XML cannot hold it, so no cell does.


class SheetWriter:
    """What it learns of the sheet is known once its `chunks` have been read."""

    def __init__(self, sheet: calamine.CalamineSheet, merges: Iterable[Merge], mark: str) -> None:
        self._sheet, self._merged = sheet, merges
        self._spellings: dict[type, Callable[[Any], str]] = {
            float: _number if mark == "." else lambda number: _number(number).replace(".", mark),
            bool: lambda truth: str(truth).upper(),
            datetime.timedelta: _duration,
            calamine.CellError: attrgetter("value"),
        }
        self.categories = [frozenset[Category]()] * sheet.width
        self.has_line_breaks = self.merged_down = False

    def chunks(self) -> Iterator[bytes]:
        rows, spelling = self._rows(), self._spellings.get
        while batch := list(islice(rows, _BATCH)):
            # A stray cell may have a million empty rows above it.
            batch = [row if row.count("") < len(row) else [] for row in batch]
            for at, cells in enumerate(zip(*filter(None, batch), strict=True)):
                self.categories[at] |= categories_of(map(type, cells))
            texts = ([spelling(type(cell), str)(cell) for cell in row] for row in batch)
            buffer = io.StringIO()
            csv.writer(buffer, lineterminator=_ROW_END).writerows(texts)
            text = buffer.getvalue()
            for line_break in ("\r\n", "\r", "\n"):
                self.has_line_breaks |= line_break in text
                text = text.replace(line_break, LINE_BREAK)
            yield text.replace(_ROW_END, "\n").encode(errors="replace")

    def _rows(self) -> Iterator[list[Any]]:
        """From the sheet's first row on. A label that is merged down stands in each of its rows.

        An amount must not count twice, so a number is a label only if all to its left are too.
        """
        merges, labels = self._merges(), dict[int, tuple[int, Any]]()
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows):
            if labels:
                labels = {at: found for at, found in labels.items() if number <= found[0]}
                # Below a title that is merged down, the rows hold nothing else.
                for at, (_, label) in labels.items() if row.count("") < len(row) else ():
                    row[at], self.merged_down = label, True
            for at, last in merges.get(number, ()):
                if type(row[at]) not in (int, float) or all(left in labels for left in range(at)):
                    labels[at] = last, row[at]
                else:
                    self.merged_down = True
            yield row

    def _merges(self) -> dict[int, list[tuple[int, int]]]:
        """By first row, from the left: the position and last row of each merge over rows."""
        merges: dict[int, list[tuple[int, int]]] = {}
        _, left = self._sheet.start or (0, 0)
        for (top, column), (bottom, _) in sorted(self._merged):
            if bottom > top and 0 <= column - left < self._sheet.width:
                merges.setdefault(top, []).append((column - left, bottom))
        return merges


def _number(number: float) -> str:
    """With a spreadsheet's 15 digits, so that the result of =0.1+0.2 is 0.3."""
    text = f"{number:.15g}"
    if "e" not in text or not 1e-20 < abs(number) < 1e20:
        return "0" if text == "-0" else text
    return format(Decimal(repr(number) if number.is_integer() else text).normalize(), "f")


def _duration(duration: datetime.timedelta) -> str:
    seconds, fraction = divmod(abs(duration), datetime.timedelta(seconds=1))
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    places = f".{fraction.microseconds:06}".rstrip("0").rstrip(".")
    return "-" * (duration.days < 0) + clock + places
