"""One quick pass over the bytes, for the faults that DuckDB's strict scan keeps quiet about.

That scan checks UTF-8 only in the columns that a query reads, misreads some quotes, can drop a
last line that is too long, and reads on into a second table.

Each test starts with a plain search, which most blocks pass. A block that does not is tested
again without its quoted fields, so that free text in those is never taken for a fault.
"""

import re
import unicodedata
from typing import NamedTuple

import stringzilla

from sqltopn.errors import InputError
from sqltopn.formats.delimited import defused, quotes
from sqltopn.formats.delimited.describing.tables import may_start_table, refuse_second_table
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.records import LINE, compiled
from sqltopn.formats.span import BOM, ByteSpan, all_end_in
from sqltopn.formats.text_file import not_text
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File
from sqltopn.values.text import WHITESPACE, Cleaning

# The bytes of ASCII, and of the Latin, Cyrillic and Chinese letters that need no second look.
_PLAIN_BYTES = bytes([*range(0xC0), 0xC3, 0xC4, 0xC5, 0xD0, 0xD1, *range(0xE4, 0xEA)])
_OTHER_SPACE = f"[{''.join(space for space in WHITESPACE if not space.isascii())}]"


class Survey(NamedTuple):
    """What a span holds. One that `needs_mending` has something that DuckDB may misread.

    No cell needs more than the `cleaning` to become a key.
    """

    needs_mending: bool
    cleaning: Cleaning
    has_defused: bool


def survey(engine: Engine, span: ByteSpan, layout: Layout) -> Survey:
    """Look through a span's bytes, and refuse what cannot be read at all."""
    dialect, cleaning, may_be_dittos = layout.dialect, Cleaning.NONE, layout.quotes_in_doubt
    needs_mending = has_defused = False
    if span.start == 0 and span.file.start.startswith(BOM):  # DuckDB skips that one.
        span = span.between(len(BOM), span.end)
    for start, block in quotes.row_blocks(engine, span, dialect, header=layout.titled_header):
        if not (is_ascii := block.isascii()):
            try:
                block.decode()
            except UnicodeDecodeError as error:
                raise not_text(span.place(start + error.start), "utf-8", b"") from None
        if dialect.quoted and quotes.QUOTE in block:
            cleaning = Cleaning.UNICODE
            if may_be_dittos and (field := compiled(quotes.QUOTED_FIELD, dialect).search(block)):
                _refuse_ditto_marks(engine, span, layout, field)
                may_be_dittos = False
        if cleaning < Cleaning.UNICODE:
            cleaning = max(cleaning, _cleaning_for(block, is_ascii, layout))
        has_defused = has_defused or defused.may_be_in(block, dialect.delimiter)
        needs_mending |= _check_rows(engine, span.file, start, block, layout)
    return Survey(needs_mending, cleaning, has_defused)


def _check_rows(engine: Engine, file: File, start: int, block: bytes, layout: Layout) -> bool:
    """Refuse a second table in a block, and tell whether the block needs mending."""
    dialect, outside, is_misread = layout.dialect, block, False
    newline, may_have_gap = layout.newline.encode(), _may_have_blank_line(block, layout)
    if dialect.quoted and quotes.QUOTE in block:
        # DuckDB fails on an open quote or a stray line end, provided that a sure close follows.
        if not may_have_gap and not quotes.may_have_odd_quotes(block, dialect):
            outside = quotes.after_sure_close(block, dialect)
        outside = quotes.without_quoted_fields(outside, dialect)
        is_misread = quotes.has_odd_quotes(outside, dialect) or not all_end_in(newline, outside)
    if may_have_table := may_have_gap and may_start_table(outside, dialect):
        refuse_second_table(engine, file, start, block, layout)
    # Titles above a repeated header, and rules, would pass for rows.
    header = layout.titled_header if layout.titles or may_have_table else b""
    return bool(
        is_misread
        or (header and stringzilla.contains(block, header))
        or (layout.ruled and (b"---" in block or b"===" in block))
        or (dialect.spaced and dialect.quoted and _has_extra_space(outside))
    )


def _has_extra_space(lines: bytes) -> bool:
    """Look for a space beside another or at a line's edge, where DuckDB sees an empty field."""
    ended, signs = b"\n" + lines + b"\n", (b"  ", b" \n", b"\n ", b" \r", b"\r ")
    return any(stringzilla.contains(ended, sign) for sign in signs)


def _may_have_blank_line(lines: bytes, layout: Layout) -> bool:
    """Look for the blank lines that DuckDB accepts. Others fail the scan, and are mended."""
    if not layout.ends_at_a_gap or layout.rows_have_digits:
        return False
    end, starts = layout.newline[-1], {layout.newline[0], layout.dialect.delimiter, " "}
    signs = ((end + start).encode() for start in starts)
    return lines[:1].decode("latin-1") in starts or any(
        stringzilla.contains(lines, sign) for sign in signs
    )


def _cleaning_for(block: bytes, is_ascii: bool, layout: Layout) -> Cleaning:
    """Find how much cleaning the cells of a block without quoted fields need."""
    # To look closer at other letters pays only in a list, most of whose bytes are keys.
    if not is_ascii and (layout.width > 2 or not _is_normal(block)):
        return Cleaning.UNICODE
    if any(byte in block for byte in b"\t\v\f" if chr(byte) != layout.dialect.delimiter):
        return Cleaning.UNICODE
    return Cleaning.SPACES if ord(" ") in block else Cleaning.NONE


def _is_normal(block: bytes) -> bool:
    """Tell whether the text is in NFC, and has no white space but ASCII's."""
    if not block.translate(None, _PLAIN_BYTES):
        return True
    text = block.decode()
    return not re.search(_OTHER_SPACE, text) and unicodedata.is_normalized("NFC", text)


def _refuse_ditto_marks(
    engine: Engine, span: ByteSpan, layout: Layout, field: re.Match[bytes]
) -> None:
    """Stop if all the quoted fields of the span's file look like two ditto marks.

    Those make a valid field, which swallows the rows between them. Mostly the first `field` of the
    span shows otherwise.
    """
    if not _swallows_rows(field, layout):
        return
    offsets, all_rows = [], span.between(layout.start, span.file.size)
    for start, block in quotes.row_blocks(engine, all_rows, layout.dialect):
        for other in field.re.finditer(block):
            if not _swallows_rows(other, layout):
                return
            offsets.append(start + other.start())
    raise InputError(
        f"{span.place(min(offsets, default=span.start))}: "
        "a quote here would join several rows into one field.\n"
        "If it is a ditto mark or a word, add --no-quotes. If it starts a field, add --quotes."
    )


def _swallows_rows(field: re.Match[bytes], layout: Layout) -> bool:
    """Tell whether a field has several lines, of which each would be a row without its quotes."""
    data, separator = field.string, layout.dialect.delimiter.encode()
    if b"\n" not in field[0] and b"\r" not in field[0]:
        return False
    start = max(data.rfind(b"\n", 0, field.start()), data.rfind(b"\r", 0, field.start())) + 1
    last_line = LINE.match(data, field.end())
    lines = list(filter(None, data[start : last_line.end() if last_line else None].splitlines()))
    stands_alone = field[0][1:2] in separator + b"\r\n"
    holds_a_row = len(lines) > 2 and layout.width > 1
    all_fit = all(line.count(separator) == layout.width - 1 for line in lines)
    return all_fit and (stands_alone or holds_a_row)
