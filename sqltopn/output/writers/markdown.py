"""A Markdown table."""

from sqltopn.model.results import Rows
from sqltopn.output.writers.lines import LineWriter

_ESCAPES = {
    r"[\\`*\[\]<>|~&$]": r"\\\0",
    r"\b_+|_+\b": r"\\\0",  # An underscore inside a word means nothing, so it stays.
    r"\r\n|[\r\n]": "<br>",
    r"\p{Cc}": " ",
}


class Markdown(LineWriter):
    name, suffixes = "markdown", (".md",)
    start, between, end = "| ", " | ", " |\n"

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        for pattern, replacement in _ESCAPES.items():
            text = f"regexp_replace({text}, '{pattern}', '{replacement}', 'g')"
        return text

    def heading(self, names: str, numeric: list[bool]) -> str:
        return names + f"| {' | '.join('---:' if right else '---' for right in numeric)} |\n"
