"""Checked rows as SQL that plain DuckDB can run, once our private copies are gone."""

from sqltopn.errors import InputError
from sqltopn.input.formats.base import Part
from sqltopn.input.scan import Fields
from sqltopn.input.scans.select import Select
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import literal

_MOST_SPELLED_OUT = 2**20


def standalone_rows(view: Select, fields: Fields) -> str:
    def rows_of(parts: list[Part], for_user: bool) -> str:
        paths = [_path_of(part) if for_user else part.path or "" for part in parts]
        return view._replace(dataset=view.dataset.only(parts), paths=paths).rows(fields)

    found = [(part, part.in_users_file()) for part in view.dataset.parts]
    in_place = rows_of([readable for _, readable in found if readable], for_user=True)
    copies = [part for part, readable in found if not readable]
    if sum(part.size for part in copies) > _MOST_SPELLED_OUT:
        raise InputError(
            f"{copies[0].file.name}: plain DuckDB cannot read this as it is, and it is too large "
            "to spell out in SQL.\nRun `sqltopn export` on it, then --show-sql on the export."
        )
    return in_place + _spelled_out(Relation(view.engine, rows_of(copies, for_user=False)))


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
