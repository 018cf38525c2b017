"""Find the quoted fields in whole blocks of bytes, and cut bytes where rows end.

A quoted field may hold separators and line breaks, so every test of a block's bytes has to get
past those first. Each pattern starts with a quote, which lets a search skip ahead at full speed.
"""

from collections.abc import Iterator
from typing import BinaryIO

import stringzilla

from sqltopn.formats.delimited.records import LINE, Dialect, compiled
from sqltopn.formats.span import BOM, ByteSpan, after
from sqltopn.formats.text_file import LONGEST_LINE, too_long
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import CHUNK

# Titles are known only by the repeated header below them, which is at most this far away.
ROOM_FOR_TITLES = 2048
# Searching for a byte's number is several times as fast as for a string of one byte.
QUOTE = ord('"')
_NEARBY, _USUAL_ROW = 2**9, 2**14
_LINE_END = rb"\r\n?|\n"

# One field, exactly as RFC 4180 has it.
QUOTED_FIELD = r'" (?<![^$edge]") $duckdb_text " (?![^$edge])'
# Fields that DuckDB reads as we do. Neighbours make one match, which is three times as fast.
_FIELDS_FOR_DUCKDB = r"""
    " (?: (?<![^$edge]") | (?<=[ ]") (?<![^$edge][ ]") )    # It drops one space before a field.
    $duckdb_text (?: "$separator" $duckdb_text )*+
    " $spaces (?![^$edge])
"""
# In text without padding: all but a field that is still open at the end.
_UNTIL_OPEN_FIELD = r""" (?:
    [^"]++ | " (?<![^$edge]") $quoted_text " (?![^$edge]) | " (?! (?<![^$edge]") $quoted_text \Z )
)*+ """
_OPENING_QUOTE = r'" (?<![^$edge]")'
# From inside a quoted field to the end of its row. A CR that ends the text may be half a CRLF.
_REST_OF_ROW = r"""
    $quoted_text " $padding
    (?: $separator (?: $padding " $quoted_text " $padding | (?! $padding ") [^$edge]*+ ) )*+
    (?: \r?\n | \r(?=.) )
"""
# A quote between ordinary text and a field's end leaves no field open, whatever damage came
# before. \xbf is the last byte of a BOM.
_SURE_CLOSE = r'" (?<=[^$edge$blank"\\\xbf]") (?=[$edge])'
# In valid text, any single quote with ordinary text on one side shows whether a field is open.
_TELLING_QUOTE = r"""" (?:
    (?<=[^$edge$blank"\\\xbf]") (?!")       # It closes a field, or is an inch mark.
    | (?<=[$edge]") (?=[^$edge$blank"])     # It opens a field.
)"""


def without_quoted_fields(rows: bytes, dialect: Dialect) -> bytes:
    """Put a NUL in place of each run of quoted fields that DuckDB reads right."""
    return compiled(_FIELDS_FOR_DUCKDB, dialect).sub(b"\0", rows) if dialect.quoted else rows


def without_quoted_line_feeds(rows: bytes, dialect: Dialect) -> bytes:
    """Put a letter in place of each line feed in a quoted field, so that offsets stay the same."""
    fields = compiled(_FIELDS_FOR_DUCKDB, dialect)
    return fields.sub(lambda found: found[0].replace(b"\n", b"n"), rows) if dialect.quoted else rows


def has_odd_quotes(outside: bytes, dialect: Dialect) -> bool:
    """Tell whether some field starts with a quote, in rows `without_quoted_fields`.

    DuckDB would misread it without a word: it drops all that follows a quote that is not closed,
    keeps quotes after a BOM, a tab or two spaces, and joins "two" "quoted" parts.
    """
    if not dialect.quoted or QUOTE not in outside:
        return False
    return bool(compiled(_OPENING_QUOTE, dialect).search(_unpadded(outside, dialect)))


def may_have_odd_quotes(rows: bytes, dialect: Dialect) -> bool:
    """Tell at a glance whether rows may have an odd quote, apart from one that is not closed."""
    if dialect.backslashes and b"\\" in rows.replace(b"\\\\", b"").replace(b'\\"', b""):
        return True  # DuckDB drops a backslash before any other character.
    if dialect.spaced or (dialect.delimiter != "\t" and b"\t" in rows):
        return True
    has_bom = BOM[0] in rows and stringzilla.contains(rows, BOM)
    return has_bom or any(stringzilla.contains(rows, sign) for sign in (b'  "', b'" "'))


def after_sure_close(rows: bytes, dialect: Dialect) -> bytes:
    """Give the last part of some rows in which a quote may be left open. Mostly it is short."""
    near = _last_quotes(rows)
    if found := compiled(_SURE_CLOSE, dialect).search(near):
        return near[found.end() :]
    return b"" if _has_only_pairs(rows) else rows


