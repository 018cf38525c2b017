"""Define the types that cells are read in, and the profile from which a type is chosen.

The types of numbers and dates have files of their own. Most functions here return SQL.
"""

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


_PLAIN_CODE = "[A-Za-z]?[0-9]+[A-Za-z]{0,2}"


def is_missing(text: str) -> bool:
    """Tell whether a trimmed text is empty, or stands for a missing value as NA does."""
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
    # What all the cells look like, with # for a number, as in "# kg". It is "" if they differ.
    template: str = ""
    file: str = ""

    def __or__(self, other: "Tally") -> "Tally":
        """Add up two tallies, keeping the first example."""
        first = self if self.cells else other
        return first._replace(
            template=first.template if other.template == first.template or not other.cells else "",
            cells=self.cells + other.cells,
            digits=max(self.digits, other.digits),
            scale=max(self.scale, other.scale),
            magnitude=self.magnitude + other.magnitude,
        )


# What a sample or a census shows of a column's filled cells. Each cell has one category, such as
# "word" or "number with .", and any number of traits, such as "+whole" or "+unit $". The name of a
# trait starts with a plus. A category or trait that no cell has is left out.
Profile = Mapping[str, Tally]


def cells_of(profile: Profile, *prefixes: str) -> int:
    """Count the cells in all categories or traits whose names start with one of the prefixes."""
    return sum(tally.cells for name, tally in profile.items() if name.startswith(prefixes))


def filled_cells(profile: Profile) -> int:
    """Count the cells that hold a value: each once, and without those such as NA."""
    return cells_of(profile, "") - cells_of(profile, "+", "missing")


class Cell(NamedTuple):
    """A column inside a scan. `name` is SQL for it as it is stored, and `text` for it as text."""

    name: str
    text: str
    stored_type: str = "VARCHAR"
    notation: Notation = Notation()
    cleaning: Cleaning = Cleaning.UNICODE
    never_empty: bool = False
    # The time zone that gives stored timestamps their clock times.
    zone: str = "UTC"

    @classmethod
    def that_is_clean(cls, text: str) -> "Cell":
        """Make a cell of SQL for a text that is already trimmed and normalised."""
        return cls(text, text, cleaning=Cleaning.NONE)

    @property
    def clean(self) -> str:
        """Return SQL for the trimmed and normalised text, which is NULL if nothing is left."""
        return clean_text(self.text, self.cleaning, self.never_empty)

    @property
    def blank(self) -> str:
        """Return a SQL test of whether the cell is empty or only white space."""
        return is_blank(self.text, self.cleaning)

    @property
    def is_missing(self) -> str:
        """Return a SQL test of whether the cell is blank or holds a text such as NA."""
        return f"{self.blank} OR {self.matches(MISSING)}"

    def matches(self, pattern: str) -> str:
        """Return a SQL test of whether the whole cell matches, apart from white space around it."""
        padding = self.cleaning.padding
        return (
            f"regexp_full_match({self.text}, {quoted_pattern(f'{padding}(?:{pattern}){padding}')})"
        )


@dataclass(frozen=True, kw_only=True)
class ValueType:
    """Writes the SQL that turns a column's cells into values.

    A subclass gives the `sql` type, and either its `readings` or a `convert` of its own.
    """

    # Whether it was chosen from a sample. If so, its SQL fails on any cell that would change it.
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
        """Return the name of the values' type in DuckDB."""
        raise NotImplementedError

    @property
    def can_fail(self) -> bool:
        """Tell whether any cell could be a bad value in this type."""
        return not self.lenient

    def readings(self, cell: Cell, when_bad: str) -> dict[str, str]:
        """Map a SQL test for each way to write a cell to SQL for its value, the cheapest first."""
        return {}

    def convert(self, cell: Cell, when_bad: str, when_missing: str) -> str:
        """Return SQL for the cell's value, which is NULL if the cell is blank.

        A text such as NA gives the SQL `when_missing`, and any other unreadable one `when_bad`.
        """
        if self.lenient:
            when_bad = when_missing = self.unequal
        others = {cell.blank: "NULL", cell.matches(MISSING): when_missing}
        # With no readings and no cast, the CASE would have the type NULL, and DuckDB may skip it.
        return f"CAST({case(self.readings(cell, when_bad) | others, when_bad)} AS {self.sql})"

    @property
    def unequal(self) -> str:
        """Return SQL for a value that no readable cell has, for a `lenient` type's bad cells."""
        return f"CAST('infinity' AS {self.sql})"

    def complaint(self, column: str, text: str) -> str:
        """Tell the user why the text is a bad value."""
        return f"{column} cannot hold {text[:60]}"


