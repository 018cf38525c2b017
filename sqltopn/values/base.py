"""The types that cells are read in, and the profile of a column, from which its type is chosen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.runtime.sql import case, literal
from sqltopn.values.amounts import DASH
from sqltopn.values.stored import Category, in_one_spelling
from sqltopn.values.text import Cleaning, clean_text, is_blank, quoted_pattern

# How R, pandas, MySQL and spreadsheets write a missing number or date.
MISSING = rf"(?:(?i:NA|#?N/A|NaN|NaT|null|None|\\N|--)|{DASH})"


def is_missing(text: str) -> bool:
    return not text or re.fullmatch(MISSING, text) is not None


class Notation(NamedTuple):
    """A file's decimal mark. Unless it is `sure`, the likes of 1.422 cannot be read."""

    mark: str = "."
    sure: bool = False


class Tally(NamedTuple):
    """How many cells of a column have some category or trait, with one of them as an example."""

    cells: int = 0
    # For numbers: the most digits before and after the decimal mark, and a bound on any sum.
    digits: int = 0
    scale: int = 0
    magnitude: float = 0.0
    example: str = ""
    file: str = ""

    def __or__(self, other: "Tally") -> "Tally":
        first = self if self.cells else other
        return first._replace(
            cells=self.cells + other.cells,
            digits=max(self.digits, other.digits),
            scale=max(self.scale, other.scale),
            magnitude=self.magnitude + other.magnitude,
        )


# What a sample or a census shows of a column's filled cells. Each cell has one category, such as
# "word" or "number with .", and any number of traits, such as "+whole" or "+unit $".
Profile = Mapping[str, Tally]


def cells_of(profile: Profile, *prefixes: str) -> int:
    return sum(tally.cells for name, tally in profile.items() if name.startswith(prefixes))


def filled_cells(profile: Profile) -> int:
    return cells_of(profile, "") - cells_of(profile, "+", "missing")


class Cell(NamedTuple):
    """A column inside a scan. `name` is SQL for it as it is stored, and `text` for it as text."""

    name: str
    text: str
    stored_type: str = "VARCHAR"
    notation: Notation = Notation()
    cleaning: Cleaning = Cleaning.UNICODE
    never_empty: bool = False
    # The column that holds its type's `quick_cast`, if there is one.
    quick: str = ""
    zone: str = "UTC"

    @classmethod
    def that_is_clean(cls, text: str) -> "Cell":
        return cls(text, text, cleaning=Cleaning.NONE)

    @property
    def clean(self) -> str:
        return clean_text(self.text, self.cleaning, self.never_empty)

    @property
    def blank(self) -> str:
        return is_blank(self.text, self.cleaning)

    @property
    def is_missing(self) -> str:
        return f"{self.blank} OR {self.matches(MISSING)}"

    def matches(self, pattern: str) -> str:
        padding = self.cleaning.padding
        return (
            f"regexp_full_match({self.text}, {quoted_pattern(f'{padding}(?:{pattern}){padding}')})"
        )


@dataclass(frozen=True, kw_only=True)
class ValueType:
    """How to turn a column's cells into values."""

    # A guess from a sample must be proved, so it fails on any cell that would change the type.
    guessed: bool = False
    # Why the column cannot be read in this type, if so.
    problem: str = ""
    # What users should know about how it is read.
    notice: str = ""
    # Whether the values are given as text in plain notation, as CSV needs them.
    plain: bool = False
    # For tests of equality: a cell that cannot be read is not bad, but `unequal` to everything.
    lenient: bool = False
    # Whether text would do in its place, as it would not for a sum or a period.
    may_be_text: bool = False

    @property
    def sql(self) -> str:
        raise NotImplementedError

    @property
    def can_fail(self) -> bool:
        return not self.lenient

    def quick_cast(self, cell: Cell) -> str | None:
        """A cast that `readings` uses several times. The scan computes it once for each row."""
        return None

    def readings(self, cell: Cell, when_bad: str) -> dict[str, str]:
        """A test for each way to write the cell, the cheapest first, with SQL for its value."""
        return {}

    def convert(self, cell: Cell, when_bad: str, when_missing: str) -> str:
        if self.lenient:
            when_bad = when_missing = self.unequal
        others = {cell.blank: "NULL", cell.matches(MISSING): when_missing}
        # Without a reading it would have the type of NULL, which DuckDB may not evaluate.
        return f"CAST({case(self.readings(cell, when_bad) | others, when_bad)} AS {self.sql})"

    @property
    def unequal(self) -> str:
        return "NULL"

    def complaint(self, column: str, text: str) -> str:
        """Why the text is a bad value."""
        return f"{column} cannot hold {text[:60]}"


