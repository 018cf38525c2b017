"""The three things that we ask of a server: a file's status, a listing, and a range of bytes."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

import fsspec
from fsspec.asyn import sync
from fsspec.implementations.arrow import ArrowFSWrapper

from sqltopn.errors import InputError
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import changed
from sqltopn.stores.remote.failures import CutShort, Missing, bad_status_in, with_retries
from sqltopn.stores.remote.requests import AT_ONCE, outcome_of, submit
from sqltopn.stores.remote.url import Url

# Each file system has its own names for an object's version and its modification time.
_VERSIONS = ("generation", "etag", "ETag", "version_id", "sha", "blob_id")
_TIMES = ("mtime", "modificationTime", "last_modified", "updated", "modify", "created")

# What a search asks about: one file, what a folder holds, or all that is below a folder.
Scope = Literal["file", "folder", "all below"]


class Status(NamedTuple):
    """What a server says of a file.

    A `version` changes whenever the bytes do. Without one, the `stamp` is the next best thing. That
    may be a time in seconds, which can miss a change, and so must not key a cache.
    """

    size: int
    version: str | None = None
    stamp: str | None = None


class Server:
    """Any file system of fsspec, whose files are known by their keys: their paths below the host.

    `status`, `entries` and `read` make one attempt each. `Search` and `read_range` retry them.
    """

    # Whether `read` fails if the object has changed.
    checks_its_reads: ClassVar[bool] = False
    # Whether one listing can hold all that is below a folder.
    lists_deep: ClassVar[bool] = False

    def __init__(self, url: Url) -> None:
        self.url = url

    @property
    def system_class(self) -> Any:
        """The class that fsspec has for the URL's protocol."""
        scheme = self.url.scheme
        try:
            return fsspec.get_filesystem_class(scheme)
        except ValueError:
            raise InputError(f"{self.url.root}: fsspec knows no protocol called {scheme}") from None
        except ImportError as error:
            raise InputError(f"{scheme}:// needs another package: {error}") from None

    def system(self, **options: Any) -> Any:
        """Give fsspec's file system. It caches the instance, and with it the connections."""
        in_url = self.system_class._get_kwargs_from_urls(self.url.secret)
        if self.url.login and not in_url and self.url.scheme not in ("http", "https"):
            raise InputError(
                f"{self.url.root}: this protocol takes no credentials in the URL.\n"
                "Set them as for the store's own tools."
            )
        return self.system_class(**in_url, **options)

    def name_of(self, key: str) -> str:
        """Give the URL by which messages know a file or folder."""
        return replace(self.url, key=key).shown

    def _path(self, key: str) -> str:
        """Spell a key as the file system does."""
        return str(self.system_class._strip_protocol(self.url.root + key))

    def status(self, key: str) -> Status | None:
        """Ask for a file's status, which is None for a folder."""
        system = self.system()
        system.invalidate_cache()
        return _status_in(system.info(self._path(key)))

    def entries(self, folder: str, deep: bool) -> Iterator[tuple[str, Status | None]]:
        """List a folder: each key with its status. A folder's ends in a slash, and has none."""
        system, path = self.system(), self._path(folder)
        system.invalidate_cache()
        # fsspec's `find` would pass over a folder that it fails to list.
        for info in system.ls(path, detail=True):
            name = info["name"].rstrip("/")
            if name.strip("/") != path.strip("/"):  # A file, or a folder's marker, lists itself.
                is_link = info["type"] not in ("file", "directory")
                status = _status_in(system.info(name) if is_link else info)
                yield folder + name.rpartition("/")[2] + ("" if status else "/"), status

    def read(self, key: str, status: Status, start: int, end: int) -> bytes:
        """Fetch a range of the file that had this status."""
        system = self.system()
        # For a range that starts at 0, these would open a stream that cannot seek, and then seek.
        options = {"seekable": True} if isinstance(system, ArrowFSWrapper) else {}
        return bytes(system.cat_file(self._path(key), start=start, end=end, **options))


