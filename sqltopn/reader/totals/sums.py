"""The arithmetic of a report: what each of its marked rows looks like, and what it is the sum of.

A row is marked if it has a number and either a label such as Total or no text at all. DuckDB adds
up the rows between the marked ones, so Python sees only a list of such blocks.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

# More rows than this below the last total are no summaries of it.
MOST_SUMMARIES = 19
# So near the sum of all rows, a number may be a total that is out of date.
_NEARLY = 0.95
# A number of fewer units than this, such as the 3 below 1 and 2, often is a sum by chance.
_LARGE = 10


class Block(NamedTuple):
    """One marked row, or else the run of rows between two. Rows without a number are in none."""

    # None for a run, and "" for a row that is marked since it has no text.
    label: str | None
    size: int
    # Those of its last rows.
    numbers: Sequence[int]
    # The cells of a marked row, for a format that has no lines to show.
    text: str | None


class ColumnFigures(NamedTuple):
    """What one column has in each block. A block without a number in it has no sum."""

    sums: Sequence[float | None]
    nonzero: Sequence[int]
    largest: Sequence[float]
    missing: Sequence[int]
    # Labels are not among them.
    texts: Sequence[int]


class Match(NamedTuple):
    """Shows that a row is the sum of so many `rows`, not counting those that hold a zero."""

    # Whether chance is an unlikely cause. Rates do not add up, so one large number will do.
    # Small numbers must match in every column, and be sums of three rows or more.
    is_convincing: bool
    is_in_every_column: bool
    rows: int


class MarkedRow(NamedTuple):
    """The facts about a marked row that `suspects.py` goes by."""

    number: int
    block: int
    label: str
    text: str
    # By the position of their columns.
    amounts: dict[int, float]
    has_other_text: bool
    is_short: bool
    is_at_an_end: bool
    # Whether it leaves a cell empty in which all the unmarked rows have a text.
    lacks_usual_text: bool
    # Whether no unmarked row has a larger number, in some column.
    is_largest: bool
    # Whether it is also about the sum of all other rows, or more.
    outweighs_all: bool
    # The best of its matches with the unmarked rows above it, those below it, and all rows.
    match: Match | None
    # A grand total shows whether the other marked rows are data: it counts them, or it does not.
    sums_all_other_rows: bool
    excludes_marked_rows: bool


class _Sum(NamedTuple):
    """The sum of some rows in one column, and how many of them are not zero."""

    amount: float
    rows: int


class _Running:
    """The running sums of one column, which give the sum of any range of blocks at once."""

    def __init__(self, column: ColumnFigures, blocks: Sequence[Block]) -> None:
        is_run = [block.label is None for block in blocks]

        def of_runs(figures: Sequence[float | None]) -> Iterator[float]:
            return (n if n and counts else 0 for n, counts in zip(figures, is_run, strict=True))

        self._amounts = list(accumulate(of_runs(column.sums), initial=0))
        self._rows = list(accumulate(of_runs(column.nonzero), initial=0))
        self.largest = max(of_runs(column.largest))
        self.with_marked = _Sum(sum(filter(None, column.sums)), sum(column.nonzero))

    def of(self, blocks: range) -> _Sum:
        """Add up the unmarked rows in these blocks."""
        amount = self._amounts[blocks.stop] - self._amounts[blocks.start]
        return _Sum(amount, int(self._rows[blocks.stop] - self._rows[blocks.start]))

    def of_all_but(self, amount: float) -> _Sum:
        """Add up all rows, marked or not, but for one that has this amount."""
        return _Sum(self.with_marked.amount - amount, self.with_marked.rows - bool(amount))


class Report:
    """The blocks of one file, and what each of its columns has in them.

    The `remarks` are its last rows that have just one cell, and no number in it. Its `short` rows
    lack some fields. In a list of words and counts, only the first and last rows can be totals.
    """

    def __init__(
        self,
        blocks: Sequence[Block],
        columns: Sequence[ColumnFigures],
        remarks: Sequence[int],
        short: Collection[int],
        is_list: bool,
    ) -> None:
        self._blocks, self._columns, self._remarks = blocks, columns, remarks
        self._short, self.is_list = set(short), is_list
        self._all = range(len(blocks))
        self._running = {
            at: _Running(column, blocks)
            for at, column in enumerate(columns)
            if any(amount is not None for amount in column.sums)
        }
        self._of_unmarked = self._sums_of(self._all)
        self._text_columns = [column for column in columns if self._always_has_text(column)]
        self._starts = _group_edges(blocks, self._all, -1)
        self._ends = _group_edges(blocks, reversed(self._all), len(blocks))
        ends = 0, len(blocks) - 1
        self.marked = [self._marked_row(at) for at in self._starts if at in ends or not is_list]

    def reaches_sum_of_rows(self, rows: Sequence[MarkedRow]) -> bool:
        """Tell whether these rows together are at least the sum of the others, in some column."""
        for at, of_rows in self._of_unmarked.items():
            together = sum(row.amounts.get(at, 0) for row in rows)
            if 0 < abs(of_rows.amount) <= abs(together):
                return True
        return False

    def reveals_unmarked_subtotals(self, row: MarkedRow) -> bool:
        """Tell whether the rows add up to two or three times this first or last one.

        They do if some are sums of groups, as in a compact pivot table or SQL's ROLLUP.
        """
        multiples = ({at: times * n for at, n in row.amounts.items()} for times in (2, 3))
        matches = (_match(amounts, self._of_unmarked) for amounts in multiples)
        return row.is_at_an_end and any(map(_is_of_several, matches))

    def summaries_below(self, total: MarkedRow) -> list[int]:
        """Give the numbers of the rows below the last total, unless they look like a last group."""
        below = range(total.block + 1, len(self._blocks))
        above = range(self._starts[total.block] + 1, total.block)
        if sum(self._blocks[at].size for at in below) > MOST_SUMMARIES:
            return []
        if not _match(total.amounts, self._sums_of(above)):
            return []
        if len(self._text_columns) > 1:  # Then a summary has fewer texts than a row of data.
            gaps = {at for at in below for column in self._text_columns if column.missing[at]}
            return [number for at in sorted(gaps) for number in self._blocks[at].numbers]
        return [number for at in below for number in self._blocks[at].numbers]

    def footers_below(self, total: MarkedRow) -> list[int]:
        """Give the numbers of the remarks below a total, if no row with a number follows it."""
        if total.block < len(self._blocks) - 1:
            return []
        return [number for number in self._remarks if number > total.number]

    def _always_has_text(self, column: ColumnFigures) -> bool:
        """Tell whether the unmarked rows fill a column, mostly with text. A summary need not."""
        runs = [at for at in self._all if self._blocks[at].label is None]
        size = sum(self._blocks[at].size for at in runs)
        last = self._blocks[-1]
        if last.label is None and last.size <= min(MOST_SUMMARIES, size / 2):
            runs.pop()
        has_gaps = any(column.missing[at] for at in runs)
        return not has_gaps and 2 * sum(column.texts[at] for at in runs) >= size > 0

    def _sums_of(self, blocks: range) -> dict[int, _Sum]:
        return {at: running.of(blocks) for at, running in self._running.items()}

    def _marked_row(self, block: int) -> MarkedRow:
        label, _, (number,), text = self._blocks[block]
        cells = ((at, self._columns[at].sums[block]) for at in self._running)
        amounts = {at: amount for at, amount in cells if amount is not None}
        others = {at: own.of_all_but(amounts.get(at, 0)) for at, own in self._running.items()}
        # If a total lacks the last column's number, its cells may have slipped to the left.
        last = len(self._columns) - 1
        may_slip = bool(label) and last in self._running and last not in amounts
        groups = range(self._starts[block] + 1, block), range(block + 1, self._ends[block])
        of_group = [_match(amounts, self._sums_of(group), may_slip) for group in groups if group]
        of_unmarked = _match(amounts, self._of_unmarked, may_slip)
        of_others = _match(amounts, others, may_slip)
        leads = {at: abs(amount) - self._running[at].largest for at, amount in amounts.items()}
        outweighs_all = any(leads[at] > 0 and _outweighs(amounts[at], others[at]) for at in leads)
        return MarkedRow(
            number,
            block,
            label or "",
            text or "",
            amounts,
            has_other_text=any(column.texts[block] for column in self._columns),
            is_short=number in self._short,
            is_at_an_end=block in (0, len(self._blocks) - 1),
            lacks_usual_text=any(column.missing[block] for column in self._text_columns),
            is_largest=max(leads.values(), default=0) >= 0,
            outweighs_all=outweighs_all,
            match=max(filter(None, [*of_group, of_unmarked, of_others]), default=None),
            sums_all_other_rows=outweighs_all and _is_of_several(of_others),
            excludes_marked_rows=_is_of_several(of_unmarked) and not of_others,
        )


def _group_edges(blocks: Sequence[Block], order: Iterable[int], edge: int) -> dict[int, int]:
    """For each marked block, find the one before it, in this order, at which its group starts.

    Groups nest. The second of two totals in a row reaches back to the last such second one.
    """
    edges, last_at_depth, depth = dict[int, int](), dict[int, int](), 0
    for at in order:
        if blocks[at].label is None:
            depth = 0
        else:
            edges[at], last_at_depth[depth] = last_at_depth.get(depth, edge), at
            depth += 1
    return edges


def _match(
    amounts: dict[int, float], sums: dict[int, _Sum], may_slip: bool = False
) -> Match | None:
    """Match a row with some sums: in all of its columns, or in one that adds up several rows."""
    equal = []
    for at, amount in amounts.items():
        for candidate in sums.values() if may_slip else [sums[at]]:
            if _is_close(amount, candidate):
                equal.append(_Sum(amount, candidate.rows))
                break
    if not equal:
        return None
    is_whole, rows = len(equal) == len(amounts), max(own.rows for own in equal)
    if not is_whole:  # A year or a price often equals that of the one row above.
        equal = [own for own in equal if own.rows > 1]
        if not equal:
            return None
    is_large = any(abs(own.amount) >= _LARGE * _last_place(own.amount) for own in equal)
    return Match(is_large or (is_whole and rows > 2), is_whole, rows)


def _is_close(amount: float, sum_: _Sum) -> bool:
    """Allow half a unit of the last place for each row that was rounded, and at most 1%."""
    error = abs(amount - sum_.amount) - 1e-9 * max(abs(amount), 1)  # The sums are floats.
    return error <= abs(amount) / 100 and error <= _last_place(amount) * (sum_.rows + 1) / 2


def _last_place(amount: float) -> float:
    """Give the unit of the last digit of a number: 0.01 for 12.75."""
    return 10.0 ** -next((places for places in range(9) if round(amount, places) == amount), 9)


def _is_of_several(match: Match | None) -> bool:
    return bool(match and match.is_convincing and match.rows > 1)


def _outweighs(amount: float, others: _Sum) -> bool:
    return others.rows > 1 and abs(amount) >= _NEARLY * abs(others.amount)
