"""The formats for people: the terminal's table, the page, the workbook and the picture.

Each loads the code that does its work only when it is used, so that other runs start quickly.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from sqltopn.errors import OutputError, missing_extra
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.grid import Grid
from sqltopn.output.text import Screen
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, identifier, is_numeric

if TYPE_CHECKING:
    from sqltopn.model.jobs import ComparisonResult
    from sqltopn.model.look import LookResult
    from sqltopn.output.picture.charts import Chart


class TableWriter(Writer):
    name, suffixes, for_people = "table", (".txt",), True

    def rows(self, rows: Rows, sink: Sink) -> None:
        sink.text(_chunks(rows.relation, sink.screen), escaped=True)

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        from sqltopn.output.rankings import ranking_chunks  # Other formats need not load it.

        sink.text(ranking_chunks(ranking, sink.screen), escaped=True)

    def look(self, look: "LookResult", sink: Sink) -> None:
        from sqltopn.output.looks import look_lines

        sink.text(["\n".join(look_lines(look, sink.screen)) + "\n"], escaped=True)

    def comparison(self, comparison: "ComparisonResult", sink: Sink) -> None:
        from sqltopn.output.comparisons import report_lines  # Most runs need not load it.

        sink.text(["\n".join(report_lines(comparison, sink.screen)) + "\n"], escaped=True)


def _chunks(rows: Relation, screen: Screen) -> Iterator[str]:
    types = rows.types()
    grid = Grid(list(types), list(map(is_numeric, types.values())), screen)
    texts = (as_text(identifier(name), kind) for name, kind in types.items())
    yield from grid.chunks(rows.select(", ".join(texts)).batches())


class HtmlWriter(Writer):
    name, suffixes, for_people = "html", (".html", ".htm"), True

    def rows(self, rows: "Rows | Ranking | ComparisonResult | LookResult", sink: Sink) -> None:
        from sqltopn.output.page import whole_page

        path = sink.destination.path
        sink.text(whole_page(rows, path.stem if path else "Rows"))

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        self.rows(ranking, sink)

    def look(self, look: "LookResult", sink: Sink) -> None:
        self.rows(look, sink)

    def comparison(self, comparison: "ComparisonResult", sink: Sink) -> None:
        self.rows(comparison, sink)


class XlsxWriter(Writer):
    name, suffixes, needs_file, for_people = "xlsx", (".xlsx",), True, True

    def rows(self, rows: Rows, sink: Sink) -> None:
        from sqltopn.output.workbook import write_rows

        write_rows(rows, sink)

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        from sqltopn.output.workbook import write_ranking

        write_ranking(ranking, sink)

    def comparison(self, comparison: "ComparisonResult", sink: Sink) -> None:
        from sqltopn.output.workbook import write_comparison

        write_comparison(comparison, sink)


class PictureWriter(Writer):
    needs_file, for_people, takes_any_rows = True, True, False

    def __init__(self, name: str) -> None:
        self.name, self.suffixes = name, (f".{name}",)

    def require(self, is_ranked: bool) -> None:
        super().require(is_ranked)
        try:
            import_module("matplotlib")
        except ImportError as error:
            message = missing_extra("A picture", f"matplotlib ({error})", "charts")
            raise OutputError(message) from None

    def rows(self, rows: Rows, sink: Sink) -> None:
        self.require(is_ranked=False)

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        from sqltopn.output.picture.charts import of_ranking

        self._save(of_ranking(ranking), sink)

    def comparison(self, comparison: "ComparisonResult", sink: Sink) -> None:
        from sqltopn.output.picture.charts import of_comparison

        self._save(of_comparison(comparison), sink)

    def _save(self, chart: "Chart", sink: Sink) -> None:
        from sqltopn.output.picture.drawing import save

        with sink.file() as draft:
            save(chart, draft, self.name)
