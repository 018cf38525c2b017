"""Where files come from."""

from collections.abc import Hashable, Sequence

from sqltopn.errors import InputError
from sqltopn.input.stores.base import File, Store
from sqltopn.input.stores.disk import DISK
from sqltopn.runtime.engine import Engine

# The first that holds a path gets it.
STORES: list[Store] = [DISK]
_MOST_NAMED = 5


def store_of(path: str) -> Store:
    return next(store for store in STORES if store.holds(path))


def find_files(engine: Engine, paths: Sequence[str]) -> tuple[tuple[File, ...], tuple[str, ...]]:
    """Each file once, in the order of the paths and then by name; and remarks for the user."""
    if not paths:
        raise InputError("no paths were given")
    found: set[Hashable] = set()
    files: list[File] = []
    skipped: list[str] = []
    for path in paths:
        files += store_of(path).find(engine, path, found, skipped)
    names = {file.name for file in files}
    skipped = [name for name in dict.fromkeys(skipped) if name not in names]
    others = len(skipped) - _MOST_NAMED
    named = ", ".join(skipped[:_MOST_NAMED]) + (f" and {others:,} more" if others > 0 else "")
    remark = f"skipped {named}: a name that starts with _ or . is read only if it is given"
    return tuple(files), (remark,) * bool(skipped)
