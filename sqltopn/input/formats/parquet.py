"""Parquet files."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import duckdb

from sqltopn.errors import InputError
from sqltopn.input.formats.base import Locator, Part, cell_name
from sqltopn.input.stores.base import File
from sqltopn.input.values.numbers import MOST_DIGITS
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, tidy_names
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, render


@dataclass(frozen=True, kw_only=True)
class Parquet(Part):
    rows: range | None = None

    @staticmethod
    def recognises(start: bytes) -> bool:
        return start.startswith(b"PAR1") and b"\0" in start

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        try:
            names, types, *_ = zip(
                *engine.rows(f"DESCRIBE FROM {_read([file.address])}"), strict=True
            )
        except (duckdb.InvalidInputException, duckdb.IOException) as error:
            raise InputError(
                f"{file.name}: the Parquet file is cut short or corrupt: {error}"
            ) from None
        if options.columns and len(options.columns) != len(names):
            raise InputError(
                f"{file.name}: --columns must name all {len(names)} of {', '.join(names)}"
            )
        columns = tidy_names(options.columns or list(map(schema.column_called, names)))
        if missing := [name for name in schema.required if name not in columns]:
            raise InputError(
                f"{file.name}: no column is called {missing[0]}; it has {', '.join(names)}.\n"
                "Name the file's columns in order with --columns, or rank it as a `table`."
            )
        unreadable = {
            names.index(name): f"{file.name}: {name} is a decimal of {digits} digits, which DuckDB "
            f"would round. The limit is {MOST_DIGITS}; save it as text, or with fewer."
            for name, digits in (_wide_decimals(engine, file) if "DOUBLE" in types else ())
            if name in names
        }
        return cls(file=file, columns=columns, stored_types=types, unreadable=unreadable)

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        names, rows = ", ".join(map(cell_name, range(len(parts[0].columns)))), parts[0].rows
        wanted = f"\nWHERE file_row_number BETWEEN {rows.start} AND {rows.stop - 1}" if rows else ""
        return f"SELECT file_index, * FROM {_read(paths)} AS stored({names}){wanted}"

    @property
    def scan_key(self) -> Hashable:
        return self.rows

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """In one block, since each would cost a reading of the file's index."""
        return replace(self, rows=(self.rows or range(2**62))[: rows * len(positions)])

    def splits(self, engine: Engine, size: int) -> list[Self]:
        parts, start, end, filled = [], 0, 0, 0
        groups = engine.rows(render("read/row_groups", paths=file_list([self.file.address])))
        for rows, length in groups:
            if filled and filled + length > size:
                parts.append(replace(self, rows=range(start, end)))
                start, filled = end, 0
            end, filled = end + rows, filled + length
        return [*parts, replace(self, rows=range(start, end))]

    def locator(self, engine: Engine) -> Locator:
        before = self.rows.start if self.rows else 0
        return lambda row, cells: (before + row, cells)


def _wide_decimals(engine: Engine, file: File) -> list[tuple[str, int]]:
    schema = f"parquet_schema({file_list([file.address])})"
    return engine.rows(f"SELECT name, precision FROM {schema} WHERE precision > {MOST_DIGITS}")


def _read(paths: Sequence[str]) -> str:
    """By default, a folder called count=9 would be a column, and filters would overlook NaN."""
    return f"read_parquet({file_list(paths)}, hive_partitioning = false, can_have_nan = true)"
