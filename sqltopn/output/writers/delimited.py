"""CSV and TSV."""

from sqltopn.model.results import Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.lines import LineWriter
from sqltopn.runtime.sql import literal

# What a reader could take for the separator, in a file whose one column shows no other.
# A space is one only beside a number.
_ANY_SEPARATOR = r'[,;|\x01\t\r\n"]|^[-+0-9.,]+ | [-+0-9.,]+( |$)'
# What starts a formula, by OWASP's list. Numbers, and words such as -ing and @user, start none.
_FORMULA = r"(?s)([\t\r\n]|[=＝].|[-+@＋－＠].*[^\pL\pM\pN_.-]).*"
_NUMBER = r"[-+][0-9.]+[eE]\+[0-9]+"


class _Delimited(LineWriter):
    keeps_spelling = True
    # Such as sum_qty*price or Order Date.
    plain_name = r"[A-Za-z][\w()*/]*( [A-Za-z]+)*"

    def special(self, rows: Rows) -> str:
        """A pattern for the text that needs quotes. All such text must have one of the `marks`."""
        return f"[{self.marks}]"

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        special = _ANY_SEPARATOR if alone else self.special(rows)
        quoted = f"""'"' || replace({text}, '"', '""') || '"'"""
        return f"CASE WHEN regexp_matches({text}, {literal(special)}) THEN {quoted} ELSE {text} END"

    def missing(self, width: int) -> str:
        """A row of one missing value would otherwise be a blank line, which readers skip."""
        return '""' if width == 1 else ""


class Csv(_Delimited):
    name, suffixes, between = "csv", (".csv",), ","
    marks = ',";\t\r\n'  # A spreadsheet may split at a semicolon or a tab too.

    def is_dangerous(self, text: str, sink: Sink) -> str | None:
        if sink.destination.raw:
            return None
        # Comparing is far cheaper than matching, and rules out all that start with a letter.
        starts = f"{text} < '0' OR ({text} >= '=' AND {text} < 'A') OR {text} >= '＋'"
        runs = " AND NOT ".join(f"regexp_full_match({text}, '{p}')" for p in (_FORMULA, _NUMBER))
        return f"CASE WHEN {starts} THEN {runs} ELSE false END"


class Tsv(_Delimited):
    name, suffixes = "tsv", (".tsv",)
    marks = '"\t\r\n'

    def special(self, rows: Rows) -> str:
        """In a list of words, a quote is an ordinary character."""
        return r"[\t\r\n]" if rows.is_list else r'[\t\r\n]|^ *"'
