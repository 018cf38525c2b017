"""A source's rows as a clean, typed SELECT that can be read any number of times."""

from dataclasses import dataclass

from sqltopn.errors import BadValueError
from sqltopn.model.options import Kind
from sqltopn.model.results import Account, plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, literal, unique_names
from sqltopn.tables.dataset import Dataset, Source, open_dataset
from sqltopn.tables.scan import Field, Form
from sqltopn.tables.table import Table, unclear_columns


@dataclass(frozen=True)
class View:
    """`with_file` has one more column, for each row's file.

    A column in `unusable` raises its reason if a query reads it, and only then.
    """

    dataset: Dataset
    sql: str
    with_file: str
    unusable: dict[str, str]
    account: Account


def build_view(engine: Engine, source: Source) -> View:
    dataset = open_dataset(engine, source)
    columns = dataset.columns or ("c1",)
    try:
        table, unusable = _settled(engine, dataset.typed(others=dataset.columns)), {}
    except BadValueError as fault:
        if source.kind is not Kind.ORDERS:
            raise
        table, unusable = _settled(engine, dataset), {"payment": str(fault)}
    name = source.files[0].name
    unusable |= {c: f"{name}: {reason}" for c, reason in unclear_columns(table.dataset).items()}

    def select(fields: dict[str, Field]) -> str:
        with table.scan(fields) as sql:
            failing = (
                f"CAST(error({literal(why)}) AS BIGINT) AS {identifier(c)}"
                for c, why in unusable.items()
            )
            return f"SELECT * REPLACE ({', '.join(failing)}) FROM (\n{sql}\n)" if unusable else sql

    fields = {identifier(column): Field(column, Form.TYPED) for column in columns}
    file = {identifier(unique_names([*columns, "file"])[-1]): Field("", Form.FILE)}
    account = table.account()
    account = Account(
        account.bad_rows, account.bad_values, (*account.notices, *_gaps(dataset)), account.rejects
    )
    return View(dataset, select(fields), select(fields | file), unusable, account)


def _settled(engine: Engine, dataset: Dataset) -> Table:
    table = Table(engine, dataset)
    table.settle()
    return table


def _gaps(dataset: Dataset) -> list[str]:
    """Where a file's columns are not those of the view."""
    gaps: dict[str, str] = {}
    for piece in dataset.pieces:
        own, name = piece.layout.columns, piece.file.name
        if own and (lacks := [column for column in dataset.columns if column not in own]):
            gaps.setdefault(f"lacks {', '.join(lacks)}; those cells are empty", name)
        if extra := sum(column not in dataset.columns for column in own):
            gaps.setdefault(f"has {plural(extra, 'more column')}, kept only in a `table`", name)
    return [f"{name} {gap}" for gap, name in gaps.items()]


def clean_rows(engine: Engine, source: Source) -> View:
    """A view all of whose columns will be read."""
    view = build_view(engine, source)
    for reason in view.unusable.values():
        raise BadValueError(reason)
    return view
