"""Byte ranges of files: where they can be cut, and how DuckDB gets to read them."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import BinaryIO

from sqltopn.errors import InputError
from sqltopn.tables.files import CHUNK, InputFile
from sqltopn.tables.layout import Layout
from sqltopn.tables.quotes import in_quotes
from sqltopn.tables.records import LONGEST_LINE


class Cleaning(IntEnum):
    """The most that any text in a piece needs to become a key."""

    NONE = 0
    SPACES = 1
    UNICODE = 2


@dataclass(frozen=True)
class Piece:
    """Whole rows of a file: bytes `start` to `end` of `path`, or row numbers in Parquet.

    `path` is the file or a private copy. With no `end`, the piece runs to the end of it.
    A `suspect` piece has something that DuckDB would misread without a word. The bad rows
    and values of a `checked` one have been accounted for; a `mended` one is a copy without them.
    """

    file: InputFile
    layout: Layout
    path: str
    start: int
    end: int | None = None
    cleaning: Cleaning = Cleaning.UNICODE
    has_quotes: bool = True
    cr_as_lf: bool = False
    suspect: bool = False
    checked: bool = False
    mended: bool = False

    @property
    def stop(self) -> int:
        return os.path.getsize(self.path) if self.end is None else self.end

    @property
    def size(self) -> int:
        return self.file.size if self.file.parquet else self.stop - self.start

    @property
    def whole(self) -> bool:
        return self.start == self.layout.start and self.end is None

    def part(self, start: int, end: int) -> "Piece":
        return replace(self, start=start, end=end)

    def chunks(self) -> Iterator[bytes]:
        with open(self.path, "rb", buffering=0) as stream:
            position, stop = stream.seek(self.start), self.stop
            while position < stop:
                chunk = stream.read(min(CHUNK, stop - position))
                if not chunk:
                    raise InputError(f"{self.file.name}: changed during the run")
                position += len(chunk)
                yield chunk.replace(b"\r", b"\n") if self.cr_as_lf else chunk


def count_lines(piece: Piece) -> int:
    """The number of line ends, as an editor sees them."""
    count, previous = 0, b""
    for chunk in piece.chunks():
        count += chunk.count(b"\n") - (previous.endswith(b"\r") and chunk.startswith(b"\n"))
        if b"\r" in chunk:
            count += chunk.count(b"\r") - chunk.count(b"\r\n")
        previous = chunk
    return count


def place(piece: Piece, offset: int) -> str:
    return f"{piece.file.name}:{count_lines(piece.part(0, offset)) + 1}"


def cut(piece: Piece, offsets: Sequence[int], reach: int = LONGEST_LINE) -> list[Piece]:
    """Cut at the end of the row that holds each offset. Some parts may be empty.

    A quoted field is never cut, unless it is longer than `reach`.
    """
    if not offsets:
        return [piece]
    parts, start = [], piece.start
    with open(piece.path, "rb", buffering=0) as stream:
        for offset in offsets:
            end = start if offset < start else _row_end(stream, piece, start, offset, reach)
            parts.append(piece.part(start, end))
            start = end
    return [*parts, piece.part(start, piece.stop)]


def cut_evenly(piece: Piece, count: int) -> list[Piece]:
    offsets = [piece.start + piece.size * index // count for index in range(1, count)]
    return [part for part in cut(piece, offsets) if part.size] or [piece]


def _after(stream: BinaryIO, pattern: bytes, start: int, stop: int) -> int:
    """The offset just past the next match, which is one or two bytes long; else `stop`."""
    size = 1024
    while start < stop:
        found = re.search(pattern, os.pread(stream.fileno(), min(size + 1, stop - start), start))
        if found and found.start() < size:
            return start + found.end()
        start, size = start + size, CHUNK
    return stop


def _row_end(stream: BinaryIO, piece: Piece, row_start: int, offset: int, reach: int) -> int:
    stop, dialect = piece.stop, piece.layout.dialect
    end = _after(stream, rb"\r\n?|\n", offset, stop)
    # No row is longer than the limit, so a quote that stays open that long is just a bad line.
    limit = min(offset + reach, stop)
    earliest = max(row_start, offset - reach)
    while dialect.quoted and end < limit and in_quotes(stream, earliest, end, dialect.delimiter):
        quote = _after(stream, b'"', end, limit)
        if quote == limit < stop:
            break
        end = _after(stream, rb"\r\n?|\n", quote, stop)
    return end


@contextmanager
def opened(pieces: Sequence[Piece]) -> Iterator[list[str]]:
    """A path for each piece, good for one query. DuckDB reads a byte range through a pipe."""
    paths, readers = [], []
    failures: list[Exception] = []

    def feed(piece: Piece, writer: int) -> None:
        try:
            for chunk in piece.chunks():
                unsent = memoryview(chunk)
                while unsent:
                    unsent = unsent[os.write(writer, unsent) :]
        except BrokenPipeError:
            pass  # The query ended early.
        except Exception as failure:
            failures.append(failure)  # To DuckDB this looks like the end of the file.
        finally:
            os.close(writer)

    try:
        for piece in pieces:
            if piece.whole or piece.file.parquet:
                paths.append(piece.path)
                continue
            reader, writer = os.pipe()
            readers.append(reader)
            paths.append(f"/dev/fd/{reader}")
            threading.Thread(target=feed, args=(piece, writer), daemon=True).start()
        yield paths
    finally:
        for reader in readers:
            os.close(reader)
    if failures:
        raise failures[0]
