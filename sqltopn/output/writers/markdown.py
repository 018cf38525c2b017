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
    start, between, end = "| ", " | ", " |"

    def escaped(self, text: str, rows: Rows, alone: bool) -> str:
        escaped = text
        for pattern, replacement in _ESCAPES.items():
            escaped = f"regexp_replace({escaped}, '{pattern}', '{replacement}', 'g')"
        return f"if(regexp_matches({text}, '{'|'.join(_ESCAPES)}'), {escaped}, {text})"

    def heading(self, names: str, numeric: list[bool]) -> str:
        return names + f"| {' | '.join('---:' if right else '---' for right in numeric)} |\n"
