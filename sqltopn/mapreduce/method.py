"""What defines a strategy: what it can answer, its rounds, and how it explains a wrong key."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_ranks import LeaderRanks, LocalRanks
from sqltopn.mapreduce.runner import Runner
from sqltopn.mapreduce.stages import Outcome
from sqltopn.model.jobs import JobResult
from sqltopn.model.numbers import Number, ordinal, plural
from sqltopn.model.options import JobOptions
from sqltopn.model.question import Question
from sqltopn.ranking.plan import can_be_bounded
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine, Row


class WrongKey(NamedTuple):
    """A true leader that the `result` lacks, repeats, or has with only the value `shown`."""

    key: Row
    fault: str
    shown: Number
    ranks: LocalRanks
    job: Job
    result: JobResult


class Refusal(UsageError):
    """A strategy cannot answer. Its rounds raise this, with the reason, if the data shows that."""


class Method(NamedTuple):
    """How one strategy works. In its texts, {keep} stands for the budget."""

    # What each split sends. {n} is the length of the ranking.
    sends: str
    # Its rounds over the mapped splits.
    run: Callable[[Job], Outcome]
    # Its map phase for a top N, if it reads the files by rules of its own.
    own_map: Callable[[Engine, Runner, Source, int, JobOptions], Job] | None = None
    # Why it cannot answer a question, if it cannot.
    obstacle: Callable[[Engine, Source, Question], str | None] = lambda *_: None
    # Whether it reads the splits' records, beside their partial results.
    needs_records: bool = False
    # If not, `compare` runs it only when it is asked for.
    by_default: bool = True

    # The rest is for one that is not exact. First, how it can be wrong, unless it has bounds.
    weakness: str = ""
    # Why a true leader is missing or falls short.
    explain: Callable[[WrongKey], str] = lambda _: "this strategy should be exact; please report it"
    # Why a value is too large, if one can be.
    inflation: str = ""
    # If it takes --keep: rising budgets that may make it right. `compare` tries them in turn.
    budgets: Callable[[Job, LeaderRanks], Iterable[int]] | None = None
    # Its budget for a top N without --keep: that of the system which it stands for.
    default_keep: Callable[[int], int] = lambda n: n


def overrequest(n: int) -> int:
    """Return how many keys Elasticsearch and Solr ask each shard for by default, for a top `n`."""
    return n * 3 // 2 + 10


def unless_bounded(_: Engine, __: Source, question: Question) -> str | None:
    """Return the obstacle of the strategies that go by each split's largest values, if any."""
    if can_be_bounded(question):
        return None
    return (
        "it finds only the largest counts and sums of all keys; "
        "it takes no --per, --bottom or --min-rows"
    )


def held_back(ranks: LocalRanks) -> str:
    """Say why a key lacks what some splits have of it, if each sends only its own leaders."""
    if not ranks.senders:
        return never_better(ranks)
    return f"only {ranks.senders:,} of its {plural(ranks.holders, 'split')} sent it"


def never_better(ranks: LocalRanks) -> str:
    """Say how close a key came to being sent."""
    if ranks.tied_for < ranks.best:
        return f"at best tied for {ordinal(ranks.tied_for)} in a split, and lost the tie"
    return f"was never better than {ordinal(ranks.best)} in a split"


def doubling(start: int, stop: int) -> Iterator[int]:
    """Yield `start`, twice that and so on, below `stop`."""
    while start < stop:
        yield start
        start *= 2
