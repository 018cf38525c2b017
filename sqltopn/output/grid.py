"""Lay out a table in aligned columns that fit the screen, with its bars beside them."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sqltopn.model.numbers import Number, plural
from sqltopn.output.document import DASH, NULL, Cells, Table
from sqltopn.output.scales import length_of
from sqltopn.output.text import (
    BOLD,
    CYAN,
    DIM,
    RED,
    Screen,
    cell_len,
    fit,
    safe_cell,
    safe_cells,
    widest,
)
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import BATCH

GAP = "  "
# In characters. Text is cut to `_ROOMY` to make room for bars, which are only nice to have.
_NARROWEST, _NARROWEST_NAME, _ROOMY = 10, 6, 36
_SHORTEST_BAR, _LONGEST_BAR = 8, 30
_CELLS_ON_A_PAGE = 2**22


def bar(value: Number | None, largest: float, room: int) -> str:
    """Draw a value, if the largest gets all the `room`. A negative one is shaded."""
    if not value or not largest:
        return ""
    eighths = max(1, round(abs(length_of(value)) / largest * room * 8))
    if value < 0:
        return "░" * max(eighths // 8, 1)
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()


def heading(
    names: Sequence[str], widths: Sequence[int], numeric: Sequence[bool], screen: Screen
) -> list[str]:
    """Return the line of some columns' names, and the rule below it."""
    line = GAP.join(map(fit, names, widths, numeric)).rstrip()
    return [screen.paint(line, BOLD), screen.paint(GAP.join("─" * width for width in widths), DIM)]


class Grid:
    """Measure and align the cells of a table.

    Numbers line up on their decimal point and are never cut. Text gives way to the screen.
    """

    def __init__(self, table: Table, screen: Screen) -> None:
        self._table, self._screen = table, screen
        self._names = list(map(safe_cell, table.names))
        # The room that each column's cells need before a decimal point, and from it on.
        self._wholes = [0] * len(table.names)
        self._fractions = [0] * len(table.names)
        # The widths of the columns that are shown.
        self._widths: list[int] = []
        # The value that a full bar stands for.
        self._largest = 0.0

    def chunks(self) -> Iterator[str]:
        """Yield the heading and the rows, which are all measured before any is shown.

        So that an endless result still streams, that holds for a page of millions of cells. One
        that needs other widths or bars than the page before starts with the heading again.
        """
        batches, shape = self._table.batches(), None
        page_size = _CELLS_ON_A_PAGE // (BATCH * len(self._names)) + 1
        while (page := list(islice(batches, page_size))) or shape is None:
            texts = list(map(self._table.texts, page))
            for rows, columns in zip(page, texts, strict=True):
                self._measure(rows, columns)
            self._choose_widths()
            if shape != (self._widths, self._fractions, self._largest):
                lines = heading(self._names, self._widths, self._table.numeric, self._screen)
                yield ("\n" if shape else "") + "\n".join(lines) + "\n"
                shape = list(self._widths), list(self._fractions), self._largest
            yield from map(self._lines, page, texts)
        if hidden := self._names[len(self._widths) :]:
            note = f"no room for {plural(len(hidden), 'more column')}: {', '.join(hidden)}"
            yield self._screen.paint(note, DIM) + "\n"

    def _measure(self, rows: list[Row], columns: Sequence[Cells]) -> None:
        """Make room for these rows too, whose texts are in the `columns`."""
        if bars := self._table.bars:
            lengths = (abs(length_of(row[bars[0]])) for row in rows)
            self._largest = max(self._largest, *lengths)
        for at, column in enumerate(columns):
            texts = safe_cells(column, NULL)
            if self._table.numeric[at] and "." in "".join(texts):
                parts = [text.partition(".") for text in texts]
                texts = [whole for whole, _, _ in parts]
                places = widest(fraction for _, _, fraction in parts)
                self._fractions[at] = max(self._fractions[at], 1 + places)
            self._wholes[at] = max(self._wholes[at], widest(texts))

    def _choose_widths(self) -> None:
        """Give the columns the widths that they need, as far as the screen has room.

        Names take their short forms first. Then the widest text gives way, then the names above
        numbers, and then the last columns.
        """
        table, room = self._table, self._screen.width
        contents = list(map(int.__add__, self._wholes, self._fractions))
        self._widths = list(map(max, map(cell_len, self._names), contents))
        for_bars = len(GAP) + _SHORTEST_BAR if table.bars else 0
        if not room or self._width + for_bars <= room:
            return
        self._names = [table.short_names.get(at, name) for at, name in enumerate(self._names)]
        for count in range(len(contents), 0, -1):
            shown = range(count)
            self._widths = [min(max(cell_len(self._names[at]), contents[at]), room) for at in shown]
            if table.may_cut:
                texts = [at for at in shown if not table.numeric[at]]
                numbers = [at for at in shown if table.numeric[at]]
                self._narrow(dict.fromkeys(texts, _ROOMY), room - for_bars)
                self._narrow(dict.fromkeys(texts, _NARROWEST), room)
                self._narrow({at: max(contents[at], _NARROWEST_NAME) for at in numbers}, room)
            if self._width <= room:
                return

    def _narrow(self, least: dict[int, int], room: int) -> None:
        """Narrow the widest of some columns, each down to its `least` width, until all fit."""
        widths = self._widths
        while self._width > room and (wide := [at for at in least if widths[at] > least[at]]):
            widths[max(wide, key=widths.__getitem__)] -= 1

    @property
    def _width(self) -> int:
        return sum(self._widths) + len(GAP) * (len(self._widths) - 1)

    def _lines(self, rows: list[Row], columns: Sequence[Cells]) -> str:
        """Lay out some rows. Their bars get the room that the columns leave. Wrong rows are red."""
        table, screen = self._table, self._screen
        parts = list(map(self._padded, range(len(self._widths)), columns))
        room = screen.width - self._width - len(GAP) if screen.width else _LONGEST_BAR
        if table.bars and room >= _SHORTEST_BAR // 2:
            values = [row[table.bars[0]] for row in rows]
            bars = {v: bar(v, self._largest, min(room, _LONGEST_BAR)) for v in set(values)}
            parts.append([screen.paint(bars[value], CYAN) for value in values])
        lines = (GAP.join(cells).rstrip() for cells in zip(*parts, strict=True))
        colours = (RED if row in table.wrong_rows else "" for row in rows)
        return "\n".join(map(screen.paint, lines, colours)) + "\n"

    def _padded(self, at: int, column: Cells) -> list[str]:
        """Give each cell of a column its width. Missing ones are dimmed."""
        texts, width = safe_cells(column, NULL), self._widths[at]
        if places := self._fractions[at]:
            texts = [
                whole if whole == DASH else whole + (point + fraction).ljust(places)
                for whole, point, fraction in (text.partition(".") for text in texts)
            ]
        pad = str.rjust if self._table.numeric[at] else fit
        return [
            self._screen.paint(pad(text, width), DIM) if cell is None else pad(text, width)
            for cell, text in zip(column, texts, strict=True)
        ]
