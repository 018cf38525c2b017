"""This machine's files, folders, globs and pipes."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import CHUNK, File, Finding, Fingerprint, Place, Store
from sqltopn.stores.folders import Listing
from sqltopn.stores.picks import split_pick
from sqltopn.stores.tree import DiskTree

STDIN = "-"
_TREE = DiskTree()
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


@dataclass(frozen=True)
class Disk(Place, Store):
    def holds(self, path: str) -> bool:
        return True

    def find(self, engine: Engine, path: str, finding: Finding) -> Iterator[File]:
        listing = Listing(_TREE, path, files=[path]) if path == STDIN else Listing.of(_TREE, path)
        listing.require_safe_files(path, finding)

        def opened(name: str, real_path: str, mode: int) -> File:
            in_place = name != STDIN and stat.S_ISREG(mode)
            file = _in_place(engine, name, real_path) if in_place else _spooled(engine, name)
            folders = listing.partitions_of(name)
            return replace(file, folders=folders) if folders else file

        for name, real_path in zip(listing.files, listing.real_paths, strict=True):
            engine.check()
            status = os.stat(0 if name == STDIN else name)
            identity = status.st_dev, status.st_ino
            yield finding.once(identity, partial(opened, name, real_path, status.st_mode))

    def would_find(self, path: str, output: str) -> bool:
        listing = Listing.of(_TREE, path)
        listings = [listing] if listing.files else [listing, Listing.of(_TREE, split_pick(path)[0])]
        return path != STDIN and any(one.would_take(output) for one in listings)

    def fingerprint(self, address: str) -> Fingerprint:
        status = os.stat(address)
        version = DiskVersion(status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        return Fingerprint(status.st_size, version)

    def open(self, address: str) -> BinaryIO:
        return open(address, "rb", buffering=0)

    def local_path(self, address: str) -> str:
        return address


DISK = Disk()


def scratch_file(name: str, path: Path) -> File:
    return File(name, DISK, str(path), DISK.fingerprint(str(path)), temporary=True)


def private_copy(engine: Engine, name: str, chunks: Iterable[bytes]) -> File:
    """The bytes as a file that lasts as long as the engine."""
    path = engine.scratch.new_path()
    with path.open("wb") as copy:
        for chunk in chunks:
            engine.check()
            copy.write(chunk)
    return scratch_file(name, path)


def _in_place(engine: Engine, name: str, path: str) -> File:
    if path.isprintable() and "\\" not in path:
        fingerprint = DISK.fingerprint(path)
        return File(name, DISK, path, fingerprint, seal=_seal(path, fingerprint.size))
    link = engine.scratch.new_path()  # DuckDB cannot be told such a path.
    link.symlink_to(path)
    return scratch_file(name, link)


def has_grown(file: File) -> bool:
    """Whether bytes were added to its end, and those that its seal covers are as they were."""
    with suppress(OSError):
        is_longer = file.seal is not None and os.stat(file.address).st_size > file.size
        return is_longer and _seal(file.address, file.size) == file.seal
    return False


def _seal(path: str, size: int) -> int | None:
    """To read all of the file for this would slow every run."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return None  # Whoever needs its bytes will say so.
    try:
        last = os.pread(descriptor, _SEALED, size - _SEALED) if size > _SEALED else b""
        return crc32(os.pread(descriptor, min(size, _SEALED), 0) + last)
    finally:
        os.close(descriptor)


def _spooled(engine: Engine, name: str) -> File:
    """A pipe can be read only once, and a run may need several passes."""
    with open(0 if name == STDIN else name, "rb", buffering=0, closefd=name != STDIN) as pipe:
        chunks = iter(lambda: pipe.read(CHUNK), b"")
        return private_copy(engine, "stdin" if name == STDIN else name, chunks)
