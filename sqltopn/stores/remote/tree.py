"""A server's folders, listed in as few requests as will do. Paths are URLs without credentials."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.runtime.engine import Engine
from sqltopn.stores.folders import WILDCARD, Tree
from sqltopn.stores.remote.failures import CutShort, Missing, Refused, with_retries
from sqltopn.stores.remote.requests import for_each, outcome_of, submit
from sqltopn.stores.remote.server import Server, Status


class Search(NamedTuple):
    """One listing of a folder, whose key ends in a slash unless it is the root."""

    server: Server
    folder: str
    deep: bool

    def entries(self, engine: Engine | None) -> dict[str, Status | None]:
        """Run the listing: each path below the folder with its status, or None for a folder."""
        server, name = self.server, self.server.url.root + self.folder
        try:
            return with_retries(engine, name, lambda: dict(server.entries(self.folder, self.deep)))
        except Missing:
            if server.lists_deep:  # An object store has no folders, so it is the bucket.
                raise
            return {}


class Found(NamedTuple):
    """A file, and the listing that showed it, if one did."""

    key: str
    status: Status
    search: Search | None = None


def status_of(engine: Engine | None, server: Server, key: str, name: str) -> Status | None:
    """Ask for the status of a file. It is None if the key is missing or a folder."""
    with suppress(Missing):
        return with_retries(engine, name, partial(server.status, key))
    return None


def read_range(
    engine: Engine | None, name: str, server: Server, found: Found, start: int, end: int
) -> bytes:
    """Fetch a range, with retries. A server that sends less is asked for the rest."""

    def attempt() -> bytes:
        data = server.read(found.key, found.status, start, end)
        if not 0 < len(data) <= end - start:
            raise CutShort
        return data

    parts = []
    while start < end:
        parts.append(with_retries(engine, name, attempt))
        start += len(parts[-1])
    return b"".join(parts)


class RemoteTree(Tree):
    """The folders of one server. It remembers every listing, to spare requests."""

    def __init__(self, engine: Engine, server: Server) -> None:
        self._engine, self._server, self._root = engine, server, server.url.root
        # What the listings have shown so far, by key.
        self._files: dict[str, Found] = {}
        self._folders: set[str] = set()
        # The names in each folder that has been listed.
        self._names: dict[str, set[str]] = {}

    def file(self, path: str) -> Found:
        """Give a file that has been seen."""
        return self._files[self._key(path)]

    def _key(self, path: str) -> str:
        return path[len(self._root) :].rstrip("/")

    def rooted(self, glob: str) -> tuple[str, str]:
        """Start below the last folder without wildcards: we may have no right to list above."""
        fixed = WILDCARD.split(self._key(glob))[0]
        start = len(self._root) + fixed.rfind("/") + 1
        return glob[:start], glob[start:]

    def exists(self, path: str) -> bool:
        """Tell whether it is a file or a folder. It is first asked for as a file."""
        key = self._key(path)
        if not key or path.endswith("/") or self._is_known(key):
            return self.is_folder(path) or (key in self._files and not path.endswith("/"))
        is_glob = WILDCARD.search(key)
        try:
            request = submit(partial(status_of, self._engine, self._server, key, self._root + key))
            status = outcome_of(request, self._engine)
        except Refused:  # A policy that allows data/* denies an object called data.
            if not self.shows_folder(path) and not is_glob:
                raise
            status = None
        # Some tools mark a folder with an empty object of its name.
        if status and (status.size or not self.shows_folder(path)):
            self._files[key] = Found(key, status)
            return True
        return self.shows_folder(path) if is_glob else self.is_folder(path)

    def _is_known(self, key: str) -> bool:
        """Tell whether a listing has shown what the key is, or that there is no such thing."""
        if key in self._files or key in self._folders or key in self._names:
            return True
        parent = key.rpartition("/")[0]
        return bool(key) and (parent in self._names or self._is_absent(parent))

    def _is_absent(self, folder: str) -> bool:
        """Tell whether a listing has shown that there is no such folder."""
        return self._is_known(folder) and folder not in self._folders

    def is_folder(self, path: str) -> bool:
        if not self._is_known(key := self._key(path)):
            self._list([key], deep=True)
        return not key or key in self._folders

    def is_file(self, path: str) -> bool:
        return self._key(path) in self._files

    def has_bytes(self, path: str) -> bool:
        return self.file(path).status.size > 0

    def read(self, path: str) -> bytes:
        found = self.file(path)
        read = partial(read_range, self._engine, path, self._server, found, 0, found.status.size)
        return outcome_of(submit(read), self._engine)

    def names(self, folder: str) -> list[str]:
        if (key := self._key(folder)) not in self._names:
            self._list([key], deep=False)
        return list(self._names[key])

    def shows_folder(self, path: str) -> bool:
        """Tell whether it is a folder that we may list. That takes at most one shallow listing."""
        with suppress(Refused, Missing):
            if path.startswith(self._root):
                if not self._is_known(key := self._key(path)):
                    self._list([key], deep=False)
                return key in self._folders
        return False

    def look_ahead(self, paths: Sequence[str]) -> None:
        """List at once those of the paths that may be folders."""
        keys = (self._key(path) for path in paths)
        self._list([k for k in keys if k not in self._names and not self._is_absent(k)], deep=True)

    def _list(self, keys: Sequence[str], deep: bool) -> None:
        """List these folders side by side: `deep` to the bottom, if the server can."""
        deep = deep and self._server.lists_deep
        searches = [Search(self._server, _join(key, ""), deep) for key in keys]
        found = for_each(lambda search: search.entries(self._engine), searches, self._engine)
        for key, search, entries in zip(keys, searches, found, strict=True):
            self._names[key] = set()
            for below, status in entries.items():
                self._folders.add(key)
                file = status and Found(search.folder + below, status, search)
                self._enter(key, below, file, deep)

    def _enter(self, folder: str, below: str, file: Found | None, deep: bool) -> None:
        """Note an entry at the path `below` a listed folder, and the folders on the way to it."""
        steps = (below if file else below.removesuffix("/")).split("/") if below else []
        for depth, step in enumerate(steps, 1):
            name = step or "%2F"  # A key may have two slashes in a row.
            self._names[folder].add(name)
            folder = _join(folder, name)
            if file and depth == len(steps):
                self._files[folder] = file
            else:
                self._folders.add(folder)
                if deep:
                    self._names.setdefault(folder, set())
            # An empty object of a folder's name only marks the folder.
            twin = self._files.pop(folder, None) if folder in self._folders else None
            if twin and twin.status.size:
                raise InputError(
                    f"{self._root}{folder} is both an object and a folder.\n"
                    "Name each on its own, the folder with a slash at its end."
                )


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
