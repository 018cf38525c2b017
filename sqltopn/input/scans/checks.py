"""How closely a scan looks.

Its checks need only be cautious: one that fails makes the reader look closer, and try again.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# What a scan says when it fails on a row that may be no data, and on a cell that may be bad.
ODD_ROW, ODD_CELL = "a row needs a closer look", "a cell needs a closer look"
HEADERS, MISSING = "headers", "missing"
# A scan that is not thorough tells a row of data by so many cells: the first, and those it reads.
MOST_WITNESSES = 4


class Checks(NamedTuple):
    """A `thorough` scan leaves out blank rows and repeated headers, which takes every column.

    Any other fails on a row that may be one. With `faults_known`, bad rows are left out and bad
    values are missing; else they fail the scan. Rows that have `passed` a scan cannot fail another.
    One that `is_picky` leaves out such a row, which will do for a sample of its witnesses.
    `counters` name the sequences that count an event, one for each split.
    """

    thorough: bool = False
    faults_known: bool = False
    passed: bool = False
    is_picky: bool = False
    counters: Mapping[str, Sequence[str]] = {}

    def on_fault(self, value: str) -> str:
        return value if self.faults_known else f"error('{ODD_CELL}')"


LENIENT = Checks(thorough=True, faults_known=True)
PICKY = Checks(faults_known=True, is_picky=True)
UNCHECKED = Checks(faults_known=True, passed=True)
