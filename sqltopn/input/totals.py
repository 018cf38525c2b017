"""A report's rows of totals are no data. Total is also a brand and a word, so they must add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import isclose
from typing import NamedTuple

from sqltopn.input.batch import Strictness
from sqltopn.input.checks import Checks
from sqltopn.input.dataset import Dataset
from sqltopn.input.faults import Damage, Fault, FaultLog
from sqltopn.input.formats.base import Part, cell_name
from sqltopn.input.scan import opened, sampler
from sqltopn.input.values import amounts, numbers
from sqltopn.input.values.base import TOTAL_LABEL, Cell, Notation, is_total_label
from sqltopn.input.values.census import merged, take_census
from sqltopn.input.values.notations import notation_shown
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal, render

# A number this close to the sum, or above it, may be a total that was rounded or is out of date.
_ABOUT = 0.95
_MAY_BE_TOTAL = Fault(
    Damage.ROW,
    "this may be the total of the other rows, though it is not their sum",
    "If it is data, add --keep-totals.",
)


class _Labelled(NamedTuple):
    """A row with a label, and the sum and number of the unlabelled values above it."""

    row: int
    value: float | None
    sum_above: float
    values_above: int


@dataclass
class _Verdict:
    totals: set[int] = field(default_factory=set)
    doubtful: set[int] = field(default_factory=set)


def may_hold_totals(dataset: Dataset, part: Part) -> bool:
    """If so, they can be judged only against the whole of their file, which must not be cut."""
    return bool(_summed_columns(dataset, part))


def _summed_columns(dataset: Dataset, part: Part) -> list[str]:
    """Those that have a number in a first or last row that is labelled as a total."""
    schema, found = dataset.schema, list[tuple[str, str]]()
    for row in () if dataset.options.keep_totals else part.table.edge_rows:
        if any(map(is_total_label, row)) or _is_bare_sum(dataset, part, row):
            cells = zip(part.table.columns, row, strict=False)
            found += [(name, cell) for name, cell in cells if amounts.is_amount(cell)]
    # Percentages are often rates, which do not add up, so they are the last resort.
    columns = [name for name, cell in found if "%" not in cell] or [name for name, _ in found]
    return [name for name in dict.fromkeys(columns) if name == (schema.number or name)]


def _is_bare_sum(dataset: Dataset, part: Part, row: Sequence[str]) -> bool:
    """AutoSum leaves a last row that has numbers, but nothing where the first row has a label."""
    first = part.table.edge_rows[0]
    if dataset.schema.columns or row is first or not row or row[0] or not first or not first[0]:
        return False
    return all(map(amounts.is_amount, filter(None, row)))


def without_totals(engine: Engine, dataset: Dataset, part: Part, log: FaultLog) -> Part:
    """The part must be well formed."""
    verdict, columns = _Verdict(), _summed_columns(dataset, part)
    is_bare = not any(is_total_label(cell) for row in part.table.edge_rows for cell in row)
    for first, end, labelled in _tallies(engine, dataset, part, columns, is_bare):
        if is_bare:  # With no label to go by, only the sum of several rows will do.
            last = [row for row in labelled if row.row == end.row and row.values_above > 2]
            verdict.totals.update(
                row.row for row in last if row.value and _equal(row.value, row.sum_above)
            )
            continue
        _judge(verdict, first, end, labelled)
        if not verdict.totals:
            verdict.totals = _totals_above_their_groups(first, end, labelled)
    if verdict.totals:
        _, text = part.locator(engine)(max(verdict.totals), "")
        what = f"{plural(len(verdict.totals), 'row')} of totals ({text.strip()[:60]})"
        log.skips.append(Skip(part.file.name, "totals", f"{what}; --keep-totals counts them"))
        return replace(part, left_out=tuple(sorted(verdict.totals)))
    locate = part.locator(engine)
    for row in sorted(verdict.doubtful):
        log.add(_MAY_BE_TOTAL, *locate(row, ""))
    return replace(part, left_out=tuple(sorted(verdict.doubtful)))


def _tallies(
    engine: Engine, dataset: Dataset, part: Part, columns: Sequence[str], is_bare: bool
) -> list[tuple[int, _Labelled, list[_Labelled]]]:
    """For each column: the first row's number, the sums after the last, and the labelled rows."""
    sampled = dataset.only(sampler(engine, [part])())
    with opened(engine, sampled, Strictness(Checks.SAMPLE)) as view:
        sample = take_census(engine, view.texts(columns), columns)
    mark = (
        dataset.options.decimal
        or (notation_shown(merged(sample.values())) or Notation(part.table.usual_mark)).mark
    )
    names = list(map(cell_name, part.positions))
    cells = (Cell.that_is_clean(names[part.table.columns.index(column)]) for column in columns)
    labels = (f"regexp_full_match({name}, {literal(TOTAL_LABEL)})" for name in names)
    with opened(engine, dataset.only([part]), Strictness(Checks.LENIENT)) as view:
        found = engine.rows(
            render(
                "read/totals",
                rows=next(view.batches()).numbered_texts(),
                is_labelled=f"{names[0]} IS NULL AND row = max(row) OVER ()"
                if is_bare
                else " OR ".join(labels),
                count=len(columns),
                values=", ".join(numbers.roughly(cell, mark) for cell in cells),
            )
        )
    tallies = []
    for first, last, total, count, low, high, labelled in found:
        rows = [_Labelled(*row) for row in labelled or ()]
        # Ids and ranks add up by chance: 1, 2, 3.
        values = [low, high, *(row.value for row in rows)]
        known = [value for value in values if value is not None]
        is_serial = (
            known and min(known) in (0, 1) and max(known) - min(known) + 1 == count + len(rows)
        )
        if not is_serial or len(columns) == 1:
            tallies.append((first, _Labelled(last, None, total or 0, count), rows))
    return tallies


