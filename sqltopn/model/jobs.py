"""Define the results of a map-reduce job, and of a comparison of strategies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from sqltopn.model.account import Account
from sqltopn.model.numbers import Number, plain_number, plural, rounded
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.model.results import Coverage, Ranking, RankingFacts, Role
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, unique_names


def on_too_few_splits(filled: int, options: JobOptions) -> str:
    """Warn if fewer than two splits are `filled` with rows that count; otherwise return ""."""
    if filled > 1:
        return ""
    cause = "all rows that count are in one split" if filled else "no row counts"
    more_would_help = filled and options.splits in (None, 1)
    advice = "; --splits N deals them to N" if more_would_help else ""
    return f"{cause}, so this shows nothing about partitions{advice}"


def describe_splits(splits: int, files: int, options: JobOptions) -> str:
    """Say how a job's splits were made, such as "3 splits, one for each file"."""
    if splits == 1:
        return "1 split"
    if options.splits:
        return f"{splits:,} splits of rows dealt in turn, as if routed by hash"
    if splits == files:
        return f"{splits:,} splits, one for each file"
    return f"{splits:,} splits of consecutive rows, cut from {plural(files, 'file')} by size"


@dataclass
class Counters:
    """How many records and bytes passed between the stages of a job."""

    splits: int = 0
    rounds: int = 0
    map_input_records: int = 0
    map_output_records: int = 0
    combine_output_records: int = 0
    shuffled_records: int = 0
    shuffled_bytes: int = 0
    reduce_output_records: int = 0


@dataclass(frozen=True)
class Bounds:
    """How wrong the result of local-top can be.

    `upper` has the largest value that each row may really have, and `error_bound` is the largest
    that a key which no split sent may have. With negative values there are no bounds, so they are
    None. The result is `proven` if the bounds show that it is exact.
    """

    upper: list[Number | None]
    error_bound: Number | None
    proven: bool

    def __str__(self) -> str:
        if self.error_bound is None:
            return "with negative values there are no bounds on its error"
        if self.proven:
            return "its bounds prove this result exact"
        return f"a key that no split sent may have up to {plain_number(self.error_bound, ',')}"

    @staticmethod
    def column_beside(columns: list[str]) -> str:
        """Return a name for the upper bounds that none of the columns has."""
        return unique_names([*columns, "upper_bound"])[-1]

    def added_to(self, ranking: Ranking) -> Ranking:
        """Return the ranking with the upper bounds as its last column."""
        rows, columns = ranking.relation, ranking.question.columns
        kind = rows.types()[columns[ranking.question.layout.value]]
        numbers = ", ".join("NULL" if n is None else f"'{plain_number(n)}'" for n in self.upper)
        upper = f"CAST(unnest([{numbers}]) AS {kind}) AS {identifier(self.column_beside(columns))}"
        joined = f"FROM ({rows.sql}) POSITIONAL JOIN (SELECT {upper})"
        return replace(ranking, relation=Relation(rows.engine, joined))


@dataclass(frozen=True, kw_only=True)
class Run:
    """What one run of a strategy cost, and what it says of its own answer."""

    strategy: Strategy
    counters: Counters = field(default_factory=Counters)
    seconds: float = field(default=0.0, compare=False)
    notes: tuple[str, ...] = ()
    bounds: Bounds | None = None


@dataclass(frozen=True)
class JobResult(Run):
    """The ranking that one strategy found. Unless that is exact, `warning` says how it can err."""

    ranking: Ranking
    warning: str
    # For the original order job: the partial counts that reached its reducer, by product.
    sent: Mapping[str, list[int]]

    @property
    def labelled(self) -> Ranking:
        """Return the ranking, with a caveat unless it is known to be exact."""
        if self.strategy.exact or (self.bounds and self.bounds.proven):
            return self.ranking
        # Drop the totals, so that no footer works out a share from values that may be wrong.
        whole = replace(self.ranking.whole, total=None, records=0)
        caveat = f"Not exact: computed by {self.strategy}."
        return replace(self.ranking, whole=whole, shown=Coverage(), caveat=caveat)


