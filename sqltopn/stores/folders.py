"""Which files a folder or a glob stands for, on a disk or on a server."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqltopn.errors import InputError
from sqltopn.stores.base import Finding, NotFound
from sqltopn.stores.managed import refuse_superseded, refuse_unfinished
from sqltopn.stores.partitions import Partitions, partitions_below
from sqltopn.stores.tree import WILDCARD, Tree

# What Hadoop, Spark, Office and operating systems leave in folders.
_MARKER = re.compile(
    r"_SUCCESS|_(started|committed)_.*|_(common_)?metadata|_logs|_temporary|_spark_metadata|__MACOSX"
    r"|__pycache__|\..*(\.crc|\.swp|\.tmp)|\.(DS_Store|_.*|git.*|~lock.*|ipynb_checkpoints|keep)"
    r"|~\$.*|Thumbs\.db|desktop\.ini"
)
_COPY_SUFFIXES = re.compile(r"(?i)(~|\.bak|\.gz|\.bz2|\.xz|\.zst|\.zip)+$")


def is_marker(name: str) -> bool:
    return _MARKER.fullmatch(name) is not None


def is_hidden(name: str) -> bool:
    """As in Spark, _day=5 is a partition whose key starts with an underscore."""
    return name[:1] == "." or (name[:1] == "_" and "=" not in name) or is_marker(name)


@dataclass
class Listing:
    """`skipped` are hidden names that could be data.

    `openings` are the real folders that were searched, each with a pattern for the names taken.
    """

    tree: Tree
    given: str
    is_glob: bool = False
    files: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    openings: set[tuple[str, str]] = field(default_factory=set)

    @classmethod
    def of(cls, tree: Tree, path: str) -> "Listing":
        """An existing path is that file or folder, whatever its name. Anything else is a glob."""
        if tree.exists(path):
            listing = cls(tree, path)
            listing._add(path)
        else:
            root, pattern = tree.rooted(path)
            listing = cls(tree, root + pattern, is_glob=True)
            for match in listing._matches(root, list(filter(None, pattern.split("/")))):
                listing._add(match)
        listing.files = list(dict.fromkeys(listing.files))
        return listing

    def require_safe_files(self, path: str, finding: Finding) -> None:
        """Refuse a listing that is empty, or that would count rows which it should not."""
        if not self.files:
            but = f"; {self.skipped[0]} is skipped for its name" if self.skipped else ""
            raise NotFound(f"{path}: no files found{but}")
        # One file alone is just what was asked for.
        if not finding.has_one_path or self.files != [path]:
            refuse_unfinished(self.files)
            searched = {folder for folder, _ in self.openings}
            refuse_superseded(self.tree, self.real_paths, searched, finding.rules_by_folder)
        refuse_copies(self.files, self.tree.are_one)
        finding.skipped += self.skipped

    @cached_property
    def real_paths(self) -> list[str]:
        return self.tree.all_real(self.files)

    def partitions_of(self, file: str) -> Partitions:
        return partitions_below(self.given, file, self.is_glob)

    def would_take(self, path: str) -> bool:
        """Whether a new file would be found next time."""
        folder, name = os.path.split(self.tree.real(path))
        return any(place == folder and _takes(pattern, name) for place, pattern in self.openings)

    def _add(self, path: str) -> None:
        if self.tree.is_folder(path):
            self.files += filter(self.tree.is_file, self._matches(path, ["**", "*"]))
        else:
            self.files.append(path)

    def _matches(self, folder: str, patterns: list[str]) -> Iterator[str]:
        if not patterns:
            yield folder
            return
        tree, (pattern, *rest) = self.tree, patterns
        if pattern == "**":
            tree.look_ahead([folder])
            below = (self._matches(place, rest or ["*"]) for place in self._folders(folder, set()))
            yield from sorted((m for matches in below for m in matches), key=lambda m: m.split("/"))
            return
        if not rest:
            self.openings.add((tree.real(folder), pattern))
        if WILDCARD.search(pattern):
            paths = [os.path.join(folder, name) for name in self._names(folder, pattern)]
            tree.look_ahead(paths)
        else:
            paths = [os.path.join(folder, pattern)]
            tree.require_in_sight(paths[0])
        for path in paths:
            if tree.is_folder(path) if rest else tree.exists(path):
                yield from self._matches(path, rest)

    def _folders(self, folder: str, seen: set[str]) -> Iterator[str]:
        """The folder and all below it, each once, however links lead back to them."""
        if (real := self.tree.real(folder)) not in seen:
            seen.add(real)
            yield folder
            names = sorted(name for name in self.tree.subfolders(folder) if not is_hidden(name))
            paths = [os.path.join(folder, name) for name in names]
            self.tree.look_ahead(paths)
            for path in paths:
                yield from self._folders(path, seen)

    def _names(self, folder: str, pattern: str) -> Iterator[str]:
        for name in sorted(self.tree.names(folder)):
            path = os.path.join(folder, name)
            if _takes(pattern, name):
                yield name
            elif fnmatch.fnmatchcase(name, pattern) and _could_be_data(self.tree, path):
                self.skipped.append(path)


def _takes(pattern: str, name: str) -> bool:
    """A hidden name counts only where the pattern spells out its start."""
    return fnmatch.fnmatchcase(name, pattern) and (not is_hidden(name) or name[0] == pattern[0])


def _could_be_data(tree: Tree, path: str) -> bool:
    name = os.path.basename(path)
    if is_marker(name):
        return False
    return name[0] == "_" if tree.is_folder(path) else tree.has_bytes(path)


def refuse_copies(files: list[str], are_one: Callable[[str, str], bool]) -> None:
    """Two names of one file do no harm, since it is read only once."""
    originals: dict[str, int] = {}
    for at, path in enumerate(files):
        first = originals.setdefault(_COPY_SUFFIXES.sub("", path), at)
        if first != at and not are_one(twin := files[first], path):
            raise InputError(
                f"{twin} and {path} look like copies of one file, which would count twice.\n"
                "Move one away. If they do differ, rename one, or name each file on its own."
            )
