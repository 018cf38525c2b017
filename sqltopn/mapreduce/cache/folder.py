"""The private folder of entries. Any of them may vanish at any time, and any run may add one."""

import fcntl
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sqltopn.errors import OutputError
from sqltopn.input.dataset import Source
from sqltopn.mapreduce.cache import keys
from sqltopn.mapreduce.cache.entries import Damaged, Entry, address_in, read_entry, write_entry
from sqltopn.runtime.engine import Engine

# The name is hidden, so the entries are never taken for input if the cache lies among it.
OWN_FOLDER = ".sqltopn"
_ENTRY = re.compile(r"([0-9a-f]{32})-([0-9a-f]{32})-([0-9a-f]{32})")
_DRAFT = re.compile(r"draft-[0-9a-f]{32}")
# One folder may serve many inputs, and tidying up after the others must not slow a run.
_MOST_OTHER_FILES = 200


class Name(NamedTuple):
    """Digests of where a file is, of its state, and of the work that was done on it."""

    place: str
    identity: str
    work: str

    def __str__(self) -> str:
        return "-".join(self)


class Folder:
    """Its own folder is inside the user's, in which it touches nothing else."""

    def __init__(self, engine: Engine, given: Path, source: Source) -> None:
        self._engine, self._given = engine, given
        self._path = Path(os.path.realpath(given), OWN_FOLDER)
        # A notice, once an entry could not be written.
        self.failure = ""
        for file in source.files:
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

    def read(self, name: Name) -> Entry | None:
        with suppress(OSError, Damaged), self._opened(str(name)) as stream:
            return read_entry(self._engine, stream, str(name))
        return None

    @contextmanager
    def _opened(self, name: str) -> Iterator[BinaryIO]:
        """Only a plain file of this user's. Opening a pipe would otherwise wait for ever."""

        def opener(path: str, flags: int) -> int:
            return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

        with open(f"{self._path}/{name}", "rb", opener=opener) as stream:
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid():
                raise Damaged
            yield stream

    def write(self, name: Name, address: str, entry: Entry) -> bool:
        """Whether it is now kept. The answer does not depend on that, so no failure is an error."""
        draft, drafts = self._path / f"draft-{os.urandom(16).hex()}", self._engine.scratch.drafts
        drafts.add(draft)
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
                with suppress(OSError):  # The lock tells other runs that it is not abandoned.
                    fcntl.flock(stream, fcntl.LOCK_EX)
                write_entry(self._engine, stream, str(name), address, entry)
                stream.flush()
                os.replace(draft, self._path / str(name))
        except FileNotFoundError:  # The cache was deleted meanwhile, as it may be.
            return False
        except OSError as error:
            self.failure = f"{self._given}: cannot write to the cache: {error.strerror}"
            return False
        finally:
            with suppress(OSError):
                draft.unlink()
            drafts.discard(draft)
        return True

    def tidy(self, identities: Mapping[str, str]) -> None:
        """Remove what killed runs left, and the entries of files that have changed or gone.

        `identities` has that of each of this run's files, by its place.
        """
        with suppress(OSError):
            names = os.listdir(self._path)
            for draft in filter(_DRAFT.fullmatch, names):
                with suppress(OSError, Damaged), self._opened(draft) as stream:
                    fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    os.unlink(self._path / draft)
            entries = [Name(*found.groups()) for found in map(_ENTRY.fullmatch, names) if found]
            others = {name.place: name for name in entries if name.place not in identities}
            # A set has another order in each process, so in time all the others get their turn.
            chosen = islice(set(others.values()), _MOST_OTHER_FILES)
            current = {name.place: self._identity_now(name) for name in chosen} | dict(identities)
            for name in entries:
                if current.get(name.place) not in (None, name.identity):
                    (self._path / str(name)).unlink(missing_ok=True)

    def _identity_now(self, name: Name) -> str | None:
        """None for a remote file, which is contacted only if the user names it."""
        with suppress(OSError, Damaged), self._opened(str(name)) as stream:
            if address := address_in(stream):
                return keys.identity(keys.fingerprint_on_disk(address))
        return None
