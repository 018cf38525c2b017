"""Bytes that only this run has: what was taken out of an archive, a workbook or a data frame."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, Fingerprint, Store
from sqltopn.stores.disk import private_copy


@dataclass(frozen=True)
class Held(Store):
    """One file in the scratch folder, or in memory. A cluster's worker is sent its bytes."""

    content: Path | bytes

    def fingerprint(self, address: str) -> Fingerprint:
        content = self.content
        return Fingerprint(len(content) if isinstance(content, bytes) else content.stat().st_size)

    def open(self, address: str) -> BinaryIO:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def local_path(self, address: str) -> str | None:
        return None if isinstance(self.content, bytes) else str(self.content)

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"content": self.read()}

    def file(self, name: str) -> File:
        return File(name, self, name, self.fingerprint(name), temporary=True)


def taken_out(engine: Engine, file: File, chunks: Iterable[bytes]) -> File:
    """The file with these bytes in place of its own."""
    copy = Held(Path(private_copy(engine, file.name, chunks).address)).file(file.name)
    kept = {name: getattr(file, name) for name in ("group", "folders", "only", "pick", "is_pinned")}
    return replace(copy, container=file.outermost, **kept)
