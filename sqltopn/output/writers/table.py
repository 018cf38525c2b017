"""Aligned columns for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.grid import Grid
from sqltopn.output.text import Screen
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, identifier, is_numeric

if TYPE_CHECKING:
    from sqltopn.model.jobs import Comparison
    from sqltopn.model.look import Look


class Table(Writer):
    name, suffixes, for_people = "table", (".txt",), True

    def rows(self, rows: Rows, sink: Sink) -> None:
        sink.text(_chunks(rows.relation, sink.screen), escaped=True)

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        from sqltopn.output.rankings import ranking_chunks  # Other formats need not load it.

        sink.text(ranking_chunks(ranking, sink.screen), escaped=True)

    def look(self, look: "Look", sink: Sink) -> None:
        from sqltopn.output.looks import look_lines

        sink.text(["\n".join(look_lines(look, sink.screen)) + "\n"], escaped=True)

    def comparison(self, comparison: "Comparison", sink: Sink) -> None:
        from sqltopn.output.comparisons import report_lines  # Most runs need not load it.

        sink.text(["\n".join(report_lines(comparison, sink.screen)) + "\n"], escaped=True)


def _chunks(rows: Relation, screen: Screen) -> Iterator[str]:
    types = rows.types()
    grid = Grid(list(types), list(map(is_numeric, types.values())), screen)
    texts = (as_text(identifier(name), kind) for name, kind in types.items())
    yield from grid.chunks(rows.select(", ".join(texts)).batches())
