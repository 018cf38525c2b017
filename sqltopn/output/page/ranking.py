"""A ranking as tables with bars, one for each group."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from sqltopn.model.results import Ranking, Role
from sqltopn.output import captions
from sqltopn.output.columns import Columns
from sqltopn.output.page import markup
from sqltopn.output.page.markup import paragraphs, tag, text
from sqltopn.output.scales import Scale, common_scale, length_of
from sqltopn.output.text import cell_len
from sqltopn.runtime.engine import Row

# In characters: the widest column, and the longest text that is never broken, such as a code.
_WIDEST = 48
_ONE_LINE = 12


def ranking_html(ranking: Ranking) -> Iterator[str]:
    question, rows = ranking.question, ranking.relation.stream
    table = _Table(Columns.of(ranking).with_even_places(rows()))
    for row in rows():
        table.measure(row)
    common = common_scale(table.scales)

    heading = tag("h1", text(captions.title(question))) + "\n"
    heading += paragraphs([captions.subtitle(question)], "quiet")
    yield tag("header", heading + paragraphs([ranking.caveat], "caveat")) + "\n"
    if not table.scales:
        yield paragraphs([captions.NO_KEYS])
    elif len(table.barred) > 1:
        yield markup.legend({"counted": "now", "previous": "previous"})
    for group, members in groupby(rows(), table.columns.group):
        if group:
            names = tag("small", text(" / ".join(question.per)))
            yield f'<section class="group"><h2>{names} {text(captions.key_label(group))}</h2>\n'
        yield table.start()
        scale = common or table.scales[group]
        yield from (table.line(row, scale) for row in members)
        yield markup.TABLE_END + ("</section>\n" if group else "")
    account = captions.account(ranking) + ([] if common else [captions.OWN_SCALES])
    yield tag("footer", paragraphs(account)) + "\n"


class _Table:
    """All rows are measured first, so that the tables of all groups line up."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.scales: dict[Row, Scale] = defaultdict(Scale)
        # The columns that have a bar, and its class.
        self.barred = dict(zip(columns.barred, ("", "previous"), strict=False))
        # A group's own columns are in its heading.
        shown = [0, *range(len(columns.question.per) + 1, len(columns.names))]
        self._longest = dict.fromkeys(shown, 0)

    def measure(self, row: Row) -> None:
        self.scales[self.columns.group(row)].include(length_of(row[at]) for at in self.barred)
        cells = self.columns.cells(row)
        for at, longest in self._longest.items():
            self._longest[at] = max(longest, cell_len(cells[at] or ""))

    def start(self) -> str:
        """The bars get the room that the other columns leave."""
        headings, widths = [], ""
        for at, longest in self._longest.items():
            name, extra = self.columns.names[at], " extra" * (at > self.columns.value_at)
            headings.append(tag("th", text(name), self._class(at) + extra))
            widths += f'<col style="width:{min(max(cell_len(name), longest), _WIDEST) + 3}ch">'
        if self.barred:
            headings.append(tag("th", "", "bars"))
        return markup.table_start(headings, "folding", widths)

    def line(self, row: Row, scale: Scale) -> str:
        cells, line = self.columns.cells(row), ""
        for at in self._longest:
            if at > self.columns.value_at:
                line += markup.extra_cell(self.columns.names[at], text(cells[at]), self._class(at))
            else:
                line += tag("td", text(cells[at]), self._class(at))
        if self.barred:
            bars = (markup.bar(length_of(row[at]), scale, name) for at, name in self.barred.items())
            line += tag("td", "".join(bars), "bars")
        return f"<tr>{line}</tr>\n"

    def _class(self, at: int) -> str:
        if self.columns.roles[at] is not Role.TEXT:
            return "number"
        return "short" if self._longest[at] <= _ONE_LINE else "long"
