"""Results: rows that are still inside DuckDB, and the facts about them."""

from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from typing import NamedTuple

from sqltopn.model.account import Account
from sqltopn.model.numbers import EXACT, Number, plural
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


@dataclass(frozen=True)
class Coverage:
    """Some rows, those of them that --where kept, and their total if the measure has one.

    Each kept row is one of the `records`, or under --split one for each item.
    """

    rows: int = 0
    matched: int = 0
    total: Number | None = None
    records: int = 0

    def __add__(self, other: "Coverage") -> "Coverage":
        known = self.total is not None or other.total is not None
        total = EXACT.add(self.total or 0, other.total or 0) if known else None
        return Coverage(
            self.rows + other.rows,
            self.matched + other.matched,
            total,
            self.records + other.records,
        )


class Span(NamedTuple):
    """The dates that --last stands for, or those before them.

    If its rows end within its last period, that period is `incomplete`. If the input starts within
    it, `rows_start` says when.
    """

    first: str
    last: str
    incomplete: str | None = None
    rows_start: str | None = None

    @property
    def gaps(self) -> list[str]:
        late = [f"the input starts only at {self.rows_start}"] * bool(self.rows_start)
        return [f"the last {self.incomplete} is incomplete"] * bool(self.incomplete) + late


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
    # What the earlier side of --against adds up to, unless each period has its own.
    earlier: Coverage | None = None
    caveat: str = ""
    # What one of the rows read is.
    unit: str = "row"
    reuse: Reuse | None = None
    # What one of the `records` is, if a row can have several.
    item: str | None = None
    # Those of --last: its own, then that of --against. With no dates there are none.
    spans: tuple[Span, ...] = ()

    def with_rows(self, relation: Relation) -> "Ranking":
        return Ranking(**vars(self), relation=relation)

    @property
    def unequal_spans(self) -> list[str]:
        """What a footer would say, if that makes the comparison with earlier rows unfair."""
        spans = self.spans if self.question.against else ()
        return [f"{span.first} to {span.last}: {gap}" for span in spans for gap in span.gaps]

    @property
    def notices(self) -> tuple[str, ...]:
        notices = self.account.notices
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
