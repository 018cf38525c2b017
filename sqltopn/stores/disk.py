"""This machine's files, folders, globs and pipes."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from sqltopn.errors import InputError
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import CHUNK, File, Fingerprint, Store, changed
from sqltopn.stores.folders import Finding, Listing
from sqltopn.stores.picks import split_pick
from sqltopn.stores.trees import Tree

STDIN = "-"
# A seal covers so many bytes at each end of a file.
_SEALED = 2**12


@dataclass(frozen=True)
class DiskVersion:
    """A file's times in nanoseconds, and its inode.

    Only the cache goes by all three. A run compares just the first, since chmod or a new link
    moves `changed`, and a shared disk may show each machine other inodes.
    """

    modified: int
    changed: int = field(compare=False)
    inode: int = field(compare=False)


class _DiskTree(Tree):
    """The folders of this machine."""

    def exists(self, path: str) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            return bool(os.lstat(path))
        return False

    def names(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            return os.listdir(folder or ".")
        return []

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def file_size(self, path: str) -> int | None:
        status = os.stat(path)
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    def read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def shows_folder(self, path: str) -> bool:
        return os.access(path + "/", os.R_OK)

    def real(self, path: str) -> str:
        return os.path.realpath(path)


def _listing(path: str) -> Listing:
    """List a path's files.

    No shell has expanded the ~ of a path that was quoted, and a.zip/ stands for a.zip.
    """
    meant = path if os.path.lexists(path) else os.path.expanduser(path).rstrip("/")
    return Listing(_DiskTree(), meant)


def files_on_disk(engine: Engine, path: str, finding: Finding) -> Iterator[File]:
    """Yield the files of a path. Standard input and other pipes are copied as they are found."""
    if path == STDIN:
        yield finding.once(_identity(os.stat(0)), partial(_spooled, engine, "stdin", 0))
        return
    listing = _listing(path)
    listing.require_safe_files(finding)

    def opened(name: str, real_path: str, mode: int) -> File:
        is_pipe = not stat.S_ISREG(mode)
        file = _spooled(engine, name, name) if is_pipe else _in_place(engine, name, real_path)
        return replace(file, folders=listing.partitions_of(name))

    for name, real_path in listing.files.items():
        engine.check()
        status = os.stat(name)
        yield finding.once(_identity(status), partial(opened, name, real_path, status.st_mode))


def would_find(path: str, output: str) -> bool:
    """Tell whether a path, as a user gave it, will stand for the output once that is written."""
    listing = _listing(path)
    listings = [listing] if listing.files else [listing, _listing(split_pick(path)[0])]
    return path != STDIN and any(one.would_take(output) for one in listings)


class Disk(Store):
    """This machine's files, whose addresses are their real paths. There is only one, DISK."""

    def __reduce__(self) -> str:
        """Unpickle as the worker's own DISK, so that equal files stay equal."""
        return "DISK"

    @classmethod
    def check_unchanged(cls, files: Sequence[File]) -> None:
        for file in files:
            try:
                now = DISK.fingerprint(file.address)
            except OSError as error:
                raise InputError(
                    f"{file.name}: cannot see {file.address}: {error.strerror}"
                ) from None
            if now != file.fingerprint:
                raise changed(file.name)

    def fingerprint(self, address: str) -> Fingerprint:
        """Give the file's size and version as they are now."""
        status = os.stat(address)
        version = DiskVersion(status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        return Fingerprint(status.st_size, version)

    def open(self, address: str) -> BinaryIO:
        return open(address, "rb", buffering=0)

    def local_path(self, address: str) -> str:
        return address


DISK = Disk()


def _identity(status: os.stat_result) -> tuple[int, int]:
    """Give what all names of one file or pipe have in common."""
    return status.st_dev, status.st_ino


def scratch_file(name: str, path: Path) -> File:
    """Give a file of the scratch folder the name that messages are to use."""
    return File(name, DISK, str(path), DISK.fingerprint(str(path)), temporary=True)


def private_copy(engine: Engine, name: str, chunks: Iterable[bytes]) -> File:
    """Write the bytes to a file that lasts as long as the engine."""
    path = engine.scratch.new_path()
    with path.open("wb") as copy:
        for chunk in chunks:
            engine.check()
            copy.write(chunk)
    return scratch_file(name, path)


def _in_place(engine: Engine, name: str, path: str) -> File:
    """Give an ordinary file, which is read where it lies."""
    if path.isprintable() and "\\" not in path:
        fingerprint = DISK.fingerprint(path)
        return File(name, DISK, path, fingerprint, seal=_seal(path, fingerprint.size))
    link = engine.scratch.new_path()  # DuckDB cannot be told an odd path, but follows a link.
    link.symlink_to(path)
    return scratch_file(name, link)


def has_grown(file: File) -> bool:
    """Tell whether bytes were added to the file's end, and its seal still holds."""
    with suppress(OSError):
        is_longer = file.seal is not None and os.stat(file.address).st_size > file.size
        return is_longer and _seal(file.address, file.size) == file.seal
    return False


def _seal(path: str, size: int) -> int | None:
    """Compute a checksum of the first and last of a file's `size` bytes.

    It tells growth from other changes. To read all of the file for that would slow every run.
    """
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        first = file.read(min(size, _SEALED))
        last = os.pread(file.fileno(), _SEALED, size - _SEALED) if size > _SEALED else b""
        return crc32(first + last)
    return None  # Whoever needs its bytes will say that they cannot be read.


def _spooled(engine: Engine, name: str, path_or_descriptor: str | int) -> File:
    """Copy a pipe to a file, since it can be read only once, and a run may need several passes."""
    with open(path_or_descriptor, "rb", buffering=0, closefd=path_or_descriptor != 0) as pipe:
        return private_copy(engine, name, iter(lambda: pipe.read(CHUNK), b""))
