"""From the counts of texts to each column's type and figures, by the reader's own rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqltopn.looking.counting import Counts
from sqltopn.model.look import Common
from sqltopn.reader import guessing
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literals, render
from sqltopn.values.base import Cell, Notation, StoredType, TextType, ValueType
from sqltopn.values.census import Profiles, census_of_counts
from sqltopn.values.fields import Form
from sqltopn.values.floating import FLOATING
from sqltopn.values.stored import Category, category_of

# The names of the files that have each notation.
_Notations = tuple[tuple[Notation, tuple[str, ...]], ...]


class Figures(NamedTuple):
    """`strays` are cells that do not fit the type. `example` has the `file` and `text` of one."""

    filled: int = 0
    distinct: int = 0
    min: Any = None
    max: Any = None
    top: Sequence[Common] = ()
    strays: int = 0
    example: Mapping[str, str] = {}


def with_types(engine: Engine, dataset: Dataset, counts: Counts) -> Dataset:
    """The counts have every text, so a census of them settles the types without another scan."""

    def census(columns: Sequence[str], files: Collection[str]) -> list[Profiles]:
        wanted = set(columns)
        positions = [at for at, name in enumerate(counts.columns) if name in wanted]
        texts = f"FROM {counts.texts} WHERE position IN {positions}"
        texts += f" AND file IN {literals(files)}" if files else ""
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
) -> dict[str, Figures]:
    """Of the columns that have `types`. Those that are read alike share a query."""
    alike: dict[tuple[ValueType, _Notations], list[int]] = {}
    for at, name in enumerate(counts.columns):
        if kind := types.get(name):
            reading = replace(kind, notice=""), _notations(dataset, name, kind)
            alike.setdefault(reading, []).append(at)
    found = dict.fromkeys(types, Figures())
    engine.begin("Summing up", len(alike))
    for (kind, notations), positions in alike.items():
        values = "\nUNION ALL\n".join(
            _values(counts, kind, notation, positions, files if len(notations) > 1 else ())
            for notation, files in notations
        )
        for at, *row in engine.rows(render("look/figures", values=values, n=n)):
            figures = Figures(*row)
            top = [Common(*pair) for pair in figures.top or ()]
            found[counts.columns[at]] = figures._replace(top=top)
        engine.progress.done += 1
    return found


def _notations(dataset: Dataset, column: str, kind: ValueType) -> _Notations:
    files: dict[Notation, list[str]] = {}
    for file, own in dataset.notations.items() if kind.sql != "DATE" else ():
        files.setdefault(own.get(column, Notation()), []).append(file)
    return tuple((one, tuple(names)) for one, names in files.items()) or ((Notation(), ()),)


def _values(
    counts: Counts, kind: ValueType, notation: Notation, positions: list[int], files: Sequence[str]
) -> str:
    cell = Cell("text", "text", notation=notation)
    if quick := kind.quick_cast(cell):
        cell = cell._replace(quick="quick")
    can_stray = not isinstance(kind, TextType) or category_of(kind.sql) is Category.DATE
    return render(
        "look/values",
        counts=counts.texts,
        condition=f"position IN {positions}" + (f" AND file IN {literals(files)}" if files else ""),
        quick=quick or "NULL",
        value=_stored(kind.sql)
        if isinstance(kind, StoredType)
        else kind.convert(cell, "NULL", "NULL"),
        is_bad=f"NOT ({cell.is_missing})" if can_stray else "false",
    )


def _stored(sql_type: str) -> str:
    """A stored value comes back from its text. As in a question, NaN is missing.

    Python has no infinite date, so that is shown as a stray.
    """
    if sql_type in FLOATING:
        return "nullif(CAST(text AS DOUBLE), 'nan')"
    value = f"CAST(text AS {sql_type})"
    is_date = category_of(sql_type) is Category.DATE
    return f"if(isfinite({value}), {value}, NULL)" if is_date else value
