"""Render a table of a page. It may have millions of rows, so it is streamed.

All groups are in one table, so that the browser lines up their columns.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import chain, groupby
from operator import itemgetter

from sqltopn.model.numbers import plural
from sqltopn.output import captions
from sqltopn.output.document import Paragraph, Table
from sqltopn.output.page.markup import bar, legend, paragraph, tag, text
from sqltopn.output.scales import Scale, common_scale, length_of, scale_of
from sqltopn.output.text import cell_len, safe_lines
from sqltopn.runtime.engine import Row

# In characters: the widest column, and the longest text of a ranking that is never broken, such as
# a code. Mere rows have room for more, such as a name or a time.
_WIDEST, _ONE_LINE_IN_A_RANKING, _ONE_LINE = 48, 12, 40


def table_chunks(table: Table) -> Iterator[str]:
    """Show a table with its bars, and a section for each group of its rows."""
    scales = _scales(table) if table.bars else {}
    common = common_scale(scales.values())
    is_mere_rows = table.first_extra is None
    if scales and len(table.bars) > 1:
        yield legend({"counted": "now", "previous": "previous"})
    # Nothing is yielded before the first rows, so that a query that fails at once prints nothing.
    parts = [f'<div class="scroll {"rows" if is_mere_rows else "folding"}"><table>']
    group: Row = ()
    if not table.names[table.group_columns]:
        parts.append(f"<thead>{_names(table)}</thead><tbody>\n")
    count = 0
    for batch in table.batches():
        for row, texts in zip(batch, zip(*table.texts(batch), strict=True), strict=True):
            if row[table.group_columns] != group:
                parts.append("</tbody>" if group else "")
                group = row[table.group_columns]
                parts.append(_section_start(table, group))
            parts.append(_row(table, row, texts, common or scales[group]))
        yield "".join(parts)
        parts, count = [], count + len(batch)
    yield "".join(parts) + "</tbody></table></div>\n"
    if is_mere_rows:
        yield paragraph(Paragraph(f"{plural(count, 'row')}.", "quiet"))
    if not common:
        yield paragraph(Paragraph(captions.OWN_SCALES, "quiet"))


def _scales(table: Table) -> dict[Row, Scale]:
    """Read the rows for the scale of each group."""
    rows = chain.from_iterable(table.batches())
    return {
        group: scale_of(row[at] for row in members for at in table.bars)
        for group, members in groupby(rows, itemgetter(table.group_columns))
    }


def _section_start(table: Table, group: Row) -> str:
    """Open a group's section, with its heading and the columns' names."""
    subject = " / ".join(table.names[table.group_columns])
    heading = paragraph(Paragraph(captions.key_label(group), "heading", subject)).strip()
    line = tag("tr", f'<th colspan="{len(table.names) + 1}">{heading}</th>', "heading")
    return f'<tbody class="group">{line}{_names(table)}\n'


def _names(table: Table) -> str:
    bars = tag("th", table.bars_name, "bars") if table.bars else ""
    return tag("tr", _cells(table, "th", table.names) + bars)


def _row(table: Table, row: Row, texts: Sequence[str | None], scale: Scale) -> str:
    kinds = zip(table.bars, ("", "previous"), strict=False)
    bars = "".join(bar(length_of(row[at]), scale, kind) for at, kind in kinds)
    cells = _cells(table, "td", texts) + (tag("td", bars, "bars") if bars else "")
    return tag("tr", cells, "wrong" if row in table.wrong_rows else "") + "\n"


def _cells(table: Table, element: str, texts: Sequence[str | None]) -> str:
    """Make the cells of a line, but for those of its group, which are in the heading."""
    cells = []
    one_line = _ONE_LINE if table.first_extra is None else _ONE_LINE_IN_A_RANKING
    for at, content in enumerate(texts):
        kind, attributes = "number" if table.numeric[at] else "short", ""
        # A long text asks for its width, since the bars take all the room that is left.
        if kind == "short" and (length := cell_len(content or "")) > one_line:
            kind, attributes = "long", f' style="width:{min(length, _WIDEST)}ch"'
        # On a phone an extra cell leaves its column, so it carries the name.
        if table.first_extra and at >= table.first_extra:
            kind += " extra"
            attributes += f' data-name="{escape(safe_lines(table.names[at]))}"'
        cells.append(f'<{element} class="{kind}"{attributes}>{text(content)}</{element}>')
    del cells[table.group_columns]
    return "".join(cells)
