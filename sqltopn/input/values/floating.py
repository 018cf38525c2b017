"""In a question, a stored NaN is missing. To DuckDB it is the largest number."""

from sqltopn.input.values.base import Cell, StoredType, TextType

FLOATING = "FLOAT", "DOUBLE"


def _unless_nan(cell: Cell, value: str) -> str:
    return f"if(isnan({cell.name}), NULL, {value})" if cell.stored_type in FLOATING else value


class TextWithoutNan(TextType):
    def convert(self, cell: Cell, when_bad: str = "NULL", when_missing: str = "") -> str:
        return _unless_nan(cell, super().convert(cell, when_bad, when_missing))


class FloatWithoutNan(StoredType):
    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        return _unless_nan(cell, cell.name)
