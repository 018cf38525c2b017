"""Formats with one line for each row. DuckDB builds the lines, and they are streamed."""

import re

from sqltopn.model.numbers import plural
from sqltopn.model.results import Rows
from sqltopn.output.destination import Frame, Sink
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, case, identifier, is_numeric, literal, new_name


class LineWriter(Writer):
    start, between, end = "", "\t", ""
    reads_once = True
    # If it names any: a text with none of these characters needs no escaping beside other fields.
    marks = ""
    # Such a name needs no escaping, which saves DuckDB compiling the patterns for it.
    plain_name = "[A-Za-z0-9]+(_[A-Za-z0-9]+)*"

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

    def rows(self, rows: Rows, sink: Sink, title: str = "") -> None:
        engine, types, counter = sink.engine, rows.relation.types(), new_name()
        # A query cannot return its lines and count the defused cells too, but it can advance this.
        engine.rows(f"CREATE TEMP SEQUENCE {counter}")
        names = [(literal(name), bool(re.fullmatch(self.plain_name, name))) for name in types]
        ((line,),) = self._lines(Relation(engine, "SELECT 1"), names, rows, sink, counter).rows()
        heading = title + self.heading(line + "\n", list(map(is_numeric, types.values())))
        cells = [
            (
                as_text(identifier(name), kind, rows.is_rounded),
                is_numeric(kind) or name in rows.plain,
            )
            for name, kind in types.items()
        ]
        sink.lines(
            self._lines(rows.relation, cells, rows, sink, counter), Frame(heading, empty=heading)
        )
        if defused := engine.row(f"SELECT nextval('{counter}') - 1")[0]:
            sink.notices.append(
                f"put ' before {plural(defused, 'cell')} that a spreadsheet would run as a "
                "formula; --raw turns that off"
            )

    def _lines(
        self, source: Relation, cells: list[tuple[str, bool]], rows: Rows, sink: Sink, counter: str
    ) -> Relation:
        """Each row's line. A cell comes with whether it is plain."""
        texts = {f"text_{at}": cell for at, (cell, _) in enumerate(cells)}
        unsafe = [text for text, (_, plain) in zip(texts, cells, strict=True) if not plain]
        source = source.select(", ".join(f"{cell} AS {text}" for text, cell in texts.items()))
        source = self._defused(source, unsafe, sink, counter)
        is_alone = len(texts) == 1
        escaped = [self.escaped(text, rows, is_alone) if text in unsafe else text for text in texts]
        if not self.marks or len(unsafe) < 2:
            return source.select(self._line(escaped))
        # Searching all of a row's texts at once takes a third of the time.
        has_marks = " OR ".join(f"contains(all_texts, {literal(mark)})" for mark in self.marks)
        source = source.select(f"*, concat({', '.join(unsafe)}) AS all_texts")
        return source.select(case({has_marks: self._line(escaped)}, self._line(list(texts))))

    def _defused(self, source: Relation, texts: list[str], sink: Sink, counter: str) -> Relation:
        changes = []
        for text in texts:
            if dangerous := self.is_dangerous(text, sink):
                # As if(), this would keep the whole query on one thread.
                marked = f"concat(CASE WHEN nextval('{counter}') > 0 THEN chr(39) END, {text})"
                changes.append(f"if({dangerous}, {marked}, {text}) AS {text}")
        return source.select(f"* REPLACE ({', '.join(changes)})") if changes else source

    def _line(self, fields: list[str]) -> str:
        if missing := self.missing(len(fields)):
            fields = [f"coalesce({field}, {literal(missing)})" for field in fields]
        between = f", {literal(self.between)}, "
        return f"concat({literal(self.start)}, {between.join(fields)}, {literal(self.end)})"