def in_quotes(span: ByteSpan, dialect: Dialect) -> bool:
    """Tell whether a quoted field is open at the end of some lines that start a row."""
    if not dialect.quoted:
        return False
    tail = span.file.read(max(span.start, span.end - LONGEST_LINE), span.end)  # No field is longer.
    if len(tail) == span.size or _from_telling_quote(tail, dialect):
        return _ends_open(tail, dialect)
    if _has_only_pairs(tail.lstrip(b'"')):
        return False
    # Every quote nearby could open a field or close one, so only the span's start can tell.
    is_open = False
    for _, lines in _blocks(span, dialect._replace(quoted=False), CHUNK, b""):
        is_open = _ends_open(b'"' + lines if is_open else lines, dialect)
    return is_open


def row_end(stream: BinaryIO, rest: ByteSpan, offset: int, dialect: Dialect, header: bytes) -> int:
    """Find where the row ends that holds an offset, or a repeated `header` that follows soon."""
    end = _line_end(stream, rest, offset, header)
    if end < rest.end and in_quotes(rest.between(rest.start, end), dialect):
        return _past_open_field(rest.between(end, rest.end), dialect)
    return end


def row_blocks(
    engine: Engine, span: ByteSpan, dialect: Dialect, size: int = CHUNK, header: bytes = b""
) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and bytes of blocks of whole rows. Titles stay with their `header`."""
    for block in _blocks(span, dialect, size, header):
        engine.check()
        yield block


def _blocks(
    span: ByteSpan, dialect: Dialect, size: int, header: bytes
) -> Iterator[tuple[int, bytes]]:
    start = span.start
    with span.file.open() as stream:
        while start < span.end:
            within_limit = span.between(start, min(start + size + 2 * LONGEST_LINE, span.end))
            end = _line_end(stream, within_limit, start + size, header)
            stream.seek(start)
            block = stream.read(end - start)
            if len(block) > LONGEST_LINE:
                *above, last = block.splitlines()
                if len(last) > LONGEST_LINE:
                    raise too_long(f"{span.file.name}:{span.line_at(start) + len(above)}")
            if dialect.quoted and end < span.end and QUOTE in block and _ends_open(block, dialect):
                end = _past_open_field(span.between(end, span.end), dialect)
                block += span.file.read(start + len(block), end)
            yield start, block
            start = end


def _line_end(stream: BinaryIO, rest: ByteSpan, offset: int, header: bytes) -> int:
    if header and offset < rest.end:
        stream.seek(offset)
        offset += max(stream.read(ROOM_FOR_TITLES + len(header)).find(header), 0)
    return after(stream, _LINE_END, offset, rest.end)


def _past_open_field(rest: ByteSpan, dialect: Dialect) -> int:
    """Find where a row ends, given a `rest` that starts inside one of its quoted fields.

    A field that is never closed spoils only its own line, so the row ends where the rest starts.
    """
    for size in (_USUAL_ROW, LONGEST_LINE):
        ahead = rest.file.read(rest.start, min(rest.start + size, rest.end))
        if size >= rest.size:
            ahead += b"\n"
        if found := compiled(_REST_OF_ROW, dialect).match(ahead):
            return min(rest.start + found.end(), rest.end)
    return rest.start


def _ends_open(data: bytes, dialect: Dialect) -> bool:
    """Tell whether a field is open after data that starts outside any, or has a telling quote."""
    data = _from_telling_quote(data, dialect) or data
    if _has_only_pairs(data):
        return False
    # The line feed keeps a last backslash from escaping nothing.
    return not compiled(_UNTIL_OPEN_FIELD, dialect).fullmatch(_unpadded(data, dialect) + b"\n")


def _from_telling_quote(data: bytes, dialect: Dialect) -> bytes:
    """Give the last quotes from just before a telling one, or nothing if none of them is."""
    near = _last_quotes(data)
    found = compiled(_TELLING_QUOTE, dialect).search(near)
    return near[found.start() - 1 :] if found else b""


def _last_quotes(data: bytes) -> bytes:
    """Give the bytes from a little before the last quote to the end of its line."""
    last = data.rfind(QUOTE)
    line = LINE.match(data, last) if last >= 0 else None
    return data[max(last - _NEARBY, 0) : line.end()] if line else b""


def _has_only_pairs(data: bytes) -> bool:
    """Tell whether all quotes come as "", which opens no field. Spark writes empty text so."""
    return bool(stringzilla.count(data, b'"') == 2 * stringzilla.count(data, b'""'))


def _unpadded(data: bytes, dialect: Dialect) -> bytes:
    return data.translate(None, dialect.padding).replace(BOM, b"")
