"""Define the options and results of `look`. The results are plain data, and need no engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqltopn.errors import UsageError

TypeName = Literal["text", "number", "date", "mixed"]
USUAL_VALUES = 3
_MOST_VALUES = 1000


@dataclass(frozen=True)
class LookOptions:
    """How many of each column's commonest values to give, and of which rows."""

    n: int = USUAL_VALUES
    where: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.n, int) and 1 <= self.n <= _MOST_VALUES):
            raise UsageError(f"-n takes a number from 1 to {_MOST_VALUES:,}; top can show more")


class Common(NamedTuple):
    """One of a column's commonest values, and how many rows have it."""

    value: Any
    rows: int


class Stray(NamedTuple):
    """The text in a column that is mostly numbers or dates.

    `cells` counts all such cells. `value` is the commonest, and `file` and `line` say where it is.
    """

    cells: int
    value: str
    file: str
    line: int


@dataclass(frozen=True)
class ColumnLook:
    """What one column holds.

    The figures are None for a column that cannot be read, and its `note` says why.
    The range of a mixed column is that of its numbers or dates.
    """

    name: str
    type: TypeName
    notation: str = ""
    missing: int | None = None
    distinct: int | None = None
    min: Any = None
    max: Any = None
    top: Sequence[Common] = ()
    stray: Stray | None = None
    note: str = ""

    def as_dict(self) -> dict[str, Any]:
        return {
            "column": self.name,
            "type": self.type,
            "notation": self.notation or None,
            "missing": self.missing,
            "distinct": self.distinct,
            "min": self.min,
            "max": self.max,
            "top": [{"value": value, "count": count} for value, count in self.top],
            "stray": self.stray and self.stray._asdict(),
            "note": self.note or None,
        }


@dataclass(frozen=True)
class TableLook:
    """One of several tables in a file, under a name that reads it. A `note` says why it fails."""

    name: str
    rows: int | None = None
    columns: Sequence[str] = ()
    note: str = ""

    def as_dict(self) -> dict[str, Any]:
        columns, note = list(self.columns), self.note or None
        return {"table": self.name, "rows": self.rows, "columns": columns, "note": note}


class Suggestion(NamedTuple):
    """A command that the user might run next, and what it would show."""

    purpose: str
    command: str


@dataclass(frozen=True)
class LookResult:
    """A look at the `columns` of one table, or a list of the `tables` of a file with several.

    The figures are of the `rows_matched`, which without a filter are all that were read.
    """

    name: str
    columns: Sequence[ColumnLook] = ()
    tables: Sequence[TableLook] = ()
    rows_read: int = 0
    rows_matched: int = 0
    # What one of the rows is.
    unit: str = "row"
    where: Sequence[str] = ()
    # How the files were read: a sentence for each layout.
    reading: Sequence[str] = ()
    notices: Sequence[str] = ()
    suggestions: Sequence[Suggestion] = ()

    def dicts(self) -> list[dict[str, Any]]:
        """Return what JSON has: an object for each column, or for each table."""
        return [entry.as_dict() for entry in self.tables or self.columns]
