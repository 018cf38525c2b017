"""Render the table of a document as Markdown."""

import re
from collections.abc import Iterable, Iterator

from sqltopn.output.document import Cells, Document, Table

# Marks that could start some markup. An underscore inside a word means nothing, so it stays.
_MARKS = re.compile(r"[\\`*\[\]<>|~&$]|\b_+|_+\b", re.ASCII)
_LINE_END, _CONTROL = re.compile(r"\r\n|[\r\n]"), re.compile(r"[\x00-\x1f\x7f-\x9f]")


def render(document: Document) -> Iterator[str]:
    """Yield the header in bold, and then the table. Nothing shows before the first rows."""
    ((table,),) = document.sections
    assert isinstance(table, Table)
    start = "".join(f"**{line.text}**\n\n" for line in document.header)
    start += _line(map(_escaped, table.names))
    start += _line("---:" if is_number else "---" for is_number in table.numeric)
    for batch in table.batches():
        columns = map(_column, table.texts(batch), table.numeric)
        yield start + "".join(map(_line, zip(*columns, strict=True)))
        start = ""
    yield start


def _column(cells: Cells, is_numeric: bool) -> Iterable[str]:
    texts = (cell or "" for cell in cells)
    return texts if is_numeric else map(_escaped, texts)


def _escaped(text: str) -> str:
    text = _MARKS.sub(lambda mark: "\\" + mark[0], text)
    return _CONTROL.sub(" ", _LINE_END.sub("<br>", text))


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"
