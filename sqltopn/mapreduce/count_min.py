"""Estimate the keys' totals with Cormode and Muthukrishnan's count-min sketch.

A key adds its value to one counter, or slot, in each of a few rows. Keys share counters, so the
smallest of a key's counters may be too large, but never too small. The budget is both the width of
a row and the number of keys that each split puts forward, since a sketch holds no keys.
"""

from collections import Counter
from collections.abc import Iterator

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_ranks import LeaderRanks
from sqltopn.mapreduce.method import Method, Refusal, WrongKey, held_back, unless_bounded
from sqltopn.mapreduce.stages import NUMBER_BYTES, Mapped, Outcome, Traffic, receive, same_key
from sqltopn.model.options import MOST_KEPT
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render

_DEPTH = 4
# A usual width: that of the example in the manual of Redis.
_USUAL_WIDTH = 2000


def count_min(job: Job) -> Outcome:
    if any(job.runner.gather("Checking values", job.on_each_split(stages.has_negatives))):
        raise Refusal("some sums are negative, and its counters can only grow")
    sketches, keys = job.on_each_split(sketch, job.keep), job.on_each_split(top_keys, job.keep)
    return job.run_once("Reducing", estimate, sketches, keys, job.keep)


def _slots(plan: Plan, source: str, width: int) -> str:
    """Return a query that has each row of the source once for each counter of its key."""
    return render(
        "mapreduce/count_min_slots", source=source, keys=plan.key_list, width=width, depth=_DEPTH
    )


def sketch(engine: Engine, plan: Plan, mapped: Mapped, width: int) -> Partition:
    """Pack a split's counters, but for the empty ones."""
    slots = _slots(plan, unpack(engine, [mapped.partials]), width)
    return pack(engine, f"SELECT slot, sum(value) AS value FROM ({slots}) GROUP BY slot")


def top_keys(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Partition:
    """Pack a split's top keys without their values, but with the columns of --with."""
    columns = "* EXCLUDE (value)" if plan.extra_states else plan.key_list
    leaders = unpack(engine, [stages.top_of(engine, plan, mapped, keep)])
    return pack(engine, f"SELECT {columns} FROM {leaders}")


def estimate(
    engine: Engine, plan: Plan, sketches: list[Partition], keys: list[Partition], width: int
) -> Outcome:
    """Add up the sketches, and rank the keys that were put forward by their estimates."""
    received, traffic = receive(engine, keys)
    rows = "CAST(sum(rows) AS BIGINT)" if plan.question.with_ else "count(*)"
    candidates = engine.store(
        f"SELECT {plan.key_list}, {rows} AS rows{plan.extra_states} FROM {received} GROUP BY ALL"
    )
    estimates = render(
        "mapreduce/count_min",
        sketches=unpack(engine, sketches),
        candidates=candidates,
        slots=_slots(plan, f"(SELECT {plan.key_list} FROM {candidates})", width),
        keys=plan.key_list,
        same_key=same_key(plan),
        depth=_DEPTH,
    )
    # A sketch is sent whole. That its partition skips the empty counters is only compression.
    of_sketches = Traffic(1, NUMBER_BYTES) * (_DEPTH * width * len(sketches))
    return Outcome([pack(engine, plan.leaders_of_sums(f"({estimates})"))], traffic + of_sketches)


def _explain(wrong: WrongKey) -> str:
    if not wrong.ranks.senders or wrong.fault != "missing":
        return held_back(wrong.ranks)
    return "was pushed out by keys with too high a value"


def _budgets(job: Job, ranks: LeaderRanks) -> Iterator[int]:
    """Yield rising widths at which each leader has a counter to itself.

    That is much quicker to see than whether a whole run is right.
    """
    least = ranks.keep_to_be_whole if job.plan.question.with_ else ranks.keep_to_be_sent
    width = max(least, job.most_keys // 2)
    while width < MOST_KEPT:
        found = job.runner.gather(
            "Sizing the sketch", job.on_each_split(shared_slots, ranks.exact, width)
        )
        shared_by_leader = Counter(leader for leader, _ in set().union(*found))
        if _DEPTH not in shared_by_leader.values():
            yield width
        width += width // 2 + 1


def shared_slots(
    engine: Engine, plan: Plan, mapped: Mapped, exact: Partition, width: int
) -> list[Row]:
    """List each leader's counters to which another key of the split adds something."""
    shared = render(
        "mapreduce/count_min_shared",
        own_slots=_slots(plan, unpack(engine, [mapped.partials]), width),
        leaders_slots=_slots(plan, unpack(engine, [exact]), width),
        same_key=same_key(plan),
    )
    return engine.rows(shared)


COUNT_MIN = Method(
    f"its own top {{keep:,}}, and {_DEPTH} rows of {{keep:,}} counters that all keys share",
    count_min,
    obstacle=unless_bounded,
    by_default=False,
    weakness="its values may be too large, any of --with may lack rows, and it misses a key that "
    "no split has in its top {keep:,}",
    explain=_explain,
    inflation=f"other keys share all {_DEPTH} counters",
    budgets=_budgets,
    default_keep=lambda n: max(n, _USUAL_WIDTH),
)
