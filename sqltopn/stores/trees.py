"""A `Tree` is the folders of a disk, a server or an archive, as the rules for folders see them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence

from sqltopn.errors import InputError
from sqltopn.stores.base import File

# An object's key may have two slashes in a row. This names the folder between them.
NAMELESS = "\0"


class Tree(ABC):
    """Folders and files, each known by a path that starts with the `root`."""

    # A wildcard in it is an ordinary character.
    root = ""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Tell whether anything has the path, even a broken link. Raise if we may not know."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """List what a folder holds, which is nothing if there is no such folder."""

    @abstractmethod
    def is_folder(self, path: str) -> bool:
        """Tell whether a path that exists is a folder, or a link to one."""

    @abstractmethod
    def file_size(self, path: str) -> int | None:
        """Give the size of what exists at a path, or None unless that is an ordinary file."""

    @abstractmethod
    def read(self, path: str) -> bytes:
        """Read a small file."""

    def shows_folder(self, path: str) -> bool:
        """Tell whether any path is a folder that we may list. A refusal is no error."""
        return self.is_folder(path)

    def look_ahead(self, folders: Sequence[str]) -> None:  # noqa: B027 - only servers are slow
        """Hint that these folders are about to be searched."""

    def real(self, path: str) -> str:
        """Give the one spelling that all paths to a file or folder share."""
        return path.rstrip("/")


class ListedTree(Tree):
    """The tree that a list of paths implies, as in an archive. Its `root` ends in a slash."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.files: dict[str, File] = {}
        self._names: dict[str, set[str]] = {self.real(root): set()}

    def add(self, folder: str, below: str, file: File | None) -> None:
        """Note a path below a folder: the folders up to its last slash, and any file after that."""
        *steps, name = below.split("/")
        folder = self.real(folder)
        self._names.setdefault(folder, set())
        for step in steps:
            self._names[folder].add(step or NAMELESS)
            folder = f"{folder}/{step or NAMELESS}"
            self._names.setdefault(folder, set())
        if file:
            self._names[folder].add(name)
            self.files[os.path.join(folder, name)] = file

    def exists(self, path: str) -> bool:
        return path in self.files or self.is_folder(path)

    def names(self, folder: str) -> list[str]:
        return list(self._names.get(self.real(folder), ()))

    def is_folder(self, path: str) -> bool:
        """Tell whether it is a folder. Some tools mark one with an empty object of its name."""
        is_folder = self.real(path) in self._names
        if is_folder and path in self.files and self.files[path].size:
            raise InputError(
                f"{path} is both an object and a folder.\n"
                "Name each on its own, the folder with a slash at its end."
            )
        return is_folder

    def file_size(self, path: str) -> int | None:
        return self.files[path].size if path in self.files and not self.is_folder(path) else None

    def read(self, path: str) -> bytes:
        file = self.files[path]
        return file.read(0, file.size)
