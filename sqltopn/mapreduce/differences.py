"""Hold a strategy's rows against the exact ones, and say why each difference came about."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.method import Doubt
from sqltopn.mapreduce.standings import Standing
from sqltopn.mapreduce.strategies import METHODS
from sqltopn.model.jobs import Difference, JobResult, Verdict
from sqltopn.model.numbers import Number, ordinal, plain_number
from sqltopn.model.options import Strategy
from sqltopn.model.question import Question
from sqltopn.runtime.engine import Row
from sqltopn.values.text import WHITESPACE


@dataclass
class Judge:
    job: Job
    exact: list[Row]
    standings: dict[Row, Standing]

    def verdict(self, result: JobResult) -> Verdict:
        rows, end = result.ranking.relation.rows(), self._judged_columns
        # Keys from raw lines keep their spaces; that is no fault.
        if METHODS[result.strategy].own_job:
            rows = [(rank, key.strip(WHITESPACE), value) for rank, key, value in rows]
        differences = list(self._differences(result, rows))
        missing = sum(difference.fault == "missing" for difference in differences)
        return Verdict(
            result.strategy,
            self._sends(result.strategy),
            rows,
            [row[1:end] for row in rows] == [row[1:end] for row in self.exact],
            (len(self.exact) - missing) / len(self.exact) if self.exact else 1.0,
            differences,
            result.counters,
            result.seconds,
            result.notes,
            result.bounds,
        )

    def failed(self, strategy: Strategy, cause: str) -> Verdict:
        keys = [row[1 : self._value_at] for row in self.exact]
        missing = [
            Difference(key, "missing", None, "is missing because the job failed") for key in keys
        ]
        return Verdict(strategy, self._sends(strategy), [], False, 0.0, missing, notes=(cause,))

    def _sends(self, strategy: Strategy) -> str:
        return METHODS[strategy].sends.format(keep=self.job.keep, n=self._question.limit)

    def _differences(self, result: JobResult, rows: list[Row]) -> Iterator[Difference]:
        value_at, end, method = self._value_at, self._judged_columns, METHODS[result.strategy]

        def cause(key: Row, fault: str, shown: Number | None) -> str:
            if fault == "overcounted" and method.inflation:
                return method.inflation
            doubt = Doubt(
                key, fault, shown or 0, self.standings.get(key, Standing()), self.job, result
            )
            return method.explain(doubt)

        truth = {row[1:value_at]: (index, row) for index, row in enumerate(self.exact)}
        found = {row[1:value_at] for row in rows}
        for key, (_, row) in truth.items():
            if key not in found:
                why = cause(key, "missing", rows[-1][value_at] if rows else 0)
                yield Difference(key, "missing", None, f"is {ordinal(row[0])} overall, but {why}")

        seen = set()
        for index, row in enumerate(rows):
            key, value = row[1:value_at], row[value_at]
            true_index, true_row = truth.get(key, (None, row))
            if key in seen:
                fault = "repeated"
                reason = f"is printed again, since {cause(key, fault, value)}"
            elif true_index is None:
                fault, reason = "intruding", "got in only because true leaders were lost"
                if method.inflation and self._would_lead(row):
                    reason = f"got in on too high a value: {method.inflation}"
            elif value != true_row[value_at]:
                has, should = value or 0, true_row[value_at] or 0
                is_over = has > should or (has == should and value is not None)
                fault = "overcounted" if is_over else "undercounted"
                amounts = f"has {_spelled(value)} in place of {_spelled(true_row[value_at])}"
                reason = f"{amounts}: {cause(key, fault, value)}"
            elif index != true_index:
                fault = "misplaced"
                places = f"{ordinal(index + 1)}, not {ordinal(true_index + 1)}"
                reason = f"has the right value, but is {places}, because other keys are wrong"
            elif row[value_at:end] != true_row[value_at:end]:
                fault = "undercounted"
                why = cause(key, fault, value)
                reason = f"has the right value, but its --with columns lack rows: {why}"
            else:
                fault = ""
            if fault:
                yield Difference(key, fault, index, reason)
            seen.add(key)

    def _would_lead(self, row: Row) -> bool:
        """Whether a key would be in the exact ranking if it really had this value."""

        def order(of: Row) -> Row:
            value, key = of[self._value_at], () if self._question.ties else of[1 : self._value_at]
            return value is None, -(value or 0), *((cell is None, cell or "") for cell in key)

        return bool(self.exact) and order(row) <= order(self.exact[-1])

    @property
    def _question(self) -> Question:
        return self.job.plan.question

    @property
    def _value_at(self) -> int:
        return len(self._question.keys) + 1

    @property
    def _judged_columns(self) -> int:
        """Shares are floating, so they are left out."""
        return self._value_at + 1 + len(self._question.with_)


def _spelled(value: Number | None) -> str:
    return "no value" if value is None else plain_number(value, ",")
