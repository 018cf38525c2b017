"""Which files a folder or a glob stands for."""

import fnmatch
import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sqltopn.errors import InputError

# What Hadoop, Spark, Office and operating systems leave in folders.
_MARKER = re.compile(
    r"_SUCCESS|_(started|committed)_.*|_(common_)?metadata|_logs|_temporary|_spark_metadata|__MACOSX"
    r"|__pycache__|\..*(\.crc|\.swp|\.tmp)|\.(DS_Store|_.*|git.*|~lock.*|ipynb_checkpoints|keep)"
    r"|~\$.*|Thumbs\.db|desktop\.ini"
)
_COPY_SUFFIXES = re.compile(r"(?i)(~|\.bak|\.gz|\.bz2|\.xz|\.zst|\.zip)+$")
_WILDCARD = re.compile(r"[*?\[]")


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

    files: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    openings: set[tuple[str, str]] = field(default_factory=set)

    @classmethod
    def of(cls, path: str) -> "Listing":
        """An existing path is that file or folder, whatever its name. Anything else is a glob."""
        listing = cls()
        if os.path.lexists(path):
            listing._add(path)
        else:
            pattern = os.path.expanduser(path)
            root = "/" if pattern.startswith("/") else ""
            for match in listing._matches(root, list(filter(None, pattern.split("/")))):
                listing._add(match)
        listing.files = list(dict.fromkeys(listing.files))
        return listing

    def would_take(self, path: str) -> bool:
        """Whether a new file would be found next time."""
        folder, name = os.path.split(os.path.realpath(path))
        return any(place == folder and _takes(pattern, name) for place, pattern in self.openings)

    def _add(self, path: str) -> None:
        if os.path.isdir(path):
            for match in self._matches(path, ["**", "*"]):
                if stat.S_ISREG(os.stat(match).st_mode):
                    self.files.append(match)
        else:
            self.files.append(path)

    def _matches(self, folder: str, patterns: list[str]) -> Iterator[str]:
        if not patterns:
            yield folder
            return
        pattern, *rest = patterns
        if pattern == "**":
            below = (self._matches(place, rest or ["*"]) for place in self._folders(folder, set()))
            yield from sorted((m for matches in below for m in matches), key=lambda m: m.split("/"))
            return
        if not rest:
            self.openings.add((os.path.realpath(folder), pattern))
        is_wild = _WILDCARD.search(pattern)
        if not is_wild and not os.path.lexists(os.path.join(folder, pattern)):
            os.listdir(folder or ".")  # It raises if the name is only out of sight.
        for name in self._names(folder, pattern) if is_wild else [pattern]:
            path = os.path.join(folder, name)
            if os.path.isdir(path) if rest else os.path.lexists(path):
                yield from self._matches(path, rest)

    def _folders(self, folder: str, seen: set[str]) -> Iterator[str]:
        """The folder and all below it, each once, however links lead back to them."""
        if (real := os.path.realpath(folder)) not in seen:
            seen.add(real)
            yield folder
            with os.scandir(folder or ".") as entries:
                names = [e.name for e in entries if not is_hidden(e.name) and e.is_dir()]
            for name in sorted(names):
                yield from self._folders(os.path.join(folder, name), seen)

    def _names(self, folder: str, pattern: str) -> Iterator[str]:
        for name in sorted(os.listdir(folder or ".")):
            path = os.path.join(folder, name)
            if _takes(pattern, name):
                yield name
            elif fnmatch.fnmatchcase(name, pattern) and _could_be_data(path):
                self.skipped.append(path)


def _takes(pattern: str, name: str) -> bool:
    """A hidden name counts only where the pattern spells out its start."""
    return fnmatch.fnmatchcase(name, pattern) and (not is_hidden(name) or name[0] == pattern[0])


def _could_be_data(path: str) -> bool:
    name = os.path.basename(path)
    if is_marker(name) or not os.path.exists(path):
        return False
    return name[0] == "_" if os.path.isdir(path) else os.path.getsize(path) > 0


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


def refuse_managed_tables(files: list[str]) -> None:
    """Their folders keep the files of deleted rows, and only their logs say which those are."""
    for folder in dict.fromkeys(os.path.dirname(os.path.realpath(p)) for p in files):
        while not (sort := _managed_as(folder)):
            folder, name = os.path.split(folder)
            if not re.fullmatch(r".+=.*|data|_change_data|\w\w|[01]{4,8}", name):
                break
        if sort:
            raise InputError(
                f"{folder} is {sort} table, whose folder also keeps rows that were deleted.\n"
                "Export its current rows with the tool that wrote it, and rank that export."
            )


def _managed_as(folder: str) -> str | None:
    if os.path.isdir(os.path.join(folder, "_delta_log")):
        return "a Delta"
    metadata = os.path.join(folder, "metadata")
    names = os.listdir(metadata) if os.access(metadata + "/", os.R_OK) else []
    return "an Iceberg" if any(".metadata.json" in name for name in names) else None
