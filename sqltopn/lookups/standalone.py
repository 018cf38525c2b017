"""Checked rows as SQL that plain DuckDB can run, once our private copies are gone."""

from sqltopn.errors import InputError
from sqltopn.formats.base import Part
from sqltopn.lookups.dataset import Join, JoinedDataset
from sqltopn.lookups.joins import joined, key_of, own_fields
from sqltopn.lookups.rows import one_for_each_key
from sqltopn.reader.cutting import Flow
from sqltopn.reader.reader import Reader
from sqltopn.reader.scan import View
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import literal
from sqltopn.values.fields import Fields

_MOST_SPELLED_OUT = 2**20


def standalone_rows(view: View, dataset: JoinedDataset, fields: Fields) -> str:
    """Select the fields from the user's files. The view is of the dataset's own rows."""
    rows = _own_rows(view, own_fields(dataset, fields))
    return joined(view.engine, dataset, fields, rows, table_of=_table)


def _table(engine: Engine, join: Join) -> str:
    """Select a lookup's rows from its own files."""
    assert join.rows
    fields = join.their_fields(join.rows.fields)
    view = Reader(engine, join.lookup, Flow.UNCUT).view((), lambda _: fields).outcome
    key = key_of(join, view.dataset[join.theirs.column], "written", join.rows.drops_point_zero)
    keyed = f"SELECT {key} AS key, * FROM (\n{_own_rows(view, fields)}\n)"
    return f"(\n{one_for_each_key(keyed, join.rows.fields)}\n)"


def _own_rows(view: View, fields: Fields) -> str:
    def rows_of(paths: list[tuple[Part, str]]) -> str:
        dataset = view.dataset.only([part for part, _ in paths])
        return view._replace(dataset=dataset, paths=[path for _, path in paths]).rows(fields)

    in_place, copies = [], []
    for part, path in zip(view.dataset.parts, view.paths, strict=True):
        if readable := part.in_place():
            in_place.append((readable, _path_of(readable)))
        else:
            copies.append((part, path))
    if sum(part.size for part, _ in copies) > _MOST_SPELLED_OUT:
        raise InputError(
            f"{copies[0][0].file.name}: plain DuckDB cannot read this as it is, and it is too "
            "large to spell out in SQL.\nRun `sqltopn export` on it, then --show-sql on the export."
        )
    return rows_of(in_place) + _spelled_out(Relation(view.engine, rows_of(copies)))


def _path_of(part: Part) -> str:
    return part.file.address if part.file.store.is_remote else part.path or ""


def _spelled_out(rows: Relation) -> str:
    texts = rows.select("CAST(COLUMNS(*) AS VARCHAR)").rows()
    if not texts:
        return ""
    values = ",\n    ".join(
        f"({', '.join('NULL' if cell is None else literal(cell) for cell in row)})" for row in texts
    )
    columns = ", ".join(f"CAST(col{at} AS {kind})" for at, kind in enumerate(rows.types().values()))
    comment = "-- Plain DuckDB cannot read some files as they are. These are their rows."
    return f"\nUNION ALL\n{comment}\nSELECT {columns} FROM (VALUES\n    {values})"
