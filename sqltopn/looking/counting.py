"""The one scan of a look. It counts each column's cells as written; all else is done on those."""

from collections.abc import Sequence
from typing import NamedTuple

from sqltopn.ranking.plan import Plan, own_name
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Stored
from sqltopn.runtime.sql import case, render
from sqltopn.runtime.tuning import trace
from sqltopn.values.fields import FILE, Field, Form, Use

_MOST_GROUPING_SETS = 16


class Counts(NamedTuple):
    """`texts` is the result of look/count.sql, whose positions are those of the `columns`."""

    columns: Sequence[str]
    texts: Stored
    rows: int
    kept: int


def as_written(column: str) -> Field:
    return Field(column, Form.TEXT, Use.CELL)


def count_cells(scan: Scan, columns: Sequence[str], filtering: Plan | None) -> Counts:
    """It keeps the rows that meet the condition of `filtering`."""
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
    shared = {"rows": rows, "cells": ", ".join(cells), "kept": kept}
    if not 0 < len(cells) <= _MOST_GROUPING_SETS:
        trace("count a wide table")
        return render("look/count_wide", positions=list(range(len(cells))), **shared)
    position = case({f"{cell} IS NOT NULL": str(at) for at, cell in enumerate(cells)})
    sets = ", ".join(f"(file, {cell})" for cell in cells)
    return render("look/count", position=position, sets=sets, **shared)
