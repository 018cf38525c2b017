"""A ranking as tables with bars, one for each group."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, repeat

from sqltopn.model.results import Ranking, Role
from sqltopn.output import captions
from sqltopn.output.columns import Columns, for_people
from sqltopn.output.page import markup
from sqltopn.output.page.markup import paragraphs, tag, text
from sqltopn.output.scales import Scale, common_scale, length_of
from sqltopn.output.text import widest
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import BATCH

# In characters: the widest column, and the longest text that is never broken, such as a code.
_WIDEST = 48
_ONE_LINE = 12


def ranking_html(ranking: Ranking) -> Iterator[str]:
    ranking, columns = for_people(ranking)
    question, rows = ranking.question, ranking.relation.stream
    table = _Table(columns)
    for group, members in groupby(rows(), columns.group):
        for batch in _batches(members):
            table.measure(group, batch)
    common = common_scale(table.scales)

    heading = tag("h1", text(captions.title(question))) + "\n"
    heading += paragraphs([captions.subtitle(ranking)], "quiet")
    yield tag("header", heading + paragraphs([ranking.caveat], "caveat")) + "\n"
    if not table.scales:
        yield paragraphs([captions.NO_KEYS])
    elif len(table.barred) > 1:
        yield markup.legend({"counted": "now", "previous": "previous"})
    for group, members in groupby(rows(), columns.group):
        if group:
            names = tag("small", text(" / ".join(question.per)))
            yield f'<section class="group"><h2>{names} {text(captions.key_label(group))}</h2>\n'
        yield table.start()
        scale = common or table.scales[group]
        yield from (table.lines(batch, scale) for batch in _batches(members))
        yield markup.TABLE_END + ("</section>\n" if group else "")
    account = captions.account(columns) + ([] if common else [captions.OWN_SCALES])
    yield tag("footer", paragraphs(account)) + "\n"


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    return iter(lambda: list(islice(rows, BATCH)), [])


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

    def measure(self, group: Row, rows: list[Row]) -> None:
        values = {row[at] for row in rows for at in self.barred}
        self.scales[group].include(map(length_of, values))
        texts = self.columns.texts(rows)
        for at, longest in self._longest.items():
            self._longest[at] = max(longest, widest([cell or "" for cell in texts[at]]))

    def start(self) -> str:
        """The bars get the room that the other columns leave."""
        headings, widths = [], ""
        for at, longest in self._longest.items():
            name, extra = self.columns.names[at], " extra" * (at > self.columns.value_at)
            if self.columns.roles[at] is Role.EARLIER_RANK:  # It may then take two lines.
                name = name.replace("_", " ")
            headings.append(tag("th", text(name), self._class(at) + extra))
            width = min(max(longest, widest(name.split())), _WIDEST)
            widths += f'<col style="width:{width + 3}ch">'
        if self.barred:
            headings.append(tag("th", "", "bars"))
        return markup.table_start(headings, "folding", widths)

    def lines(self, rows: list[Row], scale: Scale) -> str:
        """A column at a time, since Python then loops over the cells in C."""
        texts, columns = self.columns.texts(rows), list[Iterable[str]]()
        for at in self._longest:
            cell = tag("td", "\0", self._class(at))
            if at > self.columns.value_at:
                cell = markup.extra_cell(self.columns.names[at], "\0", self._class(at))
            opening, _, closing = cell.partition("\0")
            columns += [repeat(opening), markup.texts(texts[at]), repeat(closing)]
        columns += [repeat('<td class="bars">')] * bool(self.barred)
        for at, name in self.barred.items():
            values = [row[at] for row in rows]
            drawn = {value: markup.bar(length_of(value), scale, name) for value in set(values)}
            columns.append(map(drawn.__getitem__, values))
        end = "</td>" * bool(self.barred) + "</tr>\n"
        return "".join(map("".join, zip(repeat("<tr>"), *columns, repeat(end))))

    def _class(self, at: int) -> str:
        if self.columns.roles[at] is not Role.TEXT:
            return "number"
        return "short" if self._longest[at] <= _ONE_LINE else "long"
