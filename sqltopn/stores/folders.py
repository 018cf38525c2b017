"""Which files a folder or a glob stands for, on a disk or on a server."""

import fnmatch
import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

from sqltopn.stores.base import Finding, NotFound, Partitions, partitions_in
from sqltopn.stores.exclusions import (
    Folders,
    is_hidden,
    is_marker,
    refuse_copies,
    refuse_superseded,
    refuse_unfinished,
)

WILDCARD = re.compile(r"[*?\[]")


class Tree(Folders):
    """What a listing needs to know of the folders on a disk or a server."""

    @abstractmethod
    def rooted(self, glob: str) -> tuple[str, str]:
        """Split a glob into the folder in which the search starts, and the pattern below it."""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Tell whether anything has the path, even a broken link."""

    @abstractmethod
    def is_folder(self, path: str) -> bool:
        """Tell whether it is a folder, or a link to one."""

    @abstractmethod
    def is_file(self, path: str) -> bool:
        """Tell whether a name that was listed is an ordinary file."""

    @abstractmethod
    def has_bytes(self, path: str) -> bool:
        """Tell whether a file that was listed is not empty."""

    def require_in_sight(self, path: str) -> None:
        """Raise if the path may exist, but `exists` would deny that for lack of rights."""

    def look_ahead(self, paths: Sequence[str]) -> None:
        """Hint that those of the paths that are folders are about to be searched."""

    def real(self, paths: Sequence[str]) -> list[str]:
        """Resolve the links in the paths."""
        return list(paths)

    def are_one(self, path: str, other: str) -> bool:
        """Tell whether two paths name the same file."""
        return path == other


class Listing:
    """The files that the path `given` stands for."""

    def __init__(self, tree: Tree, given: str) -> None:
        self._tree, self._given = tree, given
        self.files: list[str] = []
        # Hidden names that were passed over, though they could be data.
        self._skipped: list[str] = []
        # The real folders that were searched, each with a pattern for the names taken.
        self._searched: set[tuple[str, str]] = set()
        # An existing path is that file or folder, whatever its name. Anything else is a glob.
        matches, self._fixed_start = [given], given
        if not tree.exists(given):
            root, pattern = tree.rooted(given)
            self._fixed_start = re.split(rf"[^/]*{WILDCARD.pattern}", root + pattern)[0]
            matches = list(self._matches(root, list(filter(None, pattern.split("/")))))
        for match in matches:
            if tree.is_folder(match):
                self.files += filter(tree.is_file, self._matches(match, ["**", "*"]))
            else:
                self.files.append(match)
        self.files = list(dict.fromkeys(self.files))

    def require_safe_files(self, finding: Finding) -> None:
        """Refuse a listing that is empty, or that would count rows which it should not."""
        if not self.files:
            but = f"; {self._skipped[0]} is skipped for its name" if self._skipped else ""
            raise NotFound(f"{self._given}: no files found{but}")
        # One file alone is just what was asked for.
        if not finding.has_one_path or self.files != [self._given]:
            refuse_unfinished(self.files)
            searched = {folder for folder, _ in self._searched}
            refuse_superseded(self._tree, self.real_paths, searched, finding.rules_by_folder)
        refuse_copies(self.files, self._tree.are_one)
        finding.skipped += self._skipped

    @cached_property
    def real_paths(self) -> list[str]:
        return self._tree.real(self.files)

    def partitions_of(self, file: str) -> Partitions:
        """Read the key=value folders of a file that are below the path, or a glob's fixed start."""
        depth = len(list(filter(None, self._fixed_start.split("/"))))
        return partitions_in(list(filter(None, file.split("/")))[depth:-1]) if "=" in file else ()

    def would_take(self, path: str) -> bool:
        """Tell whether a new file at this path would be found next time."""
        folder, name = os.path.split(self._tree.real([path])[0])
        return any(place == folder and _takes(pattern, name) for place, pattern in self._searched)

    def _matches(self, folder: str, patterns: list[str]) -> Iterator[str]:
        """Yield the paths below a folder that match a glob, which is split at its slashes."""
        if not patterns:
            yield folder
            return
        tree, (pattern, *rest) = self._tree, patterns
        if pattern == "**":
            tree.look_ahead([folder])
            places = self._folders(folder, set())
            below = (path for place in places for path in self._matches(place, rest or ["*"]))
            yield from sorted(below, key=lambda path: path.split("/"))
            return
        if not rest:
            self._searched.add((tree.real([folder])[0], pattern))
        if WILDCARD.search(pattern):
            paths = [os.path.join(folder, name) for name in self._names(folder, pattern)]
            tree.look_ahead(paths)
        else:
            paths = [os.path.join(folder, pattern)]
            tree.require_in_sight(paths[0])
        for path in filter(tree.is_folder if rest else tree.exists, paths):
            yield from self._matches(path, rest)

    def _folders(self, folder: str, seen: set[str]) -> Iterator[str]:
        """Yield the folder and all below it, each once, however links lead back to them."""
        if (real := self._tree.real([folder])[0]) not in seen:
            seen.add(real)
            yield folder
            names = sorted(name for name in self._tree.names(folder) if not is_hidden(name))
            paths = list(filter(self._tree.is_folder, (os.path.join(folder, n) for n in names)))
            self._tree.look_ahead(paths)
            for path in paths:
                yield from self._folders(path, seen)

    def _names(self, folder: str, pattern: str) -> Iterator[str]:
        """Yield the folder's names that the pattern takes, and note those that it skips."""
        for name in sorted(self._tree.names(folder)):
            path = os.path.join(folder, name)
            if _takes(pattern, name):
                yield name
            elif fnmatch.fnmatchcase(name, pattern) and _could_be_data(self._tree, path):
                self._skipped.append(path)


def _takes(pattern: str, name: str) -> bool:
    """Tell whether a pattern takes a name. A hidden one needs its first character spelled out."""
    return fnmatch.fnmatchcase(name, pattern) and (not is_hidden(name) or name[0] == pattern[0])


def _could_be_data(tree: Tree, path: str) -> bool:
    """Tell whether the user should hear that this hidden file or folder was skipped."""
    name = os.path.basename(path)
    if is_marker(name):
        return False
    return name[0] == "_" if tree.is_folder(path) else tree.has_bytes(path)
