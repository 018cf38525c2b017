"""The formats with one line for each row: CSV, TSV and that of Hadoop.

DuckDB builds the lines, and they are streamed.
"""

from collections.abc import Collection

from sqltopn.model.numbers import plural
from sqltopn.model.results import Ranking, Rows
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


class LineWriter(Writer):
    """Write the columns' names, and then a line for each row. A field is quoted only if need be."""

    between = "\t"
    # A text with none of these characters needs no quotes beside other fields.
    marks = '"\t\r\n'
    # If so, a text that a spreadsheet would run as a formula gets a ' before it.
    defuses = False
    keeps_spelling = reads_once = True

    def special(self, rows: Rows) -> str:
        """Return a pattern for the text that needs quotes, which must have one of the `marks`."""
        return f"[{self.marks}]"

    def rows(self, rows: Rows, sink: Sink) -> None:
        engine, types, counter = sink.engine, rows.relation.types(), new_name()
        # A query cannot return its lines and count the defused cells too, but it can advance this.
        engine.rows(f"CREATE TEMP SEQUENCE {counter}")

        def lines(source: Relation, cells: list[str], plain: Collection[int] = ()) -> Relation:
            """Return a query for lines of these cells. Those at `plain` are numbers or dates."""
            texts = {f"text_{at}": cell for at, cell in enumerate(cells)}
            unsafe = [text for at, text in enumerate(texts) if at not in plain]
            source = source.select(", ".join(f"{cell} AS {text}" for text, cell in texts.items()))
            if unsafe and self.defuses and not sink.destination.raw:
                changes = (f"{_defused(text, counter)} AS {text}" for text in unsafe)
                source = source.select(f"* REPLACE ({', '.join(changes)})")
            return self._joined(source, list(texts), unsafe, self.special(rows))

        ((names,),) = lines(Relation(engine, "SELECT 1"), list(map(literal, types))).rows()
        cells = [as_text(identifier(name), kind, rows.is_rounded) for name, kind in types.items()]
        plain = [
            at for at, name in enumerate(types) if is_numeric(types[name]) or name in rows.plain
        ]
        sink.lines(lines(rows.relation, cells, plain), Envelope(f"{names}\n", empty=f"{names}\n"))
        if defused := engine.row(f"SELECT nextval('{counter}') - 1")[0]:
            sink.notices.append(
                f"put ' before {plural(defused, 'cell')} that a spreadsheet would run as a "
                "formula; --raw turns that off"
            )

    def _joined(
        self, source: Relation, texts: list[str], unsafe: list[str], special: str
    ) -> Relation:
        """Join the texts of each row into a line, with quotes around `special` unsafe ones."""
        if len(texts) == 1:  # A missing value is quoted too, since readers would skip a blank line.
            field = _quoted(texts[0], _ANY_SEPARATOR) if unsafe else texts[0]
            return source.select(f"""coalesce({field}, '""')""")
        between = f", {literal(self.between)}, "
        fields = [_quoted(text, special) if text in unsafe else text for text in texts]
        line = f"concat({between.join(fields)})"
        if len(unsafe) < 2:
            return source.select(line)
        # Searching all of a row's texts at once saves a tenth of an export's time.
        has_marks = " OR ".join(f"contains(all_texts, {literal(mark)})" for mark in self.marks)
        source = source.select(f"*, concat({', '.join(unsafe)}) AS all_texts")
        return source.select(case({has_marks: line}, f"concat({between.join(texts)})"))


def _quoted(text: str, special: str) -> str:
    """Return SQL that puts a text in quotes if it has something `special`."""
    quoted = f"""'"' || replace({text}, '"', '""') || '"'"""
    return case({f"regexp_matches({text}, {literal(special)})": quoted}, text)


def _defused(text: str, counter: str) -> str:
    """Return SQL that puts ' before a text that a spreadsheet would run, and counts it."""
    # Comparing is far cheaper than matching, and rules out all that start with a letter.
    starts = f"{text} < '0' OR ({text} >= '=' AND {text} < 'A') OR {text} >= '＋'"
    runs = " AND NOT ".join(f"regexp_full_match({text}, '{p}')" for p in (_FORMULA, _NUMBER))
    # As if(), this would keep the whole query on one thread.
    marked = f"concat(CASE WHEN nextval('{counter}') > 0 THEN chr(39) END, {text})"
    return f"if(CASE WHEN {starts} THEN {runs} ELSE false END, {marked}, {text})"


class CsvWriter(LineWriter):
    name, suffixes, between, defuses = "csv", (".csv",), ",", True
    marks = ',";\t\r\n'  # A spreadsheet may split at a semicolon or a tab too.


class TsvWriter(LineWriter):
    name, suffixes = "tsv", (".tsv",)

    def special(self, rows: Rows) -> str:
        """Quote only where it is needed. In a list of words, a quote is an ordinary character."""
        return r"[\t\r\n]" if rows.is_list else r'[\t\r\n]|^ *"'


class HadoopWriter(Writer):
    """The layout of the original jobs' part-r-00000: tab-separated lines, with no rank."""

    name = "hadoop"
    reads_once = True

    def rows(self, rows: Rows, sink: Sink, title: str = "") -> None:
        types = rows.relation.types()
        cells = (as_text(identifier(name), kind, rows.is_rounded) for name, kind in types.items())
        lines = rows.relation.select(f"concat({', chr(9), '.join(cells)})")
        sink.lines(lines, Envelope(title, empty=title))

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
