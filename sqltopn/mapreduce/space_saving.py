"""Let DuckDB's approx_top_k pick keys from each split's rows, and fetch their true totals.

That function is a Space-Saving sketch, which watches three times as many keys as it returns. So
the default budget, N, gives each split the sketch that approx_top_k(key, N) has.
"""

from collections.abc import Iterator

from sqltopn.mapreduce import refine
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_ranks import LeaderRanks
from sqltopn.mapreduce.method import (
    Method,
    Refusal,
    WrongKey,
    doubling,
    never_better,
    unless_bounded,
)
from sqltopn.mapreduce.stages import Mapped, Outcome, receive
from sqltopn.model.formulas import Measure
from sqltopn.model.numbers import ordinal
from sqltopn.model.question import Question
from sqltopn.ranking.plan import Plan
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render

_LARGEST_SKETCH = 999_999
# A row can cost approx_top_k a step for each key that it holds, so large ones take very long.
_LARGEST_TRIED = 10_000


def space_saving(job: Job) -> Outcome:
    if _LARGEST_SKETCH < job.keep < job.most_keys:
        raise Refusal(f"approx_top_k keeps at most {_LARGEST_SKETCH:,} keys")
    picks = job.on_each_split(pick, job.keep)
    return refine.fetch_totals(job, job.runner.submit(all_picked, picks))


def pick(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Partition:
    """Pack the keys that a split's sketch picks. approx_top_k does not tell their counts."""
    partials = unpack(engine, [mapped.partials])
    if mapped.report.keys <= keep:  # It would give them all.
        return pack(engine, f"SELECT {plan.key_list} FROM {partials}")
    picked = render(
        "mapreduce/space_saving",
        partials=partials,
        records=unpack(engine, mapped.records),
        keys=plan.key_list,
        item=f"row({plan.key_list})" if len(plan.keys) > 1 else plan.key_list,
        keep=keep,
    )
    return pack(engine, picked)


def all_picked(engine: Engine, picks: list[Partition]) -> refine.Candidates:
    """Make a candidate of every key that some sketch has picked."""
    picked, traffic = receive(engine, picks)
    return refine.Candidates(pack(engine, f"SELECT DISTINCT * FROM {picked}"), [], traffic)


def _obstacle(engine: Engine, source: Source, question: Question) -> str | None:
    counts = question.measure is Measure.COUNT
    only_counts = None if counts else "it only counts rows, and cannot add up values"
    return unless_bounded(engine, source, question) or only_counts


def _explain(wrong: WrongKey) -> str:
    best = ordinal(wrong.ranks.best)
    if wrong.ranks.senders:
        return f"every sketch dropped it, though it was {best} in a split"
    return f"no sketch picked it: it {never_better(wrong.ranks)}"


def _budgets(job: Job, ranks: LeaderRanks) -> Iterator[int]:
    """Yield budgets to try, from what would do if sketches were exact, to room for every key."""
    yield from doubling(ranks.keep_to_be_sent, min(job.most_keys, _LARGEST_TRIED))
    yield job.most_keys


SPACE_SAVING = Method(
    "the top {keep:,} of a sketch, then its subtotals for all such keys",
    space_saving,
    obstacle=_obstacle,
    needs_records=True,
    by_default=False,
    weakness="its values are right, but it misses a key that no split's sketch picks",
    explain=_explain,
    budgets=_budgets,
)
