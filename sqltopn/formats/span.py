"""A range of a file's bytes that holds whole rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import stringzilla

from sqltopn.stores.base import CHUNK, File

BOM = "\ufeff".encode()

# From a span's stream, the rest of the span and an offset in it: where that offset's row ends.
RowEnd = Callable[[BinaryIO, "ByteSpan", int], int]
_LONGEST_MARK = 4
_BLOCK = 2**20


class ByteSpan(NamedTuple):
    """The bytes of a file from `start` up to `end`."""

    file: File
    start: int
    end: int

    @classmethod
    def of(cls, file: File) -> "ByteSpan":
        return cls(file, 0, file.size)

    @property
    def size(self) -> int:
        return self.end - self.start

    def between(self, start: int, end: int) -> "ByteSpan":
        return ByteSpan(self.file, start, end)

    def chunks(self) -> Iterator[bytes]:
        return self.file.chunks(self.start, self.end)

    def line_at(self, offset: int) -> int:
        """Give the number of the file's line that holds a byte, as an editor shows it.

        Many spans of a file ask for that, so the lines of each block are counted only once.
        """
        counts, blocks = self.file.line_counts, list(pairwise([*range(0, offset, _BLOCK), offset]))
        for start, end in blocks:
            if (start, end) not in counts:
                before = self.file.read(max(start - 1, 0), start)  # It may be the CR of a CRLF.
                data = before + self.file.read(start, end)
                counts[start, end] = count_lines(data) - count_lines(before)
        return 1 + sum(counts[block] for block in blocks)

    def place(self, offset: int) -> str:
        return f"{self.file.name}:{self.line_at(offset)}"

    def cut(self, offsets: Sequence[int], row_end: RowEnd) -> list["ByteSpan"]:
        """Cut at the end of the row that holds each offset. Some spans may be empty."""
        spans, start = [], self.start
        with self.file.open() as stream:
            for offset in offsets:
                rest = self.between(start, self.end)
                end = start if offset < start else row_end(stream, rest, offset)
                spans.append(self.between(start, end))
                start = end
        return [*spans, self.between(start, self.end)]

    def blocks(self, positions: Sequence[int], rows: int, row_end: RowEnd) -> list[bytes]:
        """Read about so many lines from each position, in blocks that never overlap."""
        opening = self.file.read(self.start, min(self.start + 4096, self.end))
        size = rows * min(len(opening) // (count_lines(opening) + 1) + 1, 256)
        if self.size <= size * len(positions):
            return [self.file.read(self.start, self.end)]
        starts = (self.start + min(position, self.size - size) for position in positions)
        spans = self.cut([at for start in starts for at in (start, start + size)], row_end)
        return [self.file.read(span.start, span.end) for span in spans[1::2]]


def count_lines(data: bytes) -> int:
    """Count the line ends, as an editor sees them."""
    count = stringzilla.count
    bare_returns = count(data, b"\r") - count(data, b"\r\n") if b"\r" in data else 0
    return int(count(data, b"\n") + bare_returns)


def all_end_in(newline: bytes, lines: bytes) -> bool:
    """Tell whether the lines have no other line end than this one."""
    count = stringzilla.count
    return bool(count(lines, b"\r") + count(lines, b"\n") == len(newline) * count(lines, newline))


def after(stream: BinaryIO, pattern: bytes, start: int, stop: int) -> int:
    """Find the offset just past the next match, which is only a few bytes long; else `stop`."""
    size = 1024
    while start < stop:
        stream.seek(start)
        found = re.search(pattern, stream.read(min(size + _LONGEST_MARK, stop - start)))
        if found and found.start() < size:
            return start + found.end()
        start, size = start + size, CHUNK
    return stop
