"""A file system through which DuckDB reads remote files. Its paths hold no URL."""

import threading
import weakref
from datetime import UTC, datetime
from typing import Any, BinaryIO, cast

from fsspec import AbstractFileSystem

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File
from sqltopn.stores.remote.store import Remote

_PROTOCOL = "sqltopn-remote"
_FILES: "weakref.WeakValueDictionary[str, Remote]" = weakref.WeakValueDictionary()
_LOCK = threading.Lock()


def path_of(file: File) -> str:
    """Give the path at which DuckDB finds a remote file. It is good in this process only."""
    name = str(id(file.store))
    _FILES[name] = cast(Remote, file.store)
    return f"{_PROTOCOL}://{name}"


def connect(engine: Engine) -> None:
    """Let the engine's database read such paths."""
    with _LOCK:
        if not engine.connection.filesystem_is_registered(_PROTOCOL):
            engine.connection.register_filesystem(_RemoteFiles())


class _RemoteFiles(AbstractFileSystem):  # type: ignore[misc]
    """The file system of fsspec that DuckDB calls for those paths."""

    protocol = _PROTOCOL

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self._open(path).seek(0, 2)}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, **_: Any) -> BinaryIO:
        """Open a file without reading ahead, since DuckDB asks for just the ranges it needs."""
        return _FILES[self._strip_protocol(path)].open(path, exact=True)
