"""Draw panels of rank against value on log axes, for more keys than can be labelled."""

import math

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from sqltopn.output.document import Card, CardLine, Cards
from sqltopn.output.picture.canvas import FAINT, INK, RULE, SMALL, Canvas
from sqltopn.output.scales import BLUE, GREY

_BELOW, _WIDEST_KEY = 34.0, 110.0
# The places whose keys are named.
_NAMED = [10**power for power in range(10)]


class Curves:
    """Draw the panels of a chart as curves, all on the same axes."""

    has_own_scales = False

    def __init__(self, canvas: Canvas, panels: Cards, is_alone: bool) -> None:
        self._canvas, self._panels = canvas, panels
        self.width, self._height = (560.0, 300.0) if is_alone else (320.0, 150.0)
        bars = [bar for panel in panels.cards for bar in panel.lines]
        self._last_place = max(bar.rank for bar in bars)
        self._values = [v for bar in bars for v in (bar.value, bar.beside) if v is not None] or [1]
        self._left = 60.0 if panels.has_bars else 110.0

    @staticmethod
    def named(panel: Card) -> list[CardLine]:
        """Return the keys that get a label: the 1st, the 10th, the 100th and so on."""
        return [bar for bar in panel.lines if bar.rank in _NAMED and bar.value is not None]

    def draw(self, panel: Card, left: float, top: float) -> float:
        """Draw one panel, and return how far down it ends."""
        canvas, bottom = self._canvas, top + self._height
        axes = canvas.plot(left + self._left, left + self.width, top + 4, bottom)
        bars = [bar for bar in panel.lines if bar.value is not None]
        self._rank_axis(axes)
        self._value_axis(axes, bars)
        beside = [(bar.rank, bar.beside) for bar in panel.lines if bar.beside is not None]
        if beside:
            axes.plot(*zip(*beside, strict=True), ".", color=GREY, markersize=3)
        axes.plot([bar.rank for bar in bars], [bar.value or 0 for bar in bars], color=BLUE)
        for bar in self.named(panel):
            point, is_far_right = (bar.rank, bar.value or 0), bar.rank > self._last_place**0.75
            axes.plot(*point, "o", color=BLUE, markersize=4)
            # A falling curve leaves room above it on the right, and below it on the left.
            axes.annotate(
                canvas.fonts.cut(bar.label, SMALL, _WIDEST_KEY),
                point,
                (-5, -10) if is_far_right else (5, 4),
                textcoords="offset points",
                ha="right" if is_far_right else "left",
                size=SMALL,
                color=INK,
            )
        axes.grid(color=RULE, linewidth=0.5)
        axes.tick_params(labelsize=SMALL, colors=FAINT, length=0)
        axes.spines[:].set_visible(False)
        return bottom + _BELOW

    def _rank_axis(self, axes: Axes) -> None:
        axes.set_xscale("log")
        axes.set_xlim(0.85, self._last_place * 1.15)
        axes.set_xlabel("rank", size=SMALL, color=FAINT)
        axes.xaxis.set_major_formatter(FuncFormatter(_short))
        axes.xaxis.set_minor_locator(NullLocator())

    def _value_axis(self, axes: Axes, bars: list[CardLine]) -> None:
        """Set up the axis of values, which is the same in every panel."""
        low, high = min(self._values), max(self._values)
        name = self._canvas.fonts.cut(self._panels.names[0], SMALL, self._height)
        axes.set_ylabel(name, size=SMALL, color=FAINT)
        axes.update_datalim([(1, low), (1, high)])
        axes.set_ymargin(0.1)
        if not self._panels.has_bars:
            ends = bars[:1] + bars[-1:]
            axes.set_yticks([bar.value or 0 for bar in ends], [bar.text for bar in ends])
            return
        if low > 0:
            axes.set_yscale("log")
            if high < low * 1000:  # Powers of ten alone would be too few to read values by.
                narrow = high < low * 10
                axes.yaxis.set_major_locator(
                    MaxNLocator(5) if narrow else LogLocator(subs=(1, 2, 5))
                )
        else:  # Zero has no logarithm, so this scale is even near it.
            smallest = min((abs(value) for value in self._values if value), default=1)
            axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(smallest)))
        axes.yaxis.set_major_formatter(FuncFormatter(_short))
        axes.yaxis.set_minor_locator(NullLocator())


def _short(number: float, _: object) -> str:
    """Spell the number of a tick briefly, such as 2,000 or 50M."""
    for unit, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if unit <= abs(number) < unit * 1000:
            return f"{number / unit:g}{letter}"
    return f"{number:,g}"
