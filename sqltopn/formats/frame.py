"""Data frames, which DuckDB reads where they lie in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

from sqltopn.formats.base import (
    Cells,
    Expectation,
    Part,
    Table,
    cell_name,
    files_that_may_have_totals,
    named_columns,
)
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File
from sqltopn.stores.frames import BYTES_PER_ROW, Frame
from sqltopn.values.labels import EDGE_ROWS, MOST_SEARCHED
from sqltopn.values.stored import Storage


@dataclass(frozen=True, kw_only=True)
class FramePart(Part):
    """Rows of a data frame.

    A split's file is a slice of the frame, so that only those rows go to its worker.
    """

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        """Describe a data frame by its own types and time zones. Any other file gives None."""
        if not isinstance(frame := file.store, Frame):
            return None
        types, zones = frame.types(engine, file.name), dict(enumerate(frame.zones()))
        # Categories would compare by their order in the frame, and not as text.
        storage = tuple(
            Storage.of_type("VARCHAR" if kind.startswith("ENUM") else kind, zones.get(at, "UTC"))
            for at, kind in enumerate(types.values())
        )
        columns = named_columns(file, list(types), expected)
        return cls(file=file, table=Table("Data frame", columns, storage))

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        """Give SQL for the rows of the frames, which DuckDB finds without the paths."""
        types = {cell_name(at): own.sql_type for at, own in enumerate(parts[0].table.storage)}
        cells = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in types.items())
        selects = (
            f"SELECT {index} AS file_index, {cells} "
            f"FROM {part._frame.as_table(engine)} AS frame({', '.join(types)})"
            for index, part in enumerate(parts)
        )
        return Cells("\nUNION ALL\n".join(selects))

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        return [part._may_be_report(engine, throughout) for part in parts]

    def _may_be_report(self, engine: Engine, throughout: bool) -> bool:
        """Search for totals: among all rows if asked to and they are few, else at the ends."""
        searched = [self]
        if self.size > MOST_SEARCHED or not throughout:
            last = max(self.size // BYTES_PER_ROW - EDGE_ROWS, 0)
            searched = [self._slice(0, EDGE_ROWS), self._slice(last, EDGE_ROWS)]
        rows = self.cells(engine, searched, ()).rows
        numbered = f"SELECT row_number() OVER () AS row, * FROM ({rows})"
        return bool(files_that_may_have_totals(engine, numbered, self.table))

    @property
    def _frame(self) -> Frame:
        return cast(Frame, self.file.store)

    def _slice(self, start: int, count: int) -> Self:
        """Give so many of its rows, from the one at `start` on."""
        rows = self._frame.slice(start, count)
        file = replace(self.file, store=rows, fingerprint=rows.fingerprint())
        return replace(self, file=file, rows_before=self.rows_before + start)

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        return self._slice(0, rows * len(positions))

    def cut(self, engine: Engine, size: int) -> list[Self]:
        count = size // BYTES_PER_ROW + 1
        return [self._slice(start, count) for start in range(0, self.size // BYTES_PER_ROW, count)]

    @property
    def path(self) -> str:
        """Its name, which is never opened. Having a path tells the reader that it needs no pipe."""
        return self.file.name
