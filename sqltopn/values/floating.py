"""In a question, a stored NaN is missing. To DuckDB it is the largest number."""

from sqltopn.values.base import Cell, StoredType

FLOATING = "FLOAT", "DOUBLE"


class FloatWithoutNan(StoredType):
    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        return f"if(isnan({cell.name}), NULL, {cell.name})"


def text_without_nan(text: str) -> str:
    """The same for the text of such a value."""
    return f"if({text} IN ('nan', '-nan'), NULL, {text})"
