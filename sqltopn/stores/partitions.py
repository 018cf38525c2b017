"""Folders that are named key=value, as Hive writes them."""

import re
from collections.abc import Iterable

# Each key with its value, or with None for a missing one.
Partitions = tuple[tuple[str, str | None], ...]

_MISSING = ("__HIVE_DEFAULT_PARTITION__", "")


def partitions_in(folders: Iterable[str]) -> Partitions:
    """Of two folders with one key, the inner one counts."""
    pairs = [folder.split("=", 1) for folder in folders if "=" in folder[1:]]
    if not pairs:
        return ()
    from urllib.parse import unquote  # Most runs need not load it.

    values = {unquote(key): None if value in _MISSING else unquote(value) for key, value in pairs}
    return tuple(values.items())


def partitions_below(given: str, name: str, is_glob: bool) -> Partitions:
    """Those of a file's name that are below the path given, or below a glob's fixed start."""
    if "=" not in name:
        return ()
    fixed = re.split(r"[^/]*[*?\[]", given)[0] if is_glob else given
    depth = len(list(filter(None, fixed.split("/"))))
    return partitions_in(list(filter(None, name.split("/")))[depth:-1])
