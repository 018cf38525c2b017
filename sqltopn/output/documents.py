"""Make the document of any result. Each kind's code is loaded only when it is needed."""

from typing import TYPE_CHECKING

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.document import Document

if TYPE_CHECKING:
    from sqltopn.model.jobs import ComparisonResult
    from sqltopn.model.look import LookResult

    AnyResult = Rows | Ranking | ComparisonResult | LookResult


def document_of(result: "AnyResult", for_page: bool = False) -> Document:
    """Make the document for a terminal, or the fuller one for a page."""
    if isinstance(result, Rows):
        return Document("Rows", sections=[[result]])
    if isinstance(result, Ranking):
        from sqltopn.output.ranking_document import ranking_document

        return ranking_document(result, for_page)
    from sqltopn.model.look import LookResult

    if isinstance(result, LookResult):
        from sqltopn.output.look_document import look_document

        return look_document(result, for_page)
    from sqltopn.output.comparison_document import comparison_document

    return comparison_document(result, for_page)
