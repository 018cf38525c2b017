"""What the reader needs of a type of value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.input.values.text import Cleaning, clean_text, is_blank
from sqltopn.runtime.sql import literal


class Notation(NamedTuple):
    """A file's decimal mark. Unless it is `sure`, the likes of 1.422 cannot be read."""

    mark: str = "."
    sure: bool = False


class Seen(NamedTuple):
    """Some cells of one sort. Numbers have `digits` before their mark, and `scale` after it."""

    cells: int = 0
    digits: int = 0
    scale: int = 0
    example: str = ""
    file: str = ""

    def __or__(self, other: "Seen") -> "Seen":
        first = self if self.cells else other
        return first._replace(
            cells=self.cells + other.cells,
            digits=max(self.digits, other.digits),
            scale=max(self.scale, other.scale),
        )


# What was seen of a column's filled cells, by sort. Each type of value names its own sorts.
Evidence = Mapping[str, Seen]


@dataclass(frozen=True)
class Cell:
    """A column inside a scan. `quick` names the outcome of its type's `quick_cast`."""

    name: str
    stored_type: str = "VARCHAR"
    notation: Notation = Notation()  # noqa: RUF009
    cleaning: Cleaning = Cleaning.UNICODE
    never_empty: bool = False
    quick: str = ""

    @property
    def text(self) -> str:
        return self.name if self.stored_type == "VARCHAR" else f"CAST({self.name} AS VARCHAR)"

    @property
    def clean(self) -> str:
        return clean_text(self.text, self.cleaning, self.never_empty)

    @property
    def blank(self) -> str:
        return is_blank(self.text, self.cleaning)

    def matches(self, pattern: str) -> str:
        padding = self.cleaning.padding
        return f"regexp_full_match({self.text}, {literal(f'{padding}(?:{pattern}){padding}')})"


@dataclass(frozen=True, kw_only=True)
class ValueType:
    """Text, and the base of the other types. A type with a `problem` cannot be read.

    One that is `guessed` from a sample takes any cell that would change it for a bad one.
    """

    guessed: bool = False
    problem: str = ""

    @property
    def sql(self) -> str:
        return "VARCHAR"

    @property
    def can_fail(self) -> bool:
        return False

    def quick_cast(self, cell: Cell) -> str | None:
        """DuckDB's own cast, which `convert` may trust wherever it reads back as the cell."""
        return None

    def convert(self, cell: Cell, when_bad: str) -> str:
        """SQL for the cell's value, which is NULL if it is missing."""
        return cell.clean

    def complaint(self, column: str, text: str) -> str:
        """Why the text is a bad value."""
        return f"{column} cannot hold {text[:60]}"


@dataclass(frozen=True, kw_only=True)
class StoredType(ValueType):
    """The type that every file stores the column in."""

    name: str

    @property
    def sql(self) -> str:
        return self.name

    def convert(self, cell: Cell, when_bad: str) -> str:
        return cell.name


@dataclass(frozen=True, kw_only=True)
class EmptyType(ValueType):
    """With no values, a column can be compared with anything."""

    @property
    def sql(self) -> str:
        return '"NULL"'

    @property
    def can_fail(self) -> bool:
        return True

    def convert(self, cell: Cell, when_bad: str) -> str:
        return f"CAST(CASE WHEN {cell.blank} THEN NULL ELSE {when_bad} END AS {self.sql})"
