"""How long the bars of a page or picture are."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

Group = TypeVar("Group", bound=Hashable)

# Colours that stand out on white and on black, also for readers who confuse red and green.
BLUE, RED, GREY = "#3b82c4", "#d9534a", "#a9b2bd"
# A group whose bars would take less of the width than this could not be read.
_SMALLEST_SHARE = 0.1


def length_of(value: Any) -> float:
    """Return the length of a value's bar. One that is missing or infinite has none."""
    length = float(value or 0)
    return length if math.isfinite(length) else 0.0


@dataclass
class Scale:
    """The values that a chart's width stands for. Bars start at zero, so they include it."""

    low: float = 0.0
    high: float = 0.0

    def include(self, lengths: Iterable[float]) -> None:
        for length in lengths:
            self.low, self.high = min(self.low, length), max(self.high, length)

    @property
    def span(self) -> float:
        return self.high - self.low

    def place(self, length: float) -> float:
        """Return where a bar ends, from 0 at the left edge to 1 at the right."""
        return (length - self.low) / self.span if self.span else 0.0


def common_scale(scales: Mapping[Group, Scale]) -> Scale | None:
    """Return one scale for all groups, so that they can be compared, unless that dwarfs one."""
    common = Scale()
    common.include(end for scale in scales.values() for end in (scale.low, scale.high))
    dwarfed = any(0 < scale.span < common.span * _SMALLEST_SHARE for scale in scales.values())
    return None if dwarfed else common
