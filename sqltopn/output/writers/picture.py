"""A chart as SVG, PNG or PDF. output/picture and matplotlib are loaded only to draw one."""

from importlib import import_module
from typing import TYPE_CHECKING

from sqltopn.errors import OutputError, missing_extra
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer

if TYPE_CHECKING:
    from sqltopn.model.jobs import Comparison
    from sqltopn.output.picture.charts import Chart


class Picture(Writer):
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

    def comparison(self, comparison: "Comparison", sink: Sink) -> None:
        from sqltopn.output.picture.charts import of_comparison

        self._save(of_comparison(comparison), sink)

    def _save(self, chart: "Chart", sink: Sink) -> None:
        from sqltopn.output.picture.drawing import save

        with sink.file() as draft:
            save(chart, draft, self.name)
