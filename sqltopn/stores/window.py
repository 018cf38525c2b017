"""A stretch of a file's bytes as a file of its own, without a copy."""

import io
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, cast

from sqltopn.stores.base import File, Fingerprint, Store


@dataclass(frozen=True)
class Window(Store):
    whole: File
    start: int
    end: int

    def fingerprint(self, address: str) -> Fingerprint:
        return Fingerprint(self.end - self.start)

    def open(self, address: str) -> BinaryIO:
        return cast(BinaryIO, _Stream(self.whole.open(), self.start, self.end))


def between(file: File, start: int, end: int) -> File:
    window = Window(file, start, end)
    return replace(file, store=window, fingerprint=window.fingerprint(""), container=file.outermost)


class _Stream(io.RawIOBase):
    def __init__(self, whole: BinaryIO, start: int, end: int) -> None:
        self._whole, self._start, self._end = whole, start, end
        whole.seek(start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (self._start, self._whole.tell(), self._end)[whence]
        return self._whole.seek(origin + offset) - self._start

    def readinto(self, buffer: Any) -> int:
        data = self._whole.read(max(min(len(buffer), self._end - self._whole.tell()), 0))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._whole.close()
        super().close()
