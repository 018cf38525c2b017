"""SQL that tells a row of data from a blank row, a repeated header or a bad row.

None of it depends on types, so every question sees the same rows.

To see if a cell is blank or a column's name takes a regular expression, which is too slow for
every row. So a quick test comes first, which uses the order of ASCII:

    space  <  ! " # $ + - .  <  digits  <  :  <  capitals  <  _  <  small letters

Names mostly start with letters, and ids, amounts and dates with digits or signs. If the header is
"item,price", no name sorts before "I", in capitals or not. A cell from "!" up to "I", such as
"12.50", is thus neither blank nor a name, and two comparisons prove it. Any other cell, such as
"pen", goes on to the regular expression. The order decides only how fast a row is judged.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from sqltopn.formats.faults import Damage, Fault
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.sql import case, literal, literals
from sqltopn.values.base import Cell
from sqltopn.values.text import PADDING, is_blank, pattern_of
from sqltopn.values.trouble import Cause, fail

_SPACING = r"[\s\xa0_]"
# In a wider table, the first columns are enough to tell a header.
_MOST_NAMES = 64
# Each further cell that is tested slows the scan, but if all are empty it has to start again.
_MOST_TESTED = 4
# In ASCII, this follows "9".
_AFTER_DIGITS = ":"
_REORDERED = Fault(
    Damage.FILE,
    "a header here puts the columns in another order",
    "This looks like several files joined; pass them separately.",
)
_NO_DIGIT = Fault(
    Damage.FILE,
    "this row has no digit, so it looks like the header of another table",
    "Pass the tables separately, or rank the file as a `table`.",
)


class Checks(Enum):
    """How closely a scan looks at rows. The reader goes down the first three as it needs to."""

    HOPEFUL = auto()  # It tests a few cells, and fails on a row in which they show no data.
    THOROUGH = auto()  # It reads all, leaves out blank rows and headers, and fails on a bad row.
    LENIENT = auto()  # The bad rows are listed, so it leaves them out too.
    SAMPLE = auto()  # It leaves out what a hopeful scan fails on.
    NONE = auto()  # A hopeful scan has passed these rows.


class Test(NamedTuple):
    """A condition for a fault, and how to describe that from the text of a cell."""

    condition: str
    describe: Callable[[str], Fault]
    cell: str = "''"


def _always(fault: Fault) -> Callable[[str], Fault]:
    return lambda _: fault


def _starts_between(text: str, first: str, end: str, pads: Sequence[str]) -> list[str]:
    """List a test for each pad: that the text after it starts from `first`, and before `end`."""
    return [f"{text} >= {literal(pad + first)} AND {text} < {literal(pad + end)}" for pad in pads]


class RowChecks:
    """The checks of rows, for parts that share a scan. `cells` has their own columns' cells."""

    def __init__(self, dataset: Dataset, cells: Mapping[str, Cell]) -> None:
        self._dataset, self._schema, self._cells = dataset, dataset.schema, cells
        self._table = dataset.parts[0].table
        may_be_odd = self._table.header is not None or bool(self._schema.key)
        self._is_needed = may_be_odd and not (
            self._schema.is_plain_text or dataset.parts[0].is_cached
        )

    @property
    def columns(self) -> Sequence[str]:
        """The columns that the checks read in a format whose rows cannot be blank or headers."""
        return self._schema.required if self._is_needed else ()

    def guard(self, checks: Checks, read: Collection[str], on_header: str = "false") -> str:
        """Return SQL that is true for rows that count. It prefers to test the `read` columns."""
        if checks is Checks.NONE or not self._is_needed:
            return "true"
        on_odd = "false" if checks in (Checks.LENIENT, Checks.SAMPLE) else fail(Cause.ODD_ROW)
        if checks in (Checks.THOROUGH, Checks.LENIENT):
            is_data = self._by_sort_of_row(read, "true", header=on_header, reordered=on_odd)
            is_good = case(dict.fromkeys((test.condition for test in self._tests), on_odd), "true")
            return case({is_data: is_good}, "false") if self._tests else is_data
        key = self._cells.get(self._schema.key or "")
        if key and self._schema.rows_have_digits and checks is Checks.HOPEFUL:
            return case(dict.fromkeys(self._signs_in_key(key), "true"), on_odd)
        has_key = case({key.blank: on_odd}, "true") if key else "true"
        return case(dict.fromkeys(self._signs_of_data(read), has_key), on_odd)

    def faults(self) -> tuple[str, list[Test]]:
        """Return a guard that lets bad rows pass, and the tests that find them."""
        if not self._is_needed:
            return "true", []
        reordered = self._by_sort_of_row((), "false", header="false", reordered="true")
        guard = self._by_sort_of_row((), "true", header="false", reordered="true")
        return guard, [Test(reordered, _always(_REORDERED)), *self._tests]

    @property
    def _tests(self) -> list[Test]:
        schema, tests = self._schema, []
        for column in schema.required:
            empty = Fault(Damage.ROW, f"{column} is empty")
            tests.append(Test(self._cells[column].blank, _always(empty)))
        if schema.rows_have_digits and self._table.header is not None:
            no_digit = f"NOT regexp_matches({self._whole_row}, '[0-9]')"
            if number := self._cells.get(schema.number or ""):  # A header has a name there.
                no_digit = case({no_digit: f"NOT ({number.is_missing})"}, "false")
            tests.append(Test(no_digit, _always(_NO_DIGIT)))
        return tests

    def _by_sort_of_row(self, read: Collection[str], data: str, header: str, reordered: str) -> str:
        """Return SQL for the value that is given for the row's sort, or false for a blank row."""
        if self._table.header is None:
            return data
        blank = is_blank(self._whole_row)
        if len(self._cells) == 1:  # "" is how a missing value differs from a blank line.
            blank += f" AND {next(iter(self._cells.values())).name} <> ''"
        in_order, in_any_order = self._header_tests()
        branches = dict.fromkeys(self._signs_of_data([*read, *self._cells]), data)
        return case(branches | {blank: "false", in_order: header, in_any_order: reordered}, data)

    @property
    def _whole_row(self) -> str:
        return f"concat({', '.join(cell.name for cell in self._cells.values())})"

    def _signs_of_data(self, read: Collection[str]) -> list[str]:
        """List tests, any of which shows that a row is data.

        A blank row or a repeated header shows in every cell, so a few cells will do.
        """
        # Numbers and dates are the quickest to tell from names.
        values = [self._table.columns[at] for at in self._table.value_positions]
        first = next((name for name in values if name in read), [*values, *self._cells][0])
        tested = dict.fromkeys(self._schema.required[-1:] or [first, *read])
        cells = [self._cells[name] for name in tested if name in self._cells]
        return [sign for cell in cells[:_MOST_TESTED] for sign in self._signs_in(cell)]

    def _signs_in(self, cell: Cell) -> list[str]:
        """List tests, cheapest first, that each show that a cell is neither blank nor a name."""
        if cell.stored_type != "VARCHAR":
            return [f"{cell.name} IS NOT NULL"]
        text, names = cell.name, self._header_names
        # No name sorts before the capital of its first letter, or before "_", which may pad it.
        initials = [name[0].upper()[0] for name in names]
        first_name = min(*initials, "_") if names else "~"
        return [*_starts_between(text, "!", first_name, ("", " ")), self._is_no_name(text)]

    def _signs_in_key(self, key: Cell) -> list[str]:
        """List such tests for a kind whose every row has a digit. They also find one in the key."""
        has_digit = f"regexp_matches({key.text}, '[0-9]')"
        if any(re.search("[0-9]", name) for name in self._header_names):
            has_digit += f" AND {self._is_no_name(key.text)}"
        if min(self._header_names) < _AFTER_DIGITS:  # A name may start with a digit too.
            return [has_digit]
        return [*_starts_between(key.text, "0", _AFTER_DIGITS, (" ", "")), has_digit]

    def _is_no_name(self, text: str) -> str:
        names = (f"{_SPACING}*".join(["", *map(pattern_of, n), ""]) for n in self._header_names)
        blank_or_name = f"(?i){PADDING}(?:{'|'.join(names)})?{PADDING}"
        return f"NOT regexp_full_match({text}, {literal(blank_or_name)})"

    @cached_property
    def _header_names(self) -> list[str]:
        """What a cell of a repeated header could hold, without its spacing."""
        tables = (part.table for part in self._dataset.parts)
        headers = dict.fromkeys(table.header or () for table in tables if len(table.columns) > 1)
        names = [*self._schema.spellings, *(n for header in headers for n in header[:_MOST_NAMES])]
        return sorted({re.sub(_SPACING, "", name) for name in names} - {""})

    def _header_tests(self) -> tuple[str, str]:
        """Return SQL for whether a row has the columns' names: in their order, and in any."""

        def loosely(texts: str) -> str:
            name = f"lower(regexp_replace(coalesce(text, ''), '{PADDING}{_SPACING}*', '', 'g'))"
            for other, own in self._schema.translations.items():
                name = f"replace({name}, {literal(other)}, {literal(own)})"
            return f"list_transform({texts}, lambda text: {name})"

        cells = [cell.name for cell in self._cells.values()][:_MOST_NAMES]
        columns, header = self._table.columns[:_MOST_NAMES], self._table.header or ()
        padded = [header[at] if at < len(header) else "" for at in range(len(columns))]
        possible = (header and padded, self._schema.columns and columns)
        row = loosely(f"[{', '.join(cells)}]")
        headers = [loosely(literals(names)) for names in possible if len(names) > 1]
        return (
            " OR ".join(f"{row} = {names}" for names in headers) or "false",
            " OR ".join(f"list_sort({row}) = list_sort({names})" for names in headers) or "false",
        )
