"""Hold a strategy's rows against the exact ones, and say why each difference came about."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_ranks import LeaderRanks, LocalRanks
from sqltopn.mapreduce.method import WrongKey
from sqltopn.mapreduce.strategies import METHODS
from sqltopn.model.jobs import Difference, JobResult, Verdict
from sqltopn.model.numbers import Number, ordinal, plain_number
from sqltopn.model.options import Strategy
from sqltopn.model.question import Question
from sqltopn.runtime.engine import Row
from sqltopn.values.text import WHITESPACE


@dataclass(frozen=True)
class Judge:
    """Judge results by the `exact` rows. A row has a rank, a key, a value, and further columns.

    There are no `ranks` for a question that only exact strategies can answer.
    """

    question: Question
    exact: list[Row]
    ranks: LeaderRanks | None

    def verdict(self, job: Job, result: JobResult) -> Verdict:
        """Say whether a run was right, and explain each key that is not."""
        rows, method = result.ranking.relation.rows(), METHODS[result.strategy]
        if method.own_map:  # The original jobs do not trim their keys, which we count as no fault.
            rows = [(rank, key.strip(WHITESPACE), value) for rank, key, value in rows]
        matches = list(map(self._judged, rows)) == list(map(self._judged, self.exact))
        leaders_found = set(map(self._key, rows)).intersection(map(self._key, self.exact))
        return Verdict(
            sends=method.sends.format(keep=job.keep, n=self.question.limit),
            rows=rows,
            matches=matches,
            recall=len(leaders_found) / len(self.exact) if self.exact else 1.0,
            differences=[] if matches else list(self._differences(job, result, rows)),
            strategy=result.strategy,
            counters=result.counters,
            seconds=result.seconds,
            notes=result.notes,
            bounds=result.bounds,
            keep=job.keep if method.budgets else None,  # Only some strategies take --keep.
        )

    def failed(self, strategy: Strategy, cause: str) -> Verdict:
        """Give the verdict on a job that stopped with an error."""
        missing = [
            Difference(self._key(row), "missing", None, "is missing because the job failed")
            for row in self.exact
        ]
        return Verdict("nothing", [], False, 0.0, missing, strategy=strategy, notes=(cause,))

    def _differences(self, job: Job, result: JobResult, rows: list[Row]) -> Iterator[Difference]:
        """Yield the true leaders that are missing, and then each of the rows that is wrong."""
        method, ranks = METHODS[result.strategy], self.ranks.by_key(job) if self.ranks else {}

        def cause(key: Row, fault: str, shown: Number | None) -> str:
            if fault == "overcounted" and method.inflation:
                return method.inflation
            own_ranks = ranks.get(key, LocalRanks())
            return method.explain(WrongKey(key, fault, shown or 0, own_ranks, job, result))

        truth = {self._key(row): (index, row) for index, row in enumerate(self.exact)}
        found = set(map(self._key, rows))
        for key, (_, row) in truth.items():
            if key not in found:
                why = cause(key, "missing", self._value(rows[-1]) if rows else 0)
                yield Difference(key, "missing", None, f"is {ordinal(row[0])} overall, but {why}")

        seen = set()
        for index, row in enumerate(rows):
            key, value = self._key(row), self._value(row)
            true_index, true_row = truth.get(key, (None, row))
            if key in seen:
                why = cause(key, "repeated", value)
                yield Difference(key, "repeated", index, f"is printed again, since {why}")
            elif true_index is None:
                reason = "got in only because true leaders were lost"
                if method.inflation and self._sort_key(row) <= self._sort_key(self.exact[-1]):
                    reason = f"got in on too high a value: {method.inflation}"
                yield Difference(key, "intruding", index, reason)
            elif value != (true_value := self._value(true_row)):
                fault = "overcounted" if _is_more(value, true_value) else "undercounted"
                amounts = f"has {_spelled(value)} in place of {_spelled(true_value)}"
                yield Difference(key, fault, index, f"{amounts}: {cause(key, fault, value)}")
            elif index != true_index:
                places = f"{ordinal(index + 1)}, not {ordinal(true_index + 1)}"
                reason = f"has the right value, but is {places}, because other keys are wrong"
                yield Difference(key, "misplaced", index, reason)
            elif self._judged(row) != self._judged(true_row):
                why = cause(key, "undercounted", value)
                reason = f"has the right value, but its further columns lack rows: {why}"
                yield Difference(key, "undercounted", index, reason)
            seen.add(key)

    def _sort_key(self, row: Row) -> Row:
        """Return what is smaller for a row that ranks higher. Missing cells rank last."""
        value, key = self._value(row), () if self.question.ties else self._key(row)
        return value is None, -(value or 0), *((cell is None, cell or "") for cell in key)

    def _key(self, row: Row) -> Row:
        return row[self.question.layout.keys]

    def _value(self, row: Row) -> Any:
        return row[self.question.layout.value]

    def _judged(self, row: Row) -> Row:
        """Return the key, the value and the columns of --with. Shares are floats, so left out."""
        return row[1 : self.question.layout.extras.stop]


def _is_more(value: Number | None, true_value: Number | None) -> bool:
    """Compare two different values. No value counts as just under 0."""
    return (value or 0, value is not None) > (true_value or 0, true_value is not None)


def _spelled(value: Number | None) -> str:
    return "no value" if value is None else plain_number(value, ",")
