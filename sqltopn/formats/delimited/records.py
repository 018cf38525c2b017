"""The careful reader: split text into records of trimmed cells, as DuckDB does where it can."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from string import Template
from typing import NamedTuple

from sqltopn.formats.span import BOM
from sqltopn.values.text import WHITESPACE

LINE = re.compile(rb"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
# A line that only rules a table, such as ---+---.
RULE = r"[-+=|:, \t]*(?:---|===)[-+=|:, \t]*"

# These are templates for `compiled`.
_FIELD = r"""
    $padding " ($quoted_text) " $padding (?![^$edge])
    | (?! $padding ") ([^$edge]*+)
"""
# A field of one line and its separator. Its text is quoted properly, has lone quotes, or is bare.
_FIELD_WITH_LONE_QUOTES = r"""(?>
    $padding " (?: ((?:[^"]|"")*+) | (%s) ) " $padding $separator
    | (?! $padding ") ([^$edge]*+) $separator
)"""
# Such a field ends at the first quote before a separator, or else its lone quotes come in pairs.
_LONE_QUOTE_READINGS = r".*?", r'[^"]*+ (?: "[^"]*+"[^"]*+ )*?'


class Dialect(NamedTuple):
    """How a line is split. With `count_at`, one end of it is a count and the rest is a word."""

    delimiter: str
    quoted: bool
    count_at: int | None = None
    # Whether a quote inside a field is written \", and not only "".
    backslashes: bool = False

    @property
    def spaced(self) -> bool:
        """Whether any run of spaces separates two fields."""
        return self.delimiter == " "

    @property
    def padding(self) -> bytes:
        """The bytes that may stand around a quoted field."""
        return {" ": b"", "\t": b" "}.get(self.delimiter, b" \t")


@cache
def compiled(template: str, dialect: Dialect) -> re.Pattern[bytes]:
    """Compile a verbose pattern for bytes, in which these names stand for parts of the dialect.

    $separator     the delimiter
    $edge          inside a class: what ends a field, which is the delimiter or a line's end
    $padding       what may stand around a quoted field; inside a class it is $blank
    $quoted_text   what may stand between a field's quotes
    $duckdb_text   the same, as far as DuckDB reads it as we do
    $spaces        the padding that DuckDB drops after a closing quote
    """
    separator, blank = re.escape(dialect.delimiter), re.escape(dialect.padding.decode())
    quoted_text = duckdb_text = '[^"]*+(?:""[^"]*+)*+'
    if dialect.backslashes:
        quoted_text = r'(?:[^"\\]++|\\.|"")*+'
        duckdb_text = r'[^"\\]*+(?:\\["\\][^"\\]*+)*+'
    pattern = Template(template).substitute(
        separator=separator,
        edge=rf"{separator}\r\n",
        padding=f"[{blank}]*+" if blank else "",
        blank=blank,
        quoted_text=quoted_text,
        duckdb_text=duckdb_text,
        spaces="[ ]*+" if blank else "",
    )
    return re.compile(pattern.encode(), re.VERBOSE | re.DOTALL)


class Record(NamedTuple):
    """A row as it is written. `cells` is None if a quote is not closed.

    `text` is untouched, and ends at the byte `end`.
    """

    cells: list[str] | None
    text: str
    end: int

    @property
    def is_blank(self) -> bool:
        return self.cells is not None and not any(self.cells)

    @property
    def has_content(self) -> bool:
        return not self.is_blank and not is_rule(self.text)

    @property
    def filled(self) -> list[str]:
        """The cells up to the last one that holds something."""
        cells = self.cells or []
        return cells[: extent(cells)]


def is_rule(line: str) -> bool:
    return ("---" in line or "===" in line) and bool(re.fullmatch(rf"{RULE}\s*", line))


def extent(cells: Sequence[str]) -> int:
    """Count the cells up to the last one that holds something."""
    size = len(cells)
    while size and not cells[size - 1]:
        size -= 1
    return size


def fits(cells: Sequence[str], width: int) -> bool:
    """Tell whether there are `width` cells, apart from separators that end the line."""
    return len(cells) >= width and not any(cells[width:])


def records(data: bytes, dialect: Dialect, width: int = 0, start: int = 0) -> Iterator[Record]:
    """Split data so that every line lands in one record.

    An unclosed quote spoils only the line that it opens on. The table's `width`, if it is known,
    helps to tell what odd quotes mean.
    """
    while line := LINE.match(data, start):
        text, end = line[0].decode(errors="surrogateescape"), line.end()
        cells: list[str] | None
        if not dialect.quoted or '"' not in text:
            cells = _plain_cells(text, dialect)
        elif found := _quoted_record(data, start, dialect, width):
            cells, end = found
            text = _decoded(data[start:end])
        else:
            cells = _cells_with_lone_quotes(line[0], dialect, width)
        yield Record(cells and [cell.strip(WHITESPACE) for cell in cells], text, end)
        start = end


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(WHITESPACE) for cell in cells]


def _plain_cells(line: str, dialect: Dialect) -> list[str]:
    if not dialect.spaced:
        return line.split(dialect.delimiter)
    if dialect.quoted:
        return [cell for cell in line.rstrip("\r\n").split(" ") if cell]
    if dialect.count_at is None:
        return [cell for cell in line.split(" ") if cell.strip(WHITESPACE)]
    line = line.strip(WHITESPACE)
    if "\t" in line:
        return [line]
    return line.rsplit(" ", 1) if dialect.count_at else line.split(" ", 1)


def _quoted_record(
    data: bytes, start: int, dialect: Dialect, width: int
) -> tuple[list[str], int] | None:
    """Give the cells and where their last line ends, unless a quote is not closed."""
    separator, cells = dialect.delimiter.encode(), []
    position = start + len(BOM) if data.startswith(BOM, start) else start
    while field := compiled(_FIELD, dialect).match(data, position):
        quoted, bare = field.groups()
        if quoted is not None and dialect.backslashes:
            cells.append(_decoded(re.sub(rb'\\(["\\])|"(")', rb"\1\2", quoted)))
        elif quoted is not None:
            cells.append(_decoded(quoted.replace(b'""', b'"')))
        elif bare or not dialect.spaced:
            cells.append(_decoded(bare))
        position = field.end() + 1
        if not data.startswith(separator, field.end()):
            break
    else:
        return None
    end = min(position + data.startswith(b"\r\n", position - 1), len(data))
    if width and not fits(_trimmed(cells), width):
        swallowed = data[start:end].splitlines()[1:]
        if any(line.count(separator) == width - 1 for line in swallowed):
            return None  # These are two stray quotes, with whole rows between them.
    return cells, end


def _cells_with_lone_quotes(line: bytes, dialect: Dialect, width: int) -> list[str] | None:
    """Split one line whose fields hold quotes that are not doubled, as banks write them.

    The readings that give the row its width must agree. A quote after a backslash is not taken
    for a letter, so that the user is asked for --escape.
    """
    if dialect.spaced or b'\\"' in line:
        return None
    line, readings = line.removeprefix(BOM).rstrip(b"\r\n") + dialect.delimiter.encode(), []
    for lone in _LONE_QUOTE_READINGS:
        field = _FIELD_WITH_LONE_QUOTES % lone
        if compiled(f"{field}++", dialect).fullmatch(line):
            texts = compiled(field, dialect).findall(line)
            cells = [_decoded(text.replace(b'""', b'"') + odd + bare) for text, odd, bare in texts]
            if not width or fits(_trimmed(cells), width):
                readings.append(cells)
    if not readings or (width and readings[0] != readings[-1]):
        return None
    return readings[-1]
