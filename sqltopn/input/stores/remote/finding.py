"""The files that a URL stands for."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqltopn.errors import InputError
from sqltopn.input.stores.base import File
from sqltopn.input.stores.disk import scratch_file
from sqltopn.input.stores.folders import Listing
from sqltopn.input.stores.held import Held
from sqltopn.input.stores.remote.failures import CutShort, persistently
from sqltopn.input.stores.remote.requests import outcome_of, submit
from sqltopn.input.stores.remote.server import S3, Server, Status
from sqltopn.input.stores.remote.store import START, Remote
from sqltopn.input.stores.remote.tree import Found, RemoteTree
from sqltopn.input.stores.remote.url import Url
from sqltopn.input.stores.remote.web import Response, Web
from sqltopn.runtime.engine import Engine

# A copy up to this size can be sent to a worker. For a larger one they need our disk.
_MOST_SENT = 2**26


def find(engine: Engine, path: str, found: set[Hashable], skipped: list[str]) -> Iterator[File]:
    url = Url.parse(path)
    if url.scheme in ("http", "https"):
        if url.shown not in found:
            found.add(url.shown)
            yield _on_the_web(engine, Web(url))
        return
    server = (S3 if url.scheme in ("s3", "s3a") else Server)(replace(url, key=""))
    tree = RemoteTree(engine, server)
    listing = Listing.of(tree, url.plain)
    listing.require_safe_files(url.plain, is_only_path=not found)
    skipped += listing.skipped
    for listed in listing.files:
        one = tree.file(listed)
        if (name := url.root + one.key) not in found:
            found.add(name)
            store, folders = Remote(name, server, one, engine), listing.partitions_of(listed)
            yield File(name, store, name, one.status.fingerprint, folders=folders)


def _on_the_web(engine: Engine, web: Web) -> File:
    """A server that cannot give ranges of one version is read once, like a pipe."""
    name, copy = web.url.shown, engine.scratch.new_path()
    copy.touch()
    request = submit(partial(persistently, engine, name, partial(_start_or_all, engine, web, copy)))
    if not (status := outcome_of(request, engine)):
        is_small = copy.stat().st_size <= _MOST_SENT
        return Held(copy).file(name) if is_small else scratch_file(name, copy)
    store = Remote(name, web, Found(web.url.key, status), engine)
    store.download.seed(0, copy.read_bytes())
    copy.unlink()
    return File(name, store, name, status.fingerprint)


def _start_or_all(engine: Engine, web: Web, copy: Path) -> Status | None:
    """Copy the file's start and give its status; or else copy all of it."""

    def save(response: Response) -> None:
        with copy.open("r+b") as file:
            file.truncate()
            for chunk in response.chunks():
                engine.check()
                file.write(chunk)

    with web.get(range(START)) as response:
        if response.is_page and web.url.plain.endswith("/"):
            raise InputError(
                f"{web.url.shown}: this is a web page. HTTP has no folders; give each file's URL."
            )
        if response.status or response.is_whole:
            save(response)
            if response.status and copy.stat().st_size != min(START, response.status.size):
                raise CutShort
            return response.status
    with web.get(None) as response:
        save(response)
    return None
