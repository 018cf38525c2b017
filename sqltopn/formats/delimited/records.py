"""The careful reader: split text into records of trimmed cells, as DuckDB does where it can."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sqltopn.formats.span import BOM
from sqltopn.values.text import WHITESPACE

LINE = re.compile(rb"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
RULE = r"[-+=|:, \t]*(?:---|===)[-+=|:, \t]*"


class Dialect(NamedTuple):
    """How a line is split. With `count_at`, one end of it is a count and the rest is a word."""

    delimiter: str
    quoted: bool
    count_at: int | None = None
    # Whether a quote inside a field is written \", and not only "".
    backslashes: bool = False

    @property
    def spaced(self) -> bool:
        return self.delimiter == " "

    @property
    def padding(self) -> bytes:
        """A pattern for what may stand around a quoted field."""
        return b" *+" if self.delimiter == "\t" else b"[ \t]*+"


class Record(NamedTuple):
    """`cells` is None if a quote is not closed. `text` is untouched, and ends at the byte `end`."""

    cells: list[str] | None
    text: str
    end: int

    @property
    def blank(self) -> bool:
        return self.cells is not None and not any(self.cells)

    @property
    def is_rule(self) -> bool:
        """Whether it is a line that only rules a table."""
        return ("---" in self.text or "===" in self.text) and bool(
            re.fullmatch(rf"{RULE}\s*", self.text)
        )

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


def records(data: bytes, dialect: Dialect, width: int = 0, start: int = 0) -> Iterator[Record]:
    """Every line lands in one record. An unclosed quote spoils only the line that it opens on."""
    while line := LINE.match(data, start):
        text, end = line[0].decode(errors="surrogateescape"), line.end()
        cells: list[str] | None
        if dialect.quoted and '"' in text:
            cells, end = _quoted_record(data, start, dialect, width) or (
                _cells_with_lone_quotes(text, dialect, width),
                end,
            )
            text = data[start:end].decode(errors="surrogateescape")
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


def _quoted_record(
    data: bytes, start: int, dialect: Dialect, width: int
) -> tuple[list[str], int] | None:
    """The cells and where their last line ends, unless a quote is not closed."""
    mark, cells = dialect.delimiter.encode(), []
    position = start + len(BOM) * data.startswith(BOM, start)
    while field := _field_pattern(dialect).match(data, position):
        quoted, bare = field.groups()
        if quoted is not None:
            escapes = rb'\\(["\\])|"(")' if dialect.backslashes else rb'()"(")'
            bare = re.sub(escapes, rb"\1\2", quoted)
        if quoted is not None or bare or not dialect.spaced:
            cells.append(bare.decode(errors="surrogateescape"))
        position = field.end() + 1
        if not data.startswith(mark, field.end()):
            break
    else:
        return None
    end = min(position + data.startswith(b"\r\n", position - 1), len(data))
    if width and not fits([cell.strip(WHITESPACE) for cell in cells], width):
        swallowed = data[start:end].splitlines()[1:]
        if any(line.count(mark) == width - 1 for line in swallowed):
            return None  # Two stray quotes, with whole rows between them.
    return cells, end


def _cells_with_lone_quotes(line: str, dialect: Dialect, width: int) -> list[str] | None:
    """Split one line whose fields hold quotes that are not doubled, as banks write them.

    Such a field may end at the first quote before a separator, or its inner quotes may come in
    pairs, as in "a "b", c". Exactly one of those readings must give the row its width, if known.
    """
    if dialect.spaced or '\\"' in line:
        return None
    line, mark = line.strip("\ufeff\r\n") + dialect.delimiter, re.escape(dialect.delimiter)
    padding, readings = dialect.padding.decode(), list[list[str]]()
    for lone in ".*?", '[^"]*+(?:"[^"]*+"[^"]*+)*?':
        quoted = f'{padding}"(?:((?:[^"]|"")*+)|({lone}))"{padding}'
        field = f'(?>{quoted}{mark}|(?!{padding}")([^{mark}]*+){mark})'
        if re.fullmatch(f"{field}++", line):
            fields = re.findall(field, line)
            cells = [doubled.replace('""', '"') + kept + bare for doubled, kept, bare in fields]
            if not width or fits(cells, width):
                readings.append(cells)
    if not readings or (width and readings[0] != readings[-1]):
        return None
    return readings[-1]


@cache
def _field_pattern(dialect: Dialect) -> re.Pattern[bytes]:
    edge = re.escape(dialect.delimiter.encode()) + rb"\r\n"
    padding = b"" if dialect.spaced else dialect.padding
    inside = rb'(?:[^"\\]++|\\.|"")*+' if dialect.backslashes else rb'(?:[^"]++|"")*+'
    quoted = rb'%b"(%b)"%b(?![^%b])' % (padding, inside, padding, edge)
    return re.compile(rb'%b|(?!%b")([^%b]*+)' % (quoted, padding, edge), re.DOTALL)
