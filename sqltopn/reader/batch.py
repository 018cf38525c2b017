"""The SQL for parts that one call of a DuckDB reader can read: cells, checked rows, then values."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sqltopn.formats.base import cell_name
from sqltopn.formats.faults import bad_count, bad_value
from sqltopn.reader.checks import Checks, RowChecks, Test
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, identifier, literal
from sqltopn.values import stored
from sqltopn.values.base import Cell, Notation, TextType
from sqltopn.values.fields import ROW_NUMBER, ROW_TEXT, WEIGHT, Field, Fields, Form, Grouping
from sqltopn.values.text import Cleaning, is_blank
from sqltopn.values.trouble import Cause, Trouble, fail

_NUMBERS = Form.NUMBER, Form.SUMMABLE, Form.ORDERED


class Strictness(NamedTuple):
    """How a scan checks rows and values.

    A bad value fails the scan, unless its field is `listed`; with None, all are. A query cannot
    return its rows and count the odd ones too, but it can advance a sequence. These two count
    repeated `headers` and cells that are marked as `missing`.
    """

    checks: Checks
    listed: Collection[Field] | None = None
    headers: str = ""
    missing: str = ""

    def tolerates(self, wanted: Field) -> bool:
        return self.listed is None or wanted in self.listed


class Batch:
    """The SQL for parts that are read alike, and that DuckDB finds at `paths`."""

    def __init__(
        self, engine: Engine, dataset: Dataset, paths: Sequence[str], strictness: Strictness
    ) -> None:
        self._dataset, self._strictness = dataset, strictness
        self.parts = dataset.parts
        self._part = part = dataset.parts[0]
        self._source = type(part).cells(engine, dataset.parts, paths)
        cleaning = Cleaning.for_all(other.cleaning for other in dataset.parts)
        notations = dataset.notations.get(part.file.name, {})
        # The cells that are in the files. `_cells` also has those that folders' names give.
        self._own: dict[str, Cell] = {}
        for position in part.positions:
            column, storage = part.table.columns[position], part.table.storage[position]
            name, own_type = cell_name(position), storage.sql_type or "VARCHAR"
            self._own[column] = Cell(
                name,
                stored.as_text(name, own_type, dataset[column].stored_types),
                own_type,
                notations.get(column, Notation()),
                cleaning,
                never_empty=column == dataset.schema.key,
                zone=storage.zone,
            )
        self._cells = dict(self._own)
        for at, (column, _) in enumerate(part.table.constants):
            text = _by_file(_text(other.table.constants[at][1]) for other in dataset.parts)
            self._cells[column] = Cell(text, text, notation=notations.get(column, Notation()))
        named = set(map(dataset.find, dataset.options.fill_down))
        # The cells in the cache are filled already.
        self._to_fill = [column for column in self._own if column in named and not part.is_cached]
        self._row_checks = RowChecks(dataset, self._own)
        self._counts_missing: set[str] = set()

    def rows(self, fields: Fields) -> str:
        return self._values(fields, self._checked(fields.values()))

    def groups(self, grouping: Grouping) -> str:
        """Pre-aggregate rows by their cells as written, and then convert each group once."""
        grouped = [wanted.column for wanted in grouping.after_grouping.values()]
        kept = [self._own[column].name for column in dict.fromkeys(grouped) if column in self._own]
        needs_file = any(column not in self._own for column in grouped)
        if needs_file:
            kept.append("file_index")
        in_rows = {wanted.column for wanted in grouping.in_rows.values()}
        waiting = set(grouped) - in_rows - set(self._row_checks.columns)
        if self._source.counted and not grouping.pre_aggregated:
            counted = self._source.counted(needs_file)
            groups = f"SELECT * RENAME (weight AS {WEIGHT}) FROM (\n{counted}\n)"
        else:
            # Meanwhile the cells have names that the user's columns cannot have.
            aside = {identifier(f" {name}"): name for name in kept}
            checked = self._checked(grouping.fields.values(), waiting)
            rows = self._values(grouping.in_rows, checked, aside)
            columns = {name: name for name in aside} | {
                WEIGHT: "count(*)",
                **grouping.pre_aggregated,
            }
            restored = ["*", *(f"{name} AS {own}" for name, own in aside.items())]
            groups = f"SELECT {', '.join(restored)} FROM ({_select(columns, rows)}\nGROUP BY ALL)"
        filled = f"FROM (\n{groups}\n) WHERE {WEIGHT} > 0"  # No rows can still make one group.
        carried = {name: name for name in (WEIGHT, *grouping.pre_aggregated)}
        return self._values(
            grouping.after_grouping, self._finished(filled, waiting), carried, WEIGHT
        )

    def texts(self, fields: Fields) -> str:
        """Select fields that need no type, from all rows of data: even those with a bad count."""
        return self._values(fields, self._rows_of_data([own.column for own in fields.values()]))

    def stored_cells(self, columns: Sequence[str]) -> str:
        """Select the cells of some of the files' own columns, just as the files have them."""
        names = [self._own[column].name for column in columns]
        return _select({name: name for name in names}, self._rows_of_data(columns))

    def numbered_texts(self) -> str:
        """Select each row's `file_index`, its `row` number in that file, and all its cells.

        Bad rows and totals are among them, and no cell is filled down, since its empty cells show
        what a total is. Every part must know its `row_count`.
        """
        guard, _ = self._row_checks.faults()
        cells = {cell.name: cell._replace(never_empty=False).clean for cell in self._own.values()}
        place = {"file_index": "file_index", "row": f"row - {_by_file(map(str, self._rows_above))}"}
        rows = self._with_last_steps(_numbered(self._source.rows), self._own)
        return _select(place | cells, f"FROM (\n{rows}\n) WHERE {guard}")

    def numbered_values(self, fields: Fields) -> str:
        """Select the fields of each row of data, its ROW_NUMBER and its ROW_TEXT."""
        place = {ROW_NUMBER: "row", ROW_TEXT: self._row_text}
        return self._values(fields, self._numbered_rows(self._guard(())), place)

    def bad_rows(self) -> tuple[str, list[Test]]:
        """Select the rows that are well formed but bad, and list the tests that find them."""
        guard, tests = self._row_checks.faults()
        return self._failing(tests, guard), tests

    def bad_values(self, fields: Iterable[Field]) -> tuple[str, list[Test]]:
        """Select the rows with bad values, and list the tests: one for each form of a column."""
        dataset, tests = self._dataset, []
        for wanted in filter(None, [dataset.count_field, *fields]):
            kind = dataset.type_of(wanted)
            if not (cell := self._cell(wanted.column)) or not kind.can_fail:
                continue
            is_null = f"{self._value(wanted)} IS NULL"
            if wanted == dataset.count_field:
                tests.append(Test(is_null, partial(bad_count, wanted.column, kind), cell.clean))
            else:
                is_bad = case({is_null: f"NOT ({cell.is_missing})"}, "false")
                describe = partial(bad_value, dataset[wanted.column], kind)
                tests.append(Test(is_bad, describe, cell.clean))
        return self._failing(tests, self._guard(())), tests

    def _failing(self, tests: Sequence[Test], guard: str) -> str:
        """Select the rows that fail any test: their number, their text, and each test's cell."""
        failed = ", ".join(case({test.condition: f"coalesce({test.cell}, '')"}) for test in tests)
        columns = {"row": "row", "text": self._row_text, "failed": f"CAST([{failed}] AS VARCHAR[])"}
        rows = _select(columns, self._numbered_rows(guard))
        return f"FROM (\n{rows}\n) WHERE list_count(failed) > 0"

    @property
    def _row_text(self) -> str:
        texts = (f"coalesce({cell.text}, '')" for cell in self._own.values())
        return f"concat_ws(',', {', '.join(texts)})"

    # From cells to checked rows

    @property
    def _rows_above(self) -> list[int]:
        """Give for each part how many rows the parts before it have, if they are counted."""
        return list(itertools.accumulate((part.row_count or 0 for part in self.parts), initial=0))

    def _all_rows(self, is_numbered: bool = False) -> str:
        """Select the rows but for totals, with their cells filled down."""
        rows, parts = self._source.rows, zip(self.parts, self._rows_above, strict=False)
        left_out = [above + row for part, above in parts for row in part.left_out]
        if is_numbered or left_out or self._part.below_bad_lines:
            rows = _numbered(rows)
        if self._to_fill:  # Before totals are left out, since one may have its group's name.
            rows = self._filled_down(rows)
        return f"FROM ({rows}) WHERE row NOT IN {left_out}" if left_out else rows

    def _filled_down(self, rows: str) -> str:
        """Fill blank cells from above. A blank row stays blank, and a header gives nothing."""
        header, changes = self._part.table.header, []
        whole_row = f"concat({', '.join(cell.name for cell in self._own.values())})"
        is_row = "true" if header is None else f"NOT {is_blank(whole_row)}"
        for column in self._to_fill:
            cell, at = self._own[column], self._part.table.columns.index(column)
            name = header[at] if header and at < len(header) else ""
            is_given = f"NOT {cell.blank} AND {cell.text} <> {literal(name)}"
            handed_down = {is_given: f"{{file: file_index, cell: {cell.name}}}"}
            if below_bad_lines := self._part.below_bad_lines:  # The bad line may have had a value.
                handed_down[f"row IN {list(below_bad_lines)}"] = "{file: file_index, cell: NULL}"
            given = case(handed_down)
            last = f"(last_value({given} IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING))"
            takes_it = f"{cell.blank} AND {is_row} AND {last}.file = file_index"
            changes.append(f"{case({takes_it: f'{last}.cell'}, cell.name)} AS {cell.name}")
        finished = self._with_last_steps(rows, self._to_fill)
        return f"SELECT * REPLACE ({', '.join(changes)}) FROM (\n{finished}\n)"

    def _numbered_rows(self, guard: str) -> str:
        """Select the rows that pass a guard, with all their cells and their `row` numbers."""
        rows = self._finished(self._all_rows(is_numbered=True), self._own)
        return f"FROM (\n{rows}\n) WHERE {guard}"

    def _finished(self, rows: str, columns: Collection[str]) -> str:
        """Take the format's last step for the cells of these columns."""
        return self._with_last_steps(rows, set(columns) - set(self._to_fill))

    def _with_last_steps(self, rows: str, columns: Collection[str]) -> str:
        names = {cell.name for column, cell in self._own.items() if column in columns}
        steps = (
            f"{sql} AS {name}" for name, sql in self._source.last_steps.items() if name in names
        )
        changes = ", ".join(steps)
        return f"SELECT * REPLACE ({changes}) FROM (\n{rows}\n)" if changes else rows

    def _guard(self, read: Collection[str]) -> str:
        on_header = _counted(self._strictness.headers, "false")
        return self._row_checks.guard(self._strictness.checks, read, on_header)

    def _rows_of_data(self, read: Collection[str]) -> str:
        rows = self._finished(self._all_rows(), [*read, *self._row_checks.columns])
        return f"FROM (\n{rows}\n) WHERE {self._guard(read)}"

    def _checked(self, fields: Collection[Field], waiting: Collection[str] = ()) -> str:
        """Select the rows that count. The cells of `waiting` columns still lack their last step."""
        read = [wanted.column for wanted in fields]
        guard = self._guard(read)
        count = self._dataset.count_field
        # A count that is read fails the scan by itself, unless its row is to be left out.
        is_read = count and any(f.column == count.column and f.form in _NUMBERS for f in fields)
        if count and (self._strictness.tolerates(count) or not is_read):
            is_valid = f"{self._value(count, self._when_bad(count))} IS NOT NULL"
            guard = case({guard: is_valid}, "false")
        rows = self._finished(self._all_rows(), {*read, *self._row_checks.columns} - set(waiting))
        return f"FROM (\n{rows}\n) WHERE {guard}"

    # From cells to values

    def _values(
        self, fields: Fields, rows: str, carried: Mapping[str, str] = {}, weight: str = ""
    ) -> str:
        columns = {}
        for name, wanted in fields.items():
            kind, when_missing = self._dataset.type_of(wanted), "NULL"
            # A column that is read in several forms has its missing cells counted once.
            has_marks = kind.can_fail and not isinstance(kind, TextType)
            if has_marks and wanted.column not in self._counts_missing:
                self._counts_missing.add(wanted.column)
                when_missing = _counted(self._strictness.missing, "NULL", weight)
            columns[name] = self._value(wanted, self._when_bad(wanted), when_missing)
        return _select({**columns, **carried} or {"one": "1"}, rows)

    def _when_bad(self, wanted: Field) -> str:
        if self._strictness.tolerates(wanted) or wanted.column not in self._dataset.columns:
            return "NULL"
        return fail(Cause.ODD_CELL, list(self._dataset.columns).index(wanted.column))

    def _value(self, wanted: Field, when_bad: str = "NULL", when_missing: str = "NULL") -> str:
        """Return SQL for a field's value."""
        parts = self._dataset.parts
        if wanted.form is Form.FILE:
            return _by_file(literal(part.file.name) for part in parts)
        if wanted.form is Form.GROUP:
            return _by_file(str(part.file.group) for part in parts)
        kind = self._dataset.type_of(wanted)
        if not (cell := self._cell(wanted.column)):
            return f"CAST(NULL AS {kind.sql})"
        return kind.convert(cell, when_bad, when_missing)

    def _cell(self, column: str) -> Cell | None:
        if column not in self._cells and column in self._part.table.columns:
            names = [part.file.name for part in self._dataset.parts]
            raise Trouble(Cause.MUST_REOPEN, files=names)  # Their cache entries lack it.
        return self._cells.get(column)


def _select(columns: Mapping[str, str], rows: str) -> str:
    named = ",\n    ".join(f"{value} AS {name}" for name, value in columns.items())
    return f"SELECT {named}\nFROM (\n{rows}\n)"


def _numbered(rows: str) -> str:
    return f"SELECT row_number() OVER () AS row, * FROM (\n{rows}\n)"


def _counted(sequence: str, value: str, times: str = "") -> str:
    """Return SQL for the value that also advances the sequence: once, or so many `times`."""
    if not sequence:
        return value
    count = f"nextval('{sequence}')"
    if times:
        count = f"list_max(list_transform(range({times}), lambda _: {count}))"
    return f"CASE WHEN {count} > 0 THEN {value} END"


def _text(text: str | None) -> str:
    return "CAST(NULL AS VARCHAR)" if text is None else literal(text)


def _by_file(values: Iterable[str]) -> str:
    return f"[{', '.join(values)}][CAST(file_index AS BIGINT) + 1]"
