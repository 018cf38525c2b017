"""Render a document as lines of text that fit a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import zip_longest
from typing import Literal

from sqltopn.output.document import (
    Block,
    Card,
    CardLine,
    Cards,
    Document,
    Paragraph,
    Table,
)
from sqltopn.output.documents import AnyResult, document_of
from sqltopn.output.grid import GAP, Grid, bar, heading
from sqltopn.output.text import (
    BOLD,
    CYAN,
    DIM,
    RED,
    YELLOW,
    Screen,
    cell_len,
    fit,
    safe_cell,
    widest,
)
from sqltopn.runtime.engine import Row

_COLOURS = {"heading": BOLD, "note": YELLOW, "caveat": RED}
_INDENT = "  "
_USUAL_WIDTH, _NARROWEST, _UNLIMITED = 80, 60, 10**6
# In characters: the bars beside a card's lines, whose labels are cut.
_SHORTEST_BAR, _LONGEST_BAR, _LONGEST_LABEL = 6, 20, 60
_CARDS_UNDER_A_HEADING = 20


def render(document: Document, screen: Screen) -> Iterator[str]:
    """Yield the document in chunks of whole lines, with a blank line between its parts."""
    sections = [section for section in (document.header, *document.sections) if section]
    for number, section in enumerate(sections):
        if number:
            yield "\n"
        for block in section:
            yield from _chunks(block, screen)
    width = screen.width or _UNLIMITED
    if footer := [line for text in document.footer for line in _wrapped(text, width)]:
        yield "\n" + _joined(screen.paint(line, DIM) for line in footer)


def plain_text(result: AnyResult) -> str:
    """Return what the command would write to a pipe, without the last line end."""
    return "".join(render(document_of(result), Screen())).removesuffix("\n")


def _chunks(block: Block, screen: Screen) -> Iterator[str]:
    # A pipe gets the width of a usual terminal, since one long value would spread every line.
    width = max(screen.width or _USUAL_WIDTH, _NARROWEST)
    match block:
        case Table():
            yield from Grid(block, screen).chunks()
        case Paragraph(text, "comment"):
            yield screen.paint(fit(f"{_INDENT}# {safe_cell(text)}", width).rstrip(), DIM) + "\n"
        case Paragraph(text, "command"):  # It is never broken, so that it can be pasted.
            yield f"{_INDENT}{safe_cell(text)}\n"
        case Paragraph(text, style, subject):
            first = _INDENT if style == "item" else ""
            lines = _wrapped(f"{subject} {text}", width, first, first + _INDENT)
            yield _joined(screen.paint(line, _COLOURS.get(style, "")) for line in lines)
        case Cards(layout="beside"):
            yield _joined(_side_by_side(block, screen))
        case Cards(layout="panes"):
            yield _joined(_Panes(block, screen, width).lines())
        case Cards(layout="list"):
            yield _joined(_listed(block.cards, screen, width))


def _side_by_side(cards: Cards, screen: Screen) -> list[str]:
    """Show each card as a small table, beside the one before for as long as there is room."""
    from rich.columns import Columns  # Only a comparison needs so much of Rich.
    from rich.console import Console
    from rich.text import Text

    tables = [Text.from_ansi(_small_table(card, cards.names, screen)) for card in cards.cards]
    colours: Literal["standard"] | None = "standard" if screen.colour else None
    # Rich breaks the lines that are too wide, which a pipe or a file must get whole.
    longest = widest(line for table in tables for line in table.plain.splitlines())
    width = screen.width or max(longest, _USUAL_WIDTH)
    console = Console(file=StringIO(), width=width, color_system=colours)
    with console.capture() as shown:
        console.print(Columns(tables, padding=(1, 4)))
    return [line.rstrip() for line in shown.get().splitlines()]


def _small_table(card: Card, names: Sequence[str], screen: Screen) -> str:
    """Show a card's title and its lines. It has the last column only if some line has a fault."""
    count = len(names) if any(line.fault for line in card.lines) else len(names) - 1
    rows: list[Row] = [(str(n.rank or ""), n.label, n.text, n.fault)[:count] for n in card.lines]
    batches = [rows] if rows else []
    table = Table(names[:count], [True, False, True, False][:count], lambda: iter(batches))
    return screen.paint(card.title, BOLD) + "\n" + "".join(Grid(table, screen).chunks()).rstrip()


