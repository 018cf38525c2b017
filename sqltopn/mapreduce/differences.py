"""Hold a strategy's rows against the exact ones, and say why each difference came about."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqltopn.input.values.text import WHITESPACE
from sqltopn.mapreduce.standings import Standing
from sqltopn.model.jobs import Difference, JobResult, Verdict
from sqltopn.model.numbers import Number, ordinal, plain_number, plural
from sqltopn.model.options import Strategy
from sqltopn.model.question import Question
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Row


@dataclass
class Judge:
    """`keep` is what each split of local-top sends."""

    schema: Schema
    question: Question
    exact: list[Row]
    standings: dict[Row, Standing]
    keep: int

    def verdict(self, result: JobResult) -> Verdict:
        rows, end = result.ranking.relation.rows(), self._judged_columns
        # Its ids keep their leading space; that is no fault.
        if result.strategy is Strategy.ARTICLE:
            rows = [(rank, key.strip(WHITESPACE), value) for rank, key, value in rows]
        differences = list(self._differences(result, rows))
        missing = sum(difference.fault == "missing" for difference in differences)
        return Verdict(
            result.strategy,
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
        keys = [row[1 : len(self.question.keys) + 1] for row in self.exact]
        missing = [
            Difference(key, "missing", None, "is missing because the job failed") for key in keys
        ]
        return Verdict(strategy, [], False, 0.0, missing, notes=(cause,))

    def _differences(self, result: JobResult, rows: list[Row]) -> Iterator[Difference]:
        value_at, end = len(self.question.keys) + 1, self._judged_columns
        truth = {row[1:value_at]: (index, row) for index, row in enumerate(self.exact)}
        found = {row[1:value_at] for row in rows}
        for key, (_, row) in truth.items():
            if key not in found:
                cause = self._cause(result, key, (rows[-1][value_at] if rows else 0) or 0)
                yield Difference(key, "missing", None, f"is {ordinal(row[0])} overall, but {cause}")

        seen = set()
        for index, row in enumerate(rows):
            key, value = row[1:value_at], row[value_at]
            true_index, true_row = truth.get(key, (None, row))
            if key in seen:
                fault, reason = "repeated", f"is printed again, since {self._unsummed}"
            elif true_index is None:
                fault = "intruding"
                reason = "got in only because true leaders were lost"
            elif value != true_row[value_at]:
                has, should = value or 0, true_row[value_at] or 0
                fault = "overcounted" if has > should else "undercounted"
                amounts = f"has {plain_number(has, ',')} in place of {plain_number(should, ',')}"
                reason = f"{amounts}: {self._cause(result, key, has)}"
            elif index != true_index:
                fault = "misplaced"
                places = f"{ordinal(index + 1)}, not {ordinal(true_index + 1)}"
                reason = f"has the right value, but is {places}, because other keys are wrong"
            elif row[value_at:end] != true_row[value_at:end]:
                fault = "undercounted"
                cause = self._cause(result, key, value or 0)
                reason = f"has the right value, but its --with columns lack rows: {cause}"
            else:
                fault = ""
            if fault:
                yield Difference(key, fault, index, reason)
            seen.add(key)

    @property
    def _judged_columns(self) -> int:
        """Shares are floating, so they are left out."""
        return len(self.question.keys) + 2 + len(self.question.with_)

    @property
    def _unsummed(self) -> str:
        if self.schema.is_list:
            return "the job never adds up a word's lines"
        return "the job adds only the partial counts that happen to arrive together"

    def _cause(self, result: JobResult, key: Row, shown: Number) -> str:
        """Why the key has no more than `shown`."""
        strategy, standing = result.strategy, self.standings.get(key)
        if strategy.exact or standing is None:
            return "this strategy should be exact, so please report it"
        if strategy is Strategy.ARTICLE and self.schema.is_list:
            skipped = ", and skips those that are not word<TAB>count" if result.notes else ""
            return self._unsummed + skipped
        if f'"{key[0]}"' in result.sent:
            return "the job does not unquote it"
        senders, keep = standing.senders, self.keep
        if strategy is Strategy.ARTICLE:
            sent = result.sent.get(key[0], [])
            senders, keep = len(sent), self.question.limit
            if len(sent) > 1 and sum(sent) > shown:
                return f"the merge did not add its {len(sent):,} partial counts"
        if not senders and standing.best > keep:
            return f"was never better than {ordinal(standing.best)} in a split"
        if not senders:
            return "the combiners dropped it as a tie, or did not read its lines"
        if senders < standing.holders:
            return f"only {senders:,} of its {plural(standing.holders, 'split')} sent it"
        if strategy is Strategy.ARTICLE:
            return "the job drops equal counts, and lines that it cannot split"
        return "was pushed out by keys whose negative values were held back"
