"""Lay out rows of text in aligned columns that fit the screen."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat

from sqltopn.model.numbers import plural
from sqltopn.output.text import (
    BOLD,
    DIM,
    Screen,
    cell_len,
    fit,
    fit_all,
    safe_cell,
    safe_cells,
    widest,
)
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import BATCH

GAP = "  "
NULL = "NULL"
# It stands for a number that would have no meaning.
DASH = "-"
_NARROWEST, _NARROWEST_NAME = 10, 6
# Text is cut to this width to make room for what is only nice to have, such as bars.
_ROOMY = 36
_CELLS_ON_A_PAGE = 2**22

Cells = Sequence[str | None]


def _transposed(rows: list[Row]) -> list[Cells]:
    return list(zip(*rows, strict=True))


class Grid:
    """Measure and align the cells of a table.

    Numbers line up on their decimal point and are never cut. Text gives way to the screen.
    """

    def __init__(
        self,
        names: Sequence[str],
        numeric: Sequence[bool],
        screen: Screen,
        short_names: Mapping[int, str] | None = None,
        may_cut: bool = True,
    ) -> None:
        """Start with no rows.

        On a tight screen, columns take their `short_names`. Unless it `may_cut` texts and names,
        only dropping the last columns makes more room.
        """
        self.names, self.numeric, self.screen = list(map(safe_cell, names)), numeric, screen
        self._short_names, self._may_cut = short_names or {}, may_cut
        # For each column: its most digits before and after the point, and its longest cell.
        self._wholes = [0] * len(names)
        self._fractions = [0] * len(names)
        self._longest = [0] * len(names)
        self.widths = self._needed()

    def _needed(self) -> list[int]:
        return list(map(max, map(cell_len, self.names), self._longest))

    @property
    def width(self) -> int:
        return sum(self.widths) + len(GAP) * (len(self.widths) - 1)

    def _measure(self, columns: Sequence[Cells], reserve: int) -> None:
        """Make room for these cells too, leaving `reserve` cells of the screen free if it can."""
        for at, column in enumerate(columns):
            texts = safe_cells(column, NULL)
            if not self.numeric[at]:
                needed = widest(texts)
            else:
                whole, fraction = max(map(len, texts)), 0
                if "." in "".join(texts):
                    wholes, _, fractions = zip(*map(str.partition, texts, repeat(".")), strict=True)
                    whole, fraction = max(map(len, wholes)), max(map(len, fractions)) + 1
                self._wholes[at] = max(self._wholes[at], whole)
                self._fractions[at] = max(self._fractions[at], fraction)
                needed = self._wholes[at] + self._fractions[at]
            self._longest[at] = max(self._longest[at], needed)
        self.widths = self._needed()
        if self.screen.width:
            if self.width + reserve > self.screen.width:
                self.names = [self._short_names.get(at, name) for at, name in enumerate(self.names)]
            self._shrink(self.screen.width, reserve)

    def _shrink(self, room: int, reserve: int) -> None:
        """Fit the columns to the room.

        The widest text gives way first, then the names above numbers, and then the last columns.
        """
        for count in range(len(self.widths), 0, -1):
            self.widths = [min(width, room) for width in self._needed()[:count]]
            texts = {at: _NARROWEST for at in range(count) if not self.numeric[at]}
            numbers = {
                at: max(self._wholes[at] + self._fractions[at], _NARROWEST_NAME)
                for at in range(count)
                if self.numeric[at]
            }
            if self._may_cut:
                self._narrow(dict.fromkeys(texts, _ROOMY), room - reserve)
                self._narrow(texts, room)
                self._narrow(numbers, room)
            if self.width <= room:
                return

    def _narrow(self, least: dict[int, int], room: int) -> None:
        """Narrow the widest of some columns, each down to its `least` width, until all fit."""
        while self.width > room and (wide := [at for at in least if self.widths[at] > least[at]]):
            self.widths[max(wide, key=self.widths.__getitem__)] -= 1

    def chunks(
        self,
        batches: Iterator[list[Row]],
        columns: Callable[[list[Row]], Sequence[Cells]] = _transposed,
        finish: Callable[[list[Row], Iterable[str]], Iterable[str]] = lambda _, lines: lines,
        reserve: int = 0,
    ) -> Iterator[str]:
        """Yield the heading and the rows, which are all measured before any is shown.

        `columns` gives the texts of a batch, and `finish` may add to its lines, for which `reserve`
        cells are left free.

        So that an endless result still streams, that holds for a page of millions of cells. One
        that needs other widths than the page before starts with the heading again.
        """
        page_size, shape = _CELLS_ON_A_PAGE // (BATCH * len(self.names)) + 1, None
        while (page := list(islice(batches, page_size))) or shape is None:
            texts = list(map(columns, page))
            for batch_texts in texts:
                self._measure(batch_texts, reserve)
            if shape != (self.widths, self._fractions):
                yield ("\n" if shape else "") + "\n".join(self._heading()) + "\n"
                shape = list(self.widths), list(self._fractions)
            for batch, batch_texts in zip(page, texts, strict=True):
                lines = finish(batch, self._lines(batch_texts))
                yield "\n".join(map(str.rstrip, lines)) + "\n"
        if hidden := self.names[len(self.widths) :]:
            note = f"no room for {plural(len(hidden), 'more column')}: {', '.join(hidden)}"
            yield self.screen.paint(note, DIM) + "\n"

    def _heading(self) -> Iterator[str]:
        names = map(fit, self.names, self.widths, self.numeric)
        yield self.screen.paint(GAP.join(names).rstrip(), BOLD)
        yield self.screen.paint(GAP.join("─" * width for width in self.widths), DIM)

    def _lines(self, columns: Sequence[Cells]) -> Iterator[str]:
        """Lay out rows a column at a time, since Python then loops over the cells in C."""
        padded = map(self._padded, range(len(self.widths)), columns)
        return map(GAP.join, zip(*padded, strict=True))

    def _padded(self, at: int, column: Cells) -> Iterable[str]:
        """Give each cell of a column its width. Missing ones are dimmed."""
        texts: Iterable[str]
        texts, width = safe_cells(column, NULL), self.widths[at]
        if not self.numeric[at]:
            texts = fit_all(texts, width)
        else:
            if places := self._fractions[at]:
                parts = map(str.partition, texts, repeat("."))
                texts = (
                    whole if whole == DASH else whole + (point + fraction).ljust(places)
                    for whole, point, fraction in parts
                )
            texts = map(str.rjust, texts, repeat(width))
        if self.screen.colour and None in column:
            pairs = zip(column, texts, strict=True)
            return (self.screen.paint(text, DIM) if cell is None else text for cell, text in pairs)
        return texts
