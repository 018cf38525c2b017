"""Parquet, with exact types."""

from itertools import compress

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.partitions import write_parquet
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier


class ParquetWriter(Writer):
    name, suffixes, needs_file = "parquet", (".parquet",), True
    reads_once = True

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        self.rows(ranking.rows, sink, ranking.caveat)

    def rows(self, rows: Rows, sink: Sink, caveat: str = "") -> None:
        relation, types = rows.relation, rows.relation.types()
        if zoned := [name for name, kind in types.items() if kind == "TIMESTAMP WITH TIME ZONE"]:
            sink.notices.append(
                f"Parquet stores {', '.join(zoned)} in UTC, so a ranking of it has UTC's days"
            )
        sums = [identifier(name) for name, kind in types.items() if kind == "HUGEINT"]
        if sums:
            relation = _narrowed(relation, sums)
        with sink.file() as draft:
            write_parquet(relation, draft, caveat)


def _narrowed(rows: Relation, sums: list[str]) -> Relation:
    """Make whole sums BIGINT where they all fit, since pandas takes a decimal for an object."""
    stored = Relation(rows.engine, f"FROM {rows.engine.store(rows.select('*').sql)}")
    tests = (f"count({name}) = count(TRY_CAST({name} AS BIGINT))" for name in sums)
    (fit,) = stored.select(", ".join(tests)).rows()
    casts = [f"CAST({name} AS BIGINT) AS {name}" for name in compress(sums, fit)]
    return stored.select(f"* REPLACE ({', '.join(casts)})") if casts else stored
