"""Why an attempt to read failed. `reader.py` has a remedy for each cause."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto

from sqltopn.runtime.database import duckdb
from sqltopn.values.fields import Field

_MARK = "sqltopn needs a closer look"
# What a row or a type can cause, unlike an interrupt or a lack of memory.
_ABOUT_THE_DATA = duckdb.DataError, duckdb.ProgrammingError


class Cause(Enum):
    MALFORMED_LINE = auto()  # DuckDB cannot split it into the table's cells.
    ODD_ROW = auto()  # It may be blank, a repeated header, or lack its key.
    ODD_CELL = auto()  # It does not fit its column's type, which may be only a guess.
    DOUBTFUL_TYPE = auto()  # A sample is not enough to choose it.
    FAILED_QUERY = auto()  # Perhaps only since a type was guessed wrong.
    # The file must be described again, in full and from its own bytes: its start or its cache
    # entry does not tell enough, or it has grown.
    MUST_REOPEN = auto()
    OVERTAKEN = auto()  # The survey found that a scan which ran beside it misread a file.


@dataclass(eq=False)
class Trouble(Exception):
    """A failed attempt to read, which the reader may be able to remedy.

    It concerns these `columns` or `files`, and was met in a scan of the `fields`. If nothing
    remedies it, `error` is what the user is told.
    """

    cause: Cause
    columns: Collection[str] = ()
    files: Collection[str] = ()
    fields: Collection[Field] = ()
    error: Exception | None = None

    def __reduce__(self) -> tuple[type["Trouble"], tuple[object, ...]]:
        """Pickle only what the client needs, when a cluster's worker sends it there."""
        return Trouble, (self.cause, self.columns, self.files)


def fail(cause: Cause, column: int = 0) -> str:
    """Return SQL that ends a scan. `column` is a position among the dataset's columns."""
    return f"error('{_MARK}: {cause.name} {column}')"


@contextmanager
def errors_as_trouble(columns: Sequence[str], fields: Collection[Field]) -> Iterator[None]:
    """Turn DuckDB's errors into Trouble, in a scan of a dataset that has these columns."""
    try:
        yield
    except _ABOUT_THE_DATA as error:
        if ours := re.match(rf"[\w ]+: {_MARK}: (\w+) (\d+)", str(error)):
            at = int(ours[2])
            raise Trouble(Cause[ours[1]], columns[at : at + 1], (), fields, error) from None
        is_refused = isinstance(error, duckdb.InvalidInputException)
        cause = Cause.MALFORMED_LINE if is_refused else Cause.FAILED_QUERY
        raise Trouble(cause, fields=fields, error=error) from None