class S3(Server):
    """Amazon's S3 and its likes, which list a whole prefix at once and can pin a version."""

    checks_its_reads = True
    lists_deep = True

    def system(self, **options: Any) -> Any:
        """Give a file system that makes each request once, and remembers no listing."""
        # Our callers retry. Left alone, s3fs and botocore would each multiply the tries.
        config = {"max_pool_connections": AT_ONCE, "retries": {"total_max_attempts": 1}}
        config |= fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
        system = super().system(config_kwargs=config, use_listings_cache=False)
        system.retries = 1
        return system

    def entries(self, folder: str, deep: bool) -> Iterator[tuple[str, Status | None]]:
        """List a prefix by the call behind `ls`, which would look further afield if it is empty."""
        system, bucket, delimiter = self.system(), self.url.host, "" if deep else "/"
        for info in sync(system.loop, system._lsdir, bucket, prefix=folder, delimiter=delimiter):
            name = info["name"] + ("/" if info["type"] == "directory" else "")
            status = None if name.endswith("/") else _status_in(info)
            yield name.removeprefix(f"{bucket}/"), status

    def read(self, key: str, status: Status, start: int, end: int) -> bytes:
        """Fetch a range of just the version that was listed.

        s3fs's own files would pin the ETag of a HEAD request of their own.
        """
        system = self.system()
        request = {"Bucket": self.url.host, "Key": key, "Range": f"bytes={start}-{end - 1}"}
        request |= {"IfMatch": status.version} if status.version else {}
        try:
            response = system.call_s3("get_object", **request)
        except OSError as failure:
            if (refusal := bad_status_in(failure)) and refusal.status in (404, 412, 416):
                raise changed(self.url.root + key) from None
            raise
        try:
            if _version_in(response) != status.version:  # Some servers ignore IfMatch.
                raise changed(self.url.root + key)
            return bytes(sync(system.loop, response["Body"].read))
        finally:
            system.loop.call_soon_threadsafe(response["Body"].close)


class Search(NamedTuple):
    """One question about what a server has. The key of a folder ends in a slash, or is empty."""

    server: Server
    key: str
    scope: Scope

    def entries(self, engine: Engine | None) -> dict[str, Status | None]:
        """Ask, with retries. Give each key that was found with its status, or None for a folder."""
        server, key, scope = self

        def attempt() -> dict[str, Status | None]:
            if scope == "file":
                return {key: server.status(key)}
            return dict(server.entries(key, deep=scope == "all below"))

        try:
            return with_retries(engine, server.name_of(key), attempt)
        except Missing:
            if scope != "file" and server.lists_deep:  # It has no folders, so it lacks the bucket.
                raise
            return {}


def run_searches(
    searches: Collection[Search], engine: Engine | None
) -> dict[Search, dict[str, Status | None]]:
    """Run the searches side by side. A failure drops those that have not started."""
    tasks = {search: submit(partial(search.entries, engine)) for search in searches}
    try:
        return {search: outcome_of(task, engine) for search, task in tasks.items()}
    finally:
        for task in tasks.values():
            task.cancel()


def read_range(
    engine: Engine | None, server: Server, key: str, status: Status, start: int, end: int
) -> bytes:
    """Fetch a range, with retries. A server that sends less is asked for the rest."""

    def attempt() -> bytes:
        data = server.read(key, status, start, end)
        if not 0 < len(data) <= end - start:
            raise CutShort
        return data

    parts = []
    while start < end:
        parts.append(with_retries(engine, server.name_of(key), attempt))
        start += len(parts[-1])
    return b"".join(parts)


def _status_in(info: dict[str, Any]) -> Status | None:
    """Read a status from what fsspec says of a path. A folder has none."""
    if info["type"] == "directory":
        return None
    version = _version_in(info)
    time = next((str(info[name]) for name in _TIMES if info.get(name)), None)
    return Status(int(info["size"]), version, version or time)


def _version_in(info: dict[str, Any]) -> str | None:
    """Find a version, and put it in quotes. Some servers have those in only some answers."""
    version = next((str(info[name]).strip('"') for name in _VERSIONS if info.get(name)), None)
    return version and f'"{version}"'
