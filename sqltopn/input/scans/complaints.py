"""What is said of the faults that a scan finds."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from sqltopn.input.columns import Column
from sqltopn.input.faults import Damage, Fault
from sqltopn.input.values.base import ValueType

REORDERED = Fault(
    Damage.FILE,
    "a header here puts the columns in another order",
    "This looks like several files joined; pass them separately.",
)
NO_DIGIT = Fault(
    Damage.FILE,
    "this row has no digit, so it looks like the header of another table",
    "Pass the tables separately, or rank the file as a `table`.",
)


class Test(NamedTuple):
    """A condition for a fault, and how to describe that from the text of a cell."""

    condition: str
    cell: str
    describe: Callable[[str], Fault]


def bad_count(name: str, kind: ValueType, text: str) -> Fault:
    return Fault(Damage.ROW, kind.complaint(name, text) if text else f"{name} is empty")


def bad_value(column: Column, kind: ValueType, text: str) -> Fault:
    name, diagnosis = column.name, ""
    advice = f"If {name} is a column of text, add --type {shlex.quote(f'{name}=text')}."
    if not column.is_mostly("number") and not column.is_mostly("date"):
        diagnosis = f"Most cells of {name} are neither numbers nor dates."
    return Fault(Damage.VALUE, kind.complaint(name, text), advice, name, diagnosis)
