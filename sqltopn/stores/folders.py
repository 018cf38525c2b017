"""Which files a folder or a glob stands for: on a disk, on a server or in an archive."""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from sqltopn.stores.base import File, NotFound, Partitions, partitions_in
from sqltopn.stores.exclusions import (
    Rule,
    is_hidden,
    is_marker,
    refuse_copies,
    refuse_superseded,
    refuse_unfinished,
)
from sqltopn.stores.picks import WILDCARD
from sqltopn.stores.trees import Tree


class Finding:
    """What the search for one input's files has shown so far."""

    def __init__(self, has_one_path: bool) -> None:
        self.has_one_path = has_one_path
        # Hidden names that were passed over, though they could be data.
        self.skipped: list[str] = []
        self.rules_by_folder: dict[str, list[Rule]] = {}
        self._files: dict[Hashable, File] = {}

    def once(self, identity: Hashable, make: Callable[[], File]) -> File:
        """Make a file, unless an earlier path led to it.

        So a file keeps its first name, and a pipe is read only the first time.
        """
        if identity not in self._files:
            self._files[identity] = make()
        return self._files[identity]


class Listing:
    """The `files` that the path `given` stands for, by name, each with its real path."""

    def __init__(self, tree: Tree, given: str) -> None:
        self._tree, self._given = tree, given
        # Hidden names that were passed over, though they could be data.
        self._skipped: list[str] = []
        # The real folders that were searched, each with a pattern for the names taken.
        self._searched: set[tuple[str, str]] = set()
        # The path or, of a glob, the folder above its first wildcard.
        self._start = given
        matches: list[str] = []
        # An existing path is that file or folder, whatever its name. Anything else is a glob.
        if tree.exists(given):
            matches = [given]
        elif wildcard := WILDCARD.search(given, len(tree.root)):
            self._start = os.path.join(os.path.dirname(given[: wildcard.start()]), "")
            matches = self._matches([self._start], given.removeprefix(self._start))
        folders = list(filter(tree.is_folder, matches))
        # A pipe is read if it is named or matched, but not if it just lies in a folder.
        inside = [path for path in self._matches(folders, "**") if tree.file_size(path) is not None]
        paths = {*matches, *inside} - set(folders)
        self.files = {path: tree.real(path) for path in sorted(paths, key=_steps)}

    def require_safe_files(self, finding: Finding) -> None:
        """Refuse a listing that is empty, or that would count rows which it should not."""
        if not self.files:
            but = f"; {self._skipped[0]} is skipped for its name" if self._skipped else ""
            raise NotFound(f"{self._given}: no files found{but}")
        # One file alone is just what was asked for.
        if not finding.has_one_path or list(self.files) != [self._given]:
            refuse_unfinished(self.files)
            searched = {folder for folder, _ in self._searched}
            refuse_superseded(self._tree, self.files.values(), searched, finding.rules_by_folder)
        refuse_copies(self.files)
        finding.skipped += self._skipped

    def partitions_of(self, file: str) -> Partitions:
        """Read the key=value folders of a file that are below the path, or a glob's fixed start."""
        return partitions_in(_steps(file)[len(_steps(self._start)) : -1])

    def would_take(self, path: str) -> bool:
        """Tell whether a new file at this path would be found next time."""
        folder, name = os.path.split(self._tree.real(path))
        return any(place == folder and _takes(pattern, name) for place, pattern in self._searched)

    def _matches(self, folders: list[str], glob: str) -> list[str]:
        """List the paths below the folders that match a glob, which is followed step by step."""
        *above, last = _steps(glob)
        if last == "**":
            return self._matches(folders, f"{glob}/*")
        for pattern in above:
            if pattern == "**":
                folders = self._with_all_below(folders)
            else:
                folders = list(filter(self._tree.is_folder, self._in_each(folders, pattern)))
                self._tree.look_ahead(folders)
        self._searched.update((self._tree.real(folder), last) for folder in folders)
        return list(self._in_each(folders, last))

    def _with_all_below(self, folders: list[str]) -> list[str]:
        """List the folders and all below them, each once, however links lead back to them."""
        tree, waiting, by_real_path = self._tree, deque(folders), dict[str, str]()
        tree.look_ahead(folders)
        while waiting:
            folder = waiting.popleft()
            if tree.real(folder) not in by_real_path:
                by_real_path[tree.real(folder)] = folder
                names = sorted(name for name in tree.names(folder) if not is_hidden(name))
                inner = list(filter(tree.is_folder, (os.path.join(folder, n) for n in names)))
                tree.look_ahead(inner)
                waiting += inner
        return list(by_real_path.values())

    def _in_each(self, folders: list[str], pattern: str) -> Iterator[str]:
        """Yield what one step of a glob takes in these folders, and note what it skips."""
        if not WILDCARD.search(pattern):
            yield from filter(self._tree.exists, (os.path.join(f, pattern) for f in folders))
            return
        for folder in folders:
            for name in sorted(self._tree.names(folder)):
                path = os.path.join(folder, name)
                if _takes(pattern, name):
                    yield path
                elif fnmatchcase(name, pattern) and _could_be_data(self._tree, path):
                    self._skipped.append(path)


def _steps(path: str) -> list[str]:
    """Split a path or a glob at its slashes."""
    return list(filter(None, path.split("/")))


def _takes(pattern: str, name: str) -> bool:
    """Tell whether a pattern takes a name. A hidden one needs its first character spelled out."""
    return fnmatchcase(name, pattern) and (not is_hidden(name) or name[0] == pattern[0])


def _could_be_data(tree: Tree, path: str) -> bool:
    """Tell whether the user should hear that this hidden file or folder was skipped."""
    name = os.path.basename(path)
    with suppress(OSError):  # An editor may leave a broken link as its lock.
        if not is_marker(name):
            return name[0] == "_" if tree.is_folder(path) else bool(tree.file_size(path))
    return False
