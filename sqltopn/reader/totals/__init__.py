"""Leave out the totals of reports, which would count their rows twice.

`values/labels.py` tells which files may be reports. This module has DuckDB add up their rows,
`sums.py` does the arithmetic on those sums, and `suspects.py` has the rule.
"""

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
from sqltopn.reader.totals.sums import MOST_SUMMARIES, Block, ColumnFigures, Figures, Report
from sqltopn.reader.totals.suspects import judge
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import render
from sqltopn.runtime.tasks import each
from sqltopn.runtime.tuning import trace
from sqltopn.values import amounts, numbers
from sqltopn.values.base import MISSING, Cell
from sqltopn.values.labels import FIGURE, LABEL, LONGEST_LABEL
from sqltopn.values.text import quoted_pattern

# Each may need a pipe, and all their rows are held in memory.
_MOST_REPORTS_A_QUERY = 16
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
    whole = {
        at: replace(part, left_out=()) for at, part in enumerate(parts) if part.may_have_totals
    }
    # A total's empty cells show what it is, so they are not filled down.
    as_written = replace(dataset, options=replace(dataset.options, fill_down=()))
    figures: dict[int, Figures] = {}

    def add_up(helper: Engine, some: Sequence[Part]) -> None:
        with opened(helper, as_written.only(some), Strictness(Checks.LENIENT)) as view:
            for batch in view.batches():
                found = _add_up(helper, dataset, batch)
                figures.update(zip(map(id, batch.parts), found, strict=True))

    reports = list(whole.values())
    size = min(len(reports) // engine.threads + 1, _MOST_REPORTS_A_QUERY)
    each(
        engine, "Reading", add_up, [reports[at : at + size] for at in range(0, len(reports), size)]
    )
    # What mending has left out so far are the short rows that have a label.
    return {
        at: Report(figures[id(part)], short=parts[at].left_out, is_list=dataset.schema.is_list)
        for at, part in whole.items()
    }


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


def _add_up(engine: Engine, dataset: Dataset, batch: Batch) -> list[Figures]:
    """Have DuckDB give the figures of each file of a batch."""
    rows, cell = engine.store(_marked_rows(batch)), Cell.that_is_clean("cell")
    files = [Figures([], [], []) for _ in batch.parts]
    blocks = render("read/report_blocks", rows=rows, most_numbers=MOST_SUMMARIES)
    for file, has_numbers, *block in engine.rows(blocks):
        if has_numbers:
            files[file].blocks.append(Block(*block))
        else:
            files[file].remarks.extend(Block(*block).numbers)
    table = batch.parts[0].table
    marks = dataset.fixed_marks(batch.parts[0])
    columns = render(
        "read/report_columns",
        rows=rows,
        width=len(batch.parts[0].positions),
        with_point=numbers.roughly(cell, "."),
        with_comma=numbers.roughly(cell, ","),
        has_commas=[(marks[column] or table.usual_mark) == "," for column in table.columns],
        is_missing=cell.is_missing,
        is_figure_or_label=cell.matches(f"{FIGURE}|{LABEL}"),
    )
    for file, *lists in engine.rows(columns):
        files[file].columns.append(ColumnFigures(*lists))
    engine.drop(rows)
    return files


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
