"""An Excel workbook. output/workbook and XlsxWriter are loaded only to write one."""

from typing import TYPE_CHECKING

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer

if TYPE_CHECKING:
    from sqltopn.model.jobs import Comparison


class Xlsx(Writer):
    name, suffixes, needs_file, for_people = "xlsx", (".xlsx",), True, True

    def rows(self, rows: Rows, sink: Sink) -> None:
        from sqltopn.output.workbook import write_rows

        write_rows(rows, sink)

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        from sqltopn.output.workbook import write_ranking

        write_ranking(ranking, sink)

    def comparison(self, comparison: "Comparison", sink: Sink) -> None:
        from sqltopn.output.workbook import write_comparison

        write_comparison(comparison, sink)
