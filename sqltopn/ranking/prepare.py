"""Hold a question against a dataset: fill in its defaults, and check its columns and filter."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb

from sqltopn.errors import BadValueError, UsageError
from sqltopn.model.options import Kind
from sqltopn.model.question import Measure, Question
from sqltopn.ranking.query import Query
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal
from sqltopn.tables.column_types import ColumnType, Seen
from sqltopn.tables.dataset import Dataset, Source, open_dataset
from sqltopn.tables.names import KEY
from sqltopn.tables.table import unclear_columns


def prepare(engine: Engine, source: Source, question: Question) -> tuple[Dataset, Query]:
    dataset = open_dataset(engine, source)
    question = _resolve(dataset, question)
    if question.where is not None and not dataset.columns:  # Empty files: nothing to filter.
        question = replace(question, where="true")
    filtered = (
        _filter_columns(engine, dataset, question.where) if question.where is not None else ()
    )
    measured = [question.of] if question.of else []
    dataset.require([*question.keys, *measured, *filtered])
    numbers = [] if question.measure is Measure.DISTINCT else measured
    return dataset.typed(numbers, filtered), Query(question, filtered)


def _resolve(dataset: Dataset, question: Question) -> Question:
    if not question.by and dataset.kind is Kind.TABLE:
        raise UsageError(f"a table needs --by COLUMN; the columns are {', '.join(dataset.columns)}")
    by = tuple(map(dataset.column, question.by)) or (KEY[dataset.kind],)
    per = tuple(map(dataset.column, question.per))
    if len({*by, *per}) < len(by + per):
        raise UsageError(f"each column can be a key only once, but these are {', '.join(per + by)}")
    if question.measure and question.of:
        measure, of = question.measure, dataset.column(question.of)
        label = f"{measure}_{of}"
    elif dataset.kind is Kind.WORDS and question.measure is None:
        measure, of, label = Measure.SUM, "count", "count"
    else:
        measure, of, label = Measure.COUNT, None, "count"
    return replace(question, by=by, per=per, measure=measure, of=of, label=question.label or label)


def _filter_columns(engine: Engine, dataset: Dataset, where: str) -> tuple[str, ...]:
    """The columns that --where mentions. Only these have to be typed."""
    # Parsing it bare as well shows that it does not close the brackets that it is put in.
    for query in (f"SELECT 1 WHERE {where}", f"SELECT (\n{where}\n)"):
        parsed = json.loads(engine.row(f"SELECT json_serialize_sql({literal(query)})")[0])
        if parsed["error"] or len(parsed["statements"]) != 1:
            cause = parsed.get("error_message", "it has several statements")
            raise UsageError(f"--where takes one SQL condition: {cause}")
    nodes = list(_nodes(parsed))
    sorts = {node.get("class") for node in nodes}
    if "WINDOW" in sorts:
        raise UsageError("--where looks at one row at a time, so it cannot use a window function")
    names = {name.lower() for node in nodes for name in node.get("column_names", ())}
    return tuple(c for c in dataset.columns if "STAR" in sorts or c.lower() in names)


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


@contextmanager
def checked_filter(dataset: Dataset, query: Query) -> Iterator[None]:
    """Around a scan: the filter's faults show only now that its columns have types."""
    for reason in unclear_columns(dataset).values():
        raise BadValueError(reason)
    try:
        yield
    except duckdb.BinderException as error:
        if query.question.where is None:
            raise
        cause = str(error).splitlines()[0].removeprefix("Binder Error: ")
        types = (
            f"{c} is {dataset.types.get(c, ColumnType(Seen.TEXT)).sql}" for c in query.filtered
        )
        hint = f"\nHere {', '.join(types)}; one odd value or non-ISO date makes a column text."
        hint += "\nTRY_CAST(column AS DOUBLE) gives its numbers, and NULL for the rest."
        raise UsageError(
            f"--where: {cause}\nThe columns are {', '.join(dataset.columns)}."
            + (hint if "VARCHAR" in cause and query.filtered else "")
        ) from None
