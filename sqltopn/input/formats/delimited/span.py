"""A range of bytes that holds whole rows: where it can be cut, and how DuckDB gets to read it."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from sqltopn.input.formats.delimited.quotes import in_quotes
from sqltopn.input.formats.delimited.records import Dialect, count_lines
from sqltopn.input.formats.text_file import LONGEST_LINE
from sqltopn.input.stores.base import CHUNK, File

_LINE_END = rb"\r\n?|\n"


class Span(NamedTuple):
    file: File
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def between(self, start: int, end: int) -> "Span":
        return Span(self.file, start, end)

    def chunks(self) -> Iterator[bytes]:
        return self.file.chunks(self.start, self.end)

    def count_lines(self) -> int:
        count, previous = 0, b""
        for chunk in self.chunks():
            count += count_lines(chunk) - (previous.endswith(b"\r") and chunk.startswith(b"\n"))
            previous = chunk
        return count

    def line_at(self, offset: int) -> int:
        """The number of the file's line that holds the byte, as an editor shows it."""
        return self.between(0, offset).count_lines() + 1

    def place(self, offset: int) -> str:
        return f"{self.file.name}:{self.line_at(offset)}"

    def cut(
        self, offsets: Sequence[int], dialect: Dialect, reach: int = LONGEST_LINE
    ) -> list["Span"]:
        """Cut at the end of the row that holds each offset. Some spans may be empty.

        A quoted field is never cut, unless it is longer than `reach`.
        """
        spans, start = [], self.start
        with self.file.open() as stream:
            for offset in offsets:
                rest = self.between(start, self.end)
                end = start if offset < start else rest._row_end(stream, offset, dialect, reach)
                spans.append(self.between(start, end))
                start = end
        return [*spans, self.between(start, self.end)]

    def blocks(self, positions: Sequence[int], rows: int, dialect: Dialect) -> list[bytes]:
        """About so many rows from each position. They are cut in haste, and never overlap."""
        opening = self.file.read(self.start, min(self.start + 4096, self.end))
        size = rows * min(len(opening) // (count_lines(opening) + 1) + 1, 256)
        if self.size <= size * len(positions):
            return [self.file.read(self.start, self.end)]
        starts = (self.start + min(position, self.size - size) for position in positions)
        spans = self.cut([at for start in starts for at in (start, start + size)], dialect, 2**16)
        return [self.file.read(span.start, span.end) for span in spans[1::2]]

    def _row_end(self, stream: BinaryIO, offset: int, dialect: Dialect, reach: int) -> int:
        end = _after(stream, _LINE_END, offset, self.end)
        # No row is longer than the limit, so a quote that stays open that long is just a bad line.
        earliest, limit = max(self.start, offset - reach), min(offset + reach, self.end)
        while (
            dialect.quoted and end < limit and in_quotes(stream, earliest, end, dialect.delimiter)
        ):
            quote = _after(stream, b'"', end, limit)
            if quote == limit < self.end:
                break
            end = _after(stream, _LINE_END, quote, self.end)
        return end

    @contextmanager
    def piped(self) -> Iterator[str]:
        """DuckDB has no option for a range of bytes, so it reads one through a pipe."""
        reader, writer = os.pipe()
        failures: list[Exception] = []

        def feed() -> None:
            try:
                for chunk in self.chunks():
                    unsent = memoryview(chunk)
                    while unsent:
                        unsent = unsent[os.write(writer, unsent) :]
            except BrokenPipeError:
                pass  # The query ended early.
            except Exception as failure:
                failures.append(failure)  # To DuckDB this looks like the end of the file.
            finally:
                os.close(writer)

        threading.Thread(target=feed, daemon=True).start()
        try:
            yield f"/dev/fd/{reader}"
        finally:
            os.close(reader)
        if failures:
            raise failures[0]


def _after(stream: BinaryIO, pattern: bytes, start: int, stop: int) -> int:
    """The offset just past the next match, which is one or two bytes long; else `stop`."""
    size = 1024
    while start < stop:
        stream.seek(start)
        found = re.search(pattern, stream.read(min(size + 1, stop - start)))
        if found and found.start() < size:
            return start + found.end()
        start, size = start + size, CHUNK
    return stop