@dataclass(frozen=True, kw_only=True)
class TextType(ValueType):
    """Text as a key."""

    # A guess fails on this pattern: cells that could make the column one of numbers or dates.
    rivals: str = ""
    has_codes: bool = False
    # Whether no-break spaces are kept.
    verbatim: bool = False
    # Whether the format has already cleaned it.
    is_final: bool = False
    # What some file stores the column as, and the plain type that reads those values from text.
    spelled_as: Category | None = None
    values: ValueType | None = None
    drops_point_zero: bool = False

    @property
    def sql(self) -> str:
        return "VARCHAR"

    @property
    def can_fail(self) -> bool:
        return bool(self.rivals)

    def quick_cast(self, cell: Cell) -> str | None:
        return self.values.quick_cast(cell) if self.values else None

    def convert(self, cell: Cell, when_bad: str = "NULL", when_missing: str = "") -> str:
        if self.is_final:
            return cell.text
        text = clean_text(cell.text, cell.cleaning, cell.never_empty, self.verbatim)
        if self.rivals and when_bad != "NULL":  # A scan that cannot fail proves nothing.
            text = case(self._surely_text(cell.text) | {cell.matches(self.rivals): when_bad}, text)
        if self.values:
            text = f"coalesce({self.values.convert(cell, 'NULL', 'NULL')}, {text})"
        if self.spelled_as and (self.values or self.spelled_as is not Category.NUMBER):
            text = in_one_spelling(text, self.spelled_as)
        return without_point_zero(text) if self.drops_point_zero else text

    def _surely_text(self, text: str) -> dict[str, str]:
        """Quick tests that the usual cells are no rivals, each with SQL for the clean text."""
        # A date or an amount that starts with a letter ends in one only after a time of day.
        is_wordy = (
            f"{text} >= 'A' AND strlen({text}) = length({text}) AND NOT contains({text}, ':')"
        )
        words = {
            f"{is_wordy} AND {text}[-1] >= 'A'": text,
            f"{is_wordy} AND ends_with({text}, ' ') AND {text}[-2] >= 'A'": f"left({text}, -1)",
        }
        is_code = f"regexp_full_match({text}, '[A-Za-z]?[0-9]+[A-Za-z]{{0,2}}')"
        return {is_code: text} | words if self.has_codes else words


def without_point_zero(text: str) -> str:
    return rf"regexp_replace({text}, '^(-?[0-9]+)[.]0+$', '\1')"


@dataclass(frozen=True, kw_only=True)
class StoredType(TextType):
    """The type that every file stores the column in."""

    name: str
    # A stored moment gets its clock time from its column's zone, and never from the machine's.
    clock_time: bool = False

    @property
    def sql(self) -> str:
        return "TIMESTAMP" if self.clock_time and "ZONE" in self.name else self.name

    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        if self.sql == self.name:
            return cell.name
        return f"timezone({literal(cell.zone)}, {cell.name})"


class EmptyType(ValueType):
    """With no values, a column can be compared with anything."""

    @property
    def sql(self) -> str:
        return '"NULL"'

    def convert(self, cell: Cell, when_bad: str, when_missing: str) -> str:
        return f"CAST({case({cell.blank: 'NULL'}, when_bad)} AS {self.sql})"
