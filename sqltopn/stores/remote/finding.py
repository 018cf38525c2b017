"""The files that a URL stands for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.tasks import in_background
from sqltopn.stores.base import File, Finding
from sqltopn.stores.folders import Listing
from sqltopn.stores.remote.requests import outcome_of
from sqltopn.stores.remote.server import S3, Server
from sqltopn.stores.remote.store import Remote
from sqltopn.stores.remote.tree import RemoteTree
from sqltopn.stores.remote.url import Url
from sqltopn.stores.remote.web import web_file


def find(engine: Engine, path: str, finding: Finding) -> Iterator[File]:
    url = Url.parse(path)
    if url.scheme in ("http", "https"):
        ask = partial(web_file, engine, url)
        yield finding.once(url.shown, lambda: outcome_of(in_background(ask), engine))
        return
    server = (S3 if url.scheme in ("s3", "s3a") else Server)(replace(url, key=""))
    tree = RemoteTree(engine, server)
    listing = Listing.of(tree, url.plain)
    listing.require_safe_files(url.plain, finding)
    for listed in listing.files:
        one = tree.file(listed)
        name, folders = url.root + one.key, listing.partitions_of(listed)
        store = Remote(name, server, one, engine)
        file = partial(File, name, store, name, one.status.fingerprint, folders=folders)
        yield finding.once(name, file)
