"""Write a sheet as CSV, one row a line, so that it is read by the rules of delimited text."""

import csv
import datetime
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from operator import attrgetter
from typing import Any

import python_calamine as calamine

from sqltopn.input.formats.sheet import LINE_BREAK

_BATCH = 2**12
_ROW_END = "\uffff"  # XML cannot hold it, so no cell does.


class SheetWriter:
    """What it learns of the sheet is known once its `chunks` have been read."""

    def __init__(self, sheet: calamine.CalamineSheet, mark: str) -> None:
        self._sheet = sheet
        self._spellings: dict[type, Callable[[Any], str]] = {
            float: _number if mark == "." else lambda number: _number(number).replace(".", mark),
            bool: lambda truth: str(truth).upper(),
            datetime.timedelta: _duration,
            calamine.CellError: attrgetter("value"),
        }
        self.number_positions: set[int] = set()
        self.has_line_breaks = self.merged_down = False

    def chunks(self) -> Iterator[bytes]:
        rows, spelling = self._rows(), self._spellings.get
        while batch := list(islice(rows, _BATCH)):
            for at, cells in enumerate(zip(*batch, strict=True)):
                if at not in self.number_positions and float in map(type, cells):
                    self.number_positions.add(at)
            texts = ([spelling(type(cell), str)(cell) for cell in row] for row in batch)
            buffer = io.StringIO()
            csv.writer(buffer, lineterminator=_ROW_END).writerows(
                r if any(r) else () for r in texts
            )
            text = buffer.getvalue()
            for line_break in ("\r\n", "\r", "\n"):
                self.has_line_breaks |= line_break in text
                text = text.replace(line_break, LINE_BREAK)
            yield text.replace(_ROW_END, "\n").encode(errors="replace")

    def _rows(self) -> Iterator[list[Any]]:
        """From the sheet's first row on. A label that is merged down stands in each of its rows."""
        merges, filling = self._merges(), dict[int, tuple[int, Any]]()
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows):
            for at, last in merges.get(number, ()):
                self.merged_down |= row[at] != ""
                if type(row[at]) not in (int, float):  # An amount must not count twice.
                    filling[at] = last, row[at]
            for at, (last, label) in filling.items():
                if number <= last:
                    row[at] = label
            yield row

    def _merges(self) -> dict[int, list[tuple[int, int]]]:
        """By first row: the position and last row of each merge within one column."""
        merges: dict[int, list[tuple[int, int]]] = {}
        _, left = self._sheet.start or (0, 0)
        with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
            for (top, column), (bottom, right) in self._sheet.merged_cell_ranges:
                if column == right and bottom > top and 0 <= column - left < self._sheet.width:
                    merges.setdefault(top, []).append((column - left, bottom))
        return merges


def _number(number: float) -> str:
    """With a spreadsheet's 15 digits, so that the result of =0.1+0.2 is 0.3."""
    text = f"{number:.15g}"
    if "e" not in text or not 1e-20 < abs(number) < 1e20:
        return "0" if text == "-0" else text
    return format(Decimal(repr(number) if number.is_integer() else text).normalize(), "f")


def _duration(duration: datetime.timedelta) -> str:
    minutes, seconds = divmod(round(abs(duration).total_seconds()), 60)
    return f"{'-' * (duration.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
