"""Leave out the totals of reports, which would count their rows twice.

`values/labels.py` tells which files may be reports. This module has DuckDB add up their rows,
`sums.py` does the arithmetic on those sums, and `suspects.py` has the rule.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqltopn.formats.base import Part, cell_name
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.reader.batch import Batch, Strictness
from sqltopn.reader.checks import Checks
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import opened
from sqltopn.reader.totals.sums import MOST_SUMMARIES, Block, ColumnFigures, Report
from sqltopn.reader.totals.suspects import judge
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import most_pipes
from sqltopn.runtime.sql import render
from sqltopn.runtime.tasks import each
from sqltopn.runtime.tuning import TUNING, trace
from sqltopn.values import amounts, numbers
from sqltopn.values.base import MISSING, Cell
from sqltopn.values.labels import FIGURE, LABEL, LONGEST_LABEL
from sqltopn.values.text import quoted_pattern

_DOUBTFUL = Fault(
    Damage.ROW,
    "this may be a total, but it cannot be shown to be the sum of its rows",
    advice="If it is a total, add --skip-bad to leave such rows out (--rejects FILE lists them).\n"
    "If it is data, add --keep-totals.",
)
_REPEATED = Fault(
    Damage.ROW,
    "the rows add up to a multiple of this total, so some of them seem to be the sums of groups",
    advice="Save the table without the sums of groups, or add --keep-totals and "
    "filter out the groups and the total with --where.",
)
_SUMMARY = Fault(
    Damage.ROW,
    "this follows a total and is part of none, so it may be a summary and no data",
    advice="If so, add --skip-bad to leave such rows out (--rejects FILE lists them).\n"
    "If it is data, add --keep-totals, and filter out any totals with --where.",
)


def read_reports(engine: Engine, dataset: Dataset, parts: Sequence[Part]) -> dict[int, Report]:
    """Add up the rows of the parts that may have totals, and give their reports by position.

    Those parts must be mended, and know their `row_count`.
    """
    trace("judge totals")
    reports: dict[int, Report] = {}

    def add_up(helper: Engine, some: Sequence[Part]) -> None:
        with opened(helper, dataset.only(some), Strictness(Checks.LENIENT)) as view:
            for batch in view.batches():
                found = _add_up(helper, dataset, batch)
                reports.update(zip(map(id, batch.parts), found, strict=True))

    # A query is slow to plan, so each takes as many files as the pipes and the memory allow.
    wanted = [part for part in parts if part.may_have_totals]
    for_each_thread = min(len(wanted), most_pipes()) // engine.threads
    count = 1 + min(for_each_thread, TUNING.part_size // (1 + max(part.size for part in wanted)))
    each(
        engine, "Reading", add_up, [wanted[at : at + count] for at in range(0, len(wanted), count)]
    )
    return {at: reports[id(part)] for at, part in enumerate(parts) if part.may_have_totals}


def without_totals(engine: Engine, part: Part, report: Report, log: FaultLog) -> Part:
    """Leave the suspects out of a file. Those that are not surely totals are faults too."""
    totals, doubtful, summaries, footers = judge(report)
    faults = dict.fromkeys(summaries, _SUMMARY)
    for row in doubtful:
        faults[row.number] = _REPEATED if report.reveals_unmarked_subtotals(row) else _DOUBTFUL
    # A notice shows one of its rows.
    notices = {}
    if totals:
        what = f"{plural(len(totals), 'row')} of totals ({{}}); --keep-totals counts them"
        notices[totals[-1].number] = "totals", what
    if footers:
        notices[footers[0]] = "footers", f"{plural(len(footers), 'footer line')} ({{}})"
    locate, texts = part.locator(engine), {row.number: row.text for row in report.marked}
    for number in sorted([*faults, *notices]):
        line, text = locate(number, texts.get(number, ""))
        if number in faults:
            log.add(faults[number], line, text)
        else:
            kind, what = notices[number]
            log.skips.append(Skip(part.file.name, kind, what.format(text.strip()[:60])))
    left_out = [*faults, *footers, *(row.number for row in totals)]
    return replace(part, left_out=tuple(sorted(left_out)))


def _add_up(engine: Engine, dataset: Dataset, batch: Batch) -> list[Report]:
    """Have DuckDB add up the rows of each file of a batch."""
    rows, cell = engine.store(_marked_rows(batch)), Cell.that_is_clean("cell")
    blocks, remarks = defaultdict[int, list[Block]](list), defaultdict[int, Sequence[int]](list)
    query = render("read/report_blocks", rows=rows, most_numbers=MOST_SUMMARIES)
    for file, has_numbers, *block in engine.rows(query):
        if has_numbers:
            blocks[file].append(Block(*block))
        else:
            remarks[file] = Block(*block).numbers
    table = batch.parts[0].table
    marks = dataset.fixed_marks(batch.parts[0])
    query = render(
        "read/report_columns",
        rows=rows,
        width=len(batch.parts[0].positions),
        with_point=numbers.roughly(cell, "."),
        with_comma=numbers.roughly(cell, ","),
        has_commas=[(marks[column] or table.usual_mark) == "," for column in table.columns],
        is_missing=cell.is_missing,
        is_figure_or_label=cell.matches(f"{FIGURE}|{LABEL}"),
    )
    columns = defaultdict[int, list[ColumnFigures]](list)
    for file, *lists in engine.rows(query):
        columns[file].append(ColumnFigures(*lists))
    engine.drop(rows)
    # What mending has left out so far are the short rows that have a label.
    return [
        Report(blocks[file], columns[file], remarks[file], part.left_out, dataset.schema.is_list)
        for file, part in enumerate(batch.parts)
    ]


def _marked_rows(batch: Batch) -> str:
    """Build the SQL that marks rows, and sorts them into blocks."""
    cells = [cell_name(at) for at in batch.parts[0].positions]
    number = f"{amounts.any_amount()}|{FIGURE}"
    return render(
        "read/report_rows",
        rows=batch.numbered_texts(),
        cells=", ".join(cells),
        line=f"concat({', '.join(f'{cell}, chr(10)' for cell in cells)})",
        has_number=quoted_pattern(rf"(?m)^(?:{number})\n"),
        has_label=quoted_pattern(rf"(?m)^(?:{LABEL})\n"),
        is_label=f"length(cell) <= {LONGEST_LABEL} AND {Cell.that_is_clean('cell').matches(LABEL)}",
        has_no_text=quoted_pattern(rf"(?:(?:{number}|{MISSING})?\n)*"),
        has_gap=quoted_pattern(rf"(?m)^{MISSING}?\n"),
    )
