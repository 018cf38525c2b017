"""The bytes of one remote file: fetched in parallel, kept on disk, and read as a stream.

fsspec's disk cache does not serve here. It marks a block as present before the block arrives,
so a second thread, or a read after a failed request, would see zeros.
"""

import os
import shutil
import threading
import weakref
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import RangeStream
from sqltopn.stores.remote.requests import outcome_of, submit

LARGEST_PIECE = 2**23
# A request costs about as much time as this many bytes do.
SMALLEST_PIECE = 2**18
_PIECES_AHEAD = 4
# A reader that seeks to a row also reads a little before it, to see whether it is within quotes.
_LOOK_BACK = 2**16
# The rest of the free space is for unpacked copies and for what DuckDB spills.
_SHARE_OF_DISK = 0.5

# It gets the bytes between two offsets from the server.
Fetch = Callable[[int, int], bytes]

_LOCK = threading.RLock()
# How many more bytes each engine's downloads may keep on disk.
_ROOM: "weakref.WeakKeyDictionary[Engine, int]" = weakref.WeakKeyDictionary()
_START, _END = attrgetter("start"), attrgetter("end")


class Piece:
    """The range of bytes that one request fetches."""

    def __init__(self, start: int, end: int, request: Future[bytes | None]) -> None:
        """The request gives the bytes, or None once it has put them in the download's file."""
        self.start, self.end, self.request = start, end, request


class Download:
    """The fetched ranges of one file.

    They are kept at their own offsets in a sparse file, in the engine's scratch folder. With no
    engine or no room, a piece is in memory, and only until its reader drops it.
    """

    def __init__(self, fetch: Fetch, engine: Engine | None) -> None:
        self._fetch, self._engine = fetch, engine
        # The pieces that are on disk or on their way there, in order.
        self._kept: list[Piece] = []
        self.path: Path | None = None
        if engine:
            self.path = engine.scratch.new_path()
            self.path.touch()
            _ROOM.setdefault(engine, int(shutil.disk_usage(self.path).free * _SHARE_OF_DISK))

    def __del__(self) -> None:
        """Free its room on disk at once, since a shell may outlive many versions of a file."""
        if self._engine and self.path:
            with _LOCK, suppress(OSError, KeyError):  # The engine may have gone first.
                self.path.unlink()
                _ROOM[self._engine] += sum(piece.end - piece.start for piece in self._kept)

    @property
    def is_alive(self) -> bool:
        """Whether it has a file on disk, which is gone once its engine has closed."""
        return self.path is not None and self.path.exists()

    def pieces(self, start: int, end: int) -> list[Piece]:
        """Give the pieces that cover the range, in order. What is missing is requested."""
        with _LOCK:
            pieces = self._kept_of(start, end)
            for piece in pieces:
                # It failed in an earlier statement of the shell, or was interrupted.
                if piece.request.done() and piece.request.exception():
                    piece.request = self._start_storing(piece.start, piece.end, self._fetch)
            for gap in self._gaps(start, end):
                for at in gap[::LARGEST_PIECE]:
                    pieces.append(self._request(at, min(at + LARGEST_PIECE, gap.stop), self._fetch))
            return sorted(pieces, key=_START)

    def keep(self, start: int, end: int) -> list[Piece] | None:
        """Give the pieces that cover the range, or request nothing if they do not fit on disk."""
        with _LOCK:
            return self.pieces(start, end) if self._fits(self.missing(start, end)) else None

    def missing(self, start: int, end: int) -> int:
        """Count the bytes of the range that are neither kept nor on their way to the disk."""
        with _LOCK:
            return sum(map(len, self._gaps(start, end)))

    def seed(self, start: int, data: bytes) -> None:
        """Take bytes that came with another request."""
        with _LOCK:
            self._request(start, start + len(data), lambda *_: data)

    def read(self, piece: Piece, start: int, end: int) -> bytes:
        """Wait for a piece, and give what it has of the range."""
        start, end = max(start, piece.start), min(end, piece.end)
        if (data := outcome_of(piece.request, self._engine)) is not None:
            return data[start - piece.start : end - piece.start]
        with open(self.path or "", "rb", buffering=0) as file:
            return os.pread(file.fileno(), end - start, start)

    def _fits(self, size: int) -> bool:
        return self._engine is not None and size <= _ROOM[self._engine]

    def _kept_of(self, start: int, end: int) -> list[Piece]:
        """List the kept pieces that overlap the range."""
        first = bisect_right(self._kept, start, key=_END)
        return self._kept[first : bisect_left(self._kept, end, key=_START)]

    def _gaps(self, start: int, end: int) -> Iterator[range]:
        """Yield what the range has before, between and after the kept pieces. Some are empty."""
        for piece in self._kept_of(start, end):
            yield range(start, piece.start)
            start = piece.end
        yield range(start, end)

    def _request(self, start: int, end: int, fetch: Fetch) -> Piece:
        """Start to fetch a piece: to the disk if there is room, and else to memory."""
        if not (self._engine and self._fits(end - start)):
            return Piece(start, end, submit(partial(fetch, start, end)))
        _ROOM[self._engine] -= end - start
        piece = Piece(start, end, self._start_storing(start, end, fetch))
        insort(self._kept, piece, key=_START)
        return piece

    def _start_storing(self, start: int, end: int, fetch: Fetch) -> Future[bytes | None]:
        """Queue a request that writes a range to the download's file.

        It does not refer to the download. So one that is abandoned deletes its file, as the end of
        the run does, and the requests that are still queued then fail before they start.
        """
        engine, path = self._engine, self.path
        assert engine and path

        def store() -> None:
            engine.check()
            with path.open("r+b") as file:
                file.seek(start)
                file.write(fetch(start, end))

        return submit(store)


class DownloadStream(RangeStream):
    """Reads a download, and further ahead the longer it is read in sequence.

    An `exact` one never reads ahead.
    """

    def __init__(self, download: Download, size: int, exact: bool) -> None:
        super().__init__(size)
        self._download, self._exact = download, exact
        # The pieces from the last read onwards, with no gap between them.
        self._pieces: list[Piece] = []
        # How many bytes this stream has had to request since it last jumped.
        self._streak = 0

    def read_range(self, start: int, end: int) -> bytes:
        self._request(start, end)
        pieces = (piece for piece in self._pieces if piece.start < end)
        return b"".join(self._download.read(piece, start, end) for piece in pieces)

    def _request(self, start: int, end: int) -> None:
        """Let the pieces cover the range, and about as many bytes after it as the streak has."""
        if not self._pieces or not self._pieces[0].start <= start <= self._pieces[-1].end:
            self._pieces, self._streak = [], 0
        self._pieces = [piece for piece in self._pieces if piece.end > start]
        reached = self._pieces[-1].end if self._pieces else start
        ahead = 0 if self._exact else min(self._streak, _PIECES_AHEAD * LARGEST_PIECE)
        # Ask for more only once half of what is ahead has been used, so that requests stay large.
        if reached >= min(end + ahead // 2, self.size):
            return
        # Bytes that are here already give no reason to read ahead: a split ends where they do.
        if not self._exact and (ahead or self._download.missing(reached, end)):
            end = min(max(end + ahead, reached + SMALLEST_PIECE), self.size)
        missing = self._download.missing(reached, end)
        if missing and not self._exact and not self._pieces:
            self._download.keep(max(start - _LOOK_BACK, 0), end)
        self._streak = self._streak + missing if missing else 0
        self._pieces += self._download.pieces(reached, end)
