"""Lay out rows of text in aligned columns that fit the screen."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from sqltopn.model.numbers import plural
from sqltopn.output.text import BOLD, DIM, Screen, cell_len, fit, safe_cell
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import BATCH

GAP = "  "
NULL = "NULL"
_NARROWEST, _NARROWEST_NAME = 10, 6
# Text is cut to this width to make room for what is only nice to have, such as bars.
_ROOMY = 36
_CELLS_ON_A_PAGE = 2**22

Cells = Sequence[str | None]


class Grid:
    """Numbers line up on their decimal point and are never cut. Text gives way to the screen."""

    def __init__(self, names: Sequence[str], numeric: Sequence[bool], screen: Screen) -> None:
        self.names, self.numeric, self.screen = list(map(safe_cell, names)), numeric, screen
        self.widths = list(map(cell_len, self.names))
        self._wholes = [0] * len(names)
        self._fractions = [0] * len(names)
        self._needed = list(self.widths)

    @property
    def width(self) -> int:
        return sum(self.widths) + len(GAP) * (len(self.widths) - 1)

    def measure(self, rows: Sequence[Cells], reserve: int = 0) -> None:
        """Make room for these rows too, leaving `reserve` cells of the screen free if it can."""
        for at, column in enumerate(zip(*rows, strict=True)):
            texts = [NULL if cell is None else cell for cell in column]
            if self.numeric[at]:
                parts = [text.partition(".") for text in texts]
                self._wholes[at] = max(self._wholes[at], *(len(whole) for whole, _, _ in parts))
                self._fractions[at] = max(self._fractions[at], *(len(p + f) for _, p, f in parts))
                needed = self._wholes[at] + self._fractions[at]
            else:
                needed = max(cell_len(safe_cell(text)) for text in texts)
            self._needed[at] = max(self._needed[at], needed)
        self.widths = list(self._needed)
        if self.screen.width:
            self._shrink(self.screen.width, reserve)

    def _shrink(self, room: int, reserve: int) -> None:
        """The widest text gives way first, then the names above numbers, and then last columns."""
        for count in range(len(self.widths), 0, -1):
            self.widths = [min(width, room) for width in self._needed[:count]]
            texts = {at: _NARROWEST for at in range(count) if not self.numeric[at]}
            numbers = {
                at: max(self._wholes[at] + self._fractions[at], _NARROWEST_NAME)
                for at in range(count)
                if self.numeric[at]
            }
            self._narrow(dict.fromkeys(texts, _ROOMY), room - reserve)
            self._narrow(texts, room)
            self._narrow(numbers, room)
            if self.width <= room:
                return

    def _narrow(self, least: dict[int, int], room: int) -> None:
        while self.width > room and (wide := [at for at in least if self.widths[at] > least[at]]):
            self.widths[max(wide, key=self.widths.__getitem__)] -= 1

    @property
    def hidden(self) -> list[str]:
        """The last columns, if the screen has no room for them."""
        return self.names[len(self.widths) :]

    def chunks(
        self,
        batches: Iterator[list[Row]],
        cells: Callable[[Row], Cells] = lambda row: row,
        after: Callable[[Row], str] = lambda _: "",
        reserve: int = 0,
    ) -> Iterator[str]:
        """The heading and the rows, which are all measured before any is shown.

        So that an endless result still streams, that holds for a page of millions of cells. One
        that needs other widths than the page before starts with the heading again.
        """
        page_size, shape = _CELLS_ON_A_PAGE // (BATCH * len(self.names)) + 1, None
        while (page := list(islice(batches, page_size))) or shape is None:
            texts = [list(map(cells, batch)) for batch in page]
            for batch_texts in texts:
                self.measure(batch_texts, reserve)
            if shape != (self.widths, self._fractions):
                yield ("\n" if shape else "") + "\n".join(self.heading()) + "\n"
                shape = list(self.widths), list(self._fractions)
            for batch, batch_texts in zip(page, texts, strict=True):
                pairs = zip(batch, batch_texts, strict=True)
                yield "".join((self.line(text) + after(row)).rstrip() + "\n" for row, text in pairs)

        if self.hidden:
            note = (
                f"no room for {plural(len(self.hidden), 'more column')}: {', '.join(self.hidden)}"
            )
            yield self.screen.paint(note, DIM) + "\n"

    def heading(self) -> Iterator[str]:
        names = map(fit, self.names, self.widths, self.numeric)
        yield self.screen.paint(GAP.join(names).rstrip(), BOLD)
        yield self.screen.paint(GAP.join("─" * width for width in self.widths), DIM)

    def line(self, row: Cells) -> str:
        cells = []
        for at, (cell, width) in enumerate(zip(row, self.widths, strict=False)):
            text = NULL if cell is None else safe_cell(cell)
            if self.numeric[at]:
                whole, point, fraction = text.partition(".")
                text = (whole + (point + fraction).ljust(self._fractions[at])).rjust(width)
            text = text if self.numeric[at] else fit(text, width)
            cells.append(self.screen.paint(text, DIM) if cell is None else text)
        return GAP.join(cells)
