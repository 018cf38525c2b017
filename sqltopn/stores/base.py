"""A `File`, and the `Store` that has its bytes."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, BinaryIO, ClassVar, NamedTuple
from urllib.parse import unquote

from sqltopn.errors import InputError
from sqltopn.runtime.engine import Engine

# Files are read in chunks of so many bytes.
CHUNK = 2**18
# So many of a file's first bytes tell its format.
START_BYTES = 512
# A file of up to this size is kept in memory, since opening it takes longer than reading it.
_TINY = 2**12

# What Hive's key=value folders say of a file: each key with its value, or None for a missing one.
Partitions = tuple[tuple[str, str | None], ...]


class NotFound(InputError):
    """A path stands for no file that we may see."""


class Fingerprint(NamedTuple):
    """What changes when a file does."""

    size: int
    version: Hashable = None


class Store(ABC):
    """Whatever has the bytes of files. Each is known to it by an address, such as a path."""

    # Whether its files are compressed, and so are best read just once, from start to end.
    is_packed: ClassVar[bool] = False
    # Whether its files are on a server. The address of each is then a URL without credentials.
    is_remote: ClassVar[bool] = False
    # Whether a reader has had to ask a server for its bytes.
    was_waited_for = False

    @abstractmethod
    def open(self, address: str) -> BinaryIO:
        """Open the file as a stream that can seek."""

    def local_path(self, address: str) -> str | None:
        """Give a path at which DuckDB can read the file by itself, if there is one."""
        return None

    def served_path(self, address: str) -> str | None:
        """Give a path at which DuckDB can read any range of the file, once the store serves it."""
        return self.local_path(address)

    def serve(self, engine: Engine) -> None:  # noqa: B027 - a local path needs nothing
        """Let the engine's database read the store's `served_path`."""

    @property
    def checks_its_reads(self) -> bool:
        """Whether a read fails if the file is no longer as it was found."""
        return False

    @classmethod  # noqa: B027 - what is made during the run cannot change
    def check_unchanged(cls, files: Sequence["File"]) -> None:
        """Raise if any of the files, whose stores are of this class, is not as it was found."""

    def expect_opening(self) -> None:  # noqa: B027 - only a store that is slow to answer needs it
        """Hint that the file's start and end are about to be read."""

    def fetch(self, engine: Engine, wanted: range) -> Callable[[], None]:
        """Start to bring these bytes to this machine. Give a function that waits for them."""
        return lambda: None


@dataclass(frozen=True)
class File:
    """A file as it was when it was found. `name` is what the user calls it.

    The address of a `temporary` one is gone after the run.
    """

    name: str
    store: Store
    address: str
    fingerprint: Fingerprint
    temporary: bool = False
    # It tells apart sets of files that one scan reads, such as those of --against.
    group: int = 0
    # The key=value folders above it.
    folders: Partitions = ()
    # If it is an archive of which not all is wanted: paths or globs inside it.
    only: tuple[str, ...] = ()
    # The NAME of FILE[NAME]: a sheet, a list in a JSON object, or the number of a table of text.
    pick: str | None = None
    # The user's file that it was taken out of.
    container: "File | None" = None
    # On a disk: a checksum of its first and last bytes, which tells growth from other changes.
    seal: int | None = field(default=None, compare=False)
    # Whether it has grown since it was found, and is now read only to the last line end it had.
    is_pinned: bool = False

    def picking(self, pick: str) -> "File":
        """Give the same file as FILE[NAME]."""
        return replace(self, name=f"{self.name}[{pick}]", pick=pick)

    @property
    def whole_name(self) -> str:
        """Its name without the [NAME] that it picks."""
        return self.name.removesuffix(f"[{self.pick}]") if self.pick else self.name

    @property
    def outermost(self) -> "File":
        """The user's own file: the one that this was taken out of, or else itself."""
        return self.container or self

    @property
    def size(self) -> int:
        return self.fingerprint.size

    @property
    def local_path(self) -> str | None:
        return self.store.local_path(self.address)

    @property
    def served_path(self) -> str | None:
        return self.store.served_path(self.address)

    @cached_property
    def _first_bytes(self) -> bytes:
        with self.store.open(self.address) as stream:
            return stream.read(_TINY if self.size <= _TINY else START_BYTES)

    @property
    def start(self) -> bytes:
        """Enough bytes to tell the format."""
        return self._first_bytes[:START_BYTES]

    @cached_property
    def line_counts(self) -> dict[tuple[int, int], int]:
        """A memo of the number of lines in ranges of its bytes, for those who count them."""
        return {}

    def open(self) -> BinaryIO:
        return io.BytesIO(self._first_bytes) if self._is_kept else self.store.open(self.address)

    @cached_property
    def _is_kept(self) -> bool:
        """Whether it is tiny, and all of it is in memory."""
        return (
            self.size <= _TINY and not self.store.is_packed and len(self._first_bytes) == self.size
        )

    def read(self, start: int, end: int) -> bytes:
        """Give the bytes of a range, which may reach past the end."""
        return b"".join(self.chunks(start, min(end, self.size)))

    def chunks(self, start: int, end: int, size: int = CHUNK) -> Iterator[bytes]:
        """Yield the bytes of a range. If they run out early, the file has changed."""
        with self.open() as stream:
            position = stream.seek(start)
            while position < end:
                if not (chunk := stream.read(min(size, end - position))):
                    raise changed(self.name)
                position += len(chunk)
                yield chunk


def check_unchanged(files: Iterable[File]) -> None:
    """Raise if any of the user's files is no longer as it was found.

    Each class of store is asked once, so that a server can answer for many files at a time.
    """
    by_class: dict[type[Store], list[File]] = {}
    for file in dict.fromkeys(file.outermost for file in files):
        by_class.setdefault(type(file.store), []).append(file)
    for store, own in by_class.items():
        store.check_unchanged(own)


def changed(name: str) -> InputError:
    """Make the error for a file that has changed."""
    return InputError(f"{name}: changed during the run; try again when it is complete")


def partitions_in(folders: Iterable[str]) -> Partitions:
    """Read the names of folders that are key=value. Of two with one key, the inner one counts."""
    pairs = [folder.split("=", 1) for folder in folders if "=" in folder[1:]]
    missing = ("__HIVE_DEFAULT_PARTITION__", "")
    values = {unquote(key): None if value in missing else unquote(value) for key, value in pairs}
    return tuple(values.items())


class RangeStream(io.RawIOBase):
    """A stream that can seek, over `size` bytes of which a subclass can give any range."""

    def __init__(self, size: int) -> None:
        self.size, self._position = size, 0

    @abstractmethod
    def read_range(self, start: int, end: int) -> bytes:
        """Give these bytes. The range is not empty, and lies within the size."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        start, end = self._position, min(self._position + len(buffer), self.size)
        data = self.read_range(start, end) if start < end else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
