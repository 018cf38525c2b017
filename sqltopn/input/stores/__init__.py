"""Where files come from."""

from collections.abc import Hashable, Sequence

from sqltopn.errors import InputError
from sqltopn.input.stores.base import File, Store
from sqltopn.input.stores.disk import DISK
from sqltopn.runtime.engine import Engine

# The first that holds a path gets it.
STORES: list[Store] = [DISK]


def find_files(engine: Engine, paths: Sequence[str]) -> tuple[File, ...]:
    """Each file once, in the order of the paths and then by name."""
    if not paths:
        raise InputError("no paths were given")
    found: set[Hashable] = set()
    files: list[File] = []
    for path in paths:
        store = next(store for store in STORES if store.holds(path))
        files += store.find(engine, path, found)
    return tuple(files)
