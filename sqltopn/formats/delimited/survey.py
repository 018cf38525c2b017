"""One quick pass over the bytes, for the faults that DuckDB's strict scan keeps quiet about.

That scan checks UTF-8 only in the columns that a query reads, drops everything after a quote
that is never closed, can drop a last line that is too long, and reads on into a second table.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import stringzilla

from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.quotes import all_closed, has_odd_quotes
from sqltopn.formats.delimited.records import Dialect
from sqltopn.formats.delimited.stray_quotes import refuse_stray_quotes
from sqltopn.formats.delimited.tables import refuse_second_table
from sqltopn.formats.span import BOM, Span
from sqltopn.formats.text_file import LONGEST_LINE, not_text, too_long
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import CHUNK
from sqltopn.values import defused
from sqltopn.values.text import WHITESPACE, Cleaning

# Searching for a byte's number is several times as fast as for a string of one byte.
_QUOTE, _SPACE = b'" '
# The bytes of ASCII, and of the Latin, Cyrillic and Chinese letters that need no second look.
_PLAIN_BYTES = bytes([*range(0xC0), 0xC3, 0xC4, 0xC5, 0xD0, 0xD1, *range(0xE4, 0xEA)])
_OTHER_SPACE = f"[{''.join(space for space in WHITESPACE if not space.isascii())}]"


class Survey(NamedTuple):
    """A span that `is_suspect` has something that DuckDB may misread without a word.

    No cell needs more than the `cleaning` to become a key.
    """

    has_quotes: bool
    is_suspect: bool
    cleaning: Cleaning
    has_defused: bool


def survey(engine: Engine, span: Span, layout: Layout) -> Survey:
    """Refuse what cannot be read at all."""
    dialect, quotes_end, cleaning = layout.dialect, 0, Cleaning.NONE
    is_suspect = layout.ruled or dialect.backslashes or (dialect.spaced and dialect.quoted)
    has_defused = False
    for position, chunk, size in _chunks(engine, span):
        has_defused = has_defused or defused.may_be_in(chunk, dialect.delimiter)
        if not chunk.isascii():
            try:
                codecs.utf_8_decode(memoryview(chunk)[:size], "strict", True)
            except UnicodeDecodeError as error:
                raise not_text(span.place(position + error.start), "utf-8", b"") from None
            # To look closer pays only in a list, most of whose bytes are keys.
            if cleaning < Cleaning.UNICODE and (layout.width > 2 or not _is_clean(chunk, size)):
                cleaning = Cleaning.UNICODE
        if dialect.quoted and (last_quote := chunk.rfind(_QUOTE, 0, size)) >= 0:
            if layout.quotes_in_doubt and not quotes_end:
                refuse_stray_quotes(span, layout, position + chunk.index(_QUOTE))
            quotes_end = position + last_quote + 1
            is_suspect = is_suspect or has_odd_quotes(chunk, dialect.delimiter)
            cleaning = Cleaning.UNICODE
        if cleaning < Cleaning.UNICODE:
            cleaning = max(cleaning, _for_padding(chunk, dialect))
        # Above a repeated header, titles may be repeated too, and would pass for rows.
        if layout.titles and stringzilla.contains(chunk, layout.header_line):
            is_suspect = True
        if _may_have_blank_line(chunk, layout):
            refuse_second_table(engine, span.between(position, position + size), layout)
    if quotes_end and not is_suspect:
        is_suspect = not _last_quote_closes(span, dialect, quotes_end)
    return Survey(quotes_end > 0, is_suspect, cleaning, has_defused)


def _may_have_blank_line(lines: bytes, layout: Layout) -> bool:
    """Of those that DuckDB accepts. Any other fails the scan, and is found by mending."""
    if not layout.value_positions or layout.rows_have_digits:
        return False
    end, starts = layout.newline[-1], {layout.newline[0], layout.dialect.delimiter, " "}
    marks = ((end + start).encode() for start in starts)
    return chr(lines[0]) in starts or any(stringzilla.contains(lines, mark) for mark in marks)


def _for_padding(chunk: bytes, dialect: Dialect) -> Cleaning:
    if any(byte in chunk for byte in b"\t\v\f" if chr(byte) != dialect.delimiter):
        return Cleaning.UNICODE
    return Cleaning.SPACES if _SPACE in chunk else Cleaning.NONE


def _chunks(engine: Engine, span: Span) -> Iterator[tuple[int, bytes, int]]:
    """Each one's offset, its bytes, and how many of those make whole lines."""
    with span.file.open() as stream:
        position = span.start or len(BOM) * span.file.start.startswith(BOM)
        while position < span.end:
            engine.check()
            chunk, size = _whole_lines(stream, span, position)
            yield position, chunk, size
            position += size


def _is_clean(chunk: bytes, size: int) -> bool:
    """Whether the text is in NFC, and has no white space but ASCII's."""
    if not chunk.translate(None, _PLAIN_BYTES):
        return True
    text = chunk[:size].decode()
    return not re.search(_OTHER_SPACE, text) and unicodedata.is_normalized("NFC", text)


def _whole_lines(stream: BinaryIO, span: Span, position: int) -> tuple[bytes, int]:
    """Some bytes from `position`, and how many of them make whole lines."""
    stream.seek(position)
    chunk = stream.read(min(CHUNK, span.end - position))
    if len(chunk) < CHUNK:
        return chunk, span.end - position
    if size := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r") + 1:
        return chunk, size
    chunk = span.file.read(position, min(position + LONGEST_LINE + 1, span.end))
    line_end = re.search(rb"[\r\n]", chunk)
    if not line_end and len(chunk) > LONGEST_LINE:
        raise too_long(span.place(position))
    return chunk, line_end.end() if line_end else len(chunk)


def _last_quote_closes(span: Span, dialect: Dialect, quotes_end: int) -> bool:
    """Whether it is certain that no field is open after the quote just before `quotes_end`."""
    for reach in (2**12, 2**16, 2**20):
        begin = max(span.start, quotes_end - reach)
        tail = span.file.read(begin, min(quotes_end + 1, span.end))
        if (closed := all_closed(tail, dialect.delimiter, begin == span.start)) is not None:
            return closed
    return False
