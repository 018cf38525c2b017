"""Data frames, which DuckDB reads where they lie in memory."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

from sqltopn.input.formats.base import Locator, Part, cell_name, named_columns
from sqltopn.input.stores.base import File
from sqltopn.input.stores.frames import BYTES_PER_ROW, Frame
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine


@dataclass(frozen=True, kw_only=True)
class DataFrame(Part):
    """A split's file is a slice of the frame, so that only those rows go to its worker."""

    rows_before: int = 0
    zones: tuple[str, ...] = ()

    @staticmethod
    def recognises(file: File, options: ReadOptions) -> bool:
        return isinstance(file.store, Frame)

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        frame = cast(Frame, file.store)
        types = frame.types(engine, file.name)
        return cls(
            file=file,
            columns=named_columns(file, list(types), schema, options),
            # Categories would compare by their order in the frame, and not as text.
            stored_types=tuple("VARCHAR" if t.startswith("ENUM") else t for t in types.values()),
            zones=frame.zones(engine),
        )

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        names = list(map(cell_name, range(len(parts[0].columns))))
        cells = ", ".join(map("CAST({0} AS {1}) AS {0}".format, names, parts[0].stored_types))
        return "\nUNION ALL\n".join(
            f"SELECT {index} AS file_index, {cells} "
            f"FROM {part._frame.as_table(engine)} AS frame({', '.join(names)})"
            for index, part in enumerate(parts)
        )

    @property
    def scan_key(self) -> Hashable:
        return self.zones

    def time_zone(self, position: int) -> str:
        return self.zones[position] if self.zones else "UTC"

    @property
    def _frame(self) -> Frame:
        return cast(Frame, self.file.store)

    def _slice(self, start: int, count: int) -> Self:
        rows = self._frame.slice(start, count)
        file = replace(self.file, store=rows, fingerprint=rows.fingerprint(""))
        return replace(self, file=file, rows_before=self.rows_before + start)

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        return self._slice(0, rows * len(positions))

    def splits(self, engine: Engine, size: int) -> list[Self]:
        count = size // BYTES_PER_ROW + 1
        return [self._slice(start, count) for start in range(0, self.size // BYTES_PER_ROW, count)]

    @property
    def path(self) -> str:
        """It needs no pipe."""
        return self.file.name

    def locator(self, engine: Engine) -> Locator:
        return lambda row, cells: (self.rows_before + row, cells)
