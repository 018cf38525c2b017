"""One web page that needs nothing else. output/page is loaded only to write one."""

from typing import TYPE_CHECKING

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer

if TYPE_CHECKING:
    from sqltopn.model.jobs import Comparison
    from sqltopn.model.look import Look


class Html(Writer):
    name, suffixes, for_people = "html", (".html", ".htm"), True

    def rows(self, rows: "Rows | Ranking | Comparison | Look", sink: Sink) -> None:
        from sqltopn.output.page import whole_page

        path = sink.destination.path
        sink.text(whole_page(rows, path.stem if path else "Rows"))

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        self.rows(ranking, sink)

    def look(self, look: "Look", sink: Sink) -> None:
        self.rows(look, sink)

    def comparison(self, comparison: "Comparison", sink: Sink) -> None:
        self.rows(comparison, sink)
