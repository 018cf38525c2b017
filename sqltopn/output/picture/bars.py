"""Draw panels of labelled bars. Dates have no length, so they are marks along a line."""

from sqltopn.output.document import Card, Cards
from sqltopn.output.picture.canvas import ALARM, FAINT, INK, RULE, SIZE, Canvas
from sqltopn.output.scales import BLUE, GREY, RED, Scale, common_scale, scale_of
from sqltopn.output.text import safe_cell

_LINE, _THICKNESS, _GAP = 19.0, 13.0, 6.0
_LABEL_SIZE = SIZE - 1


class Bars:
    """Draw the panels of a chart alike: the keys, then the bars, and room for the last label."""

    def __init__(self, canvas: Canvas, panels: Cards, is_alone: bool) -> None:
        self._canvas, self._of_dates = canvas, not panels.has_bars
        bars, width = [bar for panel in panels.cards for bar in panel.lines], canvas.fonts.width
        widest_key, self._length = (320.0, 300.0) if is_alone else (260.0, 130.0)
        keys = (width(safe_cell(bar.label), SIZE) for bar in bars)
        self._keys = min(max(keys, default=0), widest_key)
        labels = max((width(bar.text, _LABEL_SIZE) for bar in bars), default=0)
        self.width = self._keys + self._length + labels + 2 * _GAP
        self._common = common_scale(list(map(_scale, panels.cards)))
        if self._of_dates:
            moments = [bar.value for bar in bars if bar.value is not None] or [0]
            self._common = Scale(min(moments), max(moments))
        self.has_own_scales = self._common is None

    def draw(self, panel: Card, left: float, top: float) -> float:
        """Draw one panel, and return how far down it ends."""
        canvas, scale = self._canvas, self._common or _scale(panel)
        start, bottom = left + self._keys + _GAP, top + _LINE * len(panel.lines)

        def x(value: float) -> float:
            return start + scale.place(value) * self._length

        zero = start if self._of_dates else x(0)
        canvas.box(zero - 0.7, zero, top, bottom, RULE)
        for line, bar in enumerate(panel.lines):
            middle = top + _LINE * (line + 0.5)
            key = canvas.fonts.cut(bar.label, SIZE, self._keys)
            canvas.text(start - _GAP, middle, key, color=INK, ha="right")
            ends = [None if value is None else x(value) for value in (bar.value, bar.beside)]
            self._marks(zero, middle, *ends)
            after = max(zero, *(end or 0 for end in ends)) + _GAP
            canvas.text(after, middle, bar.text, _LABEL_SIZE, color=ALARM if bar.fault else FAINT)
        return bottom

    def _marks(self, zero: float, middle: float, end: float | None, beside: float | None) -> None:
        """Draw a bar from `zero` to `end`, and under it a thin grey one to `beside`."""
        box, top, bottom = self._canvas.box, middle - _THICKNESS / 2, middle + _THICKNESS / 2
        if beside is not None:
            box(zero, beside, bottom - 4, bottom + 1, GREY)
            bottom -= 4.5
        if end is not None and self._of_dates:
            box(zero, end, middle - 0.4, middle + 0.4, RULE)
            box(end - 1, end + 2.5, top, bottom, BLUE)
        elif end is not None:
            box(zero, end, top, bottom, RED if end < zero else BLUE)


def _scale(panel: Card) -> Scale:
    return scale_of(value for bar in panel.lines for value in (bar.value, bar.beside))
