"""Hold a strategy's rows against the exact ones, and say why each difference came about."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqltopn.mapreduce.standings import Standing
from sqltopn.options import Kind, Strategy
from sqltopn.question import Question
from sqltopn.results import Difference, JobResult, Row, Verdict, plain_number, plural
from sqltopn.tables.records import WHITESPACE


def ordinal(number: int) -> str:
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{suffix}"


@dataclass
class Judge:
    """`keep` is what each split of local-top sends."""

    kind: Kind
    question: Question
    exact: list[Row]
    standings: dict[Row, Standing]
    keep: int

    def verdict(self, result: JobResult) -> Verdict:
        size = len(self.question.keys)
        rows = result.ranking.relation.rows()
        if (
            result.strategy is Strategy.ARTICLE
        ):  # Its ids keep their leading space; that is no fault.
            rows = [(rank, key.strip(WHITESPACE), value) for rank, key, value in rows]
        differences = list(self._differences(result.strategy, rows))
        missing = sum(difference.fault == "missing" for difference in differences)
        return Verdict(
            result.strategy,
            rows,
            [row[1 : size + 2] for row in rows] == [row[1 : size + 2] for row in self.exact],
            (len(self.exact) - missing) / len(self.exact) if self.exact else 1.0,
            differences,
            result.counters,
            result.seconds,
            result.notes,
            result.bounds,
        )

    def _differences(self, strategy: Strategy, rows: list[Row]) -> Iterator[Difference]:
        value_at = len(self.question.keys) + 1
        truth = {row[1:value_at]: (index, row) for index, row in enumerate(self.exact)}
        found = {row[1:value_at] for row in rows}
        for key, (_, row) in truth.items():
            if key not in found:
                cause = self._cause(strategy, key, missing=True)
                yield Difference(key, "missing", None, f"is {ordinal(row[0])} overall, but {cause}")

        seen = set()
        for index, row in enumerate(rows):
            key, value = row[1:value_at], row[value_at]
            true_index, true_row = truth.get(key, (None, row))
            if key in seen:
                fault, reason = "repeated", f"is printed again, since {self._unsummed}"
            elif true_index is None:
                fault = "intruding"
                reason = (
                    f"is not in the true top {self.question.n:,}; the job's wrong totals let it in"
                )
            elif value != true_row[value_at]:
                has, should = value or 0, true_row[value_at] or 0
                fault = "overcounted" if has > should else "undercounted"
                amounts = f"has {plain_number(has, ',')} in place of {plain_number(should, ',')}"
                reason = f"{amounts}: {self._cause(strategy, key, missing=False)}"
            elif index != true_index:
                fault = "misplaced"
                reason = f"has the right value, but is {ordinal(index + 1)}, not {ordinal(true_index + 1)}, because other keys are wrong"
            else:
                fault = ""
            if fault:
                yield Difference(key, fault, index, reason)
            seen.add(key)

    @property
    def _unsummed(self) -> str:
        if self.kind is Kind.WORDS:
            return "the job never adds up a word's lines"
        return "the job adds only the partial counts that happen to arrive together"

    def _cause(self, strategy: Strategy, key: Row, missing: bool) -> str:
        standing = self.standings.get(key)
        if strategy.exact or standing is None:
            return "this strategy should be exact, so please report it"
        if strategy is Strategy.ARTICLE and self.kind is Kind.WORDS:
            return self._unsummed
        keep = self.keep if strategy is Strategy.LOCAL_TOP else self.question.n
        if standing.best > keep and missing:
            return f"was never better than {ordinal(standing.best)} in a split"
        if strategy is Strategy.ARTICLE:
            return "its partial counts were cut off, dropped as ties or never added up"
        if standing.senders == standing.holders:
            return "was pushed out by keys whose negative values were held back"
        return f"only {standing.senders:,} of the {plural(standing.holders, 'split')} that hold it sent it"