def _judge(verdict: _Verdict, first: int, end: _Labelled, labelled: list[_Labelled]) -> None:
    """A file's totals count only if its first or last row is one of them."""
    edges = [row for row in labelled if row.row in (first, end.row) and row.value]
    # Labelled rows that are data add to the sum of the others.
    for left_out in [edges, *([edge] for edge in edges)]:
        others = [row for row in labelled if row not in left_out]
        subtotals, _ = _subtotals(others)
        for dropped in ([], subtotals):
            data = [row.value for row in others if row not in dropped and row.value is not None]
            total, count = end.sum_above + sum(data), end.values_above + len(data)
            if left_out and count > 1 and all(_equal(row.value, total) for row in left_out):
                verdict.totals.update(row.row for row in left_out + dropped)
                return
            if dropped == subtotals and total:
                shares = {row.row: (row.value or 0) / total for row in left_out}
                close = (row for row, share in shares.items() if share >= _ABOUT)
                verdict.doubtful.update(row for row in close if count > 1 or _equal(shares[row], 1))
    # With no grand total, the last row may end the last of several groups.
    subtotals, last_group = _subtotals(labelled)
    if subtotals and subtotals[-1].row == end.row and (len(subtotals) > 1 or last_group > 1):
        verdict.totals.update(row.row for row in subtotals)


def _totals_above_their_groups(first: int, end: _Labelled, labelled: list[_Labelled]) -> set[int]:
    """As a pivot table puts them. Read from the bottom up, they are like any others."""
    mirrored = [
        _Labelled(
            -row.row, row.value, end.sum_above - row.sum_above, end.values_above - row.values_above
        )
        for row in reversed(labelled)
    ]
    verdict = _Verdict()
    _judge(verdict, -end.row, end._replace(row=-first), mirrored)
    return {-row for row in verdict.totals}


def _subtotals(labelled: list[_Labelled]) -> tuple[list[_Labelled], int]:
    """The rows that equal the sum since the start or an earlier one, and the last one's size."""
    starts, subtotals = [(0.0, 0)], []
    extra_sum, extra_values, size = 0.0, 0, 0
    for row in labelled:
        here = row.sum_above + extra_sum, row.values_above + extra_values
        groups = (
            here[1] - count
            for total, count in reversed(starts)
            if _equal(row.value, here[0] - total)
        )
        if group := next(filter(None, groups), 0):
            starts.append(here)
            subtotals.append(row)
            size = group
        elif row.value is not None:
            extra_sum, extra_values = extra_sum + row.value, extra_values + 1
    return subtotals, size


def _equal(value: float | None, total: float) -> bool:
    return value is not None and isclose(value, total, rel_tol=1e-11, abs_tol=1e-6)
