"""A private folder for temporary files."""

import fcntl
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from sqltopn.errors import SqltopnError

_PREFIX, _IN_USE = "sqltopn-", "in-use"


class Scratch:
    """A folder that only this user can read, and that is made on first use.

    It lies inside the `parent`, else in the folder `inside`, else under TMPDIR.
    """

    def __init__(self, parent: "Scratch | None" = None, inside: str | None = None) -> None:
        self._parent, self._inside = parent, inside
        self._folder: Path | None = None
        self._claim: int | None = None
        self._lock = threading.Lock()
        # Unfinished files elsewhere, which must go when the outermost folder does.
        self.drafts: set[Path] = parent.drafts if parent else set()

    @property
    def folder(self) -> Path:
        """The path of the folder, which is made now if it does not exist yet."""
        with self._lock:
            if not self._folder:
                inside = self._parent.folder if self._parent else self._outermost_place()
                self._folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=inside))
                if not self._parent:
                    self._claim = _claim(self._folder)
            return self._folder

    def _outermost_place(self) -> str:
        """Choose where a folder without a parent goes, and tidy up there."""
        place = self._inside or tempfile.gettempdir()
        if not place.isprintable():  # DuckDB cannot be told such a path.
            raise SqltopnError(
                f"{place}: the temporary folder's name is not printable UTF-8.\n"
                "Name another folder in TMPDIR."
            )
        _remove_abandoned(place)
        return place

    def new_path(self) -> Path:
        """Give a path in the folder that nothing has yet."""
        return self.folder / os.urandom(8).hex()

    def remove(self) -> None:
        """Delete the folder and, if it is the outermost, the drafts."""
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._claim is not None:
            os.close(self._claim)
            self._claim = None
        if not self._parent:
            for path in list(self.drafts):
                path.unlink(missing_ok=True)


def _claim(folder: Path) -> int:
    """Mark the folder as in use, by locking a file in it. Give the descriptor that holds the lock.

    The system lifts the lock when this process ends in any way.
    """
    descriptor = os.open(folder / "new", os.O_CREAT | os.O_WRONLY, 0o600)
    with suppress(OSError):  # Without locks, the file never gets the name that others look for.
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        os.rename(folder / "new", folder / _IN_USE)
    return descriptor


def _remove_abandoned(place: str) -> None:
    """Delete this user's scratch folders that nobody has locked.

    A killed run leaves its folder behind, which may hold copies of input. A folder is spared by the
    OSError that it raises: if a live run holds the lock of `_claim`, or if it has no such file yet.
    """
    with suppress(OSError), os.scandir(place) as entries:
        for entry in (entry for entry in entries if entry.name.startswith(_PREFIX)):
            with suppress(OSError):
                if entry.stat(follow_symlinks=False).st_uid == os.getuid():
                    with open(os.path.join(entry.path, _IN_USE), "r+b") as claim:
                        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        shutil.rmtree(entry.path)