def _listed(cards: Sequence[Card], screen: Screen, width: int) -> Iterator[str]:
    """Show each card's title and summary on one line, and below them its detail or note."""
    titles = [safe_cell(card.title) for card in cards]
    longest = min(widest(titles), width // 2)
    for title, card in zip(titles, cards, strict=True):
        padding = " " * (longest - cell_len(title)) + GAP
        yield (screen.paint(title, BOLD) + padding + card.summary).rstrip()
        if card.note:
            yield from _note(card.note, screen, width)
        else:
            yield screen.paint(fit(_INDENT + safe_cell(card.detail), width).rstrip(), DIM)


class _Panes:
    """Show cards one below the other: figures on the left, and lines with bars on the right.

    All cards are measured first, so that they align. The widths are in characters.
    """

    def __init__(self, cards: Cards, screen: Screen, width: int) -> None:
        self._cards, self._screen, self._width = cards, screen, width
        *left_names, label_name, value_name = cards.names
        # The left pane has the title and the figures, with the range below them.
        by_column = zip(left_names, *map(_figures, cards.cards), strict=True)
        title, *self._figures = map(widest, by_column)
        figures = sum(len(GAP) + own for own in self._figures)
        ranges = [cell_len(_INDENT + " to ".join(card.ends)) for card in cards.cards]
        wanted = min(max([title + figures, *ranges]), width // 2)
        self._left = max(wanted, figures + len(left_names[0]))
        self._title = self._left - figures
        # The right pane has labels, values and bars.
        lines = [(card.kind, line) for card in cards.cards for line in card.lines]
        self._value = widest([value_name, *(line.text for _, line in lines)])
        room = width - self._left - self._value - 3 * len(GAP)
        longest = widest([label_name, *(safe_cell(line.label) for _, line in lines)])
        # A number or a time says little once it is cut, so the bars give way to those.
        uncut = widest([line.label for kind, line in lines if kind in ("number", "date")])
        allowed = max(room - _SHORTEST_BAR, min(uncut, room - 1))
        self._label = min(longest, allowed, _LONGEST_LABEL)
        self._bar = min(room - self._label, _LONGEST_BAR)

    def lines(self) -> Iterator[str]:
        """Yield all lines. A long list repeats its heading now and then."""
        widths = [self._title, *self._figures, self._label, self._value]
        numeric = [False, False, True, True, False, True]
        names = heading(self._cards.names, widths, numeric, self._screen)
        for at, card in enumerate(self._cards.cards):
            if at % _CARDS_UNDER_A_HEADING == 0:
                yield from ["", *names] if at else names
            yield from self._card(card)

    def _card(self, card: Card) -> Iterator[str]:
        paint, (title, *figures) = self._screen.paint, _figures(card)
        if cell_len(title) > self._title:  # A column's name is needed whole, to be typed.
            yield from (paint(line, BOLD) for line in _wrapped(title, self._width))
            title = ""
        kind, *counts = map(fit, figures, self._figures, [False, True, True])
        kind = paint(kind, YELLOW) if card.kind == "mixed" else kind
        details = [*_wrapped(card.detail, self._left, _INDENT, _INDENT), *self._range(card.ends)]
        left = [GAP.join([paint(fit(title, self._title), BOLD), kind, *counts])]
        left += [paint(fit(detail, self._left), DIM) for detail in details]
        for facts, line in zip_longest(left, map(self._line, card.lines)):
            yield f"{facts or ' ' * self._left}{GAP}{line or ''}".rstrip()
        yield from _note(card.note, self._screen, self._width)

    def _range(self, ends: Sequence[str]) -> list[str]:
        """Show both ends. They are never cut, so they may take two lines."""
        if not ends:
            return []
        low, high = ends
        line = f"{_INDENT}{low} to {high}"
        return [line] if len(line) <= self._left else [_INDENT + low, f"{_INDENT}to {high}"]

    def _line(self, line: CardLine) -> str:
        drawn = bar(line.value, self._cards.full_bar, self._bar)
        cells = fit(safe_cell(line.label), self._label), fit(line.text, self._value, right=True)
        return GAP.join([*cells, self._screen.paint(drawn, CYAN)])


def _figures(card: Card) -> tuple[str, ...]:
    """Return the cells of a card's first line in the left pane."""
    return safe_cell(card.title), card.kind, *card.figures


def _note(note: str, screen: Screen, width: int) -> Iterator[str]:
    """Show a card's note, which may have several lines, after a `!`."""
    for at, text in enumerate(filter(None, note.split("\n"))):
        lines = _wrapped(text, width, f"{_INDENT}{' ' if at else '!'} ", 2 * _INDENT)
        yield from (screen.paint(line, YELLOW) for line in lines)


def _wrapped(text: str, width: int, first: str = "", further: str = "") -> list[str]:
    """Break text into lines, which start with `first` and then with `further`.

    It breaks no word, since that may be a path.
    """
    return textwrap.wrap(
        safe_cell(text).strip(),
        width,
        initial_indent=first,
        subsequent_indent=further,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
