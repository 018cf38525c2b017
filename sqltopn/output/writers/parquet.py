"""Parquet, with exact types."""

from sqltopn.model.results import Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.parcels import write_parquet


class Parquet(Writer):
    name, suffixes, needs_file = "parquet", (".parquet",), True

    def rows(self, rows: Rows, sink: Sink) -> None:
        with sink.file() as draft:
            write_parquet(rows.relation, draft)
