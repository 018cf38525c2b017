"""Make the document of any result. Each kind's code is loaded only when it is needed."""

from typing import TYPE_CHECKING, TypeAlias

from sqltopn.model.results import Ranking, Rows
from sqltopn.output import captions
from sqltopn.output.document import Document, Table
from sqltopn.runtime.sql import as_text, identifier, is_numeric

if TYPE_CHECKING:
    from sqltopn.model.jobs import ComparisonResult
    from sqltopn.model.look import LookResult


AnyResult: TypeAlias = "Rows | Ranking | ComparisonResult | LookResult"


def document_of(result: "AnyResult", for_page: bool = False) -> Document:
    """Make the document for a terminal, or the fuller one for a page."""
    if isinstance(result, Rows):
        return _rows_document(result, for_page)
    if isinstance(result, Ranking):
        from sqltopn.output.ranking_document import ranking_document

        return ranking_document(result, for_page)
    from sqltopn.model.look import LookResult

    if isinstance(result, LookResult):
        from sqltopn.output.look_document import look_document

        return look_document(result, for_page)
    from sqltopn.output.comparison_document import comparison_document

    return comparison_document(result, for_page)


def _rows_document(rows: Rows, for_page: bool) -> Document:
    """Make the document of any rows, with each cell as DuckDB spells it."""
    types = rows.relation.types()
    texts = ", ".join(as_text(identifier(name), kind) for name, kind in types.items())
    numeric = list(map(is_numeric, types.values()))
    table = Table(list(types), numeric, rows.relation.select(texts).batches)
    return Document("Rows", [], [[table]], captions.notes(rows.notices) if for_page else [])
