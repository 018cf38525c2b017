"""The bytes of one remote file: fetched in parallel, kept on disk, and read as a stream.

fsspec's disk cache does not serve here. It marks a block as present before the block arrives,
so a second thread, or a read after a failed request, would see zeros.
"""

import os
import shutil
import threading
import weakref
from bisect import bisect_right, insort
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

from sqltopn.errors import Cancelled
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

_LOCK = threading.RLock()
# How many more bytes each engine's downloads may keep on disk.
_ROOM: "weakref.WeakKeyDictionary[Engine, int]" = weakref.WeakKeyDictionary()
_END = attrgetter("end")


class Piece:
    """The range of bytes that one request fetches."""

    # It gives the bytes, or None once it has put them in the download's file.
    request: Future[bytes | None]

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end


class Download:
    """The fetched ranges of one file. `fetch` gets a range from the server.

    They are kept at their own offsets in a sparse file, in the engine's scratch folder. With no
    engine or no room, a piece is in memory, and only until its reader drops it.
    """

    def __init__(self, fetch: Callable[[int, int], bytes], engine: Engine | None) -> None:
        self._fetch, self._engine = fetch, engine
        # The pieces that are on disk or on their way there, in order.
        self._kept: list[Piece] = []
        self.path: Path | None = None
        if engine:
            self.path = engine.scratch.new_path()
            self.path.touch()
            if engine not in _ROOM:
                _ROOM[engine] = int(shutil.disk_usage(self.path).free * _SHARE_OF_DISK)

    def __del__(self) -> None:
        """Free its room on disk at once, since a shell may outlive many versions of a file."""
        if self.path:
            self._reserve(-sum(piece.end - piece.start for piece in self._kept))
            with suppress(OSError):
                self.path.unlink()

    @property
    def is_alive(self) -> bool:
        """Whether it has a file on disk, which is gone once its engine has closed."""
        return self.path is not None and self.path.exists()

    def pieces(self, start: int, end: int) -> list[Piece]:
        """Give the pieces that cover the range, in order. What is missing is requested."""
        with _LOCK:
            steps = list(self._cover(start, end))  # A request changes what is kept.
            return [kept or self._request(*gap, self._fetch) for kept, gap in steps]

    def keep(self, start: int, end: int) -> list[Piece] | None:
        """Give the pieces that cover the range, or request nothing if they do not fit on disk."""
        with _LOCK:
            return self.pieces(start, end) if self._fits(self.missing(start, end)) else None

    def missing(self, start: int, end: int) -> int:
        """Count the bytes of the range that are neither kept nor on their way to the disk."""
        with _LOCK:
            return sum(gap[1] - gap[0] for kept, gap in self._cover(start, end) if not kept)

    def seed(self, start: int, data: bytes) -> None:
        """Take bytes that came with another request."""
        with _LOCK:
            piece = self._request(start, start + len(data), lambda *_: data)
        outcome_of(piece.request, self._engine)

    def read(self, piece: Piece, start: int, end: int) -> bytes:
        """Wait for a piece, and give what it has of the range."""
        start, end = max(start, piece.start), min(end, piece.end)
        if (data := outcome_of(piece.request, self._engine)) is not None:
            return data[start - piece.start : end - piece.start]
        with open(self.path or "", "rb", buffering=0) as file:
            return os.pread(file.fileno(), end - start, start)

    def _fits(self, size: int) -> bool:
        return self._engine is not None and size <= _ROOM.get(self._engine, 0)

    def _reserve(self, size: int) -> None:
        """Take room on disk for so many bytes, or give it back if that is negative."""
        with _LOCK:
            if self._engine and self._engine in _ROOM:
                _ROOM[self._engine] -= size

    def _cover(self, start: int, end: int) -> Iterator[tuple[Piece | None, tuple[int, int]]]:
        """Divide the range into steps, each with the kept piece that has it, if one does."""
        at = bisect_right(self._kept, start, key=_END)
        while start < end:
            following = self._kept[at] if at < len(self._kept) else None
            if following and following.start <= start:
                yield following, (start, following.end)
                start, at = following.end, at + 1
            else:
                stop = min(end, start + LARGEST_PIECE, following.start if following else end)
                yield None, (start, stop)
                start = stop

    def _request(self, start: int, end: int, fetch: Callable[[int, int], bytes]) -> Piece:
        """Start to fetch a piece: to the disk if there is room, and else to memory."""
        piece = Piece(start, end)
        if self._fits(end - start):
            self._reserve(end - start)
            insort(self._kept, piece, key=_END)
            piece.request = submit(partial(self._store, weakref.ref(self), piece, fetch))
        else:
            piece.request = submit(partial(fetch, start, end))
        return piece

    @staticmethod
    def _store(
        owner: "weakref.ref[Download]", piece: Piece, fetch: Callable[[int, int], bytes]
    ) -> None:
        """Fetch a piece and write it to the download's file.

        The reference to that is weak, so that an abandoned download drops its queued requests.
        """
        if not (download := owner()):
            raise Cancelled("interrupted")
        assert download._engine and download.path
        try:
            download._engine.check()
            # Once the run is over its file is gone, and the queued requests end here.
            with download.path.open("r+b") as file:
                file.seek(piece.start)
                file.write(fetch(piece.start, piece.end))
        except BaseException:
            with _LOCK:  # The shell's next statement may ask again.
                download._kept.remove(piece)
                download._reserve(piece.start - piece.end)
            raise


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
