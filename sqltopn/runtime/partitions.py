"""Pass rows from one engine to another, as partitions that are written in Parquet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import file_list, identifier, literal, render


@dataclass(frozen=True)
class Partition:
    """Some rows: a file in the client's scratch folder or, from a cluster's worker, its bytes."""

    content: Path | bytes

    def __sizeof__(self) -> int:  # Dask places and spills data by its size.
        return len(self.content) if isinstance(self.content, bytes) else 0

    def path(self, engine: Engine) -> Path:
        """Return a file with the rows that the engine can read."""
        if isinstance(self.content, Path):
            return self.content
        path = engine.scratch.new_path()
        path.write_bytes(self.content)
        return path


def pack(engine: Engine, sql: str) -> Partition:
    """Write the rows of a query as one partition, in their order."""
    path = engine.database_owner.scratch.new_path()
    write_parquet(Relation(engine, sql), path)
    return _partition(engine, path)


def pack_apart(engine: Engine, sql: str, column: str, count: int) -> list[Partition]:
    """Divide the rows by the column, which has numbers below `count` and is left out."""
    folder, rows = engine.database_owner.scratch.new_path(), _storable(Relation(engine, sql))
    engine.rows(render("write/parquet_apart", rows=rows, path=literal(str(folder)), column=column))
    partitions = []
    for number in range(count):
        files = list((folder / f"{column}={number}").glob("*"))
        # DuckDB writes no file for a number that no row has, and may write several.
        own = f"SELECT * EXCLUDE ({column}) FROM ({sql}) WHERE {column} = {number}"
        partitions.append(_partition(engine, files[0]) if len(files) == 1 else pack(engine, own))
    return partitions


def _partition(engine: Engine, path: Path) -> Partition:
    """Wrap a written file. On a worker its bytes are taken, since others cannot see its disk."""
    return Partition(path.read_bytes() if engine.database_owner.worker_folder else path)


def unpack(engine: Engine, partitions: Sequence[Partition]) -> str:
    """Return SQL for the partitions as one table.

    Its column file_index tells which partition a row came in.
    """
    paths = file_list(str(partition.path(engine)) for partition in partitions)
    return f"read_parquet({paths}, hive_partitioning = false)"


def write_parquet(rows: Relation, path: Path, note: str = "") -> None:
    """Write the rows with exact types, and any note in the file's metadata."""
    metadata = f", KV_METADATA {{notes: {literal(note)}}}" if note else ""
    names = {"rows": _storable(rows), "path": literal(str(path)), "metadata": metadata}
    rows.engine.rows(render("write/parquet", **names))


def _storable(rows: Relation) -> str:
    """Return a query for the rows in types that Parquet keeps exactly."""
    columns = []
    for name, kind in rows.types().items():
        # DuckDB would store its 128-bit sums as DOUBLE.
        exact = re.sub(r'(?<!")\b(U?HUGEINT|BIGNUM)\b(?!")', "DECIMAL(38, 0)", kind)
        column = identifier(name)
        columns.append(column if exact == kind else f"CAST({column} AS {exact}) AS {column}")
    return rows.select(", ".join(columns)).sql
