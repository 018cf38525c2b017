"""Render the tables of a page. They may have millions of rows, so they are streamed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain, groupby, islice, repeat
from operator import itemgetter

from sqltopn.model.numbers import plural
from sqltopn.model.results import Rows
from sqltopn.output import captions
from sqltopn.output.document import BarTable, Paragraph
from sqltopn.output.page.markup import MISSING, bar, footer, legend, paragraph, tag, text, texts
from sqltopn.output.scales import Scale, common_scale, length_of
from sqltopn.output.text import safe_lines, widest
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import BATCH
from sqltopn.runtime.sql import as_text, identifier, is_numeric, literal

_TABLE_END = "</tbody></table></div>\n"
# In characters: the widest column beside bars, and the longest text there that is never broken,
# such as a code. Without bars there is room for more, such as a name or a time.
_WIDEST, _ONE_LINE_BESIDE_BARS, _ONE_LINE = 48, 12, 40


def rows_table(rows: Rows) -> Iterator[str]:
    """Show any rows, and how many they were. DuckDB builds their lines."""
    types, count = rows.relation.types(), 0
    headings = [
        tag("th", text(name), "number" if is_numeric(kind) else "") for name, kind in types.items()
    ]
    start = _table_start(headings, "rows")
    cells = ", ".join(_cell_sql(identifier(name), kind) for name, kind in types.items())
    for batch in rows.relation.select(f"concat('<tr>', {cells}, '</tr>', chr(10))").batches():
        yield start + safe_lines("".join(map(itemgetter(0), batch)))
        start, count = "", count + len(batch)
    yield start + _TABLE_END + footer([f"{plural(count, 'row')}.", *captions.notes(rows.notices)])


def _cell_sql(column: str, kind: str) -> str:
    """Return SQL for the arguments of concat() that make a td element."""
    content, opening = as_text(column, kind), """'<td class="number">'"""
    if not is_numeric(kind):
        opening = (
            f"""if(length({content}) > {_ONE_LINE}, '<td class="long">', '<td class="short">')"""
        )
        for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
            content = f"replace({content}, '{sign}', '{entity}')"
    return f"{opening}, coalesce({content}, {literal(MISSING)}), '</td>'"


def _table_start(headings: Iterable[str], classes: str, widths: str = "") -> str:
    """Open a table. `headings` are th elements, and `widths` col elements."""
    head = f"<thead><tr>{''.join(headings)}</tr></thead>"
    return f'<div class="scroll {classes}"><table>{widths}\n{head}<tbody>\n'


def bar_table(table: BarTable) -> Iterator[str]:
    """Show a table with its bars or, if its rows are in groups, one for each group."""
    measured = _MeasuredTable(table)
    if not measured.scales:
        yield paragraph(Paragraph(captions.NO_KEYS))
        return
    if len(table.bars) > 1:
        yield legend({"counted": "now", "previous": "previous"})
    common, group_name = common_scale(measured.scales), " / ".join(table.names[table.group_columns])
    for group, batches in _groups(table):
        heading = paragraph(Paragraph(captions.key_label(group), "heading", group_name))
        yield (f'<section class="group">{heading}' if group else "") + measured.start()
        yield from (measured.lines(batch, common or measured.scales[group]) for batch in batches)
        yield _TABLE_END + ("</section>\n" if group else "")
    if not common:
        yield paragraph(Paragraph(captions.OWN_SCALES, "quiet"))


def _groups(table: BarTable) -> Iterator[tuple[Row, Iterator[list[Row]]]]:
    """Read the rows once. Yield each group with its own batches."""
    rows = chain.from_iterable(table.batches())
    for group, members in groupby(rows, itemgetter(table.group_columns)):
        yield group, _batched(members)


def _batched(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while batch := list(islice(rows, BATCH)):
        yield batch


class _MeasuredTable:
    """A table whose rows have all been seen, so that those of all its groups line up."""

    def __init__(self, table: BarTable) -> None:
        self._table = table
        self.scales: dict[Row, Scale] = defaultdict(Scale)
        # The longest text in each column that is shown. A group's own are in its heading.
        every = range(len(table.names))
        self._longest = {at: 0 for at in every if at not in every[table.group_columns]}
        for group, batches in _groups(table):
            for rows in batches:
                values = {row[at] for row in rows for at in table.bars}
                self.scales[group].include(map(length_of, values))
                cells = table.texts(rows)
                for at, longest in self._longest.items():
                    self._longest[at] = max(longest, widest([cell or "" for cell in cells[at]]))

    def start(self) -> str:
        """Open the table. The bars get the room that the other columns leave."""
        headings, widths = [], ""
        for at, longest in self._longest.items():
            name = self._table.names[at]
            headings.append(tag("th", text(name), self._classes(at)))
            width = min(max(longest, widest(name.split())), _WIDEST)
            widths += f'<col style="width:{width + 3}ch">'
        if self._table.bars:
            headings.append(tag("th", self._table.bars_name, "bars"))
        return _table_start(headings, "folding", widths)

    def lines(self, rows: list[Row], scale: Scale) -> str:
        """Show some rows. They are built a column at a time, since Python then loops in C."""
        table, cells = self._table, self._table.texts(rows)
        columns: list[Iterable[str]] = [repeat("<tr>")]
        if table.wrong_rows:
            columns = [['<tr class="wrong">' if r in table.wrong_rows else "<tr>" for r in rows]]
        for at in self._longest:
            columns += [repeat(self._cell_start(at)), texts(cells[at]), repeat("</td>")]
        if table.bars:
            columns.append(repeat('<td class="bars">'))
            for at, kind in zip(table.bars, ("", "previous"), strict=False):
                values = [row[at] for row in rows]
                drawn = {value: bar(length_of(value), scale, kind) for value in set(values)}
                columns.append(map(drawn.__getitem__, values))
        columns.append(repeat("</td></tr>\n" if table.bars else "</tr>\n"))
        return "".join(map("".join, zip(*columns, strict=False)))

    def _cell_start(self, at: int) -> str:
        """Open a cell. On a phone an extra one leaves its column, so it carries the name."""
        name = f' data-name="{escape(safe_lines(self._table.names[at]))}"'
        return f'<td class="{self._classes(at)}"{name if at >= self._table.first_extra else ""}>'

    def _classes(self, at: int) -> str:
        length = "short" if self._longest[at] <= _ONE_LINE_BESIDE_BARS else "long"
        kind = "number" if self._table.numeric[at] else length
        return f"{kind} extra" if at >= self._table.first_extra else kind
