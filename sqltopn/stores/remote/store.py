"""The store of one remote file."""

import operator
import threading
import weakref
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, BinaryIO, cast

from fsspec import AbstractFileSystem

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, Fingerprint, Partitions, Store, changed
from sqltopn.stores.remote.download import SMALLEST_PIECE, Download, DownloadStream
from sqltopn.stores.remote.requests import for_each, outcome_of
from sqltopn.stores.remote.server import Server, Status
from sqltopn.stores.remote.tree import Found, Search, read_range, status_of

# Opening a file reads about 64 KB at its start, and its last lines or its index.
START, END = 2**17, 2**16
# DuckDB reads remote Parquet through our code, at paths of this protocol, which hold no URL.
_PROTOCOL = "sqltopn-remote"
_SERVED: "weakref.WeakValueDictionary[str, Remote]" = weakref.WeakValueDictionary()
_LOCK = threading.Lock()


class Remote(Store):
    """The store of one file on a server. Its `name` is its URL without credentials."""

    is_remote = True

    def __init__(self, name: str, server: Server, found: Found, engine: Engine | None) -> None:
        self.name, self._server, self._found, self._engine = name, server, found, engine
        self._download: Download | None = None
        self._is_all_here = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a cluster's worker none of the bytes. It fetches what it needs."""
        return Remote, (self.name, self._server, self._found, None)

    def file(self, folders: Partitions = ()) -> File:
        """Give its file, as it was found."""
        return File(self.name, self, self.name, self._found.status.fingerprint, folders=folders)

    @property
    def checks_its_reads(self) -> bool:
        return self._server.checks_its_reads and self._found.status.stamp is not None

    @property
    def download(self) -> Download:
        if not self._download:
            fetch = partial(read_range, self._engine, self.name, self._server, self._found)
            self._download = Download(fetch, self._engine)
        return self._download

    def _status_now(self) -> Status | None:
        return status_of(self._engine, self._server, self._found.key, self.name)

    def fingerprint(self, address: str) -> Fingerprint:
        return (self._status_now() or Status(-1)).fingerprint

    def open(self, address: str, exact: bool = False) -> BinaryIO:
        """Open the file. An `exact` stream fetches no more than is read from it."""
        if not self._download:
            self.expect_opening()
        self.was_waited_for = True
        return cast(BinaryIO, DownloadStream(self.download, self._found.status.size, exact))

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
        size = self._found.status.size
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
            if pieces is not None and len(wanted) == self._found.status.size:
                self._is_all_here = True

        return wait

    @classmethod
    def check_unchanged(cls, files: Sequence[File]) -> None:
        """Raise if a file has changed. Those that one listing found are checked by one."""
        by_search: dict[Search | None, list[Remote]] = {}
        for store in (cast(Remote, file.store) for file in files):
            by_search.setdefault(store._found.search, []).append(store)
        checks: list[Callable[[], None]] = []
        for search, stores in by_search.items():
            if search and len(stores) > 1:
                checks.append(partial(cls._check_in_listing, search, stores))
            else:
                checks += [store._check for store in stores]
        for_each(operator.call, checks, cast(Remote, files[0].store)._engine)

    def _check(self) -> None:
        """Raise if this file has changed, going by a request for its status."""
        if self._status_now() != self._found.status:
            if not self._found.search:
                raise changed(self.name)
            # Some file systems spell a time in one way in a listing, and in another for one file.
            self._check_in_listing(self._found.search, [self])

    @staticmethod
    def _check_in_listing(search: Search, stores: Sequence["Remote"]) -> None:
        """Repeat a listing, and raise if it shows any of these files to have changed."""
        entries = search.entries(stores[0]._engine)
        for store in stores:
            if entries.get(store._found.key.removeprefix(search.folder)) != store._found.status:
                raise changed(store.name)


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
