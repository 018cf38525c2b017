"""Count each column's cells as they are written, and get its type and figures from the counts.

The counting is the one scan of a look. All else works on the different texts, which are far fewer.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqltopn.model.look import Common
from sqltopn.ranking.plan import Plan, own_name
from sqltopn.reader import guessing
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import case, literals, render
from sqltopn.runtime.tuning import trace
from sqltopn.values.base import Cell, Notation, StoredType, TextType, ValueType
from sqltopn.values.census import Profiles, census_of_counts
from sqltopn.values.fields import FILE, Field, Form, Use
from sqltopn.values.stored import FLOATING, Category, category_of

# With more columns than this, one hash table for all is quicker than one for each.
_MOST_GROUPING_SETS = 16
# The names of the files that have each notation.
_Notations = tuple[tuple[Notation, tuple[str, ...]], ...]


class Counts(NamedTuple):
    """How often each text occurs in each column, and how many rows were read and kept.

    `texts` is the result of look/count.sql, whose positions are those of the `columns`.
    """

    columns: Sequence[str]
    texts: Stored
    rows: int
    kept: int


def as_written(column: str) -> Field:
    """Return the field that reads a column's cells without converting them."""
    return Field(column, Form.TEXT, Use.CELL)


def count_cells(scan: Scan, columns: Sequence[str], filtering: Plan | None) -> Counts:
    """Count the texts of the columns, in all rows and in those that `filtering` keeps."""
    engine, cells = scan.engine, [f"cell_{at}" for at in range(len(columns))]
    own = dict(zip(cells, map(as_written, columns), strict=True)) | {"file": FILE}
    fields = {own_name(name): wanted for name, wanted in own.items()}
    named = [f"{own_name(name)} AS {name}" for name in own]
    named.append(f"CAST({filtering.condition if filtering else 'true'} AS BOOLEAN) AS kept")
    fields |= filtering.fields if filtering else {}
    engine.begin("Counting values")
    with scan.view(fields.values()) as view:
        rows = f"SELECT {', '.join(named)} FROM (\n{view.rows(fields)}\n)"
        kept = "count(*) FILTER (kept)" if filtering else "count(*)"
        texts = engine.store(_counting(rows, cells, kept))
    totals = "coalesce(sum(cells), 0), coalesce(sum(kept), 0)"
    return Counts(
        columns, texts, *engine.row(f"SELECT {totals} FROM {texts} WHERE position IS NULL")
    )


def _counting(rows: str, cells: Sequence[str], kept: str) -> str:
    """Return the query that counts the texts of the `cells`. `kept` is SQL for a second count."""
    shared = {"rows": rows, "cells": ", ".join(cells), "kept": kept}
    if not 0 < len(cells) <= _MOST_GROUPING_SETS:
        trace("count a wide table")
        return render("look/count_wide", positions=list(range(len(cells))), **shared)
    position = case({f"{cell} IS NOT NULL": str(at) for at, cell in enumerate(cells)})
    sets = ", ".join(f"(file, {cell})" for cell in cells)
    return render("look/count", position=position, sets=sets, **shared)


class ColumnSummary(NamedTuple):
    """What the values of one column come to, when it is read as some type.

    `strays` counts the cells that do not fit the type. `example` has the `file` and `text` of one.
    """

    filled: int = 0
    distinct: int = 0
    min: Any = None
    max: Any = None
    top: Sequence[Common] = ()
    strays: int = 0
    example: Mapping[str, str] = {}


def with_types(engine: Engine, dataset: Dataset, counts: Counts) -> Dataset:
    """Settle the types of the columns. The counts have every text, so that needs no other scan."""

    def census(columns: Sequence[str], files: Collection[str]) -> list[Profiles]:
        wanted = set(columns)
        positions = [at for at, name in enumerate(counts.columns) if name in wanted]
        texts = f"FROM {counts.texts} WHERE {_is_of(positions, files)}"
        return [census_of_counts(engine, texts, counts.columns)]

    columns = map(dataset.__getitem__, counts.columns)
    unsettled = [
        column.name
        for column in columns
        if column.is_guessed(Form.TYPED) or column.spelled_as or column.may_mix_floats
    ]
    engine.begin("Finding the types")
    return guessing.settled(dataset, unsettled, census) if unsettled else dataset


def figures_of(
    engine: Engine, dataset: Dataset, counts: Counts, types: Mapping[str, ValueType], n: int
) -> dict[str, ColumnSummary]:
    """Find the figures of the columns that have `types`. Those read alike share a query."""
    alike: dict[tuple[ValueType, _Notations], list[int]] = {}
    for at, name in enumerate(counts.columns):
        if kind := types.get(name):
            reading = replace(kind, notice=""), _notations(dataset, name, kind)
            alike.setdefault(reading, []).append(at)
    found = dict.fromkeys(types, ColumnSummary())
    engine.begin("Summing up", len(alike))
    for (kind, notations), positions in alike.items():
        values = "\nUNION ALL\n".join(
            _values(counts, kind, notation, positions, files if len(notations) > 1 else ())
            for notation, files in notations
        )
        for at, *row in engine.rows(render("look/figures", values=values, n=n)):
            figures = ColumnSummary(*row)
            top = [Common(*pair) for pair in figures.top or ()]
            found[counts.columns[at]] = figures._replace(top=top)
        engine.progress.done += 1
    return found


def _notations(dataset: Dataset, column: str, kind: ValueType) -> _Notations:
    """Group the files by how they write a column, such as by their decimal mark."""
    if kind.sql == "DATE" or not dataset.notations:
        return ((Notation(), ()),)
    files: dict[Notation, list[str]] = {}
    for file, own in dataset.notations.items():
        files.setdefault(own.get(column, Notation()), []).append(file)
    return tuple((notation, tuple(names)) for notation, names in files.items())


def _values(
    counts: Counts, kind: ValueType, notation: Notation, positions: list[int], files: Sequence[str]
) -> str:
    """Return a query for the counts of some columns, with each text's value.

    If any `files` are named, it has only theirs.
    """
    cell = Cell("text", "text", notation=notation)
    can_stray = not isinstance(kind, TextType) or category_of(kind.sql) is Category.DATE
    return render(
        "look/values",
        counts=counts.texts,
        condition=_is_of(positions, files),
        value=_stored_value(kind.sql)
        if isinstance(kind, StoredType)
        else kind.convert(cell, "NULL", "NULL"),
        is_bad=f"NOT ({cell.is_missing})" if can_stray else "false",
    )


def _is_of(positions: list[int], files: Collection[str]) -> str:
    """Return SQL for whether a count is of these columns and, if any are named, these files."""
    return f"position IN {positions}" + (f" AND file IN {literals(files)}" if files else "")


def _stored_value(sql_type: str) -> str:
    """Return SQL that casts the counts' column `text` back to the type that its file stores.

    Cells are counted as text even if their format has types, as Parquet does. NaN is missing, as in
    a question. An infinite date, which Python cannot hold, gives NULL too, but `_values` counts
    that as a stray: a cell that does not fit its type.
    """
    if sql_type in FLOATING:
        return "nullif(CAST(text AS DOUBLE), 'nan')"
    value = f"CAST(text AS {sql_type})"
    is_date = category_of(sql_type) is Category.DATE
    return f"if(isfinite({value}), {value}, NULL)" if is_date else value
