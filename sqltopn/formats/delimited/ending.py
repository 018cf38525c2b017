"""What follows a file's last row: footers, and the marks that old programs leave."""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from sqltopn.formats.delimited.first_column import Style, style_of_first_column
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.quotes import in_quotes
from sqltopn.formats.delimited.records import Record, records
from sqltopn.formats.delimited.start import END_MARKS
from sqltopn.formats.span import Span
from sqltopn.stores.base import CHUNK
from sqltopn.values.dates import is_date
from sqltopn.values.labels import EDGE_ROWS, may_have_label

_TAIL, _MOST_FOOTERS = 2**13, 20
_SURE_FOOTER = re.compile(
    r"(?i)\(\d+ rows?( affected)?\)|\d+ rows? (selected|in set).*|page \d+ of \d+"
)
_PHRASE = re.compile(r"(?s)(?=.*[^\W\d_]{3})(.*[\s：，。]|[#*(]).*")


class Ending(NamedTuple):
    """The rows stop at the byte `end`."""

    end: int
    footers: list[str]
    last_rows: list[list[str]]


def read_ending(span: Span, layout: Layout) -> Ending:
    tail, content_end, end = _last_content(span)
    lines = tail.splitlines(keepends=True)[content_end - len(tail) > span.start :]
    filled: list[tuple[int, Record]] = []
    position = content_end
    for line in reversed(lines):
        record, position = next(records(line, layout.dialect)), position - len(line)
        if not record.blank and not record.is_rule:
            filled.insert(0, (position, record))
        if len(record.filled) > 1 and not _is_footer(record, span, layout) and not record.is_rule:
            break
    from_below = takewhile(lambda line: _is_footer(line[1], span, layout), reversed(filled))
    footers = list(from_below)[::-1]
    texts = [_text_of(record) for _, record in footers]
    # With no row above them, phrases are bad rows.
    is_alone = len(footers) == len(filled) and not all(map(_SURE_FOOTER.fullmatch, texts))
    if footers and (
        is_alone or len(footers) > _MOST_FOOTERS or _inside_a_field(span, layout, footers[0][0])
    ):
        footers, texts = [], []
    rows_end = footers[0][0] if footers else end
    return Ending(rows_end, texts, _last_rows(lines, len(footers), layout))


def _last_rows(lines: list[bytes], footers: int, layout: Layout) -> list[list[str]]:
    """Those above the footers. Unless some may have a label, the very last is enough."""
    has_label = may_have_label(b"".join(lines[-2 * EDGE_ROWS :]).decode(errors="replace"))
    from_below = (next(records(line, layout.dialect)) for line in reversed(lines))
    rows = (r.cells or [] for r in from_below if not r.blank and not r.is_rule)
    found = islice(rows, footers, footers + (EDGE_ROWS if has_label else 1))
    return [row[: layout.width] for row in found][::-1]


def _text_of(record: Record) -> str:
    return record.filled[0] if len(record.filled) == 1 else record.text.strip()


def _last_content(span: Span) -> tuple[bytes, int, int]:
    """The bytes of the last lines, where they end, and where reading should.

    A few line ends do no harm.
    """
    position, has_marks, size, content = span.end, False, 2 * _TAIL, b""
    while position > span.start:
        chunk = span.file.read(max(span.start, position - size), position)
        content = chunk.rstrip(END_MARKS + b"\r\n")
        has_marks = has_marks or any(mark in chunk[len(content) :] for mark in END_MARKS)
        position, size = position - len(chunk) + len(content), CHUNK
        if content:
            break
    if len(content) < min(_TAIL, position - span.start):
        content = span.file.read(max(span.start, position - _TAIL), position)
    end = position if has_marks or span.end - position > CHUNK else span.end
    return content[-_TAIL:], position, end


def _is_footer(record: Record, span: Span, layout: Layout) -> bool:
    """A line with only a phrase, unless the first column has such values itself."""
    alone, text = len(record.filled) == 1, _text_of(record)
    if _SURE_FOOTER.fullmatch(text):
        return True
    if not alone or layout.width == 1 or not _PHRASE.fullmatch(text) or is_date(text):
        return False
    could_be_row, has_label = layout.fits(record.cells or []), bool(re.search(": |：", text))
    first_column = style_of_first_column(span.file, layout)
    if first_column is Style.SINGLE_WORDS:
        is_sentence = sum(word.islower() for word in text.split()) > 2  # A long name is none.
        return not could_be_row or has_label or is_sentence
    return first_column is Style.VALUES or (has_label and not could_be_row)


def _inside_a_field(span: Span, layout: Layout, offset: int) -> bool:
    with span.file.open() as stream:
        earliest = max(span.start, offset - 2**16)
        return layout.dialect.quoted and in_quotes(
            stream, earliest, offset, layout.dialect.delimiter
        )
