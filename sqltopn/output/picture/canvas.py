"""Draw on a figure in points from its top left corner, and size it when it is done."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox

from sqltopn.output.picture.fonts import Fonts

INK, FAINT, RULE, ALARM = "#1c2229", "#5d6773", "#d5dae0", "#b92f27"
SIZE, SMALL = 10.0, 8.5
POINTS_AN_INCH = 72
_LINE_SPACING = 1.4


class Canvas:
    """A figure whose size is not known until everything is on it."""

    def __init__(self, fonts: Fonts) -> None:
        self.fonts, self.figure = fonts, Figure()
        self._to_inches = Affine2D().scale(1 / POINTS_AN_INCH, -1 / POINTS_AN_INCH)
        self._transform = self._to_inches + self.figure.dpi_scale_trans
        self._boxes: dict[str, list[list[tuple[float, float]]]] = defaultdict(list)
        self._plots: list[tuple[Axes, Bbox]] = []

    def text(self, x: float, y: float, text: str, size: float = SIZE, **style: Any) -> None:
        """Write a line whose middle is at `y`. Texts of any script stand on the same baseline."""
        baseline = y + size * 0.35
        self.figure.text(x, baseline, text, size=size, transform=self._transform, **style)

    def paragraph(
        self,
        x: float,
        y: float,
        room: float,
        text: str,
        size: float,
        colour: str,
        bold: bool = False,
    ) -> float:
        """Write a text, wrapped to the width `room`, and return how far down it ends."""
        for line in self.fonts.wrap(text, size, room, bold):
            y += size * _LINE_SPACING
            self.text(
                x, y - size * 0.7, line, size, color=colour, weight="bold" if bold else "normal"
            )
        return y

    def box(self, left: float, right: float, top: float, bottom: float, colour: str) -> None:
        """Note a filled rectangle. Those of one colour are drawn together at the end, for speed."""
        self._boxes[colour].append([(left, top), (right, top), (right, bottom), (left, bottom)])

    def line(self, points: Sequence[tuple[float, float]], **style: Any) -> None:
        xs, ys = zip(*points, strict=True)
        self.figure.add_artist(Line2D(xs, ys, transform=self._transform, **style))

    def plot(self, left: float, right: float, top: float, bottom: float) -> Axes:
        """Return axes that will fill this area."""
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._plots.append((axes, Bbox.from_extents(left, bottom, right, top)))
        return axes

    def finish(self, width: float, height: float) -> Figure:
        """Give the figure its size, and put the boxes and plots in their places."""
        figure = self.figure
        figure.set_size_inches(width / POINTS_AN_INCH, height / POINTS_AN_INCH)
        self._to_inches.translate(0, height / POINTS_AN_INCH)
        for colour, boxes in self._boxes.items():
            figure.add_artist(
                PolyCollection(boxes, facecolors=colour, linewidths=0, transform=self._transform)
            )
        for axes, area in self._plots:
            axes.set_position(area.transformed(self._transform + figure.transFigure.inverted()))
        return figure
