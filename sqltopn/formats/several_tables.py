"""The failure for input that holds several tables. `look` lists them instead."""

from collections.abc import Sequence

from sqltopn.errors import InputError
from sqltopn.stores.base import File


class SeveralTables(InputError):
    """The user must choose one of the `tables`, each of which is some files or a FILE[NAME].

    There are none if they cannot be picked.
    """

    def __init__(self, message: str, tables: Sequence[Sequence[File]] = ()) -> None:
        super().__init__(message)
        self.tables = tables
