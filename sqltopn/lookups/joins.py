"""The SQL that gives rows, or groups of them, their looked-up fields."""

from collections.abc import Callable, Mapping, Sequence

from sqltopn.lookups.dataset import Join, JoinedDataset, value_name
from sqltopn.model.account import MOST_EXAMPLES, Unmatched
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.partitions import Partition
from sqltopn.runtime.sql import case, file_list, identifier, render
from sqltopn.values.base import without_point_zero
from sqltopn.values.columns import Column
from sqltopn.values.fields import WEIGHT, Field, Fields
from sqltopn.values.stored import FLOATING, Category, in_one_spelling, text_without_nan
from sqltopn.values.text import in_lower_case


def own_fields(dataset: JoinedDataset, fields: Fields) -> dict[str, Field]:
    """Return the fields that the files must give: those that are not looked up, and the keys."""
    own = {name: f for name, f in fields.items() if not dataset.join_of(f.column)}
    for number, join in enumerate(dataset.joins, 1):
        if not dataset.join_of(join.ours.column) and join.ours not in own.values():
            own[identifier(f" key of lookup {number}")] = join.ours
    return own


def unmatched_columns(dataset: JoinedDataset) -> list[str]:
    """Name a column for each lookup: the key of a row that it lacks, or '' for a missing key."""
    return [identifier(f" unmatched {number}") for number in range(1, len(dataset.joins) + 1)]


def without_unmatched(dataset: JoinedDataset, rows: str) -> str:
    return f"SELECT * EXCLUDE ({', '.join(unmatched_columns(dataset))}) FROM (\n{rows}\n)"


def key_of(join: Join, column: Column, text: str, drops_point_zero: bool) -> str:
    """Return SQL for a key in one spelling, which is equal for keys that match."""
    if not column.stored_types.isdisjoint(FLOATING):
        text = text_without_nan(text)
    # The test is far cheaper than the patterns, which few keys need.
    has_places = f"contains({text}, '.')"
    if drops_point_zero:
        text = case({has_places: without_point_zero(text)}, text)
    elif join.spelled_as is Category.NUMBER:
        text = case({has_places: in_one_spelling(text, Category.NUMBER)}, text)
    elif join.spelled_as in (Category.DATE, Category.BOOLEAN):
        text = in_one_spelling(text, join.spelled_as)
    return in_lower_case(text) if join.ignores_case else text


def _stored_table(engine: Engine, join: Join) -> str:
    assert join.rows
    path = Partition(join.rows.copy.content).path(engine)
    return render("lookup/table", path=file_list([str(path)]))


def joined(
    engine: Engine,
    dataset: JoinedDataset,
    fields: Fields,
    rows: str,
    carried: Sequence[str] = (),
    table_of: Callable[[Engine, Join], str] = _stored_table,
) -> str:
    """Join rows with the lookups, which must have been read.

    The `rows` have the `own_fields` and the `carried` columns. The result has all the fields in
    place of the former, and the `unmatched_columns`.
    """
    if not dataset.joins:
        return rows
    values = {wanted: f"ours.{name}" for name, wanted in own_fields(dataset, fields).items()}
    joins, unmatched = [], []
    for number, join in enumerate(dataset.joins, 1):
        assert join.rows
        table, text = f"lookup_{number}", values[join.ours]
        key = key_of(join, dataset[join.ours.column], text, join.rows.drops_point_zero)
        joins.append(f"LEFT JOIN {table_of(engine, join)} AS {table} ON {key} = {table}.key")
        unmatched.append(f"if({table}.key IS NULL, coalesce({text}, ''), NULL)")
        for at, wanted in enumerate(join.rows.fields):  # Parquet does not keep every type.
            values[wanted] = f"CAST({table}.{value_name(at)} AS {dataset.type_of(wanted).sql})"
    columns: Mapping[str, str] = {
        **{name: values[wanted] for name, wanted in fields.items()},
        **{name: f"ours.{name}" for name in carried},
        **dict(zip(unmatched_columns(dataset), unmatched, strict=True)),
    }
    named = ",\n    ".join(f"{value} AS {name}" for name, value in columns.items())
    return render("lookup/join", columns=named, rows=rows, joins="\n".join(joins))


def count_unmatched(
    engine: Engine, dataset: JoinedDataset, groups: Stored
) -> tuple[Unmatched, ...]:
    """Count the rows that each lookup lacks, in groups that have the `unmatched_columns`."""
    found = []
    for join, column in zip(dataset.joins, unmatched_columns(dataset), strict=True):
        counting = render(
            "lookup/unmatched", groups=groups, key=column, weight=WEIGHT, most=MOST_EXAMPLES + 1
        )
        rows, keys = engine.row(counting)
        found.append(
            Unmatched(join.name, join.title, join.ours.column, rows or 0, tuple(keys or ()))
        )
    return tuple(found)
