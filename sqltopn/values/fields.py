"""What work asks of the reader: columns, each in the form that it is used in."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

# The number of rows in a group. None of the user's columns starts with a space.
WEIGHT = '" weight"'


class Form(Enum):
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
    QUERY = auto()
    EXPRESSION = auto()  # In a question: a time is its clock time, and NaN is missing.
    EQUALITY = auto()  # A cell that is not of the form just equals nothing.
    SHOWN = auto()  # It is only passed on, as in the next two, so words among numbers stay.
    EXPORT = auto()  # Text keeps its spelling.
    TEXT_EXPORT = auto()  # So do numbers and dates, unless their notation is not plain.
    DATE_KEY = auto()  # As text, but with dates in one spelling, to match those of a lookup.
    CELL = auto()  # Its text just as it is written, to be typed later.


class Field(NamedTuple):
    column: str
    form: Form
    use: Use = Use.QUERY


FILE, GROUP = Field("", Form.FILE), Field("", Form.GROUP)
# Each field under the name, quoted for SQL, that its column is to have.
Fields = Mapping[str, Field]


class Grouping(NamedTuple):
    """A request to group rows by their cells as written, and to convert each group only once.

    A group has the `late` fields, the `early` columns and a WEIGHT. Those columns are SQL over the
    fields `in_rows`: aggregates, or more values to group by.
    """

    in_rows: Fields
    early: Mapping[str, str]
    late: Fields

    @property
    def fields(self) -> dict[str, Field]:
        return {**self.in_rows, **self.late}
