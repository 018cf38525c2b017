"""What an output format provides."""

from typing import TYPE_CHECKING

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink

if TYPE_CHECKING:
    from sqltopn.model.jobs import ComparisonResult
    from sqltopn.model.look import LookResult
    from sqltopn.output.documents import AnyResult


class Writer:
    """Write results in one format.

    Only `rows` is needed. A format that can show more of some kind of result overrides the method
    for that, and one that treats all kinds alike overrides `write`.
    """

    name: str
    suffixes: tuple[str, ...] = ()
    needs_file = False
    # If so, it has a footer, and shows a job's bounds and counters without being asked to.
    for_people = False
    # If so, an export's numbers and dates come as text, so that 1.10 can stay 1.10.
    keeps_spelling = False
    # If so, it needs only one pass over an export's rows, and none of its notices.
    reads_once = False

    def require(self, is_ranked: bool) -> None:
        """Refuse, before any work is done, a result that it could not write."""

    def write(self, result: "AnyResult", sink: Sink) -> None:
        """Write any result, by the method for its kind."""
        if isinstance(result, Rows):
            return self.rows(result, sink)
        if isinstance(result, Ranking):
            return self.ranking(result, sink)
        from sqltopn.model.look import LookResult  # Most runs need not load it.

        if isinstance(result, LookResult):
            return self.look(result, sink)
        return self.comparison(result, sink)

    def rows(self, rows: Rows, sink: Sink) -> None:
        raise NotImplementedError

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        self.rows(ranking.rows, sink)

    def look(self, look: "LookResult", sink: Sink) -> None:
        from sqltopn.output.look_document import look_rows

        self.rows(look_rows(look, sink.engine), sink)

    def comparison(self, comparison: "ComparisonResult", sink: Sink) -> None:
        sink.notices.append(f"compared on {comparison.splits}")
        for verdict in comparison.verdicts:
            sink.notices.extend(f"{verdict.strategy}: {note}" for note in verdict.notes)
        self.rows(Rows(comparison.as_relation(sink.engine)), sink)
