"""Draw on a figure in points from its top left corner."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, Bbox

from sqltopn.output.picture.fonts import Fonts

INK, FAINT, RULE, ALARM = "#1c2229", "#5d6773", "#d5dae0", "#b92f27"
SIZE, SMALL = 10.0, 8.5
_TO_INCHES = Affine2D().scale(1 / 72, -1 / 72)
_LINE_SPACING = 1.4
# How a text looks: its size, its colour, and whether it is bold.
Face = tuple[float, str, bool]


class Canvas:
    """A figure whose size is not known until everything is on it.

    So the figure itself is a square inch, and all is drawn around it. Saving cuts out the `area`.
    """

    def __init__(self, fonts: Fonts) -> None:
        self.fonts, self.figure = fonts, Figure(figsize=(1, 1))
        self._transform = _TO_INCHES + self.figure.transFigure

    def text(self, x: float, y: float, text: str, size: float = SIZE, **style: Any) -> None:
        """Write a line whose middle is at `y`. Texts of any script stand on the same baseline."""
        baseline = y + size * 0.35
        self.figure.text(x, baseline, text, size=size, transform=self._transform, **style)

    def paragraph(self, x: float, y: float, room: float, text: str, face: Face) -> float:
        """Write a text, wrapped to the width `room`, and return how far down it ends."""
        size, colour, bold = face
        for line in self.fonts.wrap(text, size, room, bold):
            y += size * _LINE_SPACING
            self.text(
                x, y - size * 0.7, line, size, color=colour, weight="bold" if bold else "normal"
            )
        return y

    def box(self, left: float, right: float, top: float, bottom: float, colour: str) -> None:
        """Draw a filled rectangle."""
        size = right - left, bottom - top
        self.figure.add_artist(
            Rectangle((left, top), *size, color=colour, linewidth=0, transform=self._transform)
        )

    def line(self, points: Sequence[tuple[float, float]], colour: str, width: float) -> None:
        """Draw a line through some points, or a dot at a single one."""
        xs, ys = zip(*points, strict=True)
        line = Line2D(xs, ys, color=colour, linewidth=width, transform=self._transform)
        if len(points) == 1:
            line.set(marker="o", markersize=width, markeredgewidth=0)
        self.figure.add_artist(line)

    def plot(self, left: float, right: float, top: float, bottom: float) -> Axes:
        """Return axes that fill this area."""
        return self.figure.add_axes(area(left, right, top, bottom).bounds)


def area(left: float, right: float, top: float, bottom: float) -> Bbox:
    """Return a part of the canvas in matplotlib's terms: in inches, and with y going up."""
    return Bbox.from_extents(left, bottom, right, top).transformed(_TO_INCHES)
