"""The SELECT for parts that one call of a DuckDB reader can read, with its checks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from sqltopn.input.columns import FILE, Field, Form
from sqltopn.input.dataset import Dataset
from sqltopn.input.faults import Damage, Fault
from sqltopn.input.formats.base import REFUSE_ROW
from sqltopn.input.scans import guards
from sqltopn.input.scans.cells import Cells
from sqltopn.input.scans.checks import HEADERS, MISSING, MOST_WITNESSES, Checks
from sqltopn.input.scans.complaints import NO_DIGIT, REORDERED, Test, bad_count, bad_value
from sqltopn.input.scans.grouping import WEIGHT, Grouping
from sqltopn.input.values.text import Cleaning, is_blank
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, identifier, render


class Batch:
    def __init__(
        self, engine: Engine, dataset: Dataset, paths: Sequence[str], checks: Checks
    ) -> None:
        self._dataset, self._schema, self._checks = dataset, dataset.schema, checks
        self._part, self._cells = dataset.parts[0], Cells(engine, dataset, paths)
        self._typed: set[str] = set()

    def rows(self, fields: Mapping[str, Field]) -> str:
        columns = self._converted(fields)
        return self._cells.select(columns, self._guard_for(fields))

    def groups(self, grouping: Grouping) -> str:
        """If the cells that the groups keep show whether a row counts, only groups are checked."""
        in_rows, late = self._converted(grouping.in_rows), self._converted(grouping.late, WEIGHT)
        guard, kept = self._guard_for(grouping.fields), self._cells.read_by(late.values())
        is_late = not self._checks.thorough and set(kept).issuperset(self._cells.read_by([guard]))
        row_guard, group_guard = ("true", guard) if is_late else (guard, "true")
        read_in_rows = self._cells.read_by([*in_rows.values(), row_guard])
        if self._part.is_best_counted and not grouping.early:
            cells = self._cells.with_weights(kept)
            groups = f"SELECT * RENAME (weight AS {WEIGHT}) FROM (\n{cells}\n)"
        else:
            # Meanwhile the cells have names that the user's columns cannot have.
            aside = {identifier(f" {name}"): name for name in kept}
            source = self._cells.finished(self._cells.in_rows(), read_in_rows)
            groups = render(
                "read/groups",
                rows=self._cells.select(in_rows | aside or {"one": "1"}, row_guard, source),
                kept="".join(f"{name}, " for name in aside),
                early="".join(f", {sql} AS {name}" for name, sql in grouping.early.items()),
                cells="".join(f", {name} AS {own}" for name, own in aside.items()),
            )
        carried = {name: name for name in (WEIGHT, *grouping.early)}
        filled = f"FROM (\n{groups}\n) WHERE {WEIGHT} > 0"  # No rows can still make one group.
        # Each cell is finished just once: in its rows if those read it, and else in its group.
        source = self._cells.finished(filled, [name for name in kept if name not in read_in_rows])
        return self._cells.select(late | carried, group_guard, source)

    def _converted(self, fields: Mapping[str, Field], weight: str = "") -> dict[str, str]:
        """A column that is read in several forms has its missing cells counted once."""
        columns = {}
        for name, wanted in fields.items():
            when_missing = "NULL"
            if wanted.column not in self._typed and self._can_be_bad(wanted):
                self._typed.add(wanted.column)
                when_missing = self._counted(MISSING, "NULL", weight)
            columns[name] = self._cells.value(wanted, self._checks.on_fault("NULL"), when_missing)
        return columns

    def _counted(self, event: str, value: str, times: str = "") -> str:
        """SQL for the value, which counts the event once, or as many `times` as some SQL says."""
        if not (counters := self._checks.counters.get(event)):
            return value
        count = self._cells.for_own_split([f"nextval('{counter}')" for counter in counters])
        if times:
            count = f"list_max(list_transform(range({times}), lambda _: {count}))"
        return f"CASE WHEN {count} > 0 THEN {value} END"

    def _guard_for(self, fields: Mapping[str, Field]) -> str:
        # A count that is read fails the scan by itself, unless its row is to be left out.
        forms = (Form.NUMBER, Form.SUMMABLE, Form.ORDERED)
        numbers = {wanted.column for wanted in fields.values() if wanted.form in forms}
        count_tested = self._checks.thorough or self._schema.number not in numbers
        return self._guard([wanted.column for wanted in fields.values()], count_tested)

    def texts(self, columns: Mapping[str, str]) -> str:
        self._typed.update(columns.values())
        texts = {name: self._cells.text(column) for name, column in columns.items()}
        guard = self._guard(columns.values(), count_tested=False)
        return self._cells.select({"file": self._cells.value(FILE), **texts}, guard)

    def faults(self, fields: Iterable[Field]) -> tuple[str, list[Test]]:
        """The tests, and a SELECT of the rows that fail any: number, text, and each test's cell."""
        reordered = self._by_sort_of_row((), data="false", header="false", reordered="true")
        tests = [Test(reordered, "''", lambda _: REORDERED), *self._bad_row_tests(True)]
        tests += [self._bad_value_test(wanted) for wanted in fields if self._can_be_bad(wanted)]
        failed = (
            f"CASE WHEN {test.condition} THEN coalesce({test.cell}, '') END" for test in tests
        )
        texts = (f"coalesce({cell.text}, '')" for cell in self._cells.own)
        columns = {
            "row": "row",
            "text": f"concat_ws(',', {', '.join(texts)})",
            "failed": f"[{', '.join(failed)}]",
        }
        is_data = self._by_sort_of_row((), data="true", header="false", reordered="true")
        rows = self._cells.select(columns, is_data)
        return f"FROM ({rows}) WHERE list_count(failed) > 0", tests

    def _guard(self, used: Collection[str], count_tested: bool) -> str:
        """True for the rows that count."""
        checks, schema = self._checks, self._schema
        if schema.is_plain_text:
            return "true"
        bad_rows = [test.condition for test in self._bad_row_tests(count_tested)]
        if checks.thorough:
            header = self._counted(HEADERS, "false")
            is_data = self._by_sort_of_row(
                used,
                data="true",
                header=REFUSE_ROW if self._part.has_titles_among_rows else header,
                reordered=checks.on_fault("false"),
            )
        elif checks.passed or (self._part.header is None and not schema.key):
            return "true"
        elif checks.is_picky:
            return case(dict.fromkeys(self._signs_of_data(used), "true"), "false")
        elif schema.key and not schema.is_list:  # A bad row's key shows no sign of data.
            return guards.data_or_fail(
                guards.signs_of_key(self._cells.by_column[schema.key].text, self._dataset)
            )
        else:
            is_data = guards.data_or_fail(self._signs_of_data(used))
        outcomes = dict.fromkeys(bad_rows, checks.on_fault("false"))
        if not checks.passed and (values := self._value_column):
            outcomes = {guards.is_word(self._cells.by_column[values].name): REFUSE_ROW} | outcomes
        return case({is_data: case(outcomes, "true")}, "false") if outcomes else is_data

    @property
    def _value_column(self) -> str | None:
        """A column of numbers or dates; if possible, one that is read as such anyway."""
        columns = [self._part.columns[position] for position in self._part.value_positions]
        return next((name for name in columns if name in self._typed), next(iter(columns), None))

    def _signs_of_data(self, used: Collection[str]) -> list[str]:
        """A blank row or a repeated header shows in every cell, so a few of them will do."""
        # Each further column slows the scan, but if all of them are empty it has to start again.
        first = self._value_column or self._part.columns[0]
        witnesses = self._schema.required[-1:] or [first, *used]
        cells = [
            self._cells.by_column[n] for n in dict.fromkeys(witnesses) if n in self._part.columns
        ]
        names, plain = guards.header_names(self._dataset), self._cells.cleaning is Cleaning.NONE
        signs = []
        for cell in cells[:MOST_WITNESSES]:
            if cell.stored_type == "VARCHAR":
                signs += guards.signs_of_data(cell.name, names, plain)
            else:
                signs.append(f"{cell.name} IS NOT NULL")
        return signs

    def _by_sort_of_row(self, used: Collection[str], data: str, header: str, reordered: str) -> str:
        """One of the given values, or false for a blank row."""
        if self._part.header is None:
            return data
        cells = [cell.name for cell in self._cells.own]
        blank = is_blank(self._whole_row)
        if len(cells) == 1:  # "" is how a missing value differs from a blank line.
            blank += f" AND {cells[0]} <> ''"
        in_order, in_any_order = guards.header_tests(
            cells, self._part.columns, self._part.header, self._schema
        )
        branches = dict.fromkeys(self._signs_of_data([*used, *self._part.columns]), data)
        return case(branches | {blank: "false", in_order: header, in_any_order: reordered}, data)

    @property
    def _whole_row(self) -> str:
        return f"concat({', '.join(cell.name for cell in self._cells.own)})"

    def _bad_row_tests(self, with_count: bool) -> list[Test]:
        if self._schema.is_plain_text:
            return []
        key, count, tests = self._schema.key, self._schema.number, []
        if key:
            empty = Fault(Damage.ROW, f"{key} is empty")
            tests.append(Test(self._cells.by_column[key].blank, "''", lambda _: empty))
        if key and not self._schema.is_list and self._part.header is not None:
            no_digit = f"NOT regexp_matches({self._whole_row}, '[0-9]')"
            if count in self._cells.by_column:  # A header has a name there, and not a gap.
                number = self._cells.by_column[count]
                no_digit = case({no_digit: f"NOT ({number.is_missing})"}, "false")
            tests.append(Test(no_digit, "''", lambda _: NO_DIGIT))
        if count and self._schema.is_list and with_count:
            wanted = Field(count, Form.NUMBER)
            describe = partial(bad_count, count, self._dataset.type_of(wanted))
            tests.append(
                Test(
                    f"{self._cells.value(wanted)} IS NULL",
                    self._cells.by_column[count].clean,
                    describe,
                )
            )
        return tests

    def _can_be_bad(self, wanted: Field) -> bool:
        return wanted.column in self._cells.by_column and self._dataset.type_of(wanted).can_fail

    def _bad_value_test(self, wanted: Field) -> Test:
        cell, kind = self._cells.by_column[wanted.column], self._dataset.type_of(wanted)
        is_bad = case({f"{self._cells.value(wanted)} IS NULL": f"NOT ({cell.is_missing})"}, "false")
        return Test(is_bad, cell.clean, partial(bad_value, self._dataset[wanted.column], kind))
