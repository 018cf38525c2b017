"""A workbook's sheet. It has been written as CSV, in which each line is one of its rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

from sqltopn.input.formats.base import cell_name
from sqltopn.input.formats.delimited.part import Delimited
from sqltopn.input.stores.base import File
from sqltopn.input.stores.held import Held
from sqltopn.input.values.stored import Sort
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal

# It stands for a line break in a cell, which would put the numbers of later rows out.
LINE_BREAK = "\v"


@dataclass(frozen=True)
class SheetText(Held):
    # For each position at which the cells are not all text.
    sorts: tuple[tuple[int, Sort], ...] = ()
    has_line_breaks: bool = False


@dataclass(frozen=True, kw_only=True)
class Sheet(Delimited):
    mark: str = "."

    @staticmethod
    def recognises(file: File, options: ReadOptions) -> bool:
        return isinstance(file.store, SheetText)

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        as_written = replace(options, delimiter=",", quotes=True, escape=None, encoding="utf-8")
        return replace(super().open(engine, file, schema, as_written), mark=options.decimal or ".")

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        cells = super().cells(engine, parts, paths)
        if not parts[0]._sheet.has_line_breaks:
            return cells
        names = map(cell_name, range(len(parts[0].columns)))
        restored = (f"replace({name}, {literal(LINE_BREAK)}, chr(10)) AS {name}" for name in names)
        return f"SELECT file_index, {', '.join(restored)} FROM (\n{cells}\n)"

    @property
    def _sheet(self) -> SheetText:
        return cast(SheetText, self.file.store)

    @property
    def scan_key(self) -> Hashable:
        return super().scan_key, self._sheet.has_line_breaks

    def stored_sort(self, position: int) -> Sort | None:
        return dict(self._sheet.sorts).get(position)

    @property
    def stored_mark(self) -> str:
        return self.mark
