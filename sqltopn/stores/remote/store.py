"""The store of one remote file."""

import threading
import weakref
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, BinaryIO, cast

from fsspec import AbstractFileSystem

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, Fingerprint, Store, changed
from sqltopn.stores.remote.download import SMALLEST_PIECE, Download, DownloadStream
from sqltopn.stores.remote.requests import outcome_of
from sqltopn.stores.remote.server import Search, Status, read_range, run_searches

# Opening a file reads about 64 KB at its start, and its last lines or its index.
START, END = 2**17, 2**16
# DuckDB reads remote Parquet through our code, at paths of this protocol, which hold no URL.
_PROTOCOL = "sqltopn-remote"
_SERVED: "weakref.WeakValueDictionary[str, Remote]" = weakref.WeakValueDictionary()
_LOCK = threading.Lock()


class Remote(Store):
    """The store of one file on a server: the `key` and the `status` that a `search` found."""

    is_remote = True

    def __init__(self, search: Search, key: str, status: Status, engine: Engine | None) -> None:
        self._search, self._key, self._status, self._engine = search, key, status, engine
        self._download: Download | None = None
        self._is_all_here = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a cluster's worker none of the bytes. It fetches what it needs."""
        return Remote, (self._search, self._key, self._status, None)

    def file(self) -> File:
        """Give its file, whose name and address are its URL without credentials."""
        name = self._search.server.name_of(self._key)
        return File(name, self, name, Fingerprint(self._status.size, self._status.version))

    @property
    def checks_its_reads(self) -> bool:
        return self._search.server.checks_its_reads and self._status.stamp is not None

    @property
    def download(self) -> Download:
        if not self._download:
            fetch = partial(read_range, self._engine, self._search.server, self._key, self._status)
            self._download = Download(fetch, self._engine)
        return self._download

    def open(self, address: str, exact: bool = False) -> BinaryIO:
        """Open the file. An `exact` stream fetches no more than is read from it."""
        self.expect_opening()
        self.was_waited_for = True
        return cast(BinaryIO, DownloadStream(self.download, self._status.size, exact))

    def local_path(self, address: str) -> str | None:
        return str(self.download.path) if self._is_all_here else None

    def served_path(self, address: str) -> str:
        """Give a path that is good in this process, for as long as the store exists."""
        _SERVED[str(id(self))] = self
        return f"{_PROTOCOL}://{id(self)}"

    def serve(self, engine: Engine) -> None:
        with _LOCK:
            if not engine.connection.filesystem_is_registered(_PROTOCOL):
                engine.connection.register_filesystem(_RemoteFiles())

    def expect_opening(self) -> None:
        """Request the file's start and end, or all of it if little lies between them."""
        size = self._status.size
        if self._download:  # That has been done, or other bytes are wanted.
            return
        if size <= START + SMALLEST_PIECE + END:
            self.download.keep(0, size)
        else:
            self.download.keep(0, START)
            self.download.keep(size - END, size)

    def fetch(self, engine: Engine, wanted: range) -> Callable[[], None]:
        """Request the bytes if the disk has room. Once all have come, the file has a local path."""
        if not self.download.is_alive:  # On a worker, the bytes last as long as the task.
            self._engine, self._download, self._is_all_here = engine, None, False
        pieces = self.download.keep(wanted.start, wanted.stop)

        def wait() -> None:
            for piece in pieces or ():
                outcome_of(piece.request, engine)
            if pieces is not None and len(wanted) == self._status.size:
                self._is_all_here = True

        return wait

    @classmethod
    def check_unchanged(cls, files: Sequence[File]) -> None:
        """Raise if a file has changed, by repeating the searches that found them.

        A lone file is first asked for by itself, since its listing may be long. That can only
        clear it: some file systems spell a time in one way in a listing, and in another for a file.
        """
        stores = [cast(Remote, file.store) for file in files]
        first = stores[0]
        if len(stores) == 1:
            alone = Search(first._search.server, first._key, "file")
            if run_searches([alone], first._engine)[alone].get(first._key) == first._status:
                return
        now = run_searches({store._search for store in stores}, first._engine)
        for file, store in zip(files, stores, strict=True):
            if now[store._search].get(store._key) != store._status:
                raise changed(file.name)


class _RemoteFiles(AbstractFileSystem):  # type: ignore[misc]
    """The file system of fsspec that DuckDB calls for a `served_path`."""

    protocol = _PROTOCOL

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self._open(path).seek(0, 2)}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, **_: Any) -> BinaryIO:
        """Open a file without reading ahead, since DuckDB asks for just the ranges it needs."""
        return _SERVED[self._strip_protocol(path)].open(path, exact=True)
