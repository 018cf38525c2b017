"""Which labelled rows are totals. Total is also a brand and a word, so they must add up."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from math import isclose
from typing import NamedTuple

from sqltopn.values.labels import (
    BARE_LABEL,
    EDGE_ROWS,
    GROUP_LABEL,
    LAST_ROWS,
    SUFFIXED_LABEL,
    SURE_LABEL,
)

# A total may be so far off its group because of rounding, and off all rows if it is out of date.
_ROUNDED, _OUTDATED = 0.005, 0.05


class Row(NamedTuple):
    """A labelled row, the first or one of the last. Its lists go by the columns of numbers."""

    number: int
    label: str | None
    # How many of its cells are neither numbers nor missing.
    texts: int
    amounts: Sequence[float | None]
    # Of the unlabelled amounts from the start down to this row.
    sums: Sequence[float]
    counts: Sequence[int]
    # If its amount is the sum of the rows from some other one down to it: the row above that.
    run_after: int | None = None
    is_first: bool = False

    @property
    def is_half(self) -> bool:
        """Of the sum above it."""
        return any(
            isclose(2 * (n or 0), sum_) and n
            for n, sum_ in zip(self.amounts, self.sums, strict=True)
        )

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
    # Rows that claim to be totals, but cannot be shown to be.
    doubtful: Collection[int]
    # Those of them that are the sum of several rows, perhaps by chance.
    adding_up: Collection[int]
    # Rows that follow a total and belong to none, such as `Net profit`.
    summaries: Collection[int]
    # The rows that are hard to take for data, and those of them that are no totals.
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
        claims = self._claims(runs)
        totals = {number: runs[number] for number in claims if number in runs}
        ends = [row for row in (self._rows[0], self._last) if not row.texts]
        totals |= {row.number: self._whole for row in ends if self._is_bare_sum(row)}
        summaries = self._add_other_totals(claims, totals)
        summaries += self._below_the_last(totals)
        doubtful = claims - totals.keys()
        adding_up = {number for number in doubtful & runs.keys() if runs[number].size > 1}
        likely = self._likely(totals) | adding_up
        unexplained = (claims | likely) - totals.keys()
        return Verdict(totals, doubtful, adding_up, summaries, likely, unexplained)

    def _likely(self, totals: dict[int, Run]) -> set[int]:
        """The rows to try again as the only labelled ones."""
        sure = {row.number for row in self._labelled if self._is_sure(row)}
        at_ends = {
            row.number
            for row in self._rows
            if (self._is_at_an_end(row) and _is_plainly_labelled(row))
            or (row is self._last and row.label)
            or (not row.texts and (row.is_first or row is self._last))
        }
        return (sure or at_ends) | {number for number, run in totals.items() if run.size > 1}

    def _claims(self, runs: dict[int, Run]) -> set[int]:
        """The labelled rows that cannot pass for data: by their label, or since they fit a sum."""
        fitting = {row.number for row in self._labelled if self._fits(row, runs)}
        # Among many rows, some add up by chance. Those of one label vote, and products together.
        votes = Counter[str | None]()
        for row in self._labelled:
            for voter in {row.label, row.label if _is_plainly_labelled(row) else None}:
                votes[voter] += 1 if row.number in fitting else -1

        def is_elected(row: Row) -> bool:
            if _is(SURE_LABEL, row) and not self._is_list:
                return votes[row.label] >= 0
            if self._is_filled(row) and not self._is_list:
                return len(fitting) == len(self._labelled)
            is_outvoted = votes[row.label] <= 0 or (self._is_product(row) and votes[None] < 0)
            return row.number in fitting and not is_outvoted

        return {row.number for row in self._labelled if self._is_sure(row) or is_elected(row)}

    def _fits(self, row: Row, runs: dict[int, Run]) -> bool:
        """Whether it is about the sum of several rows, or repeats a single one as a total would."""
        run = runs.get(row.number)
        if self._is_list:
            return bool(run and run.size > 1 and row in (self._rows[0], self._last))
        if run and run.size == 1 and not self._is_filled(row):
            return _is(BARE_LABEL, row) or len(runs) > 1
        if self._is_filled(row) and self._is_product(row):
            return bool(run and run.size > 1)
        run = run or self._run_of(row, _ROUNDED)
        return bool(run and run.size > 1) or self._is_near_all(row, 1 + _OUTDATED)

    def _add_other_totals(self, claims: set[int], totals: dict[int, Run]) -> list[int]:
        """Totals show that other labelled rows are no data. It gives the rows that those skip."""
        found, skipped = list(totals.values()), list[int]()
        # If north Total is a total, then south Total is no product.
        has_groups = any(r.number in totals and self._is_product(r) for r in self._labelled)
        above = dict(pairwise(row.number for row in reversed(self._labelled)))
        for row in self._labelled:
            is_passed_over = any(run.after < row.number < run.before for run in found)
            if row.number in totals:
                if len(totals) == 1 and _is(SUFFIXED_LABEL, row) and self._is_product(row):
                    del totals[row.number]  # On its own, it may add up by chance.
                continue
            is_suspect = is_passed_over or (has_groups and not self._is_filled(row))
            if is_suspect and any(row.amounts):
                claims.add(row.number)
            is_of_group = is_suspect or re.search(GROUP_LABEL, row.label or "")
            if row.number in claims and is_of_group and row.run_after is not None:
                totals[row.number] = Run(1, row.run_after, row.number)
                loose = range(above.get(row.number, row.number) + 1, row.run_after + 1)
                skipped += loose if not is_passed_over and len(loose) < EDGE_ROWS else []
        return skipped

    def _below_the_last(self, totals: dict[int, Run]) -> list[int]:
        """If totals follow their groups. Far above the end, only a sure label makes one."""
        last = max(totals, default=0)
        if not last or totals[last].before != last:
            return []
        below = [row for row in self._rows if row.number > last]
        if len(below) >= EDGE_ROWS:
            if not any(self._is_sure(row) for row in self._labelled if row.number in totals):
                totals.clear()
            return []
        # Rows above a total that is off are its group.
        start = max((row.number for row in below if row.label), default=last)
        return [row.number for row in below if row.number > start and not self._is_filled(row)]

    def _run_of(self, row: Row, leeway: float = 0) -> Run | None:
        """Rates do not add up, so one column will do. The total of one row must be its copy."""
        # The cells of a short row may have slipped to the left.
        may_slip = self._is_sure(row) and (row.number in self._short or row.amounts[-1] is None)
        runs = [
            max(
                (
                    run
                    for column in (range(len(row.sums)) if may_slip else [at])
                    for run in self._runs_with_sum(amount, leeway, row, column)
                ),
                default=None,
            )
            for at, amount in _amounts(row).items()
        ]
        longest = max(filter(None, runs), default=None)
        return longest if longest and (longest.size > 1 or all(runs)) else None

    def _runs_with_sum(self, amount: float, leeway: float, row: Row, at: int) -> Iterator[Run]:
        here, count, bounds = row.sums[at], row.counts[at], self._bounds[at]
        slack = self._slack(at) + abs(amount) * leeway

        def bounds_at(total: float) -> Sequence[tuple[float, int, int]]:
            low = bisect_left(bounds, (total - slack,))
            return bounds[low : bisect_right(bounds, (total + slack,))]

        for _, before, number in bounds_at(here - amount):
            if number < row.number:
                yield Run(count - before, number, row.number)
        if self._labelled[0].is_first:  # A pivot table has its totals above their groups.
            for _, after, number in bounds_at(here + amount):
                if number > row.number:
                    yield Run(after - count, row.number, number + 1)
        if count < self._end.counts[at] and abs(amount - self._end.sums[at]) <= slack:
            yield self._whole._replace(size=self._end.counts[at])

    @property
    def _whole(self) -> Run:
        return Run(max(self._end.counts), 0, self._end.number + 1)

    def _slack(self, at: int) -> float:
        """The sums are floating numbers."""
        return 1e-6 + 1e-12 * max(-self._bounds[at][0][0], self._bounds[at][-1][0])

    def _is_sure(self, row: Row) -> bool:
        """Whether it cannot pass for data without a word, whatever the other labelled rows are."""
        if row.number in self._short:
            return True
        if not self._is_filled(row) and (
            _is(SURE_LABEL, row) or (_is(BARE_LABEL, row) and row is self._last)
        ):
            return True
        is_telling = _is(SURE_LABEL, row) or (_is(BARE_LABEL, row) and row.texts < 2)
        return is_telling and self._is_at_an_end(row) and self._is_near_all(row, float("inf"))

    def _is_at_an_end(self, row: Row) -> bool:
        return row.is_first or self._end.number - row.number < (1 if self._is_list else LAST_ROWS)

    def _is_near_all(self, row: Row, most: float) -> bool:
        """Whether it is from almost the sum of all rows to `most` times that."""
        sums = {at: total for at, total in enumerate(self._end.sums) if self._end.counts[at] > 1}
        shares = (amount / sums[at] for at, amount in _amounts(row).items() if sums.get(at))
        return any(1 - _OUTDATED <= share <= most for share in shares)

    def _is_filled(self, row: Row) -> bool:
        return self._is_list or row.texts > 1

    def _is_product(self, row: Row) -> bool:
        """Whether its label could be a product's name."""
        return not _is_plainly_labelled(row) and row.number not in self._short

    def _is_bare_sum(self, row: Row) -> bool:
        """AutoSum leaves no label, so only the sum of three rows or more will do."""
        sums, counts = self._end.sums, self._end.counts
        return any(
            amount and counts[at] > 3 and abs(sums[at] - 2 * amount) <= self._slack(at)
            for at, amount in _amounts(row).items()
        )


def _is(label: str, row: Row) -> bool:
    return bool(re.fullmatch(label, row.label or ""))


def _is_plainly_labelled(row: Row) -> bool:
    return _is(SURE_LABEL, row) or _is(BARE_LABEL, row)


def _amounts(row: Row) -> dict[int, float]:
    """By column, without those that add up by chance: zeros, and the 3 that follows 1 and 2."""
    found = {at: amount for at, amount in enumerate(row.amounts) if amount is not None}
    telling = {
        at: amount
        for at, amount in found.items()
        if amount and not (amount == 3 == row.sums[at] and row.counts[at] in (2, 3))
    }
    return telling or found
