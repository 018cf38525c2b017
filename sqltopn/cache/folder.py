"""The private folder of entries. Any of them may vanish at any time, and any run may add one."""

import fcntl
import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

from sqltopn.cache.entries import DAMAGE, Entry, address_in, read_entry, write_entry
from sqltopn.errors import OutputError
from sqltopn.formats.base import Expectation
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import QUERIES
from sqltopn.stores.base import File, Fingerprint
from sqltopn.stores.disk import DISK, DiskVersion

# The name is hidden, so the entries are never taken for input if the cache lies among it.
OWN_FOLDER = ".sqltopn"
# Some file systems count time in steps this long, so a second change may leave a time as it is.
SECONDS_TO_SETTLE = 2
DAYS_UNUSED = 30
# An entry's name has three digests: of the file's address, of its state, and of how it is read.
_ENTRY = re.compile(r"(?P<place>[0-9a-f]{32})-(?P<identity>[0-9a-f]{32})-[0-9a-f]{32}\.cells")
_DRAFT = re.compile(r"draft-\w+")
# One folder may serve many inputs, and tidying up after the others must not slow a run.
_MOST_OTHER_FILES = 200


class Folder:
    """The entries, in a hidden folder inside the user's, where it touches nothing else."""

    def __init__(self, engine: Engine, given: Path, files: Sequence[File]) -> None:
        self._engine, self._given = engine, given
        self._path = Path(os.path.realpath(given), OWN_FOLDER)
        self._states = {file: _state_of(file) for file in files}
        self._kept: set[File] = set()
        # Why the cache could not be written, if so.
        self.notices: tuple[str, ...] = ()
        for file in files:
            if file.address.startswith(f"{self._path}/"):
                raise OutputError(f"{file.name}: is part of the cache, so it cannot be an input")
        try:
            self._make_private()
        except OSError as error:
            cause = "it is no folder" if isinstance(error, FileExistsError) else error.strerror
            raise OutputError(f"{given}: cannot keep a cache there: {cause}") from None

    def _make_private(self) -> None:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._path.mkdir(0o700, exist_ok=True)
        status = self._path.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
            raise OutputError(
                f"{self._given}: its {OWN_FOLDER} is a link, or belongs to another user.\n"
                "Give --cache a folder of your own."
            )
        if status.st_mode & 0o077:
            self._path.chmod(0o700)

    def can_keep(self, file: File) -> bool:
        """Tell whether a later run could see that the file has changed."""
        return self._states.get(file) is not None

    def has(self, file: File) -> bool:
        """Tell whether this run has read or written an entry for the file."""
        return file in self._kept

    def _name(self, file: File, expected: Expectation) -> str:
        """Name the entry for a file as it is now, read with these options."""
        # These options bear only on types, or on what is done about a fault.
        options = replace(expected.options, types={}, dates=None, skip_bad=False, rejects=None)
        reading = vars(options) | {"stop_word_set": sorted(options.stop_word_set)}
        how = _digest(expected.schema.kind, reading, file.only, file.pick)
        return f"{_digest(file.address)}-{_identity(self._states[file])}-{how}.cells"

    def read(self, file: File, expected: Expectation) -> Entry | None:
        """Read the file's entry, or give None if it has none that is sound."""
        name = self._name(file, expected)
        with suppress(*DAMAGE), self._opened(name) as stream:
            entry = read_entry(self._engine, stream, name, file)
            self._kept.add(file)
            with suppress(OSError):
                os.utime(stream.fileno())  # Its time is that of its last use.
            return entry
        return None

    @contextmanager
    def _opened(self, name: str) -> Iterator[BinaryIO]:
        """Open an entry if it is a plain file of this user's. A pipe could block for ever."""

        def opener(path: str, flags: int) -> int:
            return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

        with open(f"{self._path}/{name}", "rb", opener=opener) as stream:
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid():
                raise ValueError("this is no plain file of this user's")
            yield stream

    def write(self, file: File, expected: Expectation, entry: Entry) -> None:
        """Try to keep an entry. The answer does not depend on that, so no failure is an error."""
        if repr(_state_of(file)) != repr(self._states[file]):
            return
        name, address = self._name(file, expected), file.address if file.store == DISK else ""
        try:
            with NamedTemporaryFile("wb", prefix="draft-", dir=self._path) as draft:
                with suppress(OSError):  # The lock tells other runs that it is not abandoned.
                    fcntl.flock(draft, fcntl.LOCK_EX)
                write_entry(draft.file, name, address, file, entry)
                draft.flush()
                os.replace(draft.name, self._path / name)
                self._kept.add(file)
        except FileNotFoundError:
            pass  # The draft is no longer there to be removed, or the whole cache was deleted.
        except OSError as error:
            self.notices = (f"{self._given}: cannot write to the cache: {error.strerror}",)

    def tidy(self) -> None:
        """Remove the drafts of killed runs, and the entries that are stale or long unused.

        An entry is stale if its name has another identity than its file has now. This run knows
        that of its own files, and looks up some of the others on the disk.
        """
        current = {_digest(file.address): _identity(state) for file, state in self._states.items()}
        with suppress(OSError):
            names = os.listdir(self._path)
            for draft in filter(_DRAFT.fullmatch, names):
                with suppress(*DAMAGE), self._opened(draft) as stream:
                    # This raises, and so spares the draft, if a run is still writing it.
                    fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    os.unlink(self._path / draft)
            entries = list(filter(None, map(_ENTRY.fullmatch, names)))
            others = {
                entry["place"]: entry.string for entry in entries if entry["place"] not in current
            }
            # A set has another order in each process, so in time all the others get their turn.
            for place in islice(set(others), _MOST_OTHER_FILES):
                with suppress(*DAMAGE), self._opened(others[place]) as stream:
                    if address := address_in(stream):  # It is "" for a URL: no server is asked.
                        current[place] = _identity(_state_on_disk(address))
            oldest = time.time() - DAYS_UNUSED * 24 * 3600
            for entry in entries:
                path, (place, identity) = self._path / entry.string, entry.groups()
                with suppress(OSError):
                    is_stale = current.get(place, identity) != identity
                    if is_stale or path.lstat().st_mtime < oldest:
                        path.unlink()


def _state_of(file: File) -> Fingerprint | None:
    """Return a file's fingerprint, or None if that could not show later changes."""
    if file.temporary or file.fingerprint.version is None:
        return None
    # The shell keeps its files for long, and would not notice a new inode or change time.
    state = _state_on_disk(file.address) if file.store == DISK else file.fingerprint
    return state if state == file.fingerprint else None  # What it gained since is not read.


def _state_on_disk(address: str) -> Fingerprint | None:
    """Return a local file's fingerprint, or None if it is gone or has only just changed."""
    with suppress(OSError, ValueError):
        state = DISK.fingerprint(address)
        if isinstance(version := state.version, DiskVersion):
            age = time.time_ns() - max(version.modified, version.changed)
            return state if age >= SECONDS_TO_SETTLE * 10**9 else None
    return None


def _identity(state: Fingerprint | None) -> str:
    return _digest(_rules(), state)


@cache
def _rules() -> str:
    """Digest all the code and DuckDB's version, since any change may change a file's rows."""
    code = sorted([*Path(__file__).parents[1].rglob("*.py"), *(QUERIES / "read").iterdir()])
    return _digest(duckdb.__version__, sha256(b"".join(map(Path.read_bytes, code))).hexdigest())


def _digest(*facts: object) -> str:
    """Digest facts that are spelled alike in every process, so none may hold a set."""
    return sha256(ascii(facts).encode()).hexdigest()[:32]
