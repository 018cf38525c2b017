"""A request to group rows before some of their cells are read."""

from collections.abc import Mapping
from typing import NamedTuple

from sqltopn.input.columns import Field

# The number of rows in a group. None of the user's columns starts with a space.
WEIGHT = '" weight"'


class Grouping(NamedTuple):
    """A group has the `late` fields, the `early` columns and a WEIGHT.

    Those columns are SQL over the fields `in_rows`: aggregates, or more values to group by.
    """

    in_rows: Mapping[str, Field]
    early: Mapping[str, str]
    late: Mapping[str, Field]

    @property
    def fields(self) -> dict[str, Field]:
        return {**self.in_rows, **self.late}
