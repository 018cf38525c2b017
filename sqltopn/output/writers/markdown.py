"""A Markdown table."""

from collections.abc import Iterable, Iterator

from sqltopn.model.results import Ranking, Role, Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.lines import LineWriter
from sqltopn.runtime.sql import as_text, identifier, literal

_ESCAPES = {
    r"[\\`*\[\]<>|~&$]": r"\\\0",
    r"\b_+|_+\b": r"\\\0",  # An underscore inside a word means nothing, so it stays.
    r"\r\n|[\r\n]": "<br>",
    r"\p{Cc}": " ",
}


class Markdown(LineWriter):
    name, suffixes = "markdown", (".md",)
    start, between, end = "| ", " | ", " |"

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        sink.text(self._ranking_chunks(ranking, sink))

    def _ranking_chunks(self, ranking: Ranking, sink: Sink) -> Iterator[str]:
        """Its numbers are spelled as in the terminal."""
        from sqltopn.output.columns import for_people  # Data formats need not load it.

        def escaped(text: str) -> str:
            return self.escaped(text, ranking.rows, alone=False)

        def lines(rows: Iterable[Iterable[str]]) -> str:
            return "| " + " |\n| ".join(map(self.between.join, rows)) + " |\n"

        ranking, columns = for_people(ranking)
        relation, numeric = ranking.relation, [role is not Role.TEXT for role in columns.roles]
        names = ", ".join(escaped(literal(name)) for name in columns.names)
        yield self.heading(lines(sink.engine.rows(f"SELECT {names}")), numeric)
        cells = (
            identifier(name) if is_number else escaped(as_text(identifier(name), kind))
            for (name, kind), is_number in zip(relation.types().items(), numeric, strict=True)
        )
        for batch in relation.select(", ".join(cells)).batches():
            texts = ([text or "" for text in column] for column in columns.texts(batch))
            yield lines(zip(*texts, strict=True))
        if ranking.caveat:
            yield f"\n{ranking.caveat}\n"
        if columns.hides_digits:
            sink.notices.append("rounded the numbers; --round sets the places")

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        escaped = text
        for pattern, replacement in _ESCAPES.items():
            escaped = f"regexp_replace({escaped}, '{pattern}', '{replacement}', 'g')"
        return f"if(regexp_matches({text}, '{'|'.join(_ESCAPES)}'), {escaped}, {text})"

    def heading(self, names: str, numeric: list[bool]) -> str:
        return names + f"| {' | '.join('---:' if right else '---' for right in numeric)} |\n"
