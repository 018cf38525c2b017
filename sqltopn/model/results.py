"""Define rankings and other results: rows that are still inside DuckDB, and facts about them."""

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
    """The rows of any result, with what a writer must know about them."""

    relation: Relation
    # Whether they are words with counts, and so are written to read back as a word list.
    is_list: bool = False
    # Whether --round set the places, so that trailing zeros are shown.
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
    """Return SQL for a change as a fraction of the previous value.

    It is NULL if that value is negative, or too close to zero to be more than rounding noise.
    """
    change, previous = (f"CAST({column} AS DOUBLE)" for column in (change, previous))
    return f"if({previous} > abs({change}) * 1e-9, {change} / {previous}, NULL)"


@dataclass(frozen=True)
class Coverage:
    """How much of the input some keys stand for.

    Of so many `rows`, --where `matched` some. `total` is their measure, if that adds up. Each
    matched row is one of the `records`, or under --split one for each item.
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
    """A period, or a span of them, of which the rows cover only a part, such as 3 of 7 days.

    `covered` and `whole` are those two numbers, and `tick` is their unit.
    """

    period: Period
    first_key: str
    last_key: str
    covered: int
    whole: int
    tick: str
    # Whether the files have more of it, which a condition on the dates leaves out.
    is_filtered: bool = False
    is_of_earlier_files: bool = False

    @property
    def part(self) -> str:
        return f"{self.covered:,} of {plural(self.whole, self.tick)}"

    def __str__(self) -> str:
        name = f"the {self.period} {self.first_key}"
        if self.first_key != self.last_key:
            name = f"the span {self.first_key} to {self.last_key}"
        side = " in the earlier files" if self.is_of_earlier_files else ""
        cause = ", since the filter leaves out dates in it" if self.is_filtered else ""
        return f"{name} is incomplete{side}: {self.part}{cause}"


class Reuse(NamedTuple):
    """What the cache did for a run.

    Of all its `files`, some were `reused` from the cache, and some are `not_kept` in it.
    """

    files: int
    reused: int
    not_kept: int


@dataclass(frozen=True)
class RankingFacts:
    """Everything about a ranking but its rows, so that it can outlive the engine.

    `whole` covers all keys, and `shown` the ranked ones. An inexact ranking has a `caveat`.
    """

    schema: Schema
    question: Question
    files: int
    whole: Coverage
    shown: Coverage
    # In how many groups the last key shown ties with one that is left out.
    cut_ties: int
    account: Account
    roles: tuple[Role, ...]
    # What the earlier side of --against adds up to, if there is just one such side.
    earlier: Coverage | None = None
    caveat: str = ""
    # What messages call one of the rows read, such as "line".
    unit: str = "row"
    reuse: Reuse | None = None
    # What messages call one of the `records`, if a row can have several, as under --split.
    item: str | None = None
    # The dates that --last stands for, then those of --against. With no dates there are none.
    spans: tuple[Span, ...] = ()
    incomplete: tuple[IncompletePeriod, ...] = ()
    # Under --against: the column of the key whose periods are compared, if there is one.
    period_column: str | None = None
    # Each row's change as a fraction of its previous value, if --round has made those inexact.
    growth: tuple[float | None, ...] | None = None

    @property
    def warnings(self) -> list[str]:
        """Say what makes the changes unfair. Whatever shows a change must show these too."""
        return [str(period) for period in self.incomplete] if self.question.against else []

    @property
    def notices(self) -> tuple[str, ...]:
        """Return what the user should know about skipped rows, the cache and cut ties."""
        notices = self.account.notices
        for column, rows in sorted((self.whole + (self.earlier or Coverage())).lacking.items()):
            notices += (
                f"left out {plural(rows, self.unit)} in which {column} is missing, "
                "since a condition on a missing value is never met",
            )
        if not self.cut_ties:
            return notices
        where = f" in {plural(self.cut_ties, 'group')}" if self.question.per else ""
        tie = f"the cut at {self.question.n} fell inside a tie{where}; --ties keeps every tied key"
        return (*notices, tie)


@dataclass(frozen=True)
class Ranking(RankingFacts):
    """A ranking's facts, with its rows in an engine."""

    relation: Relation = field(kw_only=True)

    @property
    def rows(self) -> Rows:
        return Rows(self.relation, self.schema.is_list, self.question.round is not None)

    @property
    def facts(self) -> RankingFacts:
        """Return the facts without the rows or the rejects, both of which need the engine."""
        facts = RankingFacts(*(getattr(self, fact.name) for fact in fields(RankingFacts)))
        return replace(facts, account=replace(self.account, rejected=()))
