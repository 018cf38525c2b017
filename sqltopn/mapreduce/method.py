"""What defines a strategy: what it can answer, its rounds, and how it explains a wrong key."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.runner import Runner
from sqltopn.mapreduce.standings import Standing, Standings
from sqltopn.model.jobs import JobResult
from sqltopn.model.numbers import Number, ordinal, plural
from sqltopn.model.options import JobOptions
from sqltopn.model.question import Measure, Question
from sqltopn.ranking.plan import can_be_bounded
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine, Row


class Doubt(NamedTuple):
    """A true leader that the `result` lacks, repeats, or has with only the value `shown`."""

    key: Row
    fault: str
    shown: Number
    standing: Standing
    job: Job
    result: JobResult


class Refusal(UsageError):
    """A strategy cannot answer. Its rounds raise this, with the reason, if the data shows that."""


def should_be_exact(_: Doubt) -> str:
    return "this strategy should be exact, so please report it"


class Method(NamedTuple):
    """One strategy. In its texts, {keep} is the budget."""

    # What each split sends. {n} is the length of the ranking.
    sends: str
    # Its rounds over the mapped splits.
    run: Callable[[Job], Outcome] | None = None
    # In their place: a whole job, which reads the files by rules of its own.
    own_job: Callable[[Engine, Runner, Source, int, JobOptions], JobResult] | None = None
    # Why it cannot answer a question, if it cannot.
    obstacle: Callable[[Engine, Source, Question], str | None] = lambda *_: None
    # Whether it reads the splits' records, beside their partial results.
    needs_records: Callable[[Question], bool] = lambda _: False
    # If not, `compare` runs it only when it is asked for.
    by_default: bool = True

    # The rest is for one that is not exact. First, how it can be wrong, unless it has bounds.
    weakness: str = ""
    # Why a true leader is missing or falls short.
    explain: Callable[[Doubt], str] = should_be_exact
    # Why a value is too large, if one can be.
    inflation: str = ""
    # If it takes --keep: rising budgets that may make it right. `compare` tries them in turn.
    budgets: Callable[[Job, Standings], Iterable[int]] | None = None
    # If so, it can be wrong again at a budget that is larger than a right one.
    has_luck: bool = False


def unless_bounded(_: Engine, __: Source, question: Question) -> str | None:
    """The obstacle of all that go by each split's largest values."""
    if can_be_bounded(question):
        return None
    return "it finds only the largest counts and sums, without --per, --bottom or --min-rows"


def is_count(question: Question) -> bool:
    """For a question that has its kind's defaults."""
    return question.measure is Measure.COUNT


def held_back(standing: Standing) -> str:
    """Why a key lacks what some splits have of it, if each sends only its own leaders."""
    if not standing.senders:
        return never_better(standing)
    return f"only {standing.senders:,} of its {plural(standing.holders, 'split')} sent it"


def never_better(standing: Standing) -> str:
    tie = f", where it tied for {ordinal(standing.rank)}" * (standing.rank < standing.best)
    return f"was never better than {ordinal(standing.best)} in a split{tie}"


def doubling(start: int, stop: int) -> Iterator[int]:
    while start < stop:
        yield start
        start *= 2
