"""Sum up the rows of a file that may be a report, and leave out its totals."""

from collections.abc import Collection
from dataclasses import replace

from sqltopn.formats.base import Part, cell_name
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.reader.batch import Strictness
from sqltopn.reader.checks import Checks
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import opened, sampler
from sqltopn.reader.totals.rule import Report, Row
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, literal, render
from sqltopn.values import numbers
from sqltopn.values.base import Cell, Notation
from sqltopn.values.census import merged, take_census
from sqltopn.values.labels import EDGE_ROWS, FIGURE, LABEL, SIGN_OF_LABEL
from sqltopn.values.notations import notation_shown
from sqltopn.values.stored import Category

_DOUBTFUL = Fault(
    Damage.ROW,
    "this may be a total, but it cannot be shown to be the sum of its rows",
    advice="If it is a total, add --skip-bad to leave such rows out (--rejects FILE lists them).\n"
    "If it is data, add --keep-totals.",
)
_PERHAPS_CHANCE = _DOUBTFUL._replace(
    reason="this adds up like a total, but in this place and with this label that may be chance"
)
_TWICE = Fault(
    Damage.ROW,
    "the rows above add up to twice this total, so some of them seem to be the sums of groups",
    advice="Save the pivot table in tabular form, or add --skip-bad and filter out the groups "
    "with --where.\nIf this row is data, add --keep-totals.",
)
_SUMMARY = Fault(
    Damage.ROW,
    "this follows a total and is part of none, so it may be a summary and no data",
    advice="If so, add --skip-bad to leave such rows out (--rejects FILE lists them).\n"
    "If it is data, add --keep-totals, and filter out any totals with --where.",
)


def without_totals(engine: Engine, dataset: Dataset, part: Part, log: FaultLog) -> Part:
    """The part must be mended. What that has `left_out` are short rows with a label."""
    whole = replace(part, left_out=())
    # A total's empty cells show what it is, so they are not filled.
    alone = replace(dataset.only([whole]), options=replace(dataset.options, fill_down=()))
    marks = _decimal_marks(engine, alone)

    if not (rows := _rows(engine, alone, marks)):
        return part
    verdict = Report(rows, part.left_out, dataset.schema.is_list).verdict()
    # The other labelled rows may be data, which the totals include.
    if verdict.unexplained and any(row.label and row.number not in verdict.likely for row in rows):
        fewer = _rows(engine, alone, marks, verdict.likely)
        second = Report(fewer, part.left_out, dataset.schema.is_list).verdict()
        verdict = min(verdict, second, key=lambda found: len(found.unexplained))
    faults = dict.fromkeys(verdict.summaries, _SUMMARY) | dict.fromkeys(verdict.doubtful, _DOUBTFUL)
    faults |= dict.fromkeys(verdict.adding_up, _PERHAPS_CHANCE)
    faults |= {row.number: _TWICE for row in rows if row.number in verdict.doubtful and row.is_half}
    locate, shown = part.locator(engine), max(verdict.totals, default=0)
    spelled = {row.number: row.spelled for row in rows}
    for number in sorted({*faults, shown} - {0}):
        line, text = locate(number, spelled.get(number, ""))
        if number in faults:
            log.add(faults[number], line, text)
        else:
            what = f"{plural(len(verdict.totals), 'row')} of totals ({text.strip()[:60]})"
            log.skips.append(Skip(part.file.name, "totals", f"{what}; --keep-totals counts them"))
    left_out = tuple(sorted({*verdict.totals, *faults}))
    return replace(part, left_out=left_out, row_count=part.count_rows(engine))


def _decimal_marks(engine: Engine, alone: Dataset) -> dict[int, str]:
    """For the position of each column of numbers."""
    (part,) = alone.parts
    columns = [part.table.columns[at] for at in part.summed or ()]
    with opened(engine, alone.only(sampler(engine, [part])()), Strictness(Checks.SAMPLE)) as view:
        shown = notation_shown(merged(take_census(engine, view.texts(columns), columns).values()))
    mark = alone.options.decimal or (shown or Notation(part.table.usual_mark)).mark
    storages = {at: part.table.storage[at] for at in part.summed or ()}
    return {
        at: own.mark if Category.NUMBER in own.categories else mark for at, own in storages.items()
    }


def _rows(
    engine: Engine, alone: Dataset, marks: dict[int, str], labelled: Collection[int] | None = None
) -> list[Row]:
    """Labels count only in the `labelled` rows, if those are given."""
    cells = {at: Cell.that_is_clean(cell_name(at)) for at in alone.parts[0].positions}
    label = case({f"strlen({c.name}) < 100 AND {c.matches(LABEL)}": c.name for c in cells.values()})
    whole_row = f"lower(concat_ws(',', {', '.join(cell.name for cell in cells.values())}))"
    may_have_one = f"regexp_matches({whole_row}, {literal(SIGN_OF_LABEL)})"
    label = case({may_have_one if labelled is None else f"row IN {sorted(labelled)}": label})
    texts = (
        f"CAST({f'amount_{at} IS NULL AND ' * (at in marks)}"
        f"NOT ({cell.is_missing} OR {cell.matches(FIGURE)}) AS INTEGER)"
        for at, cell in cells.items()
    )
    unlabelled = [f"if(label IS NULL, amounts[{at}], NULL)" for at in range(1, len(marks) + 1)]
    with opened(engine, alone, Strictness(Checks.LENIENT)) as view:
        sql = render(
            "read/totals",
            rows=next(view.batches()).numbered_texts(),
            read=", ".join(
                f"{numbers.roughly(cells[at], marks[at])} AS amount_{at}" for at in marks
            ),
            label=label,
            texts=f"list_sum([{', '.join(texts)}])",
            amounts=", ".join(f"amount_{at}" for at in marks),
            sums=", ".join(f"coalesce(sum({amount}) OVER above, 0)" for amount in unlabelled),
            counts=", ".join(f"count({amount}) OVER above" for amount in unlabelled),
            width=len(marks),
            last_rows=EDGE_ROWS,
        )
        return [Row(*row) for row in engine.rows(sql)]
