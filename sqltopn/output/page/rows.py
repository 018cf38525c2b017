"""Any rows as a table. DuckDB builds its lines, and they are streamed."""

from collections.abc import Iterator
from operator import itemgetter

from sqltopn.model.numbers import plural
from sqltopn.model.results import Rows
from sqltopn.output.captions import notes
from sqltopn.output.page.markup import MISSING, TABLE_END, paragraphs, table_start, tag, text
from sqltopn.output.text import safe_lines
from sqltopn.runtime.sql import as_text, identifier, is_numeric, literal

# A text up to this length, such as a name or a time, stays on one line.
_ONE_LINE = 40


def rows_html(rows: Rows) -> Iterator[str]:
    types, count = rows.relation.types(), 0
    start = table_start(
        (tag("th", text(name), "number" * is_numeric(kind)) for name, kind in types.items()), "rows"
    )
    cells = ", ".join(_cell(identifier(name), kind) for name, kind in types.items())
    for batch in rows.relation.select(f"concat('<tr>', {cells}, '</tr>', chr(10))").batches():
        yield start + safe_lines("".join(map(itemgetter(0), batch)))
        start, count = "", count + len(batch)
    account = paragraphs([f"{plural(count, 'row')}.", *notes(rows.notices)])
    yield start + TABLE_END + tag("footer", account) + "\n"


def _cell(column: str, kind: str) -> str:
    """SQL for the arguments of concat() that make a td element."""
    content, opening = as_text(column, kind), """'<td class="number">'"""
    if not is_numeric(kind):
        opening = (
            f"""if(length({content}) > {_ONE_LINE}, '<td class="long">', '<td class="short">')"""
        )
        for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
            content = f"replace({content}, '{sign}', '{entity}')"
    return f"{opening}, coalesce({content}, {literal(MISSING)}), '</td>'"
