"""The rule that tells the totals of a report from its data.

A row's label and shape make it a suspect, and a suspect is never counted. Arithmetic decides only
whether it is left out or stops the run. `sums.py` has the arithmetic, and marks the rows to ask
about: those with a number that have a label such as Total, or no text at all.
"""

from typing import NamedTuple

from sqltopn.reader.totals.sums import MarkedRow, Report
from sqltopn.values.labels import is_bare_label, is_sure_label


class Verdict(NamedTuple):
    """The suspects of a report. The `totals` are left out, and the others stop the run."""

    totals: list[MarkedRow]
    doubtful: list[MarkedRow]
    # By their numbers, the rows below the last total: such as `Net profit,7`, and such as `Page 1`.
    summaries: list[int]
    footers: list[int]


def judge(report: Report) -> Verdict:
    suspects, others = list[MarkedRow](), list[MarkedRow]()
    for row in report.marked:
        (suspects if _is_suspect(row, report) else others).append(row)
    if _are_totals(others) or any(row.excludes_marked_rows for row in suspects):
        suspects = report.marked
    if not suspects:
        return Verdict([], [], [], [])

    # A report may list only the largest of the rows that its totals cover.
    trusts_labels = report.reaches_sum_of_rows(suspects) and not report.is_list
    totals, doubtful = list[MarkedRow](), list[MarkedRow]()
    for row in suspects:
        is_total = row.match or (trusts_labels and is_sure_label(row.label))
        (totals if is_total else doubtful).append(row)
    last = suspects[-1]
    return Verdict(totals, doubtful, report.summaries_below(last), report.footers_below(last))


def _is_suspect(row: MarkedRow, report: Report) -> bool:
    """Tell whether a row cannot pass for data, whatever the other marked rows are."""
    if row.is_short or row.sums_all_other_rows:
        return True
    if report.is_list:  # Any label is also a word, so only its count can give it away.
        return row.outweighs_all and (is_bare_label(row.label) or is_sure_label(row.label))
    if is_sure_label(row.label) or (row.label and row.lacks_usual_text):
        return True
    stands_out = row.outweighs_all or (row.is_at_an_end and row.is_largest and row.texts == 1)
    return is_bare_label(row.label) and stands_out


def _are_totals(rows: list[MarkedRow]) -> bool:
    """Tell whether more of these rows add up than would by chance. Total is also a brand."""
    matches = [row.match for row in rows if row.match and row.match.rows]
    if len(matches) == len(rows) > 1 and all(row.label for row in rows):
        return True
    convincing = [match for match in matches if match.is_convincing]
    return 3 * len(convincing) >= len(rows) and any(match.rows > 1 for match in convincing)