@dataclass(frozen=True, kw_only=True)
class TextType(ValueType):
    """Reads cells as text, cleaned so that texts which look alike make one key."""

    # A guess fails on this pattern: cells that could make the column one of numbers or dates.
    rivals: str = ""
    # Whether the sample has codes such as A12 or 007, beside which bare numbers are no rivals.
    has_codes: bool = False
    # Whether no-break spaces are kept.
    verbatim: bool = False
    # Whether the format has already cleaned it.
    is_final: bool = False
    # What some file stores the column as, and the plain type that reads those values from text.
    spelled_as: Category | None = None
    values: ValueType | None = None
    # Whether 7.0 becomes 7, since the files write whole numbers in both ways.
    drops_point_zero: bool = False

    @property
    def sql(self) -> str:
        return "VARCHAR"

    @property
    def can_fail(self) -> bool:
        return bool(self.rivals)

    def convert(self, cell: Cell, when_bad: str = "NULL", when_missing: str = "") -> str:
        """Return SQL for the clean text, with one spelling for equal values of typed files."""
        if self.is_final:
            return cell.text
        text = clean_text(cell.text, cell.cleaning, cell.never_empty, self.verbatim)
        # The test for rivals is only worth its time if a rival would stop the scan.
        if self.rivals and when_bad != "NULL":
            text = case({cell.matches(self.rivals): when_bad}, text)
        if self.has_codes:  # One short pattern spares most codes both that test and their cleaning.
            text = case({f"regexp_full_match({cell.text}, '{_PLAIN_CODE}')": cell.text}, text)
        if self.values:
            text = f"coalesce({self.values.convert(cell, 'NULL', 'NULL')}, {text})"
        if self.spelled_as and (self.values or self.spelled_as is not Category.NUMBER):
            text = in_one_spelling(text, self.spelled_as)
        return without_point_zero(text) if self.drops_point_zero else text


def without_point_zero(text: str) -> str:
    """Return SQL that turns the text 7.0 into 7."""
    return rf"regexp_replace({text}, '^(-?[0-9]+)[.]0+$', '\1')"


@dataclass(frozen=True, kw_only=True)
class StoredType(TextType):
    """Passes values on in the type that every file stores them in, as Parquet files do."""

    name: str
    # Whether a timestamp with a zone becomes the clock time in its column's zone.
    clock_time: bool = False

    @property
    def sql(self) -> str:
        return "TIMESTAMP" if self.clock_time and "ZONE" in self.name else self.name

    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        if self.sql == self.name:
            return cell.name
        return f"timezone({literal(cell.zone)}, {cell.name})"


class FloatWithoutNan(StoredType):
    """Passes stored floating-point numbers on, with NULL for NaN, which DuckDB would rank first."""

    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        return f"if(isnan({cell.name}), NULL, {cell.name})"


class EmptyType(ValueType):
    """Reads a column that has no values. Its type is NULL, which compares with anything."""

    @property
    def sql(self) -> str:
        return '"NULL"'

    def convert(self, cell: Cell, when_bad: str, when_missing: str) -> str:
        return f"CAST({case({cell.blank: 'NULL'}, when_bad)} AS {self.sql})"
