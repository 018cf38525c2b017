"""What people are shown of a result: paragraphs, tables with bars, cards and a plot.

A document has all the words and numbers, as plain text. `terminal.py`, `page/`, `markdown.py` and
`picture/` decide only how they are laid out, and make them safe to show.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from sqltopn.runtime.engine import Row

# What stands for a missing value, for an empty key, and for a number that would have no meaning.
NULL, BLANK, DASH = "NULL", "(blank)", "-"

# The texts of one column.
Cells = Sequence[str | None]
Block: TypeAlias = "Paragraph | Table | Cards | Plot"
# A "command" can be pasted, and a "comment" says what the one below it is for.
Style = Literal[
    "plain",
    "quiet",
    "title",
    "heading",
    "item",
    "note",
    "caveat",
    "right",
    "wrong",
    "comment",
    "command",
]


class Paragraph(NamedTuple):
    """Some text, or nothing if that is empty. A `subject` is its first words, which stand out."""

    text: str
    style: Style = "plain"
    subject: str = ""


def by_column(rows: list[Row]) -> list[Cells]:
    """Turn rows of texts into columns."""
    return list(zip(*rows, strict=True))


class Table(NamedTuple):
    """Rows with any bars beside them. They may be millions, so they come a batch at a time."""

    names: Sequence[str]
    numeric: Sequence[bool]
    # Each call reads the rows again from the start. Only a table with bars may be read twice.
    batches: Callable[[], Iterator[list[Row]]]
    # The texts of a batch, column by column.
    texts: Callable[[list[Row]], Sequence[Cells]] = by_column
    # The columns that get a bar: the main one, and perhaps one with an earlier value.
    bars: Sequence[int] = ()
    bars_name: str = ""
    # On a narrow terminal, columns take these names, and texts are cut if that is allowed.
    short_names: Mapping[int, str] = {}
    may_cut: bool = True
    # On a phone, the columns from this one on go beneath their row. Mere rows scroll instead.
    first_extra: int | None = None
    # A page starts a new section, with a heading, wherever the cells of these columns change.
    group_columns: slice = slice(0, 0)
    wrong_rows: Collection[Row] = ()


class CardLine(NamedTuple):
    """A label, with a value that gets a bar and the text of that value."""

    label: str
    text: str = ""
    value: Any = None
    rank: int = 0
    # A second value to draw beside it: the earlier one, or the true one if that differs.
    beside: Any = None
    # For a key of a comparison: what is wrong with it, and the text of a true value.
    fault: str = ""
    true_text: str = ""


class Card(NamedTuple):
    """A box about one thing: a column of a look, a table of a file, or one ranking of some."""

    title: str
    # One word for what kind of thing it is, such as "number" or "wrong".
    kind: str = ""
    # Its main figures, as a phrase for a page and as cells for a terminal's columns.
    summary: str = ""
    figures: Sequence[str] = ()
    # The two ends of its range of numbers or dates, if it has one.
    ends: Sequence[str] = ()
    detail: str = ""
    lines: Sequence[CardLine] = ()
    note: str = ""


class Cards(NamedTuple):
    """Cards of one sort. A page or picture shows them as a grid, and a terminal by `layout`:

    - "beside": each as a small table of its lines, side by side.
    - "panes": one below the other, with figures on the left and lines on the right.
    - "list": one below the other, with only the title, the summary and the detail.
    """

    cards: Sequence[Card]
    layout: Literal["beside", "panes", "list"]
    # The names of the terminal's columns. A picture has only that of its values.
    names: Sequence[str] = ()
    # What a legend calls the values, and any that are beside them.
    sides: Sequence[str] = ()
    # Dates have no bars. A picture marks them along a line.
    has_bars: bool = True
    # The value that a full bar stands for. If it is 0, each card's own values set its scale.
    full_bar: int = 0


class Line(NamedTuple):
    """A line through some points, with round ends. One of a single point is a dot."""

    points: Sequence[tuple[float, float]]
    colour: str
    width: float = 1.3


class Label(NamedTuple):
    """A text in a plot."""

    x: float
    y: float
    text: str
    align: str = "center"
    is_bold: bool = False


class Plot(NamedTuple):
    """The shapes to draw. Their places are in points from the top left corner."""

    height: float
    lines: list[Line]
    labels: list[Label]


class Document(NamedTuple):
    """A header, sections of blocks, and a footer. `name` is for a browser's tab."""

    name: str
    header: Sequence[Paragraph] = ()
    sections: Sequence[Sequence[Block]] = ()
    footer: Sequence[str] = ()


def paragraphs(texts: Iterable[str], style: Style = "plain") -> list[Paragraph]:
    """Make a paragraph of each text that is not empty."""
    return [Paragraph(text, style) for text in texts if text]
