"""Results: rows that are still inside DuckDB, and the facts about them."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from typing import NamedTuple

from sqltopn.model.account import Account
from sqltopn.model.numbers import EXACT, Number, plural
from sqltopn.model.periods import Period
from sqltopn.model.question import Question
from sqltopn.model.schema import Schema
from sqltopn.runtime.relation import Relation


@dataclass(frozen=True)
class Rows:
    """Any result. One that `is_list` is written so that it reads back as a list of that kind."""

    relation: Relation
    is_list: bool = False
    # If so, its decimals show all their places.
    is_rounded: bool = False
    # The columns of text that hold only numbers or dates in plain notation.
    plain: frozenset[str] = frozenset()
    # What was skipped to get them, for the formats that have a place to say so.
    notices: tuple[str, ...] = ()


class Role(Enum):
    """What a column of a ranking is, for showing it to people."""

    RANK = auto()
    TEXT = auto()
    NUMBER = auto()
    AVERAGE = auto()
    SHARE = auto()
    CHANGE = auto()
    # The change as a fraction of the previous value. Only formats for people add it.
    GROWTH = auto()
    EARLIER_RANK = auto()


def fraction_of(change: str, previous: str) -> str:
    """Return SQL for a GROWTH. A previous value that is only noise around zero gives none."""
    change, previous = (f"CAST({column} AS DOUBLE)" for column in (change, previous))
    return f"if({previous} > abs({change}) * 1e-9, {change} / {previous}, NULL)"


@dataclass(frozen=True)
class Coverage:
    """Some rows, those of them that --where kept, and their total if the measure has one.

    Each kept row is one of the `records`, or under --split one for each item.
    """

    rows: int = 0
    matched: int = 0
    total: Number | None = None
    records: int = 0
    # The rows that --where could neither keep nor rule out, by the column that they lack.
    lacking: Counter[str] = field(default_factory=Counter, hash=False)

    def __add__(self, other: "Coverage") -> "Coverage":
        known = self.total is not None or other.total is not None
        total = EXACT.add(self.total or 0, other.total or 0) if known else None
        return Coverage(
            self.rows + other.rows,
            self.matched + other.matched,
            total,
            self.records + other.records,
            self.lacking + other.lacking,
        )


class Span(NamedTuple):
    """The dates that --last stands for, or those before them.

    If the rows end within its last period, `incomplete` says what period that is, such as "week".
    """

    first: str
    last: str
    incomplete: str | None = None


class IncompletePeriod(NamedTuple):
    """A period, or a span of them, of which the rows cover only a part, such as 3 of 7 days."""

    period: Period
    first_key: str
    last_key: str
    covered: int
    whole: int
    tick: str
    is_of_earlier_files: bool = False

    @property
    def part(self) -> str:
        return f"{self.covered:,} of {plural(self.whole, self.tick)}"

    def __str__(self) -> str:
        name = f"the {self.period} {self.first_key}"
        if self.first_key != self.last_key:
            name = f"the span {self.first_key} to {self.last_key}"
        side = " in the earlier files" if self.is_of_earlier_files else ""
        return f"{name} is incomplete{side}: {self.part}"


class Reuse(NamedTuple):
    """Of the `files` of a run with a cache: how many were not read, and how many it lacks.

    `failure` is a notice, if the cache could not be written.
    """

    files: int
    reused: int
    not_kept: int
    failure: str = ""


@dataclass(frozen=True)
class RankingFacts:
    """All of a ranking but its rows, so it outlives the engine.

    `whole` covers all keys, and `shown` the ranked ones. An inexact ranking has a `caveat`.
    """

    schema: Schema
    question: Question
    files: int
    whole: Coverage
    shown: Coverage
    cut_ties: int
    account: Account
    roles: tuple[Role, ...]
    # What the earlier side of --against adds up to, if there is just one such side.
    earlier: Coverage | None = None
    caveat: str = ""
    # What one of the rows read is.
    unit: str = "row"
    reuse: Reuse | None = None
    # What one of the `records` is, if a row can have several.
    item: str | None = None
    # Those of --last: its own, then that of --against. With no dates there are none.
    spans: tuple[Span, ...] = ()
    incomplete: tuple[IncompletePeriod, ...] = ()
    # Under --against: the column of the key whose periods are compared, if there is one.
    period_column: str | None = None
    # Each row's change as a fraction of its previous value, if --round has made those inexact.
    growth: tuple[float | None, ...] | None = None

    def with_rows(self, relation: Relation) -> "Ranking":
        return Ranking(**vars(self), relation=relation)

    @property
    def warnings(self) -> list[str]:
        """Say what makes the changes unfair. Whatever shows a change must show these too."""
        return [str(period) for period in self.incomplete] if self.question.against else []

    @property
    def notices(self) -> tuple[str, ...]:
        notices = self.account.notices
        for column, rows in sorted((self.whole + (self.earlier or Coverage())).lacking.items()):
            notices += (
                f"left out {plural(rows, self.unit)} in which {column} is missing, "
                "since a condition on a missing value is never met",
            )
        if self.reuse and self.reuse.failure:
            notices += (self.reuse.failure,)
        if not self.cut_ties:
            return notices
        where = f" in {plural(self.cut_ties, 'group')}" if self.question.per else ""
        tie = f"the cut at {self.question.n} fell inside a tie{where}; --ties keeps every tied key"
        return (*notices, tie)


@dataclass(frozen=True)
class Ranking(RankingFacts):
    relation: Relation = field(kw_only=True)

    @property
    def rows(self) -> Rows:
        return Rows(self.relation, self.schema.is_list, self.question.round is not None)

    @property
    def facts(self) -> RankingFacts:
        """The rejected rows go with the engine too."""
        facts = RankingFacts(*(getattr(self, fact.name) for fact in fields(RankingFacts)))
        return replace(facts, account=replace(self.account, rejected=()))
