"""Lay out recall against bytes sent, as shapes that the page and the picture both draw.

Each inexact strategy has a lane of its own, since their curves would hide one another at 100%.
"""

import math
from collections.abc import Callable, Sequence

from sqltopn.model.jobs import ComparisonResult, Verdict
from sqltopn.output.document import Block, Label, Line, Paragraph, Plot
from sqltopn.output.scales import BLUE, GREEN, GREY

TITLE = "Recall against bytes sent"
_HOW_TO_READ = (
    "Recall is the share of the true leaders that were found. Each dot is a run, with its budget "
    "above it; a filled one gave the exact ranking. The upright lines are exact strategies."
)
WIDTH, TEXT_SIZE = 560, 9.5
_LEFT, _RIGHT, _TOP, _LANE, _GAP = 112, 520, 40, 44, 26
# About the width of a digit.
_DIGIT = 6
_GRID = "#88888844"


def section(comparison: ComparisonResult) -> list[Block]:
    """Lay out the plot, under its heading, if an inexact strategy has sent anything."""
    lanes = {
        verdict.strategy: verdict.trials or [verdict]
        for verdict in comparison.verdicts
        if not verdict.strategy.exact and verdict.counters.shuffled_bytes
    }
    if not lanes or not comparison.exact:
        return []
    references = sorted((sent.shuffled_bytes, name) for name, sent in comparison.references.items())
    sizes = [trial.counters.shuffled_bytes for trials in lanes.values() for trial in trials]
    powers = [math.log10(size or 1) for size in (*sizes, *(size for size, _ in references))]
    # The axis runs between these two powers of ten.
    low, high = math.ceil(min(powers)) - 1, math.floor(max(powers)) + 1

    def x(size: int) -> float:
        return _LEFT + (math.log10(size or 1) - low) / (high - low) * (_RIGHT - _LEFT)

    tops = [_TOP + number * (_LANE + _GAP) for number in range(len(lanes))]
    bottom = tops[-1] + _LANE
    plot = Plot(bottom + 32, [], [])
    for size in (10**power for power in range(max(low, 0), high + 1)):
        plot.lines.extend(Line([(x(size), y), (x(size), y + _LANE)], _GRID) for y in tops)
        plot.labels.append(Label(x(size), bottom + 12, _in_units(size)))
    plot.labels.append(Label((_LEFT + _RIGHT) / 2, bottom + 25, "bytes sent, on a log scale"))
    # The names face away from each other, since the lines may be close.
    for (size, name), align, shift in zip(references, ("right", "left"), (-3, 3), strict=False):
        plot.lines.append(Line([(x(size), 8), (x(size), bottom)], GREY))
        plot.labels.append(Label(x(size) + shift, 13, name, align, is_bold=True))
    for top, (name, trials) in zip(tops, lanes.items(), strict=True):
        _add_lane(plot, name, trials, top, x)
    return [Paragraph(TITLE, "heading"), Paragraph(_HOW_TO_READ, "quiet"), plot]


def _add_lane(
    plot: Plot, name: str, trials: Sequence[Verdict], top: float, x: Callable[[int], float]
) -> None:
    """Draw one strategy's trials, below `top`. `x` gives the place of a number of bytes."""
    plot.labels.append(Label(0, top + _LANE / 2, name, "left", is_bold=True))
    for y, recall in ((top, "100%"), (top + _LANE, "0%")):
        plot.lines.append(Line([(_LEFT, y), (_RIGHT, y)], _GRID))
        plot.labels.append(Label(_LEFT - 6, y, recall, "right"))
    dots = [(x(run.counters.shuffled_bytes), top + (1 - run.recall) * _LANE) for run in trials]
    plot.lines.append(Line(dots, BLUE))
    # Where there is no room for all their budgets, those that are right come first.
    taken: list[Label] = []
    for trial, dot in sorted(zip(trials, dots, strict=True), key=lambda pair: not pair[0].matches):
        plot.lines.append(Line([dot], GREEN if trial.matches else BLUE, width=7.5))
        if not trial.matches:
            plot.lines.append(Line([dot], "#fff", width=4.5))
        label = Label(dot[0], dot[1] - 10, f"{trial.keep or 0:,}")
        if trial.keep and not any(_overlap(label, other) for other in taken):
            taken.append(label)
    plot.labels.extend(taken)


def _overlap(one: Label, other: Label) -> bool:
    room = (len(one.text) + len(other.text) + 1) * _DIGIT / 2
    return abs(one.x - other.x) < room and abs(one.y - other.y) < TEXT_SIZE


def _in_units(size: int) -> str:
    """Spell a power of ten as a size, such as 10 kB."""
    thousands = min((len(str(size)) - 1) // 3, 4)
    return f"{size // 1000**thousands:,} {['B', 'kB', 'MB', 'GB', 'TB'][thousands]}"
