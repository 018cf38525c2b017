"""A workbook's sheet. It has been written as CSV, in which each line is one of its rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from sqltopn.formats.base import Cells, Expectation, cell_name, with_table
from sqltopn.formats.delimited.part import Delimited
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal
from sqltopn.stores.base import File
from sqltopn.stores.held import Held
from sqltopn.values.labels import has_label_in
from sqltopn.values.stored import Category

# It stands for a line break in a cell, so that the number of each line is that of its row.
LINE_BREAK = "\v"


class SheetText(Held):
    """The store of a sheet's CSV, with the `categories` of each column, which that text lacks."""

    def __init__(self, path: Path, categories: Sequence[frozenset[Category]]) -> None:
        super().__init__(path)
        self.categories = categories


class SheetPart(Delimited):
    """Rows of a sheet, which are read by the rules of delimited text."""

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        """Describe the CSV in the dialect that it was written in, whatever the user's options."""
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
        return with_table(part, format="Sheet", storage=storage)

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        """Give SQL for the cells, whose last step puts their line breaks back."""
        names = map(cell_name, parts[0].positions)
        restored = {name: f"replace({name}, {literal(LINE_BREAK)}, chr(10))" for name in names}
        return super().cells(engine, parts, paths)._replace(last_steps=restored)

    def has_label(self) -> bool:
        """Search all its rows, which takes little time beside that of reading a workbook."""
        return any(map(has_label_in, self.blocks_to_search()))
