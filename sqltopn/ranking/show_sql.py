"""The ranking as one statement that plain DuckDB can run."""

from dataclasses import replace

from sqltopn.errors import InputError
from sqltopn.model.question import Question
from sqltopn.ranking.prepare import checked_filter, prepare
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, literal
from sqltopn.tables.dataset import Dataset, Source
from sqltopn.tables.pieces import Piece
from sqltopn.tables.scan import Field, select
from sqltopn.tables.table import Table

_MOST_SPELLED_OUT = 2**20


def show_sql(engine: Engine, source: Source, question: Question) -> str:
    """The files are checked first, since the SQL depends on their layouts and number types."""
    dataset, query = prepare(engine, source, question)
    table = Table(engine, dataset)
    table.settle()
    dataset, fields = table.dataset, query.fields()

    lasting = [_in_place(dataset, piece) for piece in table.pieces]
    direct = [piece for piece in lasting if piece]
    copies = [piece for piece, kept in zip(table.pieces, lasting, strict=True) if not kept]
    sources = [select(dataset, direct, [piece.path for piece in direct], fields)]
    sources += _spelled_out(table, copies, fields)
    sql = chain(
        **query.partials("\nUNION ALL\n".join(sources)),
        totals=query.totals(dataset.types),
        leaders=query.leaders(),
        placed=query.placed(),
        result=query.result(dataset.types, "(SELECT sum(value) FROM totals)"),
    )
    with checked_filter(dataset, query):
        engine.rows(f"DESCRIBE {sql}")
    return sql + ";"


def _in_place(dataset: Dataset, piece: Piece) -> Piece | None:
    """The piece as DuckDB can read it once our private copies are gone, if it can."""
    file = piece.file
    if file.temporary or piece.mended:
        return None
    if piece.path == file.path or (file.compression == "gzip" and dataset.options.utf8):
        return replace(piece, path=file.path)
    return None


def _spelled_out(table: Table, copies: list[Piece], fields: dict[str, Field]) -> list[str]:
    if not copies:
        return []
    if sum(piece.size for piece in copies) > _MOST_SPELLED_OUT:
        raise InputError(
            f"{copies[0].file.name}: plain DuckDB cannot read this as it is, and it is too large "
            "to spell out in SQL.\nRun `sqltopn export` to Parquet, then --show-sql on that."
        )
    with table.scan(fields, copies) as source:
        types = [kind for _, kind, *_ in table.engine.rows(f"DESCRIBE {source}")]
        rows = table.engine.rows(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({source})")
    values = ",\n    ".join(
        f"({', '.join('NULL' if cell is None else literal(cell) for cell in row)})" for row in rows
    )
    columns = ", ".join(f"CAST(col{at} AS {kind})" for at, kind in enumerate(types))
    comment = "-- Plain DuckDB cannot read some files as they are. These are their rows."
    return [f"{comment}\nSELECT {columns} FROM (VALUES\n    {values})"] if rows else []
