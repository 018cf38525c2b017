"""A private folder for temporary files."""

import os
import shutil
import tempfile
import threading
from pathlib import Path

from sqltopn.errors import SqltopnError


class Scratch:
    """It is made on first use: inside `parent`, else in the folder `inside`, else under TMPDIR."""

    def __init__(self, parent: "Scratch | None" = None, inside: str | None = None) -> None:
        self._parent, self._inside = parent, inside
        self._folder: Path | None = None
        self._lock = threading.Lock()
        # Unfinished files elsewhere, which must go when the outermost folder does.
        self.drafts: set[Path] = parent.drafts if parent else set()

    @property
    def folder(self) -> Path:
        with self._lock:
            if not self._folder:
                inside = self._parent.folder if self._parent else self._outermost_place()
                self._folder = Path(tempfile.mkdtemp(prefix="sqltopn-", dir=inside))
            return self._folder

    def _outermost_place(self) -> str:
        place = self._inside or tempfile.gettempdir()
        if not place.isprintable():  # DuckDB cannot be told such a path.
            raise SqltopnError(
                f"{place}: the temporary folder's name is not printable UTF-8.\n"
                "Name another folder in TMPDIR."
            )
        return place

    def new_path(self) -> Path:
        return self.folder / os.urandom(8).hex()

    def remove(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        if not self._parent:
            for path in list(self.drafts):
                path.unlink(missing_ok=True)
