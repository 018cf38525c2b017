"""Treat a stored NaN as missing in a question. DuckDB would rank it as the largest number."""

from sqltopn.values.base import Cell, StoredType

FLOATING = "FLOAT", "DOUBLE"


class FloatWithoutNan(StoredType):
    """Passes stored floating-point numbers on, with NULL in place of NaN."""

    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        return f"if(isnan({cell.name}), NULL, {cell.name})"


def text_without_nan(text: str) -> str:
    """Return SQL that makes NULL of the text of a stored NaN."""
    return f"if({text} IN ('nan', '-nan'), NULL, {text})"
