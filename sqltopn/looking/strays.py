"""Find a line with one of the stray cells that make a column mixed, and say what to do."""

from collections.abc import Mapping

from sqltopn.errors import shell_word
from sqltopn.formats.base import Part
from sqltopn.looking.counting import ColumnSummary, as_written
from sqltopn.model.look import Stray
from sqltopn.reader.scan import Scan
from sqltopn.runtime.sql import literal
from sqltopn.values import amounts, dates
from sqltopn.values.advice import on_unread_notation
from sqltopn.values.base import ValueType
from sqltopn.values.columns import Column
from sqltopn.values.fields import ROW_NUMBER
from sqltopn.values.trouble import Cause, Trouble


def placed(scan: Scan, mixed: Mapping[str, ColumnSummary]) -> dict[str, Stray]:
    """Find the first line of each column's example. Only the files that have one are read again."""
    found: dict[str, Stray] = {}
    for part in scan.parts_for(True):
        wanted = {
            name: figures.example["text"]
            for name, figures in mixed.items()
            if figures.example["file"] == part.file.name and name not in found
        }
        for name, line in _first_lines(scan, part, wanted).items():
            found[name] = Stray(mixed[name].strays, wanted[name].strip(), part.file.name, line)
    return found


def _first_lines(scan: Scan, part: Part, texts: Mapping[str, str]) -> dict[str, int]:
    """Find the first line of the part where each column has its text, for those that do."""
    if not texts:
        return {}
    if part.is_cached:  # The cache keeps no lines.
        raise Trouble(Cause.MUST_REOPEN, files=[part.file.name])
    scan.engine.begin("Finding the lines")
    fields = {f"cell_{at}": as_written(column) for at, column in enumerate(texts)}
    firsts = ", ".join(
        f"min(if({cell} = {literal(text)}, {ROW_NUMBER}, NULL))"
        for cell, text in zip(fields, texts.values(), strict=True)
    )
    with scan.numbered_rows(part, fields) as numbered:
        rows = scan.engine.row(f"SELECT {firsts} FROM (\n{numbered}\n)")
    locate = part.locator(scan.engine)
    lines = {row: locate(row, "")[0] for row in sorted(set(filter(None, rows)))}
    return {column: lines[row] for column, row in zip(texts, rows, strict=True) if row}


def note(column: Column, kind: ValueType, usual: str, stray: Stray) -> str:
    """Describe a mixed column's strays, with advice. `usual` is "number" or "date"."""
    # Such a cell is a number or a date, but not in the notation of the others.
    looks_usual = dates.is_date(stray.value) if usual == "date" else amounts.is_amount(stray.value)
    place = f"{stray.value[:60]} at {stray.file}:{stray.line}"
    unlike = f"cannot be read like the other {usual}s" if looks_usual else ""
    found = f"1 cell {unlike or f'is not a {usual}'}: {place}"
    if stray.cells > 1:
        found = f"{stray.cells:,} cells {unlike or f'are not {usual}s'}, such as {place}"
    as_text = shell_word(f"{column.name}=text")
    usual_advice = f"--skip-bad treats such cells as missing; --type {as_text} keeps all as text."
    return f"{found}\n{on_unread_notation(column, kind, stray.value) or usual_advice}"
