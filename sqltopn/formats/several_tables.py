"""The failure for a file that holds several tables. `look` lists them instead."""

from collections.abc import Sequence

from sqltopn.errors import InputError
from sqltopn.stores.base import File


class SeveralTables(InputError):
    """The user must choose one of a file's tables.

    Each of the `picks` is a NAME for FILE[NAME]. It is empty if the tables cannot be picked.
    """

    def __init__(self, message: str, file: File | None = None, picks: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.file, self.picks = file, picks
