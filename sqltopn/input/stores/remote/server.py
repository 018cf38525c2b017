"""What we ask of a server, and how to ask it of any file system that fsspec has."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import fsspec

from sqltopn.errors import InputError, missing_extra
from sqltopn.input.stores.base import Fingerprint
from sqltopn.input.stores.remote.url import Url

# What file systems call that which changes with an object's bytes, and the time of that change.
_VERSIONS = ("generation", "etag", "ETag", "version_id", "sha", "blob_id")
_TIMES = ("mtime", "modificationTime", "last_modified", "updated", "modify", "created")
_IN_THE_EXTRA = ("s3", "s3a", "http", "https")


class Status(NamedTuple):
    """A `stamp` that is no `version`, such as a time in seconds, can miss a change."""

    size: int
    version: str | None = None
    stamp: str | None = None

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.size, self.version)


# Each file's status, or None for a folder, by its path below the folder that was listed.
Entries = dict[str, Status | None]


@dataclass(frozen=True)
class Server:
    """Each method makes one attempt. The `url` is any on this server."""

    # Whether `read` fails if the object has changed.
    checks_its_reads: ClassVar[bool] = False
    # Whether one listing can hold all that is below a folder.
    lists_deep: ClassVar[bool] = False

    url: Url

    @property
    def system_class(self) -> Any:
        scheme = self.url.scheme
        try:
            return fsspec.get_filesystem_class(scheme)
        except ValueError:
            raise InputError(f"{self.url.root}: fsspec knows no protocol called {scheme}") from None
        except ImportError as error:
            if scheme in _IN_THE_EXTRA:
                message = missing_extra(f"{scheme}://", f"a package ({error.__cause__})", "remote")
                raise InputError(message) from None
            raise InputError(f"{scheme}:// needs another package: {error}") from None

    def system(self, **options: Any) -> Any:
        """fsspec keeps it for the next call; for each thread its own, unless they can share it."""
        in_url = self.system_class._get_kwargs_from_urls(self.url.secret)
        if self.url.login and not in_url and self.url.scheme not in ("http", "https"):
            raise InputError(
                f"{self.url.root}: this protocol takes no credentials in the URL.\n"
                "Set them as for the store's own tools."
            )
        return self.system_class(**in_url, **options)

    def _path(self, key: str) -> str:
        return str(self.system_class._strip_protocol(self.url.root + key))

    def _afresh(self) -> Any:
        system = self.system()
        system.invalidate_cache()
        return system

    def status(self, key: str) -> Status | None:
        """None for a folder."""
        return _status_in(self._afresh().info(self._path(key)))

    def page(self, folder: str, deep: bool, after: str | None) -> tuple[Entries, str | None]:
        """Some entries of a folder, and where the next page starts if there is one."""
        system, path, entries = self._afresh(), self._path(folder), Entries()
        for info in system.ls(path, detail=True):
            name = info["name"].rstrip("/")
            if name.strip("/") != path.strip("/"):  # A file, or a folder's marker, lists itself.
                is_link = info["type"] not in ("file", "directory")
                entries[name.rpartition("/")[2]] = _status_in(
                    system.info(name) if is_link else info
                )
        return entries, None

    def read(self, key: str, status: Status, start: int, end: int) -> bytes:
        return bytes(self.system().cat_file(self._path(key), start=start, end=end))


def _status_in(info: dict[str, Any]) -> Status | None:
    if info["type"] == "directory":
        return None
    version = next((str(info[name]) for name in _VERSIONS if info.get(name)), None)
    time = next((str(info[name]) for name in _TIMES if info.get(name)), None)
    return Status(int(info["size"]), version, version or time)
