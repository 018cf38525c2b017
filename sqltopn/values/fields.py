"""Define how a query asks the reader for columns: each in a form, and for a use."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

# The number of rows in a group. None of the user's columns starts with a space.
WEIGHT = '" weight"'
# A row's number in its part, and the text of all its cells.
ROW_NUMBER, ROW_TEXT = '" row"', '" text"'


class Form(Enum):
    """What a column is to be read as."""

    TEXT = auto()  # As a key.
    TYPED = auto()  # In the column's own type.
    NUMBER = auto()  # Anything else is a bad value.
    SUMMABLE = auto()  # The same, but never floating.
    DATE = auto()
    ORDERED = auto()  # A date if that is the column's type, and else a number.
    CLOCK = auto()  # A date with its time as written, whatever its zone.
    FILE = auto()  # Not a column: the name of the row's file.
    GROUP = auto()  # Not a column: the `group` of the row's file.


class Use(Enum):
    """What will be done with a column's values, which decides the details of reading them."""

    # It is ranked, or computed with in a user's SQL.
    QUERY = auto()
    # It is in an expression of a question: a time is its clock time, and NaN is missing.
    EXPRESSION = auto()
    # It is only tested for equality, so a cell that is not of the form just equals nothing.
    EQUALITY = auto()
    # It is only shown, so words among numbers stay, and make it text.
    SHOWN = auto()
    # As SHOWN, and text keeps its spelling.
    EXPORT = auto()
    # As EXPORT, and numbers and dates keep their spelling too, if their notation is plain.
    TEXT_EXPORT = auto()
    # It is text, but with dates in one spelling, to match the keys of a lookup.
    DATE_KEY = auto()
    # It is the text just as written, to be typed later.
    CELL = auto()


class Field(NamedTuple):
    """A column, with the form and the use in which a query reads it."""

    column: str
    form: Form
    use: Use = Use.QUERY


FILE, GROUP = Field("", Form.FILE), Field("", Form.GROUP)
# Each field under the name, quoted for SQL, that its column is to have.
Fields = Mapping[str, Field]


class Grouping(NamedTuple):
    """A request to pre-aggregate rows by their cells as written, and convert each group once.

    A group has a WEIGHT, the fields that are converted `after_grouping`, and the `pre_aggregated`
    columns. Those are SQL over the fields `in_rows`: aggregates, or more values to group by.
    """

    in_rows: Fields
    pre_aggregated: Mapping[str, str]
    after_grouping: Fields

    @property
    def fields(self) -> dict[str, Field]:
        return {**self.in_rows, **self.after_grouping}
