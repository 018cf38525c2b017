"""SQL that says how a spreadsheet holds a value: as a number if it can, and otherwise as text."""

from typing import NamedTuple

from sqltopn.runtime.sql import as_text, is_numeric

_EXCEL_DIGITS = 15
# Excel counts days from here. It takes 1900 for a leap year, so it is right only from March on.
_DAY_ZERO, _FIRST_DAY, _LAST_DAY = "1899-12-30", "1900-03-01", "9999-12-31 23:59:59"
_MICROSECONDS_A_DAY = 86_400_000_000


class SheetCell(NamedTuple):
    """Where `number` is NULL, the `text` is written. With no `style`, the numbers decide it."""

    text: str
    number: str | None = None
    style: str = ""


def cell_of(column: str, kind: str, kept_places: int | None) -> SheetCell:
    """A number may lose the digits after its `kept_places` to stay a number."""
    text = as_text(column, kind)
    # By way of its text, so that it becomes the nearest DOUBLE.
    number = f"CAST({text} AS DOUBLE)"
    if kind in ("FLOAT", "DOUBLE"):
        return SheetCell(text, f"if(isfinite({column}), {number}, NULL)", "General")
    if is_numeric(kind):
        kept = text
        if kept_places is not None:
            kept = rf"regexp_extract({text}, '\d+(\.\d{{0,{kept_places}}})?')"
        digits = f"length(trim(replace({kept}, '.', ''), '-0'))"
        return SheetCell(text, f"if({digits} <= {_EXCEL_DIGITS}, TRY_{number}, NULL)")
    if kind == "BOOLEAN":
        return SheetCell(text, column, '"TRUE";"TRUE";"FALSE"')
    if kind == "TIME":
        return SheetCell(text, f"epoch_us({column}) / {_MICROSECONDS_A_DAY}", "hh:mm:ss")
    if kind == "DATE" or kind.startswith("TIMESTAMP"):
        # A spreadsheet has no zones, so such a time is taken in UTC, as periods take it.
        moment = f"timezone('UTC', {column})" if "ZONE" in kind else column
        moment = f"TRY_CAST({moment} AS TIMESTAMP)"
        days = f"(epoch_us({moment}) - epoch_us(TIMESTAMP '{_DAY_ZERO}')) / {_MICROSECONDS_A_DAY}"
        number = f"CASE WHEN {moment} BETWEEN '{_FIRST_DAY}' AND '{_LAST_DAY}' THEN {days} END"
        return SheetCell(text, number, "yyyy-mm-dd" if kind == "DATE" else "yyyy-mm-dd hh:mm:ss")
    return SheetCell(text)
