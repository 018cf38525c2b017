"""Where files come from."""

from collections.abc import Hashable, Sequence

from sqltopn.errors import InputError
from sqltopn.input.stores.base import File, Place
from sqltopn.input.stores.disk import DISK
from sqltopn.input.stores.frames import frame_file
from sqltopn.model.options import Input
from sqltopn.runtime.engine import Engine

# The first that holds a path gets it.
STORES: list[Place] = [DISK]
_MOST_NAMED = 5


def store_of(path: str) -> Place:
    return next(store for store in STORES if store.holds(path))


def find_files(engine: Engine, paths: Sequence[Input]) -> tuple[tuple[File, ...], tuple[str, ...]]:
    """Each file once, in the order of the paths and then by name; and remarks for the user."""
    if not paths:
        raise InputError("no paths were given")
    found: set[Hashable] = set()
    files: list[File] = []
    skipped: list[str] = []
    for number, path in enumerate(paths, 1):
        if isinstance(path, str):
            files += store_of(path).find(engine, path, found, skipped)
        else:
            files.append(frame_file(path, f"frame {number}" if len(paths) > 1 else "frame"))
    names = {file.name for file in files}
    return tuple(files), remarks_on([name for name in skipped if name not in names])


def remarks_on(skipped: Sequence[str]) -> tuple[str, ...]:
    skipped = list(dict.fromkeys(skipped))
    others = len(skipped) - _MOST_NAMED
    named = ", ".join(skipped[:_MOST_NAMED]) + (f" and {others:,} more" if others > 0 else "")
    remark = f"skipped {named}: a name that starts with _ or . is read only if it is given"
    return (remark,) * bool(skipped)
