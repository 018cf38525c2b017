"""Write rows as a worksheet. They are measured first, to refuse what cannot fit before writing."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from sqltopn.errors import OutputError
from sqltopn.model.results import Role
from sqltopn.output.destination import Sink
from sqltopn.output.text import cell_len, safe_lines
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, identifier, is_numeric, render

# Excel's limits. The header takes a row.
MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 2**20 - 1, 2**14, 2**15 - 1
_WIDEST, _NOTES_WIDTH = 60, 80  # In characters.
_LINE_HEIGHT = 16  # In points.
# A ranking's numbers are shown rounded, so a long fraction is no reason to write one as text.
_KEPT_PLACES = {Role.NUMBER: 2, Role.CHANGE: 2, Role.AVERAGE: 0}
_HEADER = {"bold": True, "bottom": 1, "bg_color": "#e8eef5", "num_format": "@"}
_WARNING = {"bold": True, "font_color": "white", "bg_color": "#b3261e", "indent": 1}
_EXCEL_DIGITS = 15
# Excel counts days from here. It takes 1900 for a leap year, so it is right only from March on.
_DAY_ZERO, _FIRST_DAY, _LAST_DAY = "1899-12-30", "1900-03-01", "9999-12-31 23:59:59"
_MICROSECONDS_A_DAY = 86_400_000_000


class SheetCell(NamedTuple):
    """SQL for how a sheet holds a value: as a `number` or, where that is NULL, as `text`.

    `style` is its number format. With none, the column's numbers decide that.
    """

    text: str
    number: str | None = None
    style: str = ""


def _cell_of(column: str, kind: str, kept_places: int | None) -> SheetCell:
    """Say how a sheet holds a column of this SQL type.

    A number may lose the digits after its `kept_places` to stay a number.
    """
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


class SheetColumn(NamedTuple):
    """A column and its measurements, which queries/write/measure_column.sql describes."""

    name: str
    cell: SheetCell
    width: int
    whole_digits: int
    places: int
    longest: int
    too_long: int


class Sheet:
    """A stored copy of some rows that is known to fit on a worksheet."""

    def __init__(self, relation: Relation, sink: Sink, roles: Sequence[Role] = ()) -> None:
        engine, types = sink.engine, relation.types()
        # A user's query runs once, and an endless one ends here.
        stored = engine.store(relation.select("*").first(MOST_ROWS + 1).sql)
        self.rows, self.count = Relation(engine, f"FROM {stored}"), stored.count
        self._sink = sink
        if self.count > MOST_ROWS:
            self._refuse(f"a sheet holds {MOST_ROWS:,} rows, and there are more")
        if len(types) > _MOST_COLUMNS:
            self._refuse(f"a sheet holds {_MOST_COLUMNS:,} columns, and there are more")
        self.columns = [
            self._measure(name, types[name], _KEPT_PLACES.get(role))
            for name, role in zip_longest(types, roles)
        ]
        for column in self.columns:
            if column.longest > _LONGEST_TEXT:
                self._refuse(f"a cell holds {_LONGEST_TEXT:,} characters; {column.name} has more")

    def _refuse(self, reason: str) -> None:
        raise OutputError(f"{self._sink.destination.path}: {reason}. Write .csv instead.")

    def _measure(self, name: str, kind: str, kept_places: int | None) -> SheetColumn:
        cell = _cell_of(identifier(name), kind, kept_places)
        sql = render(
            "write/measure_column",
            rows=self.rows.sql,
            text=cell.text,
            number=cell.number or "NULL",
            is_exact=is_numeric(kind) and not cell.style,
        )
        return SheetColumn(name, cell, *self._sink.engine.row(sql))

    def add_to(self, book: Workbook, name: str, styles: Sequence[str] = ()) -> Worksheet:
        """Write the rows as a new worksheet. `styles` are number formats for the first columns."""
        sheet = book.add_worksheet(name)
        formats = []
        for at, (column, style) in enumerate(zip_longest(self.columns, styles)):
            side = {"align": "right"} if column.cell.number else {"align": "left", "indent": 1}
            digits = f"0.{'0' * column.places}".rstrip(".")
            style = style or column.cell.style or digits
            # The format @ keeps a text from becoming a formula or a number when it is edited.
            formats.append([book.add_format({"num_format": f, **side}) for f in (style, "@")])
            sheet.set_column(at, at, _width(column, style))
            sheet.write_string(0, at, column.name, book.add_format(_HEADER | side))
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

        values = ", ".join(f"{c.cell.number or 'NULL'}, {c.cell.text}" for c in self.columns)
        engine = self._sink.engine
        engine.begin("Writing", self.count)
        for line, row in enumerate(self.rows.select(values).stream(), 1):
            engine.progress.done = line
            for at, (number, text) in enumerate(zip(row[::2], row[1::2], strict=True)):
                if number is not None:
                    sheet.write(line, at, number, formats[at][0])
                elif text is not None:
                    sheet.write_string(line, at, text, formats[at][1])
        return sheet

    def add_warning(self, book: Workbook, sheet: Worksheet, text: str) -> None:
        """Put a warning at the end of the header, which stays in view and is on every page."""
        at = len(self.columns)
        sheet.set_column(at, at, cell_len(text) * 1.15)
        sheet.write_string(0, at, text, book.add_format(_WARNING))


def _width(column: SheetColumn, style: str) -> float:
    """Estimate a column's width in digits. A number that has no room would show as ###."""
    if not column.cell.number:
        content = min(column.width * 1.15, _WIDEST)  # Capital letters are wider than digits.
    elif style.endswith("%"):
        content = len("+10,000.0%" if "+" in style else "-100.0%")
    elif column.cell.style or column.too_long:
        content = column.width
    else:  # The style has the places, and a comma follows every third digit.
        content = column.whole_digits * 4 / 3 + len(style.partition(";")[0].lstrip("#,"))
    return max(content, min(cell_len(column.name) * 1.15, _WIDEST)) + 2.5


def add_notes(book: Workbook, notes: Sequence[str]) -> None:
    """Add the sheet Notes, with one note in each row."""
    sheet = book.add_worksheet("Notes")
    sheet.set_column(0, 0, _NOTES_WIDTH)
    sheet.fit_to_pages(1, 0)
    wrapped = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
    for line, note in enumerate(notes):
        # Not every spreadsheet makes room for the lines that it wraps.
        sheet.set_row(line, _LINE_HEIGHT * (cell_len(note) // _NOTES_WIDTH + 1))
        sheet.write_string(line, 0, safe_lines(note), wrapped)