@dataclass(frozen=True)
class Difference:
    """A key that a strategy got wrong. `row` is its index in that strategy's rows, if any."""

    key: Row
    fault: str
    row: int | None
    reason: str


@dataclass(frozen=True)
class Verdict(Run):
    """One strategy, held against the exact ranking. A job that failed has only a note.

    `sends` says what each split sends. If it takes --keep, it was judged at the budget `keep`,
    and its `trials` are the verdicts at that and other budgets, in rising order.
    """

    sends: str
    rows: list[Row]
    matches: bool
    recall: float
    differences: list[Difference] = field(default_factory=list)
    keep: int | None = None
    trials: list["Verdict"] = field(default_factory=list)
    # For local-top: the trial with as many keys as Elasticsearch asks each shard for by default.
    elasticsearch: "Verdict | None" = None

    @property
    def budget(self) -> "Verdict | None":
        """Return the trial with the smallest budget that is right."""
        return next((trial for trial in self.trials if trial.matches), None)


@dataclass(frozen=True)
class ComparisonResult:
    """The exact ranking, and a verdict on each strategy.

    `facts` are those of the exact ranking, and `types` those of the columns of all rankings.
    `smallest_keep` is the smallest budget at which local-top is right.
    `splits` says how many splits there were, and how they were made.
    `split_warning` is empty unless too few of them have rows for a comparison to show anything.
    `left_out` has the reason of each strategy that `all` could not run.
    `references` have what exact strategies send, to draw beside the others' trials.
    """

    facts: RankingFacts
    types: dict[str, str]
    exact: list[Row]
    verdicts: list[Verdict]
    smallest_keep: int | None
    splits: str
    account: Account
    split_warning: str
    left_out: dict[Strategy, str]
    references: dict[Strategy, Counters]

    @property
    def question(self) -> Question:
        return self.facts.question

    @property
    def notices(self) -> tuple[str, ...]:
        """Return the notices for the user, with a warning if there was only one split."""
        return tuple(filter(None, [*self.facts.notices, *self.omissions, self.split_warning]))

    @property
    def omissions(self) -> list[str]:
        """Say which strategies were left out, in one notice for each reason."""
        names: dict[str, list[str]] = {}
        for strategy, reason in self.left_out.items():
            names.setdefault(reason, []).append(strategy)
        return [f"left out {', '.join(some)}: {reason}" for reason, some in names.items()]

    @property
    def matches(self) -> bool:
        return all(verdict.matches for verdict in self.verdicts)

    def rounded(self, places: int | None) -> "ComparisonResult":
        """Round the values of all rankings, now that they have been compared."""

        def round_all(rows: list[Row]) -> list[Row]:
            return [tuple(map(round_cell, self.facts.roles, row)) for row in rows]

        def round_cell(role: Role, cell: Any) -> Any:
            is_value = role in (Role.NUMBER, Role.AVERAGE) and isinstance(cell, Decimal | float)
            return type(cell)(rounded(cell, places)) if is_value else cell

        if places is None:
            return self
        return replace(
            self,
            facts=replace(self.facts, question=replace(self.question, round=places)),
            exact=round_all(self.exact),
            verdicts=[replace(verdict, rows=round_all(verdict.rows)) for verdict in self.verdicts],
        )

    def as_relation(self, engine: Engine) -> Relation:
        """Put all rankings in one table. A missing key gets a row with no rank or value."""
        *names, strategy, fault, reason = unique_names([*self.types, "strategy", "fault", "reason"])
        rows = [("exact", *row, None, None) for row in self.exact]
        for verdict in self.verdicts:
            faults = {d.row: (d.fault, d.reason) for d in verdict.differences}
            name = str(verdict.strategy)
            for at, row in enumerate(verdict.rows):
                rows.append((name, *row, *faults.get(at, (None, None))))
            for lost in verdict.differences:
                if lost.row is None:
                    no_values = [None] * (len(names) - len(lost.key) - 1)
                    rows.append((name, None, *lost.key, *no_values, lost.fault, lost.reason))
        types = {strategy: "VARCHAR", **self.types, fault: "VARCHAR", reason: "VARCHAR"}
        return Relation.of_rows(engine, types, rows)
