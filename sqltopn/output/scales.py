"""How long the bars of a page, a picture or a workbook are."""

import math
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

# Colours that stand out on white and on black, also for readers who confuse red and green.
BLUE, RED, GREY, GREEN = "#3b82c4", "#d9534a", "#a9b2bd", "#2b9159"
# A group whose bars would take less of the width than this could not be read.
_SMALLEST_SHARE = 0.1


def length_of(value: Any) -> float:
    """Return the length of a value's bar. One that is missing or infinite has none."""
    length = float(value or 0)
    return length if math.isfinite(length) else 0.0


class Scale(NamedTuple):
    """The values that the left and the right edge of a chart stand for."""

    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def place(self, length: float) -> float:
        """Return where a bar ends, from 0 at the left edge to 1 at the right."""
        return (length - self.low) / self.span if self.span else 0.0


def scale_of(values: Iterable[Any]) -> Scale:
    """Return the scale that just holds the bars of these values, which start at zero."""
    lengths = [0.0, *map(length_of, values)]
    return Scale(min(lengths), max(lengths))


def common_scale(scales: Collection[Scale]) -> Scale | None:
    """Return one scale for all groups, so that they can be compared, unless that dwarfs one."""
    common = scale_of(end for scale in scales for end in scale)
    dwarfed = any(0 < scale.span < common.span * _SMALLEST_SHARE for scale in scales)
    return None if dwarfed else common
