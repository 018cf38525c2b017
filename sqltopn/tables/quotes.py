"""What DuckDB will make of the quotes in some bytes, worked out without parsing every field."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from sqltopn.tables.files import CHUNK

_BOM = b"\xef\xbb\xbf"
# DuckDB takes quotes with only spaces between them as it takes adjacent ones.
_RUN = re.compile(rb'"(?: *")*+ *')


def in_quotes(stream: BinaryIO, start: int, end: int, delimiter: str) -> bool:
    """Whether a quoted field is open at `end`, given that none is at `start`."""
    flipped = False
    for opens, closes in _telling_runs(stream, start, end, delimiter):
        if opens != closes:
            return opens != flipped
        flipped = not flipped
    return flipped


def may_end_in_quotes(stream: BinaryIO, start: int, end: int, delimiter: str) -> bool:
    """The same, erring towards yes: after damage, only a quote that cannot open a field is safe."""
    opens, _ = next(_telling_runs(stream, start, end, delimiter), (False, False))
    return opens


def _telling_runs(
    stream: BinaryIO, start: int, end: int, delimiter: str
) -> Iterator[tuple[bool, bool]]:
    """From `end` backwards, since the nearest run of quotes usually settles the matter."""
    edges, size = b"\r\n" + delimiter.encode(), 1024
    while end > start:
        begin = max(start, end - size)
        window = os.pread(stream.fileno(), end - begin, begin)
        if begin > start:  # Leave a run at the window's edge for the next one.
            window = window.lstrip(b'" ')
            end -= max(len(window) - 1, 0)
            size *= 2 if size < CHUNK or len(window) < 2 else 1
        else:
            window, end = b"\n" + window.removeprefix(_BOM), start
        if b'"' in window:
            yield from filter(any, _runs_backwards(window + b"\n", edges))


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


def has_odd_quotes(chunk: bytes, delimiter: str, at_file_start: bool) -> bool:
    """DuckDB keeps quotes that follow a BOM or two spaces, and joins "two" "quoted" parts."""
    if b"\xef" in chunk and chunk.find(_BOM + b'"', at_file_start) >= 0:
        return True
    if b" " not in chunk or (
        b'\xbf "' not in chunk and not re.search(rb' "(?:(?<=  ")|(?<=" "))', chunk)
    ):
        return False
    edge = b"[%b\r\n]" % re.escape(delimiter.encode())
    field_of_spaces = rb'"(?<=%b") +"(?=%b)' % (edge, edge)
    chunk = re.sub(field_of_spaces, b"", b"\n" + chunk + b"\n")
    return bool(re.search(rb'%b  +"|" +"|%b +"' % (edge, _BOM), chunk))
