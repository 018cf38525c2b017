"""The keys that DuckDB's approx_top_k picks from each split's rows, and then their true totals."""

from collections.abc import Iterator

from sqltopn.mapreduce import fetching
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.method import (
    Doubt,
    Method,
    Refusal,
    doubling,
    is_count,
    never_better,
    unless_bounded,
)
from sqltopn.mapreduce.stages import Mapped
from sqltopn.mapreduce.standings import Standings
from sqltopn.mapreduce.traffic import receive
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
    picks = [job.runner.submit(pick, job.plan, mapped, job.keep) for mapped in job.mapped]
    leaders, traffic = fetching.fetch_totals(job, job.runner.submit(all_picked, picks))
    return Outcome([leaders], traffic, rounds=2)


def pick(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Partition:
    """Only keys are sent, since approx_top_k does not tell its counts."""
    partials = unpack(engine, [mapped.partials])
    if mapped.report.keys <= keep:  # It would give them all.
        return pack(engine, f"SELECT {plan.key_list} FROM {partials}")
    picked = render(
        "mapreduce/space_saving",
        partials=partials,
        records=unpack(engine, [mapped.records]),
        keys=plan.key_list,
        item=f"row({plan.key_list})" if len(plan.keys) > 1 else plan.key_list,
        keep=keep,
    )
    return pack(engine, picked)


def all_picked(engine: Engine, picks: list[Partition]) -> fetching.Candidates:
    picked, traffic = receive(engine, picks)
    return fetching.Candidates(pack(engine, f"SELECT DISTINCT * FROM {picked}"), [], traffic)


def _obstacle(engine: Engine, source: Source, question: Question) -> str | None:
    only_counts = None if is_count(question) else "it only counts rows, and cannot add up values"
    return unless_bounded(engine, source, question) or only_counts


def _explain(doubt: Doubt) -> str:
    best = ordinal(doubt.standing.best)
    if doubt.standing.senders:
        return f"every sketch dropped it, though it was {best} in a split"
    return f"no sketch picked it: it {never_better(doubt.standing)}"


def _budgets(job: Job, standings: Standings) -> Iterator[int]:
    """It starts from what would do if the sketches were exact. Room for every key surely does."""
    yield from doubling(standings.keep_to_be_sent, min(job.most_keys, _LARGEST_TRIED))
    yield job.most_keys


SPACE_SAVING = Method(
    "the top {keep:,} of a sketch, then its subtotals for all such keys",
    space_saving,
    obstacle=_obstacle,
    needs_records=lambda _: True,
    by_default=False,
    weakness="its values are right, but it misses a key that no split's sketch picks",
    explain=_explain,
    budgets=_budgets,
    has_luck=True,
)
