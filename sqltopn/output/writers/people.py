"""The formats for people: the terminal's table, Markdown, the page, the workbook and the picture.

Each loads the code that does its work only when it is used, so that other runs start quickly.
"""

from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, cast

from sqltopn.errors import OutputError, UsageError, missing_extra
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer

if TYPE_CHECKING:
    from sqltopn.model.jobs import ComparisonResult
    from sqltopn.output.documents import AnyResult


class TableWriter(Writer):
    """Aligned columns, for a terminal."""

    name, suffixes, for_people = "table", (".txt",), True

    def write(self, result: "AnyResult", sink: Sink) -> None:
        from sqltopn.output.documents import document_of
        from sqltopn.output.terminal import render

        sink.text(render(document_of(result), sink.screen), escaped=True)


class MarkdownWriter(Writer):
    """A table for documents. It has no footer, so a comparison or a look comes as rows."""

    name, suffixes = "markdown", (".md",)

    def rows(self, rows: Rows, sink: Sink) -> None:
        from sqltopn.output.documents import document_of
        from sqltopn.output.markdown import render

        sink.text(render(document_of(rows)))

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        from sqltopn.output.documents import document_of
        from sqltopn.output.markdown import render

        caveat = [f"\n{ranking.caveat}\n"] if ranking.caveat else []
        sink.text(chain(render(document_of(ranking)), caveat))


class HtmlWriter(Writer):
    """One web page that needs nothing else."""

    name, suffixes, for_people = "html", (".html", ".htm"), True

    def write(self, result: "AnyResult", sink: Sink) -> None:
        from sqltopn.output.documents import document_of
        from sqltopn.output.page import whole_page

        document = document_of(result, for_page=True)
        # Rows answer no question that could be put into words, so they take the file's name.
        if isinstance(result, Rows) and sink.destination.path:
            document = document._replace(name=sink.destination.path.stem)
        sink.text(whole_page(document))


class XlsxWriter(Writer):
    """An Excel workbook."""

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
    """A chart as SVG, PNG or PDF."""

    needs_file, for_people = True, True

    def __init__(self, name: str) -> None:
        self.name, self.suffixes = name, (f".{name}",)

    def require(self, is_ranked: bool) -> None:
        if not is_ranked:
            raise UsageError(
                f"{self.name} draws a ranking, such as that of top, and these are only rows.\n"
                "To send them to someone, write .xlsx or .html."
            )
        try:
            import_module("matplotlib")
        except ImportError as error:
            message = missing_extra("A picture", f"matplotlib ({error})", "charts")
            raise OutputError(message) from None

    def write(self, result: "AnyResult", sink: Sink) -> None:
        from sqltopn.output.picture.charts import of_comparison, of_ranking
        from sqltopn.output.picture.drawing import save

        if isinstance(result, Ranking):
            chart = of_ranking(result)
        else:  # `require` has refused all other results.
            chart = of_comparison(cast("ComparisonResult", result))
        with sink.file() as draft:
            save(chart, draft, self.name)
