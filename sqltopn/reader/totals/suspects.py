"""The rule that tells the totals of a report from its data.

A row's label and shape make it a suspect, and a suspect is never counted. Arithmetic decides only
whether it is left out or stops the run. `sums.py` has the arithmetic. The rule sees only
marked rows: those with a number that have a label such as Total, or no text at all.
"""

from typing import NamedTuple

from sqltopn.reader.totals.sums import MarkedRow, Report
from sqltopn.values.labels import is_bare_label, is_sure_label


class Suspects(NamedTuple):
    """The rows of a report that never count. The `doubtful` and `summaries` stop the run."""

    totals: list[MarkedRow]
    doubtful: list[MarkedRow]
    # By their numbers, the rows below the last total: such as `Net profit,7`, and such as `Page 1`.
    summaries: list[int]
    footers: list[int]


def judge(report: Report) -> Suspects:
    """Find the suspects among a report's marked rows, and sort out those that are totals."""
    suspects, others = list[MarkedRow](), list[MarkedRow]()
    for row in report.marked:
        (suspects if _is_suspect(row, report) else others).append(row)
    if _are_totals(others) or any(row.excludes_marked_rows for row in suspects):
        suspects = report.marked
    if not suspects:
        return Suspects([], [], [], [])

    # A report may list only the largest of the rows that its totals cover.
    is_report = not report.is_list and any(row.match or row.is_at_an_end for row in suspects)
    trusts_labels = is_report and report.reaches_sum_of_rows(suspects)
    totals, doubtful = list[MarkedRow](), list[MarkedRow]()
    for row in suspects:
        # One product called Paste Total may well have sold as many as the two above it.
        adds_up = row.match and (row.match.is_convincing or len(suspects) > 1 or _is_plain(row))
        is_total = adds_up or (trusts_labels and is_sure_label(row.label))
        (totals if is_total else doubtful).append(row)
    last = suspects[-1]
    return Suspects(totals, doubtful, report.summaries_below(last), report.footers_below(last))


def _is_suspect(row: MarkedRow, report: Report) -> bool:
    """Tell whether a row cannot pass for data, whatever the other marked rows are."""
    if row.is_short or row.sums_all_other_rows or (row.outweighs_all and _is_plain(row)):
        return True
    if report.is_list:  # In a list of words, any label is also a word.
        return False
    if not row.label:
        return row.is_largest and report.reveals_unmarked_subtotals(row)
    if is_sure_label(row.label) or row.lacks_usual_text:
        return True
    stands_out = row.outweighs_all or (row.is_largest and _is_plain(row))
    return stands_out and row.is_at_an_end and not row.has_other_text


def _are_totals(rows: list[MarkedRow]) -> bool:
    """Tell whether more of these rows add up than would by chance. Total is also a brand."""
    matches = [(row, row.match) for row in rows if row.match and row.match.rows]
    # Beside a row that adds up, one that does not but tops all the data may be a stale total.
    stale = [row for row in rows if matches and not row.match and row.is_largest]
    if len(matches) + len(stale) == len(rows) > 1 and all(row.label for row in rows):
        return True
    telling = [
        match
        for row, match in matches
        if match.is_convincing
        or (match.is_in_every_column and (_is_plain(row) or (row.label and len(rows) == 1)))
    ]
    return 3 * len(telling) >= len(rows) and any(match.rows > 1 for match in telling)


def _is_plain(row: MarkedRow) -> bool:
    """Tell whether a row's label says only that it is a total, unlike `Paste Total`."""
    return is_bare_label(row.label) or is_sure_label(row.label)
