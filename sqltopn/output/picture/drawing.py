"""Lay out a picture's document: its header, its panels in a grid, and the account of its rows."""

import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context, style
from matplotlib.transforms import Bbox

from sqltopn.errors import OutputError
from sqltopn.output import captions, tradeoff
from sqltopn.output.document import Cards, Document, Paragraph, Plot
from sqltopn.output.picture.bars import Bars
from sqltopn.output.picture.canvas import ALARM, FAINT, INK, SIZE, SMALL, Canvas, Face, area
from sqltopn.output.picture.curves import Curves
from sqltopn.output.picture.fonts import Fonts
from sqltopn.output.scales import BLUE, GREEN, GREY
from sqltopn.output.text import safe_cell

_MARGIN, _GUTTER, _NARROWEST, _USUAL_STEP = 18.0, 22.0, 380.0, 420.0
# With more keys than this, they cannot all be labelled, so rank is drawn against value.
_MOST_BARS_IN_A_PANEL, _MOST_BARS = 100, 1500
_DOTS_AN_INCH, _MOST_PIXELS = 200, 30_000_000
_FACES: dict[str, Face] = {
    "title": (14.0, INK, True),
    "heading": (SIZE, INK, True),
    "plain": (SIZE, INK, False),
    "quiet": (SIZE, FAINT, False),
    "caveat": (SIZE, ALARM, True),
    "wrong": (SIZE, ALARM, True),
    "right": (SIZE, GREEN, True),
}
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # Or else $...$ in a key would be read as mathematics.
    "svg.fonttype": "none",
    "svg.hashsalt": "sqltopn",
}
# With no date inside, the same ranking gives the same file.
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save(chart: Document, path: Path, form: str) -> None:
    """Draw a document that `charts.py` has made, in the `form` png, svg or pdf."""
    panels = chart.sections[0][0]
    assert isinstance(panels, Cards)
    texts = _texts(chart, panels)
    with _own_settings(form):
        fonts = Fonts(texts)
        if fonts.missing and form != "svg":
            text, character = next((t, c) for t in texts for c in t if c in fonts.missing)
            raise OutputError(
                f"no font on this machine can draw U+{ord(character):04X}, in {text[:60]!r}.\n"
                "Write .svg or .html, which use the reader's fonts, or install a font that has it."
            )
        with rc_context({"font.family": [*fonts.families, "sans-serif"]}):
            canvas = Canvas(fonts)
            drawn = _draw(chart, panels, canvas)
            canvas.figure.savefig(
                path,
                format=form,
                bbox_inches=drawn,
                dpi=min(_DOTS_AN_INCH, math.sqrt(_MOST_PIXELS / (drawn.width * drawn.height))),
                metadata={"Title": safe_cell(chart.name), **_UNDATED.get(form, {})},
            )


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


def _needs_curves(panels: Cards) -> bool:
    sizes = [len(panel.lines) for panel in panels.cards]
    return max(sizes, default=0) > _MOST_BARS_IN_A_PANEL or sum(sizes) > _MOST_BARS


def _texts(chart: Document, panels: Cards) -> list[str]:
    """List the texts that are drawn and may have the user's own characters."""
    texts = [*(line.text for line in chart.header), *chart.footer]
    for panel in panels.cards:
        labelled = Curves.named(panel) if _needs_curves(panels) else panel.lines
        texts += [panel.title, *(bar.label for bar in labelled)]
    return texts


def _draw(chart: Document, panels: Cards, canvas: Canvas) -> Bbox:
    """Draw the chart from top to bottom, and return its area. `y` is how far down it has come."""
    count = len(panels.cards)
    below = [block for blocks in chart.sections[1:] for block in blocks]
    painter = (Curves if _needs_curves(panels) else Bars)(canvas, panels, is_alone=count == 1)
    # How many panels stand side by side. Four make a square.
    across = 2 if count == 4 else min(max(count, 1), 3 if count <= 24 else 4)
    step = painter.width + _GUTTER
    # Wide panels side by side would shrink the text to nothing on a page or slide.
    across = max(min(across, int(across * _USUAL_STEP / step)), 1)
    name_height = SIZE * 1.7 if any(panel.title for panel in panels.cards) else 0
    room = max(step * across - _GUTTER, tradeoff.WIDTH if below else _NARROWEST)

    y = _MARGIN - 4
    for line in chart.header:
        y = canvas.paragraph(_MARGIN, y, room, line.text, _FACES[line.style])
    if any(bar.beside is not None for panel in panels.cards for bar in panel.lines):
        y = _legend(canvas, panels.sides, y)
    if not count:
        y = canvas.paragraph(_MARGIN, y + SIZE, room, captions.NO_KEYS, _FACES["plain"])
    for first in range(0, count, across):
        top = y + SIZE
        for column, panel in enumerate(panels.cards[first : first + across]):
            left = _MARGIN + column * step
            if name_height:
                name = canvas.fonts.cut(panel.title, SIZE, painter.width, bold=True)
                canvas.text(left, top + SIZE * 0.7, name, color=INK, weight="bold")
            y = max(y, painter.draw(panel, left, top + name_height))
    y += SIZE
    for block in below:
        if isinstance(block, Paragraph):
            y = canvas.paragraph(_MARGIN, y, room, block.text, _FACES[block.style])
        elif isinstance(block, Plot):
            y = _plot(canvas, block, y) + SIZE
    for text in [*chart.footer, captions.OWN_SCALES if painter.has_own_scales else ""]:
        y = canvas.paragraph(_MARGIN, y, room, text, (SMALL, FAINT, False))
    return area(0, room + 2 * _MARGIN, 0, y + _MARGIN - 4)


def _plot(canvas: Canvas, plot: Plot, top: float) -> float:
    """Draw the plot of recall against bytes sent, and return how far down it ends."""
    for points, colour, width in plot.lines:
        canvas.line([(_MARGIN + x, top + y) for x, y in points], colour, width)
    for x, y, text, align, is_bold in plot.labels:
        colour, weight = (INK, "bold") if is_bold else (FAINT, "normal")
        canvas.text(_MARGIN + x, top + y, text, SMALL, color=colour, weight=weight, ha=align)
    return top + plot.height


def _legend(canvas: Canvas, names: Sequence[str], top: float) -> float:
    """Say what the blue and the grey bars are, and return how far down that ends."""
    x, middle = _MARGIN, top + SIZE
    for name, colour in zip(names, (BLUE, GREY), strict=True):
        canvas.box(x, x + 14, middle - 3.5, middle + 3.5, colour)
        canvas.text(x + 18, middle, name, SMALL, color=FAINT)
        x += 32 + canvas.fonts.width(name, SMALL)
    return middle + SIZE / 2
