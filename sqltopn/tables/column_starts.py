"""What the start of a file shows of its columns' numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqltopn.errors import BadValueError
from sqltopn.model.options import Kind, ReadOptions
from sqltopn.tables.files import InputFile
from sqltopn.tables.layout import Layout, read_start
from sqltopn.tables.numbers import TWO_WAYS, Notation, choose_notation, is_number, places
from sqltopn.tables.records import fits, lines_of, split_records

_NUMBER_OR_TIME = re.compile(r"[-+.,\d][-+.,:'’\d\sTZeE]*")


@dataclass(frozen=True)
class ColumnStart:
    """What the start of a file shows of one column."""

    notation: Notation = Notation.POINT
    scale: int = 0
    textual: bool = False


def read_column_starts(
    file: InputFile,
    layout: Layout,
    kind: Kind,
    options: ReadOptions,
    numbers: Sequence[str],
    inferred: Sequence[str],
) -> dict[str, ColumnStart]:
    """For the columns that must be numbers, and those that may be."""
    wanted = [column for column in (*numbers, *inferred) if column in layout.columns]
    given = {".": Notation.POINT, ",": Notation.COMMA, None: None}[options.decimal]
    if file.parquet:
        return {
            column: _stored_start(layout.stored_types[layout.columns.index(column)], given)
            for column in wanted
        }
    skipped, lines = read_start(file, options)
    text = "".join(skipped + lines).encode()[layout.start :].decode()
    marks = ".," if '"' in text else ".,".replace(layout.dialect.delimiter, "")
    if not inferred and not any(mark in text for mark in marks):
        return dict.fromkeys(wanted, ColumnStart(given or Notation.UNDECIDED))

    width = len(layout.columns)
    records = split_records(lines_of(text), layout.dialect, width)
    header = [cell.lower() for cell in layout.header]
    rows = [
        cells
        for cells, *_ in records
        if cells and fits(cells, width) and [c.lower() for c in cells[: len(header) or 1]] != header
    ]
    values = {
        column: {row[index] for row in rows} - {""}
        for index, column in enumerate(layout.columns)
        if kind is Kind.TABLE or column in wanted
    }
    fallback = Notation.UNDECIDED
    if kind is Kind.TABLE and not given:
        fallback = _notation_of_neighbours(list(values.values()), layout.dialect.delimiter)
    starts = {}
    for column in wanted:
        notation = given or choose_notation(values[column])
        if notation is Notation.UNDECIDED:
            notation = fallback
        unclear = sorted(v for v in values[column] if re.fullmatch(TWO_WAYS, v))
        if notation is Notation.UNDECIDED and unclear and column in numbers:
            raise BadValueError(f"{file.name}: {unclear_number(column, unclear[0])}")
        textual = not layout.titles and not all(map(_NUMBER_OR_TIME.fullmatch, values[column]))
        starts[column] = ColumnStart(notation, places(values[column], notation), textual)
    return starts


def unclear_number(column: str, example: str) -> str:
    return (
        f"{column} holds numbers such as {example}, and the file's start does not show how it "
        "marks decimals.\nSay which mark it uses: --decimal . or --decimal ,"
    )


def _notation_of_neighbours(columns: list[set[str]], delimiter: str) -> Notation:
    """Other columns of numbers speak for an undecided one, if the separator agrees with them.

    On their own they can mislead: "8,10" may be a list of sizes, and 1.2 a version.
    """
    shown = {choose_notation(values) for values in columns if all(map(is_number, values))}
    usual = Notation.COMMA if delimiter == ";" else Notation.POINT
    return usual if shown - {Notation.UNDECIDED} == {usual} else Notation.UNDECIDED


def _stored_start(stored_type: str, given: Notation | None) -> ColumnStart:
    if stored_type == "VARCHAR":
        return ColumnStart(given or Notation.UNDECIDED)
    decimal = re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", stored_type)
    return ColumnStart(scale=int(decimal[1]) if decimal else 0)
