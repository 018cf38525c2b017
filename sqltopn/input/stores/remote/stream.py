"""A remote file as a stream that can seek, and that asks for more the longer it is read on."""

import io
from typing import Any

from sqltopn.input.stores.remote.download import LARGEST_PIECE, Download, Piece

# A request costs about as much time as this many bytes do.
SMALLEST_PIECE = 2**18
_MOST_AHEAD = 4 * LARGEST_PIECE
# Whoever jumps to a row also reads a little before it, to see whether it is within quotes.
_LOOK_BACK = 2**16


class Stream(io.RawIOBase):
    """An `exact` one is for a reader that knows what it needs, and gets no more than that."""

    def __init__(self, download: Download, size: int, exact: bool = False) -> None:
        self._download, self._size, self._exact = download, size, exact
        self._position = 0
        # The pieces from the last read onwards, with no gap between them.
        self._pieces: list[Piece] = []
        # How many bytes this stream has had to request since it last jumped.
        self._streak = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read(self, size: int | None = -1) -> bytes:
        """It gives fewer bytes than were asked for only at the end of the file."""
        start = self._position
        end = self._size if size is None or size < 0 else min(start + size, self._size)
        if start >= end:
            return b""
        self._reach(start, end)
        self._position = end
        pieces = (piece for piece in self._pieces if piece.start < end)
        return b"".join(self._download.read(piece, start, end) for piece in pieces)

    def _reach(self, start: int, end: int) -> None:
        if not self._pieces or not self._pieces[0].start <= start <= self._pieces[-1].end:
            self._pieces, self._streak = [], 0
        self._pieces = [piece for piece in self._pieces if piece.end > start]
        reached = self._pieces[-1].end if self._pieces else start
        ahead = 0 if self._exact else min(self._streak, _MOST_AHEAD)
        if reached >= min(end + ahead // 2, self._size):
            return
        # Bytes that are here already give no reason to read ahead: a split ends where they do.
        if not self._exact and (ahead or self._download.missing(reached, end)):
            end = min(max(end + ahead, reached + SMALLEST_PIECE), self._size)
        missing = self._download.missing(reached, end)
        if missing and not self._exact and not self._pieces:
            self._download.keep(max(start - _LOOK_BACK, 0), end)
        self._streak = self._streak + missing if missing else 0
        self._pieces += self._download.pieces(reached, end)
