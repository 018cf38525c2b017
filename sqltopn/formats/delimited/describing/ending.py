"""What follows a file's last row: footers, and the marks that old programs leave."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sqltopn.formats.delimited.describing.cells import Content
from sqltopn.formats.delimited.describing.opening import END_MARKS, first_column
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.quotes import in_quotes
from sqltopn.formats.delimited.records import Dialect, Record, records
from sqltopn.formats.span import ByteSpan
from sqltopn.stores.base import CHUNK
from sqltopn.values.dates import is_date
from sqltopn.values.labels import EDGE_ROWS, may_have_label

_TAIL, _MOST_FOOTERS = 2**13, 20
_SURE_FOOTER = re.compile(
    r"(?i)\(\d+ rows?( affected)?\)|\d+ rows? (selected|in set).*|page \d+ of \d+"
)
# It has a word, and either a second one or the mark of a note.
_PHRASE = re.compile(r"(?s)(?=.*[^\W\d_]{3})(.*[\s：，。]|[#*(]).*")


class Ending(NamedTuple):
    """The rows stop at the byte `end`."""

    end: int
    footers: list[str]
    last_rows: list[list[str]]


def read_ending(span: ByteSpan, layout: Layout) -> Ending:
    """Find the footers below a span's rows, and the last of those rows."""
    tail, content_end, end = _last_content(span)
    lines = tail.splitlines(keepends=True)
    if content_end - len(tail) > span.start:
        del lines[0]  # It may be only the end of a line.

    footers, footers_start, has_row_above = list[str](), end, False
    for offset, record in _from_below(lines, content_end, layout.dialect):
        if has_row_above := not _is_footer(record, span, layout):
            break
        footers, footers_start = [_text_of(record), *footers], offset
    if footers and (
        len(footers) > _MOST_FOOTERS
        # With no row above them, phrases are bad rows.
        or not (has_row_above or all(map(_SURE_FOOTER.fullmatch, footers)))
        or in_quotes(span.between(span.start, footers_start), layout.dialect)
    ):
        footers, footers_start = [], end

    # The last rows serve to find totals. Unless some may have a label, the very last is enough.
    has_label = may_have_label(b"".join(lines[-2 * EDGE_ROWS :]).decode(errors="replace"))
    stop = len(footers) + (EDGE_ROWS if has_label else 1)
    last = islice(_from_below(lines, content_end, layout.dialect), len(footers), stop)
    return Ending(footers_start, footers, [(r.cells or [])[: layout.width] for _, r in last][::-1])


def _last_content(span: ByteSpan) -> tuple[bytes, int, int]:
    """Read the last lines with content, and find where they end and where reading should.

    Those differ by a few line ends, which do no harm and let DuckDB read the file in place.
    """
    position, has_marks, size, content = span.end, False, 2 * _TAIL, b""
    while position > span.start and not content:
        chunk = span.file.read(max(span.start, position - size), position)
        content = chunk.rstrip(END_MARKS + b"\r\n")
        has_marks = has_marks or bool(chunk[len(content) :].strip(b"\r\n"))
        position, size = position - len(chunk) + len(content), CHUNK
    if len(content) < min(_TAIL, position - span.start):
        content = span.file.read(max(span.start, position - _TAIL), position)
    is_harmless = not has_marks and span.end - position <= CHUNK
    return content[-_TAIL:], position, span.end if is_harmless else position


def _from_below(lines: list[bytes], end: int, dialect: Dialect) -> Iterator[tuple[int, Record]]:
    """Yield the offset and record of each line that has content, from the last one upward."""
    for line in reversed(lines):
        record, end = next(records(line, dialect)), end - len(line)
        if record.has_content:
            yield end, record


def _text_of(record: Record) -> str:
    return record.filled[0] if len(record.filled) == 1 else record.text.strip()


def _is_footer(record: Record, span: ByteSpan, layout: Layout) -> bool:
    """Tell whether a line has only a phrase, of a sort that the first column does not hold."""
    is_alone, text = len(record.filled) == 1, _text_of(record)
    if _SURE_FOOTER.fullmatch(text):
        return True
    if not is_alone or layout.width == 1 or not _PHRASE.fullmatch(text) or is_date(text):
        return False
    could_be_row, has_colon = layout.fits(record.cells or []), bool(re.search(": |：", text))
    content = first_column(span.file, layout)
    if content is Content.SINGLE_WORDS:
        is_sentence = sum(word.islower() for word in text.split()) > 2  # A long name is none.
        return not could_be_row or has_colon or is_sentence
    return content is Content.VALUES or (has_colon and not could_be_row)
