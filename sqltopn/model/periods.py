"""Define the periods of the calendar, as in date:month, and spans of them, as in date:30days."""

import re
from enum import StrEnum
from typing import NamedTuple

from sqltopn.errors import UsageError

_MOST_PERIODS = 100_000


class Period(StrEnum):
    """The periods of the calendar, from the longest to the shortest."""

    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"
    WEEK = "week"
    DAY = "day"
    HOUR = "hour"
    MINUTE = "minute"

    def is_part_of(self, other: "Period") -> bool:
        """Tell whether `other` is made of whole periods of this length.

        A year is made of months, but weeks cross the ends of months and years.
        """
        is_no_longer = list(Period).index(self) >= list(Period).index(other)
        return self is other if self is Period.WEEK else is_no_longer


class Last(NamedTuple):
    """The last `length` periods of the dates in `column`."""

    column: str
    length: int
    period: Period

    @classmethod
    def parse(cls, text: str) -> "Last":
        """Parse the text of --last, such as date:30days."""
        found = re.fullmatch(rf"(?is)(.*\S)\s*:\s*(\d{{1,9}})?\s*({'|'.join(Period)})s?\s*", text)
        if not found:
            raise UsageError(
                f"--last takes COL:SPAN, such as date:month or date:30days, but not {text!r}\n"
                f"The periods are {', '.join(Period)}."
            )
        if not 1 <= (length := int(found[2] or 1)) <= _MOST_PERIODS:
            raise UsageError(f"--last takes 1 to {_MOST_PERIODS:,} periods")
        return cls(found[1], length, Period(found[3].lower()))
