"""The cells of parts that one call of a DuckDB reader can read, and SQL for their values."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from sqltopn.input.columns import Field, Form
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import cell_name
from sqltopn.input.values import stored
from sqltopn.input.values.base import Cell, Notation
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, literal, render


class Cells:
    """The `own` ones are in the files. `by_column` also has those that folders' names give."""

    def __init__(self, engine: Engine, dataset: Dataset, paths: Sequence[str]) -> None:
        self._engine, self._dataset, self._paths = engine, dataset, paths
        self._part = part = dataset.parts[0]
        self.cleaning = max(part.cleaning for part in dataset.parts)
        notations = dataset.notations.get(part.file.name, {})
        self.by_column: dict[str, Cell] = {}
        for position, column in enumerate(part.columns):
            name, own_type = cell_name(position), part.stored_type(position) or "VARCHAR"
            self.by_column[column] = Cell(
                name,
                stored.as_text(name, own_type, dataset[column].stored_types),
                own_type,
                notations.get(column, Notation()),
                self.cleaning,
                never_empty=column == dataset.schema.key,
                zone=part.time_zone(position),
            )
        self.own = list(self.by_column.values())
        for at, (column, _) in enumerate(part.constants):
            text = self._by_file(other.constants[at][1] for other in dataset.parts)
            self.by_column[column] = Cell(text, text, notation=notations.get(column, Notation()))
        # DuckDB shares no work inside CASE, so a subquery makes these once.
        self._quick_casts: dict[str, str] = {}

    def select(self, columns: Mapping[str, str], guard: str, source: str = "") -> str:
        """The columns of the rows that the guard lets pass. A `source` must be `finished`."""
        expressions = [*columns.values(), guard]
        if not source:
            rows = self.in_rows(is_numbered="row" in columns.values())
            source = self.finished(rows, self.read_by(expressions))
        if casts := self._casts_in(" ".join(expressions)):
            named = ", ".join(f"{cast} AS {name}" for cast, name in casts.items())
            source = f"SELECT *, {named} FROM (\n{source}\n)"
        named = ",\n    ".join(f"{value} AS {name}" for name, value in columns.items())
        return render("read/scan", columns=named, cells=source, guard=guard)

    def in_rows(self, is_numbered: bool = False) -> str:
        source = type(self._part).cells(self._engine, self._dataset.parts, self._paths)
        if is_numbered or self._part.left_out:
            source = f"SELECT row_number() OVER () AS row, * FROM (\n{source}\n)"
        if self._part.left_out:
            source = f"FROM ({source}) WHERE row NOT IN {list(self._part.left_out)}"
        return source

    def with_weights(self, names: Sequence[str]) -> str:
        return type(self._part).counted_cells(self._engine, self._dataset.parts, self._paths, names)

    def finished(self, source: str, names: Collection[str]) -> str:
        """The source, with the format's last step taken for these cells."""
        steps = {cell.name: self._part.finished_cell(at) for at, cell in enumerate(self.own)}
        changes = [f"{steps[name]} AS {name}" for name in names if steps.get(name, name) != name]
        return f"SELECT * REPLACE ({', '.join(changes)}) FROM (\n{source}\n)" if changes else source

    def read_by(self, expressions: Iterable[str]) -> list[str]:
        """The columns of `in_rows` that they read."""
        sql = " ".join(expressions)
        read = set(re.findall(r"\w+", " ".join([sql, *self._casts_in(sql)])))
        return [name for name in ("file_index", *(cell.name for cell in self.own)) if name in read]

    def _casts_in(self, sql: str) -> dict[str, str]:
        read = set(re.findall(r"quick_\d+", sql))
        return {cast: name for cast, name in self._quick_casts.items() if name in read}

    def text(self, column: str) -> str:
        return self.by_column[column].text if column in self.by_column else "CAST(NULL AS VARCHAR)"

    def value(self, wanted: Field, when_bad: str = "NULL", when_missing: str = "NULL") -> str:
        if wanted.form is Form.FILE:
            return self._by_file(part.file.name for part in self._dataset.parts)
        if wanted.form is Form.GROUP:
            return self._by_file(str(part.file.group) for part in self._dataset.parts)
        if wanted.form is Form.SPLIT:
            return _of_own_file(str(self._splits))
        if wanted.form is Form.ROW:
            return "row"
        kind = self._dataset.type_of(wanted)
        if not (cell := self.by_column.get(wanted.column)):
            return f"CAST(NULL AS {kind.sql})"
        if cast := kind.quick_cast(cell):
            name = self._quick_casts.setdefault(cast, f"quick_{len(self._quick_casts) + 1}")
            cell = cell._replace(quick=name)
        return kind.convert(cell, when_bad, when_missing)

    def for_own_split(self, choices: Sequence[str]) -> str:
        """Of some SQL for each of the dataset's splits, that for the row's."""
        first = self._splits[0]
        others = {
            f"file_index = {at}": choices[n] for at, n in enumerate(self._splits) if n != first
        }
        return case(others, choices[first])

    @cached_property
    def _splits(self) -> list[int]:
        return list(map(self._dataset.split_of, self._dataset.parts))

    def _by_file(self, texts: Iterable[str | None]) -> str:
        listed = ", ".join("CAST(NULL AS VARCHAR)" if t is None else literal(t) for t in texts)
        return _of_own_file(f"[{listed}]")


def _of_own_file(one_for_each_file: str) -> str:
    return f"{one_for_each_file}[CAST(file_index AS BIGINT) + 1]"
