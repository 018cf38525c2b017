"""Make the document of a ranking: its table with bars, and its footer."""

from sqltopn.model.results import Ranking, Role
from sqltopn.output import captions
from sqltopn.output.columns import for_people
from sqltopn.output.document import Block, Document, Paragraph, Table, paragraphs


def ranking_document(ranking: Ranking, for_page: bool) -> Document:
    """Make the document. A page is read away from the run, so it has the question and notices."""
    ranking, columns = for_people(ranking)
    question, relation = ranking.question, ranking.relation
    names, short_names = list(columns.names), {}
    if Role.EARLIER_RANK in columns.roles:  # Its name is far longer than its numbers.
        at = columns.roles.index(Role.EARLIER_RANK)
        short_names[at] = "was"
        if for_page:  # It may then take two lines.
            names[at] = names[at].replace("_", " ")
    table = Table(
        names,
        numeric=[role is not Role.TEXT for role in columns.roles],
        batches=relation.batches,
        texts=columns.texts,
        bars=columns.barred,
        short_names=short_names,
        first_extra=question.layout.value + 1,
        group_columns=question.layout.per,
    )
    title = captions.title(question)
    if not for_page:
        warnings = paragraphs(map(captions.sentence, ranking.warnings), "caveat")
        return Document(title, warnings, [[table]], [*captions.footer(columns), ranking.caveat])
    block: Block = table if relation.count() else Paragraph(captions.NO_KEYS)
    return Document(title, captions.header(ranking), [[block]], captions.account(columns))
