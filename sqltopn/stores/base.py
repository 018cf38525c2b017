"""A store lists files, fingerprints them and reads their bytes. Nothing else opens input."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from typing import BinaryIO, ClassVar, NamedTuple

from sqltopn.errors import InputError
from sqltopn.runtime.engine import Engine
from sqltopn.stores.managed import Rule
from sqltopn.stores.partitions import Partitions

CHUNK = 2**18
START_BYTES = 512
_TINY = 2**12


class NotFound(InputError):
    """A path stands for no file that we may see."""


class Fingerprint(NamedTuple):
    """What changes when a file does."""

    size: int
    version: Hashable = None


class Store(ABC):
    # Whether its files are best read just once, from their start to their end.
    is_packed: ClassVar[bool] = False
    # Whether its files are on a server. The address of each is then a URL without credentials.
    is_remote: ClassVar[bool] = False
    # Whether a reader has had to ask a server for its bytes.
    was_waited_for = False

    @abstractmethod
    def fingerprint(self, address: str) -> Fingerprint: ...

    @abstractmethod
    def open(self, address: str) -> BinaryIO:
        """A stream that can seek."""

    def local_path(self, address: str) -> str | None:
        """Where DuckDB can read the file by itself, if it can."""
        return None

    @property
    def checks_its_reads(self) -> bool:
        """Whether a read fails if the file is no longer as it was found."""
        return False

    @classmethod
    def check_unchanged(cls, files: Sequence["File"]) -> None:
        """For files whose stores are of this class."""
        for file in files:
            try:
                now = file.store.fingerprint(file.address)
            except OSError as error:
                raise InputError(
                    f"{file.name}: cannot see {file.address}: {error.strerror}"
                ) from None
            if now != file.fingerprint:
                raise changed(file.name)

    def expect_opening(self) -> None:  # noqa: B027 - only a store that is slow to answer needs it
        """The file's start and end are about to be read."""

    def fetch(self, engine: Engine, wanted: range) -> Callable[[], None]:
        """Start to bring these bytes to this machine. The function waits until they are here."""
        return lambda: None


@dataclass
class Finding:
    """What the paths of one input have shown so far."""

    has_one_path: bool
    # Names that were passed over, though they could be data.
    skipped: list[str] = field(default_factory=list)
    rules_by_folder: dict[str, list[Rule]] = field(default_factory=dict)
    files: dict[Hashable, "File"] = field(default_factory=dict)

    def once(self, identity: Hashable, make: Callable[[], "File"]) -> "File":
        """A file keeps its first name, and a pipe is read only the first time."""
        if identity not in self.files:
            self.files[identity] = make()
        return self.files[identity]


class Place(ABC):
    """Where the files are that users name in a path."""

    @abstractmethod
    def holds(self, path: str) -> bool:
        """Whether the path, as a user gave it, is in this store."""

    @abstractmethod
    def find(self, engine: Engine, path: str, finding: Finding) -> Iterator["File"]:
        """The files that the path stands for."""

    def would_find(self, path: str, output: str) -> bool:
        """Whether the path will stand for this local file, once that is written."""
        return False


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
    # For telling apart sets of files that are read together.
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
        return replace(self, name=f"{self.name}[{pick}]", pick=pick)

    @property
    def whole_name(self) -> str:
        """Its name without the [NAME] that it picks."""
        return self.name.removesuffix(f"[{self.pick}]") if self.pick else self.name

    @property
    def outermost(self) -> "File":
        return self.container or self

    @property
    def size(self) -> int:
        return self.fingerprint.size

    @property
    def local_path(self) -> str | None:
        return self.store.local_path(self.address)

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
        """For the ranges of bytes whose lines have been counted."""
        return {}

    def open(self) -> BinaryIO:
        return BytesIO(self._first_bytes) if self._is_kept else self.store.open(self.address)

    @cached_property
    def _is_kept(self) -> bool:
        """A tiny file is read just once, since opening it takes longer than that."""
        return (
            self.size <= _TINY and not self.store.is_packed and len(self._first_bytes) == self.size
        )

    def read(self, start: int, end: int) -> bytes:
        if self._is_kept:
            return self._first_bytes[start:end]
        return b"".join(self.chunks(start, min(end, self.size)))

    def chunks(self, start: int, end: int, size: int = CHUNK) -> Iterator[bytes]:
        with self.open() as stream:
            position = stream.seek(start)
            while position < end:
                if not (chunk := stream.read(min(size, end - position))):
                    raise changed(self.name)
                position += len(chunk)
                yield chunk

    def check_unchanged(self) -> None:
        check_unchanged([self])


def check_unchanged(files: Iterable[File]) -> None:
    """Each class of store is asked once, so that a server can answer for many files at a time."""
    by_class: dict[type[Store], list[File]] = {}
    for file in dict.fromkeys(file.outermost for file in files):
        by_class.setdefault(type(file.store), []).append(file)
    for store, own in by_class.items():
        store.check_unchanged(own)


def changed(name: str) -> InputError:
    return InputError(f"{name}: changed during the run; try again when it is complete")
