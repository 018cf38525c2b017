"""This machine's files, folders, globs and pipes."""

import glob
import os
import stat
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sqltopn.errors import InputError
from sqltopn.input.stores.base import CHUNK, File, Fingerprint, Store
from sqltopn.runtime.engine import Engine

STDIN = "-"


@dataclass(frozen=True)
class Disk(Store):
    def holds(self, path: str) -> bool:
        return True

    def find(self, engine: Engine, path: str, found: set[Hashable]) -> Iterator[File]:
        names = _expand(path)
        if not names:
            raise InputError(f"{path}: no files found")
        for name in names:
            engine.check()
            status = os.stat(0 if name == STDIN else name)
            if (identity := (status.st_dev, status.st_ino)) not in found:
                found.add(identity)
                in_place = name != STDIN and stat.S_ISREG(status.st_mode)
                yield _in_place(engine, name) if in_place else _spooled(engine, name)

    def fingerprint(self, address: str) -> Fingerprint:
        status = os.stat(address)
        return Fingerprint(status.st_size, status.st_mtime_ns)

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


def _in_place(engine: Engine, name: str) -> File:
    path = os.path.realpath(name)
    if path.isprintable() and "\\" not in path:
        return File(name, DISK, path, DISK.fingerprint(path))
    link = engine.scratch.new_path()  # DuckDB cannot be told such a path.
    link.symlink_to(path)
    return scratch_file(name, link)


def _spooled(engine: Engine, name: str) -> File:
    """A pipe can be read only once, and a run may need several passes."""
    with open(0 if name == STDIN else name, "rb", buffering=0, closefd=name != STDIN) as pipe:
        chunks = iter(lambda: pipe.read(CHUNK), b"")
        return private_copy(engine, "stdin" if name == STDIN else name, chunks)


def _expand(path: str) -> list[str]:
    if path == STDIN:
        return [path]
    if os.path.lexists(path):
        return list(_walk(path, set())) if os.path.isdir(path) else [path]
    pattern = os.path.expanduser(path)
    names = []
    matches = sorted(glob.glob(pattern, recursive=True), key=len, reverse=True)
    # A link that loops makes ** find a file many times; keep its shortest name.
    for match in sorted({os.path.realpath(match): match for match in matches}.values()):
        # As in a folder, Hadoop's markers count only where the pattern spells them out.
        if f"/{match}".count("/_") <= f"/{pattern}".count("/_"):
            names += _expand(match)
    return names


def _walk(folder: str, above: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, above | {real})
        elif stat.S_ISREG(entry.stat().st_mode):
            yield entry.path
