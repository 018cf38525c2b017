"""Where files come from."""

import os
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from sqltopn.errors import InputError
from sqltopn.input.stores.base import File, Place
from sqltopn.input.stores.disk import DISK
from sqltopn.input.stores.frames import frame_file
from sqltopn.input.stores.urls import Urls
from sqltopn.model.options import Input
from sqltopn.runtime.engine import Engine

# The first that holds a path gets it.
STORES: list[Place] = [Urls(), DISK]
_IN_A_ZIP = re.compile(r"(?is)(.*?\.zip)/+([^/].*)")
_MOST_NAMED = 5
_OPENED_AHEAD = 64


def store_of(path: str) -> Place:
    return next(store for store in STORES if store.holds(path))


def find_files(engine: Engine, paths: Sequence[Input]) -> tuple[tuple[File, ...], tuple[str, ...]]:
    """Each file once, in the order of the paths and then by name; and notices for the user."""
    if not paths:
        raise InputError("no paths were given")
    found: set[Hashable] = set()
    files: list[File] = []
    skipped: list[str] = []
    in_archives: dict[str, File] = {}
    for number, path in enumerate(paths, 1):
        if not isinstance(path, str):
            files.append(frame_file(path, f"frame {number}" if len(paths) > 1 else "frame"))
        elif inside := _in_a_zip(path):
            for archive in store_of(path).find(engine, inside[0], set(), skipped):
                earlier = in_archives.get(archive.address, archive)
                in_archives[archive.address] = replace(earlier, only=(*earlier.only, inside[1]))
        else:
            files += store_of(path).find(engine, path, found, skipped)
    whole = {file.address for file in files} if in_archives else ()
    files += (archive for address, archive in in_archives.items() if address not in whole)
    names = {file.name for file in files}
    return tuple(files), notices_on([name for name in skipped if name not in names])


def _in_a_zip(path: str) -> tuple[str, str] | None:
    """The archive's path, and the rest. On the web, a query at the end is the archive's."""
    path, *query = path.partition("?") if re.match("(?i)https?://", path) else (path,)
    found = _IN_A_ZIP.fullmatch(path)
    return (found[1] + "".join(query), found[2]) if found and not os.path.isdir(found[1]) else None


def with_lookahead(files: Sequence[File]) -> Iterator[File]:
    """The files, for opening one by one. Once a remote one is read, the next are asked for too."""
    expected = 0
    for count, file in enumerate(files, 1):
        yield file
        if file.store.was_waited_for:
            for following in files[max(expected, count) : count + _OPENED_AHEAD]:
                following.store.expect_opening()
            expected = count + _OPENED_AHEAD


def notices_on(skipped: Sequence[str]) -> tuple[str, ...]:
    skipped = list(dict.fromkeys(skipped))
    others = len(skipped) - _MOST_NAMED
    named = ", ".join(skipped[:_MOST_NAMED]) + (f" and {others:,} more" if others > 0 else "")
    notice = f"skipped {named}: a name that starts with _ or . is read only if it is given"
    return (notice,) * bool(skipped)
