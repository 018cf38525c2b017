"""Split lines of text into records of trimmed cells, as DuckDB does where it can."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

LONGEST_LINE = 2_000_000
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

# The same characters twice: for str.strip, and as the inside of a class in DuckDB's patterns.
WHITESPACE = " \t\n\r\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)
SQL_WHITESPACE = r"\s\v\pZ\x85\x{200b}\x{feff}"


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
    """`cells` is None if a quote is not closed. `text` is the record's `lines`, untouched."""

    cells: list[str] | None
    text: str
    lines: int

    @property
    def blank(self) -> bool:
        return self.cells is not None and not any(self.cells)


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that holds something."""
    size = len(cells)
    while size and not cells[size - 1]:
        size -= 1
    return size


def fits(cells: Sequence[str], width: int) -> bool:
    """Whether there are `width` cells, apart from separators that end the line."""
    return len(cells) >= width and not any(cells[width:])


def lines_of(text: str) -> list[str]:
    """Split at LF, CRLF and CR only, unlike str.splitlines."""
    return io.StringIO(text, newline="").readlines()


def split_records(lines: list[str], dialect: Dialect, width: int = 0) -> Iterator[Record]:
    """Every line lands in one record. An unclosed quote spoils only the line that it opens on."""
    index = 0
    while index < len(lines):
        line = lines[index]
        if dialect.quoted and '"' in line:
            cells, size = _quoted_cells(lines, index, dialect, width)
        else:
            cells, size = _plain_cells(line, dialect), 1
        trimmed = None if cells is None else [cell.strip(WHITESPACE) for cell in cells]
        yield Record(trimmed, "".join(lines[index : index + size]) if size > 1 else line, size)
        index += size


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
    lines: list[str], start: int, dialect: Dialect, width: int
) -> tuple[list[str] | None, int]:
    delimiter = dialect.delimiter
    padding = re.compile(f'" +(?=[{re.escape(delimiter)}\r\n]|$)')

    def rest() -> Iterator[str]:
        yield lines[start].lstrip("\ufeff")
        yield from (lines[index] for index in range(start + 1, len(lines)))

    # Only the strict parser notices a lost quote, but it also refuses spaces after a closing one.
    unpadded = (padding.sub('"', line) for line in rest())
    strict = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        next(strict)
    except csv.Error:
        return None, 1
    cells = next(csv.reader(rest(), delimiter=delimiter, skipinitialspace=True))
    if width and not fits(cells, width):
        swallowed = lines[start + 1 : start + strict.line_num]
        if any(line.count(delimiter) == width - 1 for line in swallowed):
            return None, 1  # Two stray quotes, with whole rows between them.
    return cells, strict.line_num
