"""Add a ranking's bar charts, one for each group. The spreadsheet draws them from the cells."""

import textwrap
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.chart import Chart
from xlsxwriter.utility import quote_sheetname, xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from sqltopn.model.results import Ranking
from sqltopn.output import captions
from sqltopn.output.columns import Columns
from sqltopn.output.document import BLANK
from sqltopn.output.scales import BLUE, GREY, RED, length_of, scale_of
from sqltopn.output.text import cell_len, safe_cell
from sqltopn.output.workbook.sheet import Sheet
from sqltopn.runtime.engine import Row

_MOST_CHARTS, _MOST_BARS = 50, 50
# A longer label loses its middle, since long keys often share their start.
_LABEL_START, _LABEL_END = 36, 23
_TITLE_WIDTH = 60
_LONGEST_LABEL = _LABEL_START + 1 + _LABEL_END
# In pixels.
_WIDTH, _LETTER_WIDTH, _MARGINS, _BAR_HEIGHT, _LINE_HEIGHT, _GAP = 500, 7, 70, 22, 24, 20
# The room for the number after the longest bar, as a share of the bars' length.
_ROOM_FOR_NUMBER = 0.2
_FONT = {"size": 9}


class _Group(NamedTuple):
    """A group of `size` rows from the sheet's row `start` on, of which the first are `drawn`."""

    key: Row
    start: int
    size: int
    drawn: list[Row]


class _Labels(NamedTuple):
    """The column of a sheet that labels the bars, and the width of its longest text."""

    sheet: str
    column: int
    width: int


def add_bars(
    book: Workbook, worksheet: Worksheet, sheet: Sheet, ranking: Ranking, columns: Columns
) -> None:
    """Put a chart for each of the first groups to the right of the rows.

    There are none for dates, nor if a number had to be text, which would be drawn as zero.
    """
    if not columns.barred or any(sheet.columns[at].too_long for at in columns.barred):
        return
    groups, top = list(islice(_groups(sheet, columns), _MOST_CHARTS + 1)), 0
    labels = _labels(book, worksheet.name, columns, groups)
    warnings = textwrap.wrap(captions.alert(ranking), _TITLE_WIDTH)
    if ranking.account.bad_rows or ranking.account.bad_values:
        warnings.append("Bad rows or values were skipped; see Notes.")
    if len(groups) > _MOST_CHARTS:
        warnings.append(f"Only the first {_MOST_CHARTS} groups have a chart.")
    for group in groups[:_MOST_CHARTS]:
        lines = [captions.title(ranking.question), captions.key_label(group.key), *warnings]
        if len(group.drawn) < group.size:
            lines.append(f"The first {len(group.drawn)} of {group.size:,} rows")
        chart = _chart(book, worksheet.name, columns, group, labels, list(filter(None, lines)))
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


def _chart(
    book: Workbook, sheet: str, columns: Columns, group: _Group, labels: _Labels, title: list[str]
) -> Chart:
    """Make the chart of one group. `title` has the lines above it."""
    chart, series, rows = book.add_chart({"type": "bar"}), columns.barred, group.drawn
    last = group.start + len(rows) - 1
    for at, colour, negative in zip(series, (BLUE, GREY), (RED, GREY), strict=False):
        chart.add_series(
            {
                "name": [sheet, 0, at],
                "categories": [labels.sheet, group.start, labels.column, last, labels.column],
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
    # Left to itself, a spreadsheet may start the bars near the smallest value, and leave no room
    # for the number after the longest.
    values = [length_of(row[at]) for row in rows for at in series]
    scale = scale_of(values)
    room = scale.span * _ROOM_FOR_NUMBER or 1
    ends = {
        "min": scale.low - room if scale.low < 0 else scale.low,
        "max": scale.high + room if max(values) >= 0 else scale.high,
    }
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}, **ends})
    chart.set_legend({"position": "bottom"} if len(series) > 1 else {"none": True})
    width = _WIDTH + _LETTER_WIDTH * labels.width
    height = _MARGINS + _LINE_HEIGHT * len(title) + _BAR_HEIGHT * len(values)
    chart.set_size({"width": width, "height": height})
    return chart


def _labels(book: Workbook, sheet: str, columns: Columns, groups: list[_Group]) -> _Labels:
    """Find the column that labels the bars, or else add a hidden sheet that has one.

    A chart can neither join nor shorten labels. That sheet does it by formulas, so that the labels
    still fit their bars after the rows are sorted.
    """
    rows = {line: row for group in groups for line, row in enumerate(group.drawn, group.start)}
    labels = captions.bar_labels(columns.question, list(rows.values()))
    keys = range(len(columns.names))[labels.key_at]
    texts = {line: _shortened(labels.of(row)) for line, row in rows.items()}
    width = max(map(cell_len, texts.values()), default=0)
    if all(texts[line] == row[keys[0]] for line, row in rows.items()):
        return _Labels(sheet, keys[0], width)
    hidden = book.add_worksheet("Labels")
    hidden.hide()
    for line, text in texts.items():
        hidden.write_formula(line, 0, _formula(sheet, line, keys, labels), None, safe_cell(text))
    return _Labels(hidden.name, 0, width)


def _shortened(text: str) -> str:
    return f"{text[:_LABEL_START]}…{text[-_LABEL_END:]}" if len(text) > _LONGEST_LABEL else text


def _formula(sheet: str, line: int, keys: range, labels: captions.BarLabels) -> str:
    """Return the spreadsheet formula for a line's label, shortened."""

    def cell(at: int) -> str:
        return f"{quote_sheetname(sheet)}!{xl_rowcol_to_cell(line, at)}"

    text = '&" / "&'.join(f'IF({key}="","{BLANK}",{key})' for key in map(cell, keys))
    if labels.name_at:
        name = cell(labels.name_at)
        first, second = (name, text) if labels.is_name_first else (text, name)
        text = f'IF({name}="",{text},{first}&" ("&{second}&")")'
    cut = f'LEFT({text},{_LABEL_START})&"…"&RIGHT({text},{_LABEL_END})'
    return f"=IF(LEN({text})>{_LONGEST_LABEL},{cut},{text})"
