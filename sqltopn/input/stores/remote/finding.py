"""The files that a URL stands for."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from sqltopn.input.stores.base import File
from sqltopn.input.stores.folders import Listing
from sqltopn.input.stores.remote.requests import outcome_of
from sqltopn.input.stores.remote.server import S3, Server
from sqltopn.input.stores.remote.store import Remote
from sqltopn.input.stores.remote.tree import RemoteTree
from sqltopn.input.stores.remote.url import Url
from sqltopn.input.stores.remote.web import web_file
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.tasks import in_background


def find(engine: Engine, path: str, found: set[Hashable], skipped: list[str]) -> Iterator[File]:
    url = Url.parse(path)
    if url.scheme in ("http", "https"):
        if url.shown not in found:
            found.add(url.shown)
            yield outcome_of(in_background(partial(web_file, engine, url)), engine)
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
