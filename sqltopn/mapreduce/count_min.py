"""Cormode and Muthukrishnan's sketch. A key adds its value to one counter in each of a few rows.

Keys share counters, so the smallest of a key's counters may be too large, but never too small.
"""

from collections import Counter
from collections.abc import Iterator

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.method import Doubt, Method, Refusal, held_back, is_count, unless_bounded
from sqltopn.mapreduce.stages import Mapped, same_key
from sqltopn.mapreduce.standings import Standings
from sqltopn.mapreduce.traffic import NUMBER_BYTES, Traffic, receive
from sqltopn.model.options import MOST_KEPT
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render

_DEPTH = 4


def count_min(job: Job) -> Outcome:
    runner, plan = job.runner, job.plan
    checks = [runner.submit(has_negative_records, plan, mapped) for mapped in job.mapped]
    if any(runner.gather("Checking values", checks)):
        raise Refusal("some values are negative, and its counters can only grow")
    sketches = [runner.submit(sketch, plan, mapped, job.keep) for mapped in job.mapped]
    offers = [runner.submit(offer_keys, plan, mapped, job.keep) for mapped in job.mapped]
    return runner.gather("Reducing", [runner.submit(estimate, plan, sketches, offers, job.keep)])[0]


def has_negative_records(engine: Engine, plan: Plan, mapped: Mapped) -> bool:
    return not is_count(plan.question) and stages.has_negatives(engine, mapped.records)


def _slots(plan: Plan, source: str, width: int) -> str:
    return render(
        "mapreduce/count_min_slots", source=source, keys=plan.key_list, width=width, depth=_DEPTH
    )


def sketch(engine: Engine, plan: Plan, mapped: Mapped, width: int) -> Partition:
    slots = _slots(plan, unpack(engine, [mapped.partials]), width)
    return pack(engine, f"SELECT slot, sum(value) AS value FROM ({slots}) GROUP BY slot")


def offer_keys(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Partition:
    """The sketch has their values. It cannot hold those of --with, so they go along."""
    columns = "* EXCLUDE (value)" if plan.question.with_ else plan.key_list
    leaders = unpack(engine, [stages.top_of(engine, plan, mapped, keep)])
    return pack(engine, f"SELECT {columns} FROM {leaders}")


def estimate(
    engine: Engine, plan: Plan, sketches: list[Partition], offers: list[Partition], width: int
) -> Outcome:
    offered, traffic = receive(engine, offers)
    rows = "CAST(sum(rows) AS BIGINT)" if plan.question.with_ else "count(*)"
    candidates = engine.store(
        f"SELECT {plan.key_list}, {rows} AS rows{plan.extra_states} FROM {offered} GROUP BY ALL"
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
    return Outcome([pack(engine, plan.leaders(f"({estimates})"))], traffic + of_sketches)


def _explain(doubt: Doubt) -> str:
    standing = doubt.standing
    if not standing.senders or doubt.fault != "missing":
        return held_back(standing)
    return "was pushed out by keys with too high a value"


def _budgets(job: Job, standings: Standings) -> Iterator[int]:
    """Widths at which each leader has a counter to itself, which is much quicker to see."""
    runner, plan = job.runner, job.plan
    least = standings.keep_to_be_whole if plan.question.with_ else standings.keep_to_be_sent
    width = max(least, job.most_keys // 2)
    while width < MOST_KEPT:
        tasks = [runner.submit(shared_slots, plan, m, standings.exact, width) for m in job.mapped]
        shared = {slot for found in runner.gather("Sizing the sketch", tasks) for slot in found}
        if _DEPTH not in Counter(leader for leader, _ in shared).values():
            yield width
        width += width // 2 + 1


def shared_slots(
    engine: Engine, plan: Plan, mapped: Mapped, exact: Partition, width: int
) -> list[Row]:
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
    needs_records=lambda question: not is_count(question),
    by_default=False,
    weakness="its values may be too large, any of --with may lack rows, and it misses a key that "
    "no split has in its top {keep:,}",
    explain=_explain,
    inflation=f"other keys share all {_DEPTH} counters",
    budgets=_budgets,
    has_luck=True,
)
