"""CSV and TSV."""

from sqltopn.model.results import Rows
from sqltopn.output.destination import Sink
from sqltopn.output.writers.lines import LineWriter


def _quoted_if(special: str, text: str) -> str:
    quoted = f"""'"' || replace({text}, '"', '""') || '"'"""
    return f"CASE WHEN regexp_matches({text}, '{special}') THEN {quoted} ELSE {text} END"


class Csv(LineWriter):
    name, suffixes, between = "csv", (".csv",), ","

    def escaped(self, text: str, rows: Rows) -> str:
        return _quoted_if(r'[,"\r\n]', text)

    def is_dangerous(self, text: str, sink: Sink) -> str | None:
        """A spreadsheet would run it. Words such as -ing and @user are left alone."""
        if sink.destination.raw:
            return None
        formula = r"(?s)^(=.|[-+@].*[^\pL\pM\pN_.-])"
        return f"(left({text}, 1) IN ('=', '+', '-', '@') AND regexp_matches({text}, '{formula}'))"

    def missing(self, width: int) -> str:
        """A row of one missing value would otherwise be a blank line, which readers skip."""
        return '""' if width == 1 else ""


class Tsv(LineWriter):
    name, suffixes = "tsv", (".tsv",)

    def escaped(self, text: str, rows: Rows) -> str:
        """In a list of words, a quote is an ordinary character."""
        return _quoted_if(r"[\t\r\n]" if rows.is_list else r'[\t\r\n]|^"', text)
