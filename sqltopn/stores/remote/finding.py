"""The files that a URL stands for. A server's folders are listed in as few requests as will do."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.tasks import in_background
from sqltopn.stores.base import File
from sqltopn.stores.folders import Finding, Listing
from sqltopn.stores.picks import WILDCARD
from sqltopn.stores.remote.failures import Refused
from sqltopn.stores.remote.requests import outcome_of
from sqltopn.stores.remote.server import S3, Scope, Search, Server, run_searches
from sqltopn.stores.remote.store import Remote
from sqltopn.stores.remote.url import Url
from sqltopn.stores.remote.web import web_file
from sqltopn.stores.trees import NAMELESS, ListedTree


def files_at_url(engine: Engine, path: str, finding: Finding) -> Iterator[File]:
    """Yield the one file of an HTTP URL, or those of any other file, folder or glob."""
    url = Url.parse(path)
    if url.scheme in ("http", "https"):
        ask = partial(web_file, engine, url)
        yield finding.once(url.shown, lambda: outcome_of(in_background(ask), engine))
        return
    server = (S3 if url.scheme in ("s3", "s3a") else Server)(replace(url, key=""))
    tree = _RemoteTree(engine, server)
    listing = Listing(tree, url.plain)
    listing.require_safe_files(finding)
    for listed in listing.files:
        file = tree.files[listed]
        yield finding.once(file.name, partial(replace, file, folders=listing.partitions_of(listed)))


class _RemoteTree(ListedTree):
    """The folders of one server, as far as it has been asked. Paths are URLs without secrets."""

    def __init__(self, engine: Engine, server: Server) -> None:
        super().__init__(server.url.root)
        self._engine, self._server = engine, server
        # The folders that have been listed, each with how far down.
        self._listed: dict[str, Scope] = {}

    def exists(self, path: str) -> bool:
        """Tell whether it is a file or a folder. It is first asked for as a file."""
        try:
            if not path.endswith("/") and not self._is_listed(os.path.dirname(path)):
                self._ask_for_file(path)
            if not self.file_size(path):  # An empty object may only mark a folder.
                self.look_ahead([path])
        except Refused:
            # A policy that allows data/* denies an object called data, and may deny any listing.
            if not (self.shows_folder(path) or path in self.files or WILDCARD.search(path)):
                raise
        return super().exists(path)

    def names(self, folder: str) -> list[str]:
        self._list([folder], "folder")
        return super().names(folder)

    def shows_folder(self, path: str) -> bool:
        with suppress(Refused):
            if path.startswith(self.root):
                self.look_ahead([path])
                return self.is_folder(path)
        return False

    def look_ahead(self, folders: Sequence[str]) -> None:
        """List the folders side by side: to the bottom, if the server can."""
        self._list(folders, "all below" if self._server.lists_deep else "folder")

    def _list(self, paths: Sequence[str], scope: Scope) -> None:
        """List those of the paths that may be folders, unless that has been done."""
        folders = [path for path in map(self.real, paths) if not self._is_listed(path)]
        searches = {self._search(f"{folder}/", scope): folder for folder in folders}
        for search, entries in run_searches(searches, self._engine).items():
            for key, status in entries.items():
                file = status and Remote(search, key, status, self._engine).file()
                self.add(searches[search], key.removeprefix(search.key), file)
        self._listed |= dict.fromkeys(folders, scope)

    def _is_listed(self, folder: str) -> bool:
        """Tell whether a listing has shown all that is in a folder, or that there is none."""
        if os.path.dirname(folder) in self._listed and not self.is_folder(folder):
            return True
        above = accumulate(folder.split("/"), "{}/{}".format)
        return folder in self._listed or "all below" in map(self._listed.get, above)

    def _ask_for_file(self, path: str) -> None:
        """Note the file at the path, if the server has one."""
        search = self._search(path, "file")
        if status := run_searches([search], self._engine)[search].get(search.key):
            self.files[path] = Remote(search, search.key, status, self._engine).file()

    def _search(self, path: str, scope: Scope) -> Search:
        return Search(self._server, path.removeprefix(self.root).replace(NAMELESS, ""), scope)
