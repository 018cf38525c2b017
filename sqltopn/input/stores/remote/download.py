"""The bytes of one remote file that a run has asked for, each fetched only once."""

import os
import shutil
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sqltopn.errors import Cancelled
from sqltopn.input.stores.remote.requests import outcome_of, submit
from sqltopn.runtime.engine import Engine

LARGEST_PIECE = 2**23
# The rest of the free space is for unpacked copies and for what DuckDB spills.
_SHARE_OF_DISK = 0.5


class _Room:
    """How many more bytes an engine's downloads may keep on disk."""

    def __init__(self, engine: Engine) -> None:
        self.left = int(shutil.disk_usage(engine.scratch.folder).free * _SHARE_OF_DISK)


_ROOMS: "weakref.WeakKeyDictionary[Engine, _Room]" = weakref.WeakKeyDictionary()
_LOCK = threading.RLock()


@dataclass(eq=False)
class Piece:
    """One request. It gives the bytes, or None once it has put them in the download's file."""

    start: int
    end: int
    request: Future[bytes | None] = field(init=False)


class Download:
    """It keeps its pieces at their own offsets in a sparse file, in the engine's scratch folder.

    With no engine or no room, a piece is in memory, and only until its reader drops it.
    """

    def __init__(self, fetch: Callable[[int, int], bytes], engine: Engine | None) -> None:
        self._fetch, self._engine = fetch, engine
        self._kept: list[Piece] = []
        self._room: _Room | None = None
        self.path: Path | None = None
        if engine:
            self.path = engine.scratch.new_path()
            self.path.touch()
            with _LOCK:
                self._room = _ROOMS[engine] = _ROOMS.get(engine) or _Room(engine)

    def __del__(self) -> None:
        """A shell may outlive many versions of a file."""
        if self.path and self._room:
            self._room.left += sum(piece.end - piece.start for piece in self._kept)
            with suppress(OSError):
                self.path.unlink()

    @property
    def is_alive(self) -> bool:
        return self.path is not None and self.path.exists()

    def pieces(self, start: int, end: int) -> list[Piece]:
        """Those that cover the range, in order. What is missing is requested."""
        with _LOCK:
            return [found or self._request(*gap) for found, gap in list(self._cover(start, end))]

    def keep(self, start: int, end: int) -> list[Piece] | None:
        """The same, but only if all of them fit on disk."""
        with _LOCK:
            fits = self._room and self.missing(start, end) <= self._room.left
            return self.pieces(start, end) if fits else None

    def missing(self, start: int, end: int) -> int:
        with _LOCK:
            return sum(gap[1] - gap[0] for found, gap in self._cover(start, end) if not found)

    def seed(self, start_of_file: bytes) -> None:
        """Take bytes that came with another request."""
        with _LOCK:
            piece = self._request(0, len(start_of_file), lambda *_: start_of_file)
        self.wait_for(piece)

    def wait_for(self, piece: Piece, engine: Engine | None = None) -> bytes | None:
        return outcome_of(piece.request, engine or self._engine)

    def read(self, piece: Piece, start: int, end: int) -> bytes:
        """What the piece has of the range."""
        start, end = max(start, piece.start), min(end, piece.end)
        if (data := self.wait_for(piece)) is not None:
            return data[start - piece.start : end - piece.start]
        with open(self.path or "", "rb", buffering=0) as file:
            return os.pread(file.fileno(), end - start, start)

    def _cover(self, start: int, end: int) -> Iterator[tuple[Piece | None, tuple[int, int]]]:
        """The range in steps, each with the piece that has it, if one does."""
        at = bisect_right(self._kept, start, key=lambda piece: piece.end)
        while start < end:
            following = self._kept[at] if at < len(self._kept) else None
            if following and following.start <= start:
                yield following, (start, following.end)
                start, at = following.end, at + 1
            else:
                stop = min(end, start + LARGEST_PIECE, following.start if following else end)
                yield None, (start, stop)
                start = stop

    def _request(
        self, start: int, end: int, fetch: Callable[[int, int], bytes] | None = None
    ) -> Piece:
        piece, fetch = Piece(start, end), fetch or self._fetch
        if self._room and end - start <= self._room.left:
            self._room.left -= end - start
            self._kept.insert(bisect_right(self._kept, start, key=lambda kept: kept.end), piece)
            piece.request = submit(partial(_store, weakref.ref(self), piece, fetch))
        else:
            piece.request = submit(partial(fetch, start, end))
        return piece

    def store(self, piece: Piece, fetch: Callable[[int, int], bytes]) -> None:
        assert self._engine and self._room and self.path
        try:
            self._engine.check()
            # Once the run is over its file is gone, and the pieces still in line end here.
            with self.path.open("r+b") as file:
                file.seek(piece.start)
                file.write(fetch(piece.start, piece.end))
        except BaseException:
            with _LOCK:  # The shell's next statement may ask again.
                self._kept.remove(piece)
                self._room.left += piece.end - piece.start
            raise


def _store(
    download: "weakref.ref[Download]", piece: Piece, fetch: Callable[[int, int], bytes]
) -> None:
    """A download that nobody holds any more needs no further pieces."""
    if not (alive := download()):
        raise Cancelled("interrupted")
    alive.store(piece, fetch)
