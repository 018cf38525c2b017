"""A ranking's bar charts, one for each group. The spreadsheet draws them from the cells."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.chart import Chart
from xlsxwriter.worksheet import Worksheet

from sqltopn.model.results import Ranking
from sqltopn.output import captions
from sqltopn.output.columns import Columns
from sqltopn.output.scales import BLUE, GREY, RED
from sqltopn.output.text import cell_len, safe_cell
from sqltopn.output.workbook.sheet import Sheet
from sqltopn.runtime.engine import Row

_MOST_CHARTS, _MOST_BARS, _LONGEST_KEY = 50, 50, 80
# In pixels.
_WIDTH, _LETTER_WIDTH, _MARGINS, _BAR_HEIGHT, _LINE_HEIGHT, _GAP = 500, 7, 70, 22, 24, 20
_FONT = {"size": 9}


class _Group(NamedTuple):
    """It has `size` rows from the sheet's row `start` on, of which the first are `drawn`."""

    key: Row
    start: int
    size: int
    drawn: list[Row]


def add_bars(
    book: Workbook, worksheet: Worksheet, sheet: Sheet, ranking: Ranking, columns: Columns
) -> None:
    """A date has no bar, and a number that had to be text would be drawn as zero."""
    if not columns.barred or any(sheet.columns[at].too_long for at in columns.barred):
        return
    groups, top = list(islice(_groups(sheet, columns), _MOST_CHARTS + 1)), 0
    warnings = [ranking.caveat]
    if ranking.account.bad_rows or ranking.account.bad_values:
        warnings.append("Bad rows or values were skipped; see Notes.")
    if len(groups) > _MOST_CHARTS:
        warnings.append(f"Only the first {_MOST_CHARTS} groups have a chart.")
    for group in groups[:_MOST_CHARTS]:
        lines = [captions.title(ranking.question), captions.key_label(group.key), *warnings]
        if len(group.drawn) < group.size:
            lines.append(f"The first {len(group.drawn)} of {group.size:,} rows")
        chart = _chart(book, worksheet.name, columns, group, [line for line in lines if line])
        placing = {"x_offset": _GAP, "y_offset": top, "description": safe_cell(lines[0])}
        worksheet.insert_chart(1, len(columns.names), chart, placing)
        top += chart.height + _GAP


def _groups(sheet: Sheet, columns: Columns) -> Iterator[_Group]:
    start = 1
    for key, members in groupby(sheet.rows.stream(), columns.group):
        rows = iter(members)
        drawn = list(islice(rows, _MOST_BARS))
        size = len(drawn) + sum(1 for _ in rows)
        yield _Group(key, start, size, drawn)
        start += size


def _chart(book: Workbook, sheet: str, columns: Columns, group: _Group, title: list[str]) -> Chart:
    chart, series, rows = book.add_chart({"type": "bar"}), columns.barred, group.drawn
    labels, last = _label_column(columns, rows), group.start + len(rows) - 1
    for at, colour, negative in zip(series, (BLUE, GREY), (RED, GREY), strict=False):
        chart.add_series(
            {
                "name": [sheet, 0, at],
                "categories": [sheet, group.start, labels, last, labels],
                "values": [sheet, group.start, at, last, at],
                "fill": {"color": colour},
                "invert_if_negative": True,
                "invert_if_negative_color": negative,
                "data_labels": {"value": True, "font": _FONT},
                "gap": 40,
            }
        )
    # XlsxWriter takes a title such as Sheet!A1 for a formula. A space of no width prevents it.
    name = "\n".join(map(safe_cell, title)).replace("!", "!\u200b")
    chart.set_title({"name": name, "name_font": {"size": 12}})
    # Rank 1 is at the top, and the keys stay at the left of negative bars.
    chart.set_y_axis(
        {"reverse": True, "label_position": "low", "interval_unit": 1, "num_font": _FONT}
    )
    # Left to itself, a spreadsheet may start the bars near the smallest value.
    values = [row[at] or 0 for row in rows for at in series]
    zero = {"min": 0} if min(values) >= 0 else {"max": 0} if max(values) <= 0 else {}
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}, **zero})
    chart.set_legend({"position": "bottom"} if len(series) > 1 else {"none": True})
    width = _WIDTH + _LETTER_WIDTH * _longest(rows, labels)
    height = _MARGINS + _LINE_HEIGHT * len(title) + _BAR_HEIGHT * len(values)
    chart.set_size({"width": width, "height": height})
    return chart


def _label_column(columns: Columns, rows: list[Row]) -> int:
    """A spreadsheet can neither join nor shorten labels, so the rank may have to stand in."""
    for at in reversed(range(len(columns.question.per) + 1, columns.value_at)):
        if len({row[at] for row in rows}) == len(rows) and _longest(rows, at) <= _LONGEST_KEY:
            return at
    return 0


def _longest(rows: list[Row], at: int) -> int:
    return max(cell_len(str(row[at])) for row in rows)
