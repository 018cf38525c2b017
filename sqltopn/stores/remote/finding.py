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


def files_at_url(engine: Engine, path: str, finding: Finding) -> Iterator[File]:
    """Yield the one file of an HTTP URL, or those of any other file, folder or glob."""
    url = Url.parse(path)
    if url.scheme in ("http", "https"):
        ask = partial(web_file, engine, url)
        yield finding.once(url.shown, lambda: outcome_of(in_background(ask), engine))
        return
    server = (S3 if url.scheme in ("s3", "s3a") else Server)(replace(url, key=""))
    tree = RemoteTree(engine, server)
    listing = Listing(tree, url.plain)
    listing.require_safe_files(finding)
    for listed in listing.files:
        found = tree.file(listed)
        store = Remote(url.root + found.key, server, found, engine)
        yield finding.once(store.name, partial(store.file, listing.partitions_of(listed)))
