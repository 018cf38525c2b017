"""What a listing needs to know of folders, and the answers for this machine's disk."""

import os
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

WILDCARD = re.compile(r"[*?\[]")


class Tree(ABC):
    @abstractmethod
    def rooted(self, glob: str) -> tuple[str, str]:
        """The folder in which the search starts, and the pattern below it."""

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def is_file(self, path: str) -> bool:
        """Whether a name that was listed is an ordinary file."""

    @abstractmethod
    def has_bytes(self, path: str) -> bool: ...

    @abstractmethod
    def read(self, path: str) -> bytes:
        """A small file that was listed."""

    @abstractmethod
    def names(self, folder: str) -> list[str]: ...

    @abstractmethod
    def subfolders(self, folder: str) -> list[str]: ...

    @abstractmethod
    def shows_folder(self, path: str) -> bool:
        """Whether it is a folder that we may list. A refusal is no error."""

    @abstractmethod
    def require_in_sight(self, path: str) -> None:
        """Raise if the path may exist, but we are not allowed to know."""

    @abstractmethod
    def look_ahead(self, paths: Sequence[str]) -> None:
        """Those of the paths that are folders are about to be searched."""

    def real(self, path: str) -> str:
        """The path without links."""
        return path

    def all_real(self, files: Sequence[str]) -> list[str]:
        return list(map(self.real, files))

    def are_one(self, path: str, other: str) -> bool:
        return path == other


class DiskTree(Tree):
    def rooted(self, glob: str) -> tuple[str, str]:
        glob = os.path.expanduser(glob)
        return ("/", glob[1:]) if glob.startswith("/") else ("", glob)

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        return stat.S_ISREG(os.stat(path).st_mode)

    def has_bytes(self, path: str) -> bool:
        return os.path.exists(path) and os.path.getsize(path) > 0

    def read(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def names(self, folder: str) -> list[str]:
        return os.listdir(folder or ".")

    def subfolders(self, folder: str) -> list[str]:
        with os.scandir(folder or ".") as entries:
            return [entry.name for entry in entries if _is_folder(entry)]

    def shows_folder(self, path: str) -> bool:
        return os.access(path + "/", os.R_OK)

    def require_in_sight(self, path: str) -> None:
        if not os.path.lexists(path):
            self.names(os.path.dirname(path))

    def look_ahead(self, paths: Sequence[str]) -> None:
        """A disk answers at once."""

    def real(self, path: str) -> str:
        return os.path.realpath(path)

    def all_real(self, files: Sequence[str]) -> list[str]:
        """Thousands of files may share their folder, whose links are then followed only once."""
        real_folder = cache(self.real)

        def real(path: str) -> str:
            folder, name = os.path.split(path)
            return (
                self.real(path) if os.path.islink(path) else os.path.join(real_folder(folder), name)
            )

        return list(map(real, files))

    def are_one(self, path: str, other: str) -> bool:
        return os.path.samefile(path, other)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """The entry's own test would fail on a link that cannot be followed."""
    return os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()
