"""The layout of the original jobs' part-r-00000: tab-separated lines, with no rank."""

from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.lines import LineWriter
from sqltopn.runtime.sql import identifier


class Hadoop(LineWriter):
    name = "hadoop"

    def heading(self, names: str, numeric: list[bool]) -> str:
        return ""

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        question, size = ranking.question, len(ranking.question.keys)
        _, *names = ranking.relation.types()
        keys, value, others = names[:size], names[size], names[size + 1 :]
        columns = [value, *keys] if ranking.schema.is_list else [*keys, value]
        title = ""
        # It says "best-selling products" and "units sold", which fits only that job's question.
        if not ranking.schema.is_list and question.is_default_of(ranking.schema):
            n = ranking.relation.count() if question.n == "all" else question.n
            title = f"热销商品排行Top{n}\t\n" + "\t".join(["商品ID", "销售数量", *others]) + "\n"
        rows = Rows(
            ranking.relation.select(", ".join(map(identifier, columns + others))),
            is_rounded=ranking.rows.is_rounded,
        )
        self.rows(rows, sink, title)
