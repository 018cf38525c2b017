"""Which labelled rows are totals. Total is also a brand and a word, so they must add up."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqltopn.input.totals.labels import BARE_LABEL, EDGE_ROWS, GROUP_LABEL, SURE_LABEL

# A number this close to the sum of all may be a total that was rounded, or is out of date.
_ABOUT = 0.05


class Row(NamedTuple):
    """A row with a label, or one of the last. Its lists have an item for each column of numbers."""

    number: int
    label: str | None
    # How many of its cells are neither numbers nor missing.
    texts: int
    amounts: Sequence[float | None]
    # Of the unlabelled amounts from the start down to this row.
    sums: Sequence[float]
    counts: Sequence[int]
    ends_a_run: bool = False
    is_first: bool = False

    @property
    def spelled(self) -> str:
        """For a format that has no lines to show."""
        amounts = (f"{amount:.15g}" for amount in self.amounts if amount is not None)
        return ",".join([self.label or "", *amounts])


class Run(NamedTuple):
    """The `size` amounts that a total is the sum of, which lie between two rows."""

    size: int
    after: int
    before: int


class Verdict(NamedTuple):
    totals: Collection[int]
    # Rows that claim to be totals, but do not add up.
    doubtful: Collection[int]
    # Rows below the last total, such as `Net profit`.
    summaries: Collection[int]
    # The labelled rows that are hard to take for data, and those of them that are no totals.
    likely: Collection[int]
    unexplained: Collection[int]


class Report:
    """The `short` rows lack some fields. In a list, every row is filled like the others."""

    def __init__(self, rows: Sequence[Row], short: Collection[int], is_list: bool) -> None:
        self._rows, self._short, self._is_list = rows, short, is_list
        self._labelled = [row for row in rows if row.label is not None]
        self._last = next((row for row in reversed(rows) if _amounts(row)), rows[-1])
        self._end, zeros = rows[-1], [0] * len(rows[-1].sums)
        # A group starts and ends with the file, or at a labelled row.
        bounds = [Row(0, None, 0, (), zeros, zeros), *self._labelled, self._end]
        self._bounds = [
            sorted((row.sums[at], row.counts[at], row.number) for row in bounds)
            for at in range(len(zeros))
        ]

    def verdict(self) -> Verdict:
        runs = {row.number: run for row in self._labelled if (run := self._run_of(row))}
        totals = {row.number: runs[row.number] for row in self._believed(runs)}
        # If north Total is a total, then south Total is no product.
        has_groups = any(r.number in totals and not self._is_sure(r) for r in self._labelled)
        doubtful = []
        for row in (row for row in self._labelled if row.number not in totals):
            # A sum that came out right without this row shows that it is no data.
            is_passed_over = any(run.after < row.number < run.before for run in totals.values())
            is_suspect = any(row.amounts) and (
                is_passed_over or (has_groups and not self._is_filled(row))
            )
            is_of_group = self._is_sure(row) and re.search(GROUP_LABEL, row.label or "")
            if row.ends_a_run and (is_suspect or is_of_group):
                totals[row.number] = Run(1, row.number, row.number)
            elif is_suspect or self._is_sure(row):
                doubtful.append(row.number)
        if self._is_bare_sum(self._last):
            totals[self._last.number] = Run(1, 0, self._last.number)
        last, summaries = max(totals, default=0), list[int]()
        if last and totals[last].before == last:  # Then totals follow their groups.
            below = [row for row in self._rows if row.number > last]
            if len(below) < EDGE_ROWS:
                summaries = [row.number for row in below if not self._is_filled(row)]
            elif not any(self._is_sure(row) for row in self._labelled if row.number in totals):
                doubtful += totals
                totals = {}
        claims = {row.number for row in self._labelled if self._is_sure(row) or self._is_edge(row)}
        likely = claims | {number for number, run in totals.items() if run.size > 1}
        return Verdict(totals, doubtful, summaries, likely, claims - totals.keys())

    def _believed(self, runs: dict[int, Run]) -> Iterator[Row]:
        """Of the rows that add up, those that do not just happen to."""
        adding_up = [row for row in self._labelled if row.number in runs]
        data = [row for row in self._labelled if row.number not in runs and not self._is_sure(row)]
        labels_of_data = {row.label for row in data}
        # Rows that are filled like the others need more: all must add up, and one end the file.
        is_report = not data and any(
            self._is_edge(r) and runs[r.number].size > 1 for r in adding_up
        )
        for row in adding_up:
            is_bare, size = re.fullmatch(BARE_LABEL, row.label or ""), runs[row.number].size
            is_telling = size > 1 or (size and (is_bare or len(adding_up) > 1))
            is_like_data = row.label in labels_of_data or len(data) > len(adding_up)
            if self._is_sure(row) or (
                is_telling and not is_like_data and (is_report or not self._is_filled(row))
            ):
                yield row

    def _run_of(self, row: Row) -> Run | None:
        """Rates do not add up, so one column will do. The total of one row must be its copy."""
        amounts = _amounts(row)
        # The cells of a short row may have slipped to the left.
        may_slip = self._is_sure(row) and (row.number in self._short or row.amounts[-1] is None)
        runs = [
            max(
                (
                    run
                    for column in (range(len(row.sums)) if may_slip else [at])
                    for run in self._runs_with_sum(amount, row, column)
                ),
                default=None,
            )
            for at, amount in amounts.items()
        ]
        longest = max(filter(None, runs), default=None)
        return longest if longest and (longest.size > 1 or all(runs)) else None

    def _runs_with_sum(self, amount: float, row: Row, at: int) -> Iterator[Run]:
        here, count = row.sums[at], row.counts[at]
        for _, before, number in self._bounds_at(here - amount, at):
            if number < row.number:
                yield Run(count - before, number, row.number)
        if self._labelled[0].is_first:  # A pivot table has its totals above their groups.
            for _, after, number in self._bounds_at(here + amount, at):
                if number > row.number:
                    yield Run(after - count, row.number, number + 1)
        if count < self._end.counts[at] and abs(amount - self._end.sums[at]) <= self._slack(at):
            yield Run(self._end.counts[at], 0, self._end.number + 1)

    def _bounds_at(self, total: float, at: int) -> Sequence[tuple[float, int, int]]:
        bounds, slack = self._bounds[at], self._slack(at)
        low, high = bisect_left(bounds, (total - slack,)), bisect_right(bounds, (total + slack,))
        return bounds[low:high]

    def _slack(self, at: int) -> float:
        """The sums are floating numbers."""
        return 1e-6 + 1e-12 * max(-self._bounds[at][0][0], self._bounds[at][-1][0])

    def _is_sure(self, row: Row) -> bool:
        """Whether it cannot pass for data without a word, whatever its number."""
        label, is_filled = row.label or "", self._is_filled(row)
        if row.number in self._short or (re.fullmatch(SURE_LABEL, label) and not is_filled):
            return True
        if not re.fullmatch(f"{SURE_LABEL}|{BARE_LABEL}", label) or row.texts > 1:
            return False
        sums = {at: total for at, total in enumerate(self._end.sums) if self._end.counts[at] > 1}
        shares = [amount / sums[at] for at, amount in _amounts(row).items() if sums.get(at)]
        most = float("inf") if self._is_edge(row) else 1 + _ABOUT
        is_last = row is self._last and not is_filled
        return is_last or any(1 - _ABOUT <= share <= most for share in shares)

    def _is_filled(self, row: Row) -> bool:
        return self._is_list or row.texts > 1

    def _is_edge(self, row: Row) -> bool:
        return row.is_first or row is self._last

    def _is_bare_sum(self, row: Row) -> bool:
        """AutoSum leaves no label, so only the sum of three rows or more will do."""
        return not row.texts and any(
            amount and row.counts[at] > 3 and abs(row.sums[at] - 2 * amount) <= self._slack(at)
            for at, amount in _amounts(row).items()
        )


def _amounts(row: Row) -> dict[int, float]:
    """By column, without those that add up by chance: zeros, and the 3 that follows 1 and 2."""
    found = {at: amount for at, amount in enumerate(row.amounts) if amount is not None}
    telling = {
        at: amount
        for at, amount in found.items()
        if amount and not (amount == 3 == row.sums[at] and row.counts[at] in (2, 3))
    }
    return telling or found
