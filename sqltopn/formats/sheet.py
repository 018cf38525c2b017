"""A workbook's sheet. It has been written as CSV, in which each line is one of its rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqltopn.formats.base import Cells, Expectation, cell_name, with_table
from sqltopn.formats.delimited.part import Delimited
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal
from sqltopn.stores.base import File
from sqltopn.stores.held import Held
from sqltopn.values.labels import has_label_in
from sqltopn.values.stored import Category

# It stands for a line break in a cell, which would put the numbers of later rows out.
LINE_BREAK = "\v"


@dataclass(frozen=True)
class SheetText(Held):
    # What the cells of each column are, beside text.
    categories: tuple[frozenset[Category], ...] = ()
    has_line_breaks: bool = False


@dataclass(frozen=True, kw_only=True)
class Sheet(Delimited):
    has_line_breaks: bool = False

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        if not isinstance(sheet := file.store, SheetText):
            return None
        options, mark = expected.options, expected.options.decimal or "."
        as_written = replace(options, delimiter=",", quotes=True, escape=None, encoding="utf-8")
        part = cls.of_file(file, expected._replace(options=as_written))
        categories = dict(enumerate(sheet.categories))
        storage = tuple(
            own._replace(categories=categories.get(at, frozenset()), mark=mark)
            for at, own in enumerate(part.table.storage)
        )
        return replace(with_table(part, storage=storage), has_line_breaks=sheet.has_line_breaks)

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        names = map(cell_name, range(len(parts[0].table.columns) * parts[0].has_line_breaks))
        restored = {name: f"replace({name}, {literal(LINE_BREAK)}, chr(10))" for name in names}
        return super().cells(engine, parts, paths)._replace(last_steps=restored)

    def has_label(self) -> bool:
        """Search all its rows, which takes little time beside that of reading a workbook."""
        return any(map(has_label_in, self.blocks_to_search()))

    @property
    def scan_key(self) -> Hashable:
        return super().scan_key, self.has_line_breaks
