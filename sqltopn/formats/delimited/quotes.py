"""What DuckDB will make of the quotes in some bytes, worked out without parsing every field."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import stringzilla

from sqltopn.formats.delimited.records import Dialect
from sqltopn.formats.span import BOM, Span, after
from sqltopn.stores.base import CHUNK

_LINE_END = rb"\r\n?|\n"
# DuckDB takes quotes with only spaces between them as it takes adjacent ones.
_RUN = re.compile(rb'"(?: *")*+ *')
# One space before a quote does no harm, unless it follows another, a quote or a BOM's last byte.
_PADDED_QUOTES = b'  "', b'" "', b'\xbf "'
_BYTES_PER_HOP = 4096


def in_quotes(stream: BinaryIO, start: int, end: int, delimiter: str) -> bool:
    """Whether a quoted field is open at `end`, given that none is at `start`."""
    flipped = False
    for opens, closes in _telling_runs(stream, start, end, delimiter):
        if opens != closes:
            return opens != flipped
        flipped = not flipped
    return flipped


def row_end(stream: BinaryIO, rest: Span, offset: int, dialect: Dialect, reach: int) -> int:
    """Where the offset's row ends. A quoted field is never cut, unless it is past `reach`."""
    end = after(stream, _LINE_END, offset, rest.end)
    earliest, limit = max(rest.start, offset - reach), min(offset + reach, rest.end)
    while dialect.quoted and end < limit and in_quotes(stream, earliest, end, dialect.delimiter):
        quote = after(stream, b'"', end, limit)
        if quote == limit < rest.end:
            break
        end = after(stream, _LINE_END, quote, rest.end)
    return end


def _telling_runs(
    stream: BinaryIO, start: int, end: int, delimiter: str
) -> Iterator[tuple[bool, bool]]:
    """From `end` backwards, since the nearest run of quotes usually settles the matter."""
    edges, size = b"\r\n" + delimiter.encode(), 1024
    padding = b"" if delimiter == "\t" else b"\t"
    while end > start:
        begin = max(start, end - size)
        stream.seek(begin)
        window = stream.read(end - begin)
        if begin > start:  # Leave a run at the window's edge for the next one.
            window = window.lstrip(b'" ')
            end -= max(len(window) - 1, 0)
            size *= 2 if size < CHUNK or len(window) < 2 else 1
        else:
            window, end = b"\n" + window.removeprefix(BOM), start
        if b'"' in window:
            yield from filter(any, _runs_backwards(window.translate(None, padding) + b"\n", edges))


def _runs_backwards(window: bytes, edges: bytes) -> Iterator[tuple[bool, bool]]:
    """For each run: whether it would open a field from outside, and close one from inside."""
    for edge in edges:  # A pair that ends a field changes nothing, and some files have millions.
        window = window.replace(b'""%c' % edge, b"%c" % edge)
    for run in reversed(list(_RUN.finditer(window))):
        at, odd = run.start(), run[0].count(b'"') % 2 == 1
        starts_field = (
            window[at - 1] in edges or window[max(at - 64, 0) : at].rstrip(b" ")[-1:] in edges
        )
        ends_field = window[run.end()] in edges
        # A quote with text behind it closes nothing: it is an inch mark, or damage.
        yield starts_field and (odd or not ends_field), odd and ends_field


def quoted_field(delimiter: str, inside: bytes = rb'[^"]') -> re.Pattern[bytes]:
    """It starts with its quote, which lets a search skip ahead."""
    edge = re.escape(delimiter.encode()) + rb"\r\n"
    rest = rb'%b*+(?:""%b*+)*+"' % (inside, inside)
    return re.compile(rb'"(?<![^%b]")%b(?![^%b])' % (edge, rest, edge))


def all_closed(tail: bytes, delimiter: str, from_start: bool) -> bool | None:
    """Whether no quoted field can be open after these bytes; None if they do not tell.

    Whatever damage came before, a quote between text and a separator leaves none open. So only
    whole quoted fields may follow the last such quote.
    """
    edges, position = b"\r\n" + delimiter.encode(), len(tail)
    while (position := tail.rfind(b'"', 0, position)) > 0:
        if (
            tail[position - 1] not in edges + b' \t"\xbf'
            and tail[position + 1 : position + 2] in edges
        ):
            return b'"' not in quoted_field(delimiter).sub(b"", tail[position + 1 :])
    return b'"' not in quoted_field(delimiter).sub(b"", tail) if from_start else None


def has_odd_quotes(lines: bytes, delimiter: str) -> bool:
    """DuckDB keeps quotes after a BOM, a tab or two spaces, and joins "two" "quoted" parts."""
    if BOM[0] in lines and stringzilla.contains(lines, BOM + b'"'):
        return True
    if delimiter != "\t" and b"\t" in lines and re.search(rb'"(?:(?<=\t")|(?<=\t ")| *\t)', lines):
        return True
    if not _has_padded_quote(lines):
        return False
    edge = b"[%b\r\n]" % re.escape(delimiter.encode())
    field_of_spaces = rb'"(?<=%b") +"(?=%b)' % (edge, edge)
    lines = re.sub(field_of_spaces, b"", b"\n" + lines + b"\n")
    return bool(re.search(rb'%b  +"|" +"|%b +"' % (edge, BOM), lines))


def _has_padded_quote(lines: bytes) -> bool:
    """Hopping between quotes that follow a space beats three searches, if those are few."""
    position = -1
    for _ in range(len(lines) // _BYTES_PER_HOP):
        if (position := stringzilla.find(lines, b' "', position + 1)) < 0:
            return False
        if lines.endswith(_PADDED_QUOTES, 0, position + 2):
            return True
    return any(stringzilla.contains(lines, padded) for padded in _PADDED_QUOTES)
