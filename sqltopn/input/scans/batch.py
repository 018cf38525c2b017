"""The SELECT for parts that one call of a DuckDB reader can read."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial

from sqltopn.input.columns import Field, Form
from sqltopn.input.dataset import Dataset
from sqltopn.input.faults import Damage, Fault
from sqltopn.input.formats.base import REFUSE_ROW, cell_name
from sqltopn.input.scans import guards
from sqltopn.input.scans.checks import HEADERS, MISSING, MOST_WITNESSES, Checks
from sqltopn.input.scans.complaints import NO_DIGIT, REORDERED, Test, bad_count, bad_value
from sqltopn.input.scans.grouping import WEIGHT, Grouping
from sqltopn.input.values import stored
from sqltopn.input.values.base import Cell, Notation
from sqltopn.input.values.text import Cleaning, is_blank
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, identifier, literal, render


class Batch:
    def __init__(
        self, engine: Engine, dataset: Dataset, paths: Sequence[str], checks: Checks
    ) -> None:
        self._dataset, self._schema, self._checks = dataset, dataset.schema, checks
        self._part = part = dataset.parts[0]
        self._engine, self._paths = engine, paths
        self._cleaning = max(part.cleaning for part in dataset.parts)
        notations = dataset.notations.get(part.file.name, {})
        self._cells: dict[str, Cell] = {}
        for position, column in enumerate(part.columns):
            name, own_type = cell_name(position), part.stored_type(position) or "VARCHAR"
            self._cells[column] = Cell(
                name,
                stored.as_text(name, own_type, dataset[column].stored_types),
                own_type,
                notations.get(column, Notation()),
                self._cleaning,
                never_empty=column == self._schema.key,
                zone=part.time_zone(position),
            )
        self._own_cells = list(self._cells.values())
        for at, (column, _) in enumerate(part.constants):
            text = self._by_file(other.constants[at][1] for other in dataset.parts)
            self._cells[column] = Cell(text, text, notation=notations.get(column, Notation()))
        # DuckDB shares no work inside CASE, so a subquery makes these once.
        self._quick_casts: dict[str, str] = {}
        self._typed: set[str] = set()

    def rows(self, fields: Mapping[str, Field]) -> str:
        columns = self._converted(fields)
        return self._select(columns, self._guard_for(fields))

    def groups(self, grouping: Grouping) -> str:
        """If the cells that the groups keep show whether a row counts, only groups are checked."""
        in_rows, late = self._converted(grouping.in_rows), self._converted(grouping.late, WEIGHT)
        guard, kept = self._guard_for(grouping.fields), self._cells_in(late.values())
        is_late = not self._checks.thorough and set(kept).issuperset(self._cells_in([guard]))
        row_guard, group_guard = ("true", guard) if is_late else (guard, "true")
        read_in_rows = self._cells_in([*in_rows.values(), row_guard])
        if self._part.is_best_counted and not grouping.early:
            cells = type(self._part).counted_cells(
                self._engine, self._dataset.parts, self._paths, kept
            )
            groups = f"SELECT * RENAME (weight AS {WEIGHT}) FROM (\n{cells}\n)"
        else:
            # Meanwhile the cells have names that the user's columns cannot have.
            aside = {identifier(f" {name}"): name for name in kept}
            source = self._finished(self._source(is_numbered=False), read_in_rows)
            groups = render(
                "read/groups",
                rows=self._select(in_rows | aside or {"one": "1"}, row_guard, source),
                kept="".join(f"{name}, " for name in aside),
                early="".join(f", {sql} AS {name}" for name, sql in grouping.early.items()),
                cells="".join(f", {name} AS {own}" for name, own in aside.items()),
            )
        carried = {name: name for name in (WEIGHT, *grouping.early)}
        filled = f"FROM (\n{groups}\n) WHERE {WEIGHT} > 0"  # No rows can still make one group.
        source = self._finished(filled, set(kept).difference(read_in_rows))
        return self._select(late | carried, group_guard, source)

    def _converted(self, fields: Mapping[str, Field], weight: str = "") -> dict[str, str]:
        """A column that is read in several forms has its missing cells counted once."""
        columns = {}
        for name, wanted in fields.items():
            when_missing = "NULL"
            if wanted.column not in self._typed and self._can_be_bad(wanted):
                self._typed.add(wanted.column)
                when_missing = self._counted(MISSING, "NULL", weight)
            columns[name] = self._value(wanted, self._checks.on_fault("NULL"), when_missing)
        return columns

    def _counted(self, event: str, value: str, times: str = "") -> str:
        """SQL for the value, which counts the event once, or as many `times` as some SQL says."""
        if not (counters := self._checks.counters.get(event)):
            return value
        *others, last = dict.fromkeys(map(self._dataset.split_of, self._dataset.parts))
        counts = {f"{self._split} = {n}": f"nextval('{counters[n]}')" for n in others}
        count = case(counts, f"nextval('{counters[last]}')")
        if times:
            count = f"list_max(list_transform(range({times}), lambda _: {count}))"
        return f"CASE WHEN {count} > 0 THEN {value} END"

    def _guard_for(self, fields: Mapping[str, Field]) -> str:
        # A count that is read fails the scan by itself, unless its row is to be left out.
        forms = (Form.NUMBER, Form.SUMMABLE, Form.ORDERED)
        numbers = {wanted.column for wanted in fields.values() if wanted.form in forms}
        count_tested = self._checks.thorough or self._schema.number not in numbers
        return self._guard([wanted.column for wanted in fields.values()], count_tested)

    def _cells_in(self, expressions: Iterable[str]) -> list[str]:
        """The columns of the format's `cells` that they read."""
        sql = " ".join(expressions)
        read = set(re.findall(r"\w+", " ".join([sql, *self._casts_in(sql)])))
        return [n for n in ("file_index", *(cell.name for cell in self._own_cells)) if n in read]

    def _casts_in(self, sql: str) -> dict[str, str]:
        read = set(re.findall(r"quick_\d+", sql))
        return {cast: name for cast, name in self._quick_casts.items() if name in read}

    def texts(self, columns: Mapping[str, str]) -> str:
        self._typed.update(columns.values())
        texts = {name: self._text(column) for name, column in columns.items()}
        guard = self._guard(columns.values(), count_tested=False)
        return self._select({"file": self._file_name, **texts}, guard)

    def faults(self, fields: Iterable[Field]) -> tuple[str, list[Test]]:
        """The tests, and a SELECT of the rows that fail any: number, text, and each test's cell."""
        reordered = self._by_sort_of_row((), data="false", header="false", reordered="true")
        tests = [Test(reordered, "''", lambda _: REORDERED), *self._bad_row_tests(True)]
        tests += [self._bad_value_test(wanted) for wanted in fields if self._can_be_bad(wanted)]
        failed = (
            f"CASE WHEN {test.condition} THEN coalesce({test.cell}, '') END" for test in tests
        )
        texts = (f"coalesce({cell.text}, '')" for cell in self._own_cells)
        columns = {
            "row": "row",
            "text": f"concat_ws(',', {', '.join(texts)})",
            "failed": f"[{', '.join(failed)}]",
        }
        is_data = self._by_sort_of_row((), data="true", header="false", reordered="true")
        rows = self._select(columns, is_data)
        return f"FROM ({rows}) WHERE list_count(failed) > 0", tests

    def _select(self, columns: Mapping[str, str], guard: str, source: str = "") -> str:
        if not source:
            read = self._cells_in([*columns.values(), guard])
            source = self._finished(self._source(is_numbered="row" in columns.values()), read)
        if casts := self._casts_in(" ".join([*columns.values(), guard])):
            named = ", ".join(f"{cast} AS {name}" for cast, name in casts.items())
            source = f"SELECT *, {named} FROM (\n{source}\n)"
        named = ",\n    ".join(f"{value} AS {name}" for name, value in columns.items())
        return render("read/scan", columns=named, cells=source, guard=guard)

    def _source(self, is_numbered: bool) -> str:
        source = type(self._part).cells(self._engine, self._dataset.parts, self._paths)
        if is_numbered or self._part.left_out:
            source = f"SELECT row_number() OVER () AS row, * FROM (\n{source}\n)"
        if self._part.left_out:
            source = f"FROM ({source}) WHERE row NOT IN {list(self._part.left_out)}"
        return source

    def _finished(self, source: str, names: Collection[str]) -> str:
        cells = {cell_name(at): self._part.finished_cell(at) for at in range(len(self._own_cells))}
        changes = [
            f"{sql} AS {name}" for name, sql in cells.items() if name in names and sql != name
        ]
        return f"SELECT * REPLACE ({', '.join(changes)}) FROM (\n{source}\n)" if changes else source

    @property
    def _file_name(self) -> str:
        return self._by_file(part.file.name for part in self._dataset.parts)

    @cached_property
    def _split(self) -> str:
        numbers = list(map(self._dataset.split_of, self._dataset.parts))
        return f"{numbers}[CAST(file_index AS BIGINT) + 1]"

    def _by_file(self, texts: Iterable[str | None]) -> str:
        listed = ", ".join("CAST(NULL AS VARCHAR)" if t is None else literal(t) for t in texts)
        return f"[{listed}][CAST(file_index AS BIGINT) + 1]"

    def _text(self, column: str) -> str:
        return self._cells[column].text if column in self._cells else "CAST(NULL AS VARCHAR)"

    def _value(self, wanted: Field, when_bad: str = "NULL", when_missing: str = "NULL") -> str:
        if wanted.form is Form.FILE:
            return self._file_name
        if wanted.form is Form.GROUP:
            return self._by_file(str(part.file.group) for part in self._dataset.parts)
        if wanted.form is Form.SPLIT:
            return self._split
        if wanted.form is Form.ROW:
            return "row"
        kind = self._dataset.type_of(wanted)
        if wanted.column not in self._cells:
            return f"CAST(NULL AS {kind.sql})"
        cell = self._cells[wanted.column]
        if cast := kind.quick_cast(cell):
            name = self._quick_casts.setdefault(cast, f"quick_{len(self._quick_casts) + 1}")
            cell = cell._replace(quick=name)
        return kind.convert(cell, when_bad, when_missing)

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
                guards.signs_of_key(self._cells[schema.key].text, self._dataset)
            )
        else:
            is_data = guards.data_or_fail(self._signs_of_data(used))
        outcomes = dict.fromkeys(bad_rows, checks.on_fault("false"))
        if not checks.passed and (values := self._value_column):
            outcomes = {guards.is_word(self._cells[values].name): REFUSE_ROW} | outcomes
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
        cells = [self._cells[n] for n in dict.fromkeys(witnesses) if n in self._part.columns]
        names, plain = guards.header_names(self._dataset), self._cleaning is Cleaning.NONE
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
        cells = [cell.name for cell in self._own_cells]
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
        return f"concat({', '.join(cell.name for cell in self._own_cells)})"

    def _bad_row_tests(self, with_count: bool) -> list[Test]:
        if self._schema.is_plain_text:
            return []
        key, count, tests = self._schema.key, self._schema.number, []
        if key:
            empty = Fault(Damage.ROW, f"{key} is empty")
            tests.append(Test(self._cells[key].blank, "''", lambda _: empty))
        if key and not self._schema.is_list and self._part.header is not None:
            no_digit = f"NOT regexp_matches({self._whole_row}, '[0-9]')"
            if count in self._cells:  # A header has a name there, and not a gap.
                number = self._cells[count]
                no_digit = case({no_digit: f"NOT ({number.is_missing})"}, "false")
            tests.append(Test(no_digit, "''", lambda _: NO_DIGIT))
        if count and self._schema.is_list and with_count:
            wanted = Field(count, Form.NUMBER)
            describe = partial(bad_count, count, self._dataset.type_of(wanted))
            tests.append(Test(f"{self._value(wanted)} IS NULL", self._cells[count].clean, describe))
        return tests

    def _can_be_bad(self, wanted: Field) -> bool:
        return wanted.column in self._cells and self._dataset.type_of(wanted).can_fail

    def _bad_value_test(self, wanted: Field) -> Test:
        cell, kind = self._cells[wanted.column], self._dataset.type_of(wanted)
        is_bad = case({f"{self._value(wanted)} IS NULL": f"NOT ({cell.is_missing})"}, "false")
        return Test(is_bad, cell.clean, partial(bad_value, self._dataset[wanted.column], kind))
