"""Files that are made during a run: out of an archive, a workbook, or a range of another file."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, cast

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, Fingerprint, RangeStream, Store
from sqltopn.stores.disk import private_copy


class Held(Store):
    """The store of one file, which is in the scratch folder or in memory."""

    def __init__(self, content: Path | bytes) -> None:
        self.content = content

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def open(self, address: str) -> BinaryIO:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def local_path(self, address: str) -> str | None:
        return None if isinstance(self.content, bytes) else str(self.content)

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    def __getstate__(self) -> dict[str, Any]:
        """Send a cluster's worker the bytes, since it may not see our scratch folder."""
        return vars(self) | {"content": self.read()}

    def file(self, name: str) -> File:
        """Give its file, under the name that messages are to use."""
        return File(name, self, name, Fingerprint(self.size), temporary=True)


def taken_out(engine: Engine, file: File, chunks: Iterable[bytes]) -> File:
    """Give a file that stands for this one, but has these bytes: those that it unpacks to, say."""
    copy = Held(Path(private_copy(engine, file.name, chunks).address)).file(file.name)
    kept = {name: getattr(file, name) for name in ("group", "folders", "only", "pick", "is_pinned")}
    return replace(copy, container=file.outermost, **kept)


def between(file: File, start: int, end: int) -> File:
    """Give a range of a file's bytes as a file of its own, without a copy."""
    size = Fingerprint(end - start)
    return replace(file, store=_Range(file, start, end), fingerprint=size, container=file.outermost)


class _Range(Store):
    """The store of a range of the `whole` file."""

    def __init__(self, whole: File, start: int, end: int) -> None:
        self.whole, self.start, self.size = whole, start, end - start

    def open(self, address: str) -> BinaryIO:
        return cast(BinaryIO, _ShiftedStream(self.whole.open(), self.start, self.size))


class _ShiftedStream(RangeStream):
    """The `size` bytes of another stream from its offset `shift` on."""

    def __init__(self, whole: BinaryIO, shift: int, size: int) -> None:
        super().__init__(size)
        self._whole, self._shift = whole, shift

    def read_range(self, start: int, end: int) -> bytes:
        self._whole.seek(self._shift + start)
        return self._whole.read(end - start)

    def close(self) -> None:
        self._whole.close()
        super().close()
