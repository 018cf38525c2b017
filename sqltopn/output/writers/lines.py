"""The formats with one line for each row: CSV, TSV, Markdown and that of Hadoop.

DuckDB builds the lines, and they are streamed.
"""

import re
from collections.abc import Iterable, Iterator

from sqltopn.model.numbers import plural
from sqltopn.model.results import Ranking, Role, Rows
from sqltopn.output.destination import Envelope, Sink
from sqltopn.output.writers.base import Writer
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import as_text, case, identifier, is_numeric, literal, new_name

# What a reader could take for the separator, in a file whose one column shows no other.
# A space is one only beside a number.
_ANY_SEPARATOR = r'[,;|\x01\t\r\n"]|^[-+0-9.,]+ | [-+0-9.,]+( |$)'
# What starts a formula, by OWASP's list. Numbers, and words such as -ing and @user, start none.
_FORMULA = r"(?s)([\t\r\n]|[=＝].|[-+@＋－＠].*[^\pL\pM\pN_.-]).*"
_NUMBER = r"[-+][0-9.]+[eE]\+[0-9]+"
_MARKDOWN_ESCAPES = {
    r"[\\`*\[\]<>|~&$]": r"\\\0",
    r"\b_+|_+\b": r"\\\0",  # An underscore inside a word means nothing, so it stays.
    r"\r\n|[\r\n]": "<br>",
    r"\p{Cc}": " ",
}


class LineWriter(Writer):
    """Write a heading, and then a line for each row. A subclass says how fields are escaped."""

    # What stands before, between and after the fields of a line.
    start, between, end = "", "\t", ""
    reads_once = True
    # If it names any: a text with none of these characters needs no escaping beside other fields.
    marks = ""
    # Such a name needs no escaping, which saves DuckDB compiling the patterns for it.
    plain_name = "[A-Za-z0-9]+(_[A-Za-z0-9]+)*"

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        """Return SQL that makes any text a field, which may be `alone` in its line."""
        return text

    def is_dangerous(self, text: str, sink: Sink) -> str | None:
        """Return SQL for whether the text needs a ' before it."""
        return None

    def missing(self, width: int) -> str:
        """Return the field for a missing value, in a row of so many fields."""
        return ""

    def heading(self, names: str, numeric: list[bool]) -> str:
        """Return the lines above the rows, given the line of the columns' names."""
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
            self._lines(rows.relation, cells, rows, sink, counter), Envelope(heading, empty=heading)
        )
        if defused := engine.row(f"SELECT nextval('{counter}') - 1")[0]:
            sink.notices.append(
                f"put ' before {plural(defused, 'cell')} that a spreadsheet would run as a "
                "formula; --raw turns that off"
            )

    def _lines(
        self, source: Relation, cells: list[tuple[str, bool]], rows: Rows, sink: Sink, counter: str
    ) -> Relation:
        """Return a query for the rows' lines. Each cell is SQL, and whether it is plain."""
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
        """Put ' before each text that a spreadsheet would run, and count those in `counter`."""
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


class _DelimitedWriter(LineWriter):
    """What CSV and TSV share: a field is quoted only if it must be."""

    keeps_spelling = True
    # Such as sum_qty*price or Order Date.
    plain_name = r"[A-Za-z][\w()*/]*( [A-Za-z]+)*"

    def special(self, rows: Rows) -> str:
        """Return a pattern for the text that needs quotes, which must have one of the `marks`."""
        return f"[{self.marks}]"

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        special = _ANY_SEPARATOR if alone else self.special(rows)
        quoted = f"""'"' || replace({text}, '"', '""') || '"'"""
        return f"CASE WHEN regexp_matches({text}, {literal(special)}) THEN {quoted} ELSE {text} END"

    def missing(self, width: int) -> str:
        """Quote a missing value that is alone, since readers would skip a blank line."""
        return '""' if width == 1 else ""


class CsvWriter(_DelimitedWriter):
    name, suffixes, between = "csv", (".csv",), ","
    marks = ',";\t\r\n'  # A spreadsheet may split at a semicolon or a tab too.

    def is_dangerous(self, text: str, sink: Sink) -> str | None:
        if sink.destination.raw:
            return None
        # Comparing is far cheaper than matching, and rules out all that start with a letter.
        starts = f"{text} < '0' OR ({text} >= '=' AND {text} < 'A') OR {text} >= '＋'"
        runs = " AND NOT ".join(f"regexp_full_match({text}, '{p}')" for p in (_FORMULA, _NUMBER))
        return f"CASE WHEN {starts} THEN {runs} ELSE false END"


class TsvWriter(_DelimitedWriter):
    name, suffixes = "tsv", (".tsv",)
    marks = '"\t\r\n'

    def special(self, rows: Rows) -> str:
        """Quote only where it is needed. In a list of words, a quote is an ordinary character."""
        return r"[\t\r\n]" if rows.is_list else r'[\t\r\n]|^ *"'


class MarkdownWriter(LineWriter):
    name, suffixes = "markdown", (".md",)
    start, between, end = "| ", " | ", " |"

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        sink.text(self._ranking_chunks(ranking, sink))

    def _ranking_chunks(self, ranking: Ranking, sink: Sink) -> Iterator[str]:
        """Yield a ranking's lines, with its numbers spelled as in the terminal."""
        from sqltopn.output import captions  # Data formats need not load these.
        from sqltopn.output.columns import for_people

        def escaped(text: str) -> str:
            return self.escaped(text, ranking.rows, alone=False)

        def lines(rows: Iterable[Iterable[str]]) -> str:
            return "| " + " |\n| ".join(map(self.between.join, rows)) + " |\n"

        ranking, columns = for_people(ranking)
        relation, numeric = ranking.relation, [role is not Role.TEXT for role in columns.roles]
        yield from (f"**{warning}**\n\n" for warning in captions.warnings(ranking))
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

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        escaped = text
        for pattern, replacement in _MARKDOWN_ESCAPES.items():
            escaped = f"regexp_replace({escaped}, '{pattern}', '{replacement}', 'g')"
        return f"if(regexp_matches({text}, '{'|'.join(_MARKDOWN_ESCAPES)}'), {escaped}, {text})"

    def heading(self, names: str, numeric: list[bool]) -> str:
        return names + f"| {' | '.join('---:' if right else '---' for right in numeric)} |\n"


class HadoopWriter(LineWriter):
    """The layout of the original jobs' part-r-00000: tab-separated lines, with no rank."""

    name = "hadoop"

    def heading(self, names: str, numeric: list[bool]) -> str:
        return ""

    def ranking(self, ranking: Ranking, sink: Sink) -> None:
        question, names = ranking.question, list(ranking.relation.types())
        keys, (value, *others) = names[question.layout.keys], names[question.layout.value :]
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
