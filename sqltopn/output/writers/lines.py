"""Formats with one line for each row. DuckDB builds the lines, and they are streamed."""

import re
from collections.abc import Iterator
from operator import itemgetter

from sqltopn.model.numbers import plural
from sqltopn.model.results import Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, identifier, is_numeric, literal

# Such a name needs no escaping in any format, which saves compiling the patterns for it.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*")


class LineWriter(Writer):
    start, between, end = "", "\t", "\n"

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        """SQL that makes any text a field, which may be `alone` in its line."""
        return text

    def is_dangerous(self, text: str, sink: Sink) -> str | None:
        """SQL for whether the text needs a ' before it."""
        return None

    def missing(self, width: int) -> str:
        return ""

    def heading(self, names: str, numeric: list[bool]) -> str:
        return names

    def rows(self, rows: Rows, sink: Sink) -> None:
        sink.text(self.chunks(rows, sink))

    def chunks(self, rows: Rows, sink: Sink) -> Iterator[str]:
        """Nothing is yielded until the query has produced its first rows."""
        types = rows.relation.types()
        names = [(literal(name), bool(_PLAIN_NAME.fullmatch(name))) for name in types]
        ((line, defused),) = self._lines(
            Relation(sink.engine, "SELECT 1"), names, rows, sink
        ).rows()
        heading = self.heading(line, list(map(is_numeric, types.values())))
        cells = [
            (as_text(identifier(name), kind, rows.is_rounded), is_numeric(kind))
            for name, kind in types.items()
        ]
        for batch in self._lines(rows.relation, cells, rows, sink).batches():
            defused += sum(map(itemgetter(1), batch))
            yield heading + "".join(map(itemgetter(0), batch))
            heading = ""
        yield heading
        if defused:
            sink.notices.append(
                f"put ' before {plural(defused, 'cell')} that a spreadsheet would run as a "
                "formula; --raw turns that off"
            )

    def _lines(
        self, source: Relation, cells: list[tuple[str, bool]], rows: Rows, sink: Sink
    ) -> Relation:
        """Each row's line and number of defused cells. A cell comes with whether it is plain."""
        texts, fields, dangers = [], [], ["0"]
        for at, (cell, plain) in enumerate(cells):
            text = f"text_{at}"
            texts.append(f"{cell} AS {text}")
            if not plain and (dangerous := self.is_dangerous(cell, sink)):
                texts.append(f"{dangerous} AS danger_{at}")
                dangers.append(f"if(danger_{at}, 1, 0)")
                text = f"if(danger_{at}, '''' || {text}, {text})"
            field = text if plain else self.escaped(text, rows, len(cells) == 1)
            fields.append(f"coalesce({field}, {literal(self.missing(len(cells)))})")
        between = f", {literal(self.between)}, "
        line = f"concat({literal(self.start)}, {between.join(fields)}, {literal(self.end)})"
        return source.select(", ".join(texts)).select(f"{line}, list_sum([{', '.join(dangers)}])")
