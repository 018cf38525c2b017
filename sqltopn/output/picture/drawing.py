"""Lay out a chart: its title, its panels in a grid, and the account of its rows."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context, style
from matplotlib.figure import Figure

from sqltopn.errors import OutputError
from sqltopn.output import captions, tradeoff
from sqltopn.output.picture.bars import Bars
from sqltopn.output.picture.canvas import ALARM, FAINT, INK, RULE, SIZE, SMALL, Canvas
from sqltopn.output.picture.charts import Chart
from sqltopn.output.picture.curves import Curves
from sqltopn.output.picture.fonts import Fonts
from sqltopn.output.scales import BLUE, GREY
from sqltopn.output.text import safe_cell

_MARGIN, _GUTTER, _NARROWEST, _TITLE_SIZE = 18.0, 22.0, 380.0, 14.0
_USUAL_STEP = 420.0
_DOTS_AN_INCH, _MOST_PIXELS = 200, 30_000_000
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # Or else $...$ in a key would be read as mathematics.
    "svg.fonttype": "none",
    "svg.hashsalt": "sqltopn",
}
# With no date inside, the same ranking gives the same file.
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save(chart: Chart, path: Path, form: str) -> None:
    """Draw a chart, and write it to the path in the `form` png, svg or pdf."""
    with _own_settings(form):
        fonts = Fonts(_texts(chart))
        if fonts.missing and form != "svg":
            _refuse(chart, fonts.missing)
        with rc_context({"font.family": [*fonts.families, "sans-serif"]}):
            figure = _draw(chart, Canvas(fonts))
            area = figure.get_figwidth() * figure.get_figheight()
            dpi = min(_DOTS_AN_INCH, math.sqrt(_MOST_PIXELS / area))
            metadata = {"Title": safe_cell(chart.title), **_UNDATED.get(form, {})}
            figure.savefig(path, format=form, dpi=dpi, metadata=metadata)


@contextmanager
def _own_settings(form: str) -> Iterator[None]:
    """Put the user's settings for matplotlib aside while the block runs."""
    # matplotlib would print a remark for each font that has no bold face.
    log = logging.getLogger("matplotlib.font_manager")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with style.context("default"), rc_context(_SETTINGS), warnings.catch_warnings():
            if form == "svg":  # The reader's fonts draw its text, so ours may lack some.
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            yield
    finally:
        log.setLevel(level)


def _texts(chart: Chart) -> Iterator[str]:
    """Yield the texts that are drawn and may have the user's own characters."""
    yield from (chart.title, chart.subtitle, *chart.account)
    for panel in chart.panels:
        yield panel.name
        yield from (bar.key for bar in (Curves.named(panel) if chart.has_curves else panel.bars))


def _refuse(chart: Chart, missing: set[str]) -> None:
    """Stop for a character that no font has, and show the first text with one."""
    text, character = next((t, c) for t in _texts(chart) for c in t if c in missing)
    raise OutputError(
        f"no font on this machine can draw U+{ord(character):04X}, in {text[:60]!r}.\n"
        "Write .svg or .html, which use the reader's fonts, or install a font that has it."
    )


def _draw(chart: Chart, canvas: Canvas) -> Figure:
    """Draw the whole chart from top to bottom. `y` is how far down it has come."""
    count = len(chart.panels)
    panels = (Curves if chart.has_curves else Bars)(canvas, chart, is_alone=count == 1)
    # How many panels stand side by side. Four make a square.
    across = 2 if count == 4 else min(max(count, 1), 3 if count <= 24 else 4)
    step = panels.width + _GUTTER
    # Wide panels side by side would shrink the text to nothing on a page or slide.
    across = max(min(across, int(across * _USUAL_STEP / step)), 1)
    name_height = SIZE * 1.7 if any(panel.name for panel in chart.panels) else 0
    room = max(step * across - _GUTTER, tradeoff.WIDTH if chart.recall else _NARROWEST)

    y = canvas.paragraph(_MARGIN, _MARGIN - 4, room, chart.title, _TITLE_SIZE, INK, bold=True)
    y = canvas.paragraph(_MARGIN, y, room, chart.subtitle, SIZE, FAINT)
    y = canvas.paragraph(_MARGIN, y, room, chart.warning, SIZE, ALARM, bold=True)
    if chart.sides and count:
        y = _legend(canvas, chart.sides, y)
    if not count:
        y = canvas.paragraph(_MARGIN, y + SIZE, room, captions.NO_KEYS, SIZE, INK)
    for first in range(0, count, across):
        row, top = chart.panels[first : first + across], y + SIZE
        for column, panel in enumerate(row):
            left = _MARGIN + column * step
            if name_height:
                name = canvas.fonts.cut(panel.name, SIZE, panels.width, bold=True)
                canvas.text(left, top + SIZE * 0.7, name, color=INK, weight="bold")
            y = max(y, panels.draw(panel, left, top + name_height))
    if chart.recall:
        y = _recall(canvas, chart.recall, y + 2 * SIZE)
    y += SIZE
    for line in chart.account + ([captions.OWN_SCALES] if panels.has_own_scales else []):
        y = canvas.paragraph(_MARGIN, y, room, line, SMALL, FAINT)
    return canvas.finish(room + 2 * _MARGIN, y + _MARGIN - 4)


def _recall(canvas: Canvas, plot: tradeoff.Plot, top: float) -> float:
    """Draw the plot of recall against bytes sent, and return how far down it ends."""
    top = canvas.paragraph(_MARGIN, top, tradeoff.WIDTH, tradeoff.TITLE, SIZE, INK, bold=True)
    top = canvas.paragraph(_MARGIN, top, tradeoff.WIDTH, tradeoff.HOW_TO_READ, SMALL, FAINT)
    for line in plot.lines:
        points = [(_MARGIN + x, top + y) for x, y in line.points]
        colour, width = (RULE, 0.6) if line.is_faint else (line.colour or INK, 1.3)
        canvas.line(points, color=colour, linewidth=width)
    for x, y, is_right in plot.dots:
        fill, edge = (tradeoff.GREEN, tradeoff.GREEN) if is_right else ("white", BLUE)
        size = 2 * tradeoff.RADIUS
        canvas.line([(_MARGIN + x, top + y)], marker="o", ms=size, mfc=fill, mec=edge, mew=1.3)
    for x, y, text, align, is_bold in plot.labels:
        colour, weight = (INK, "bold") if is_bold else (FAINT, "normal")
        canvas.text(_MARGIN + x, top + y, text, SMALL, color=colour, weight=weight, ha=align)
    return top + plot.height


def _legend(canvas: Canvas, names: tuple[str, str], top: float) -> float:
    """Say what the blue and the grey bars are, and return how far down that ends."""
    x, middle = _MARGIN, top + SIZE
    for name, colour in zip(names, (BLUE, GREY), strict=True):
        canvas.box(x, x + 14, middle - 3.5, middle + 3.5, colour)
        canvas.text(x + 18, middle, name, SMALL, color=FAINT)
        x += 32 + canvas.fonts.width(name, SMALL)
    return middle + SIZE / 2
