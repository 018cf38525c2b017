"""A ranking's bar chart, which the spreadsheet draws from the cells beside it."""

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from sqltopn.model.results import Ranking
from sqltopn.output import captions
from sqltopn.output.columns import Columns
from sqltopn.output.scales import BLUE, GREY, RED
from sqltopn.output.text import safe_cell
from sqltopn.output.workbook.sheet import Sheet

_MOST_BARS = 50
_WIDTH, _MARGINS, _BAR_HEIGHT, _LINE_HEIGHT = 720, 70, 22, 24  # In pixels.
_FONT = {"size": 9}


def add_bars(
    book: Workbook, worksheet: Worksheet, sheet: Sheet, ranking: Ranking, columns: Columns
) -> None:
    """A date has no bar, and a number that had to be text would be drawn as zero."""
    series = columns.barred
    if not sheet.count or not series or any(sheet.columns[at].too_long for at in series):
        return
    count = min(sheet.count, _MOST_BARS)
    chart = book.add_chart({"type": "bar"})
    for at, colour, negative in zip(series, (BLUE, GREY), (RED, GREY), strict=False):
        chart.add_series(
            {
                "name": [worksheet.name, 0, at],
                "categories": [worksheet.name, 1, 1, count, columns.value_at - 1],
                "values": [worksheet.name, 1, at, count, at],
                "fill": {"color": colour},
                "invert_if_negative": True,
                "invert_if_negative_color": negative,
                "data_labels": {"value": True, "font": _FONT},
                "gap": 40,
            }
        )
    lines = [captions.title(ranking.question), ranking.caveat]
    if count < sheet.count:
        lines.append(f"The first {count} of {sheet.count:,} rows")
    if ranking.account.bad_rows or ranking.account.bad_values:
        lines.append("Bad rows or values were skipped; see Notes.")
    lines = [_not_a_reference(safe_cell(line)) for line in lines if line]
    chart.set_title({"name": "\n".join(lines), "name_font": {"size": 12}})
    # Rank 1 is at the top, and the keys stay at the left of negative bars.
    chart.set_y_axis(
        {"reverse": True, "label_position": "low", "interval_unit": 1, "num_font": _FONT}
    )
    # Left to itself, a spreadsheet may start the bars near the smallest value.
    lowest = min(row[at] or 0 for row in sheet.rows.first(count).rows() for at in series)
    start = {"min": 0} if lowest >= 0 else {}
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}, **start})
    chart.set_legend({"position": "bottom"} if len(series) > 1 else {"none": True})
    height = _MARGINS + _LINE_HEIGHT * len(lines) + _BAR_HEIGHT * count * len(series)
    chart.set_size({"width": _WIDTH, "height": height})
    placing = {"x_offset": 20, "object_position": 3, "description": lines[0]}
    worksheet.insert_chart(1, len(columns.names), chart, placing)


def _not_a_reference(text: str) -> str:
    """XlsxWriter takes a title such as Sheet!A1 for a formula. A space of no width prevents it."""
    return text.replace("!", "!\u200b")
