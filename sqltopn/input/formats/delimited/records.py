"""The careful reader: split text into records of trimmed cells, as DuckDB does where it can."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.input.values.text import WHITESPACE

LONGEST_LINE = 2_000_000
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

BOM = "\ufeff".encode()
LINE = re.compile(rb"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")


@dataclass(frozen=True)
class Dialect:
    """How a line is split. With `count_at`, one end of it is a count and the rest is a word."""

    delimiter: str
    quoted: bool
    count_at: int | None = None

    @property
    def spaced(self) -> bool:
        return self.delimiter == " "


class Record(NamedTuple):
    """`cells` is None if a quote is not closed. `text` is untouched, and ends at the byte `end`."""

    cells: list[str] | None
    text: str
    end: int

    @property
    def blank(self) -> bool:
        return self.cells is not None and not any(self.cells)

    @property
    def filled(self) -> list[str]:
        """The cells up to the last one that holds something."""
        cells = self.cells or []
        return cells[: extent(cells)]


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that holds something."""
    size = len(cells)
    while size and not cells[size - 1]:
        size -= 1
    return size


def fits(cells: Sequence[str], width: int) -> bool:
    """Whether there are `width` cells, apart from separators that end the line."""
    return len(cells) >= width and not any(cells[width:])


def count_lines(data: bytes) -> int:
    """The number of line ends, as an editor sees them."""
    bare_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + bare_returns


def records(data: bytes, dialect: Dialect, width: int = 0, start: int = 0) -> Iterator[Record]:
    """Every line lands in one record. An unclosed quote spoils only the line that it opens on."""
    while line := LINE.match(data, start):
        text, end = line[0].decode(errors="surrogateescape"), line.end()
        cells: list[str] | None
        if dialect.quoted and '"' in text:
            cells, lines = _quoted_cells(data, start, dialect, width)
            text = "".join(lines)
            end = start + len(text.encode(errors="surrogateescape"))
        else:
            cells = _plain_cells(text, dialect)
        yield Record(cells and [cell.strip(WHITESPACE) for cell in cells], text, end)
        start = end


def _plain_cells(line: str, dialect: Dialect) -> list[str]:
    if not dialect.spaced:
        return line.split(dialect.delimiter)
    if dialect.count_at is None:
        return [cell for cell in line.split(" ") if cell.strip(WHITESPACE)]
    line = line.strip(WHITESPACE)
    if "\t" in line:
        return [line]
    return line.rsplit(" ", 1) if dialect.count_at else line.split(" ", 1)


def _quoted_cells(
    data: bytes, start: int, dialect: Dialect, width: int
) -> tuple[list[str] | None, list[str]]:
    """The cells, and the lines that they take."""
    delimiter = dialect.delimiter
    padding = re.compile(f'" +(?=[{re.escape(delimiter)}\r\n]|$)')
    lines: list[str] = []

    def unpadded_lines() -> Iterator[str]:
        for line in LINE.finditer(data, start):
            lines.append(line[0].decode(errors="surrogateescape"))
            yield padding.sub('"', lines[-1] if len(lines) > 1 else lines[0].lstrip("\ufeff"))

    # Only the strict parser notices a lost quote, but it also refuses spaces after a closing one.
    try:
        next(csv.reader(unpadded_lines(), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None, lines[:1]
    first, *swallowed = lines
    whole = [first.lstrip("\ufeff"), *swallowed]
    cells = next(csv.reader(whole, delimiter=delimiter, skipinitialspace=True))
    misfit = width and not fits(cells, width)
    if misfit and any(line.count(delimiter) == width - 1 for line in swallowed):
        return None, [first]  # Two stray quotes, with whole rows between them.
    return cells, lines
