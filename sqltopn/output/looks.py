"""A look in a terminal: for each column its figures on the left, and its values on the right."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from sqltopn.model.look import ColumnLook, LookResult
from sqltopn.output import look_words as words
from sqltopn.output.grid import GAP
from sqltopn.output.text import BOLD, CYAN, DIM, Screen, block_bar, cell_len, fit, safe_cell, widest

_USUAL_WIDTH, _NARROWEST = 80, 60
_YELLOW = "33"
_INDENT = "  "
_SHORTEST_BAR, _LONGEST_BAR = 6, 20
_LONGEST_VALUE = 60
_LEFT_HEADINGS = "column", "type", "missing", "distinct"


def look_lines(look: LookResult, screen: Screen) -> Iterator[str]:
    """A pipe gets the width of a usual terminal, since one long value would spread every line."""
    width = max(screen.width or _USUAL_WIDTH, _NARROWEST)

    def paragraphs(texts: Iterable[str], style: str = "") -> list[str]:
        lines = (line for text in texts for line in _wrapped(text, width, further=_INDENT))
        return [screen.paint(line, style) if style else line for line in lines]

    heading = paragraphs([f"{look.name}: {words.size(look)}"], BOLD)
    heading += paragraphs(words.reading(look)) + paragraphs(words.notes(look), _YELLOW)
    body = _tables(look, screen, width) if look.tables else _Panes(look, screen, width).lines()
    suggestions = [screen.paint(f"{words.invitation(look)}:", BOLD)] * bool(look.suggestions)
    for purpose, command in look.suggestions:
        # A command is never broken, so that it can be pasted.
        comment = fit(f"{_INDENT}# {safe_cell(purpose)}", width).rstrip()
        suggestions += [screen.paint(comment, DIM), _INDENT + safe_cell(command)]
    yield from heading
    for section in filter(None, [list(body), paragraphs(words.summary(look)), suggestions]):
        yield from ("", *section)


def _tables(look: LookResult, screen: Screen, width: int) -> Iterator[str]:
    names = [safe_cell(table.name) for table in look.tables]
    longest = min(widest(names), width // 2)
    for name, table in zip(names, look.tables, strict=True):
        padding = " " * (longest - cell_len(name)) + GAP
        yield screen.paint(name, BOLD) + ("" if table.note else padding + words.table_size(table))
        if table.note:
            yield from _note(table.note, screen, width)
        else:
            columns = fit(_INDENT + safe_cell(", ".join(table.columns)), width)
            yield screen.paint(columns.rstrip(), DIM)


class _Panes:
    """All columns are measured first, so that their lines align."""

    def __init__(self, look: LookResult, screen: Screen, width: int) -> None:
        self._look, self._screen, self._width = look, screen, width
        by_heading = zip(_LEFT_HEADINGS, *map(_figures, look.columns), strict=True)
        name, *self._figures = map(widest, by_heading)
        figures = sum(len(GAP) + own for own in self._figures)
        ranges = [cell_len(_INDENT + " to ".join(words.spelled(c)[0])) for c in look.columns]
        self._left = max(min(max([name + figures, *ranges]), width // 2), figures + len("column"))
        self._name = self._left - figures
        counts = [words.count(rows) for column in look.columns for _, rows in column.top]
        self._count = widest([f"{look.unit}s", *counts])
        room = width - self._left - self._count - 3 * len(GAP)
        widths = [(c.type, widest([*map(safe_cell, words.spelled(c)[1])])) for c in look.columns]
        longest = max([len("commonest"), *(own for _, own in widths)])
        # A number or a time says little once it is cut, so the bars give way to those.
        uncut = max((own for kind, own in widths if kind in ("number", "date")), default=0)
        self._value = min(longest, max(room - _SHORTEST_BAR, min(uncut, room - 1)), _LONGEST_VALUE)
        self._bar = min(room - self._value, _LONGEST_BAR)

    def lines(self) -> Iterator[str]:
        for at, column in enumerate(self._look.columns):
            if at % words.MANY_COLUMNS == 0:
                yield from [""] * bool(at) + self._heading()
            yield from self._block(column)

    def _heading(self) -> list[str]:
        widths = [self._name, *self._figures, self._value, self._count]
        names = [*_LEFT_HEADINGS, "commonest", f"{self._look.unit}s"]
        titles = GAP.join(map(fit, names, widths, [False, False, True, True, False, True]))
        rule = GAP.join("─" * width for width in widths)
        return [self._screen.paint(titles, BOLD), self._screen.paint(rule, DIM)]

    def _block(self, column: ColumnLook) -> Iterator[str]:
        paint, (name, *figures) = self._screen.paint, _figures(column)
        if cell_len(name) > self._name:  # It is needed whole, to be typed.
            yield from (paint(line, BOLD) for line in _wrapped(name, self._width))
            name = ""
        kind, *counts = map(fit, figures, self._figures, [False, True, True])
        kind = paint(kind, _YELLOW) if column.type == "mixed" else kind
        ends, values = words.spelled(column)
        details = [*_wrapped(column.notation, self._left, _INDENT, _INDENT), *self._range(ends)]
        left = [GAP.join([paint(fit(name, self._name), BOLD), kind, *counts])]
        left += [paint(fit(detail, self._left), DIM) for detail in details]
        right = map(self._common, values, (rows for _, rows in column.top))
        for facts, common in zip_longest(left, right):
            yield f"{facts or ' ' * self._left}{GAP}{common or ''}".rstrip()
        yield from _note(column.note, self._screen, self._width)

    def _range(self, ends: list[str]) -> list[str]:
        """Texts are cut to share a line. Numbers and dates rather take two."""
        if not ends:
            return []
        low, high = map(safe_cell, ends)
        room = self._left - len(f"{_INDENT} to ")
        if cell_len(low + high) > room and re.fullmatch(r"[-+0-9.:eZ ]+", low + high):
            return [_INDENT + low, f"{_INDENT}to {high}"]
        low = fit(low, max(room // 2, room - cell_len(high))).rstrip()
        return [f"{_INDENT}{low} to {high}".rstrip()]

    def _common(self, value: str, rows: int) -> str:
        """A full bar stands for all rows."""
        bar = block_bar(max(1, round(8 * self._bar * rows / self._look.rows_matched)))
        cells = fit(safe_cell(value), self._value), fit(words.count(rows), self._count, right=True)
        return GAP.join([*cells, self._screen.paint(bar, CYAN)])


def _figures(column: ColumnLook) -> tuple[str, ...]:
    counts = map(words.count, (column.missing, column.distinct))
    return safe_cell(column.name), column.type, *counts


def _note(note: str, screen: Screen, width: int) -> Iterator[str]:
    for at, text in enumerate(filter(None, note.split("\n"))):
        lines = _wrapped(text, width, f"{_INDENT}{' ' if at else '!'} ", 2 * _INDENT)
        yield from (screen.paint(line, _YELLOW) for line in lines)


def _wrapped(text: str, width: int, first: str = "", further: str = "") -> list[str]:
    """Unlike textwrap, it knows wide characters, and breaks no word, since that may be a path."""
    lines: list[str] = []
    for word in safe_cell(text).split():
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append((further if lines else first) + word)
    return lines
