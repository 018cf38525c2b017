"""Find the exact top N counts or sums in three rounds (Cao and Wang, PODC 2004).

1. Each of the m splits sends its top N. The Nth largest partial sum is the threshold.
2. Each sends its other keys that have at least an mth of that, and hopeless keys are dropped.
3. The missing values of the remaining keys are fetched.
"""

from typing import NamedTuple

from sqltopn.mapreduce import refine, stages
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.method import Method, unless_bounded
from sqltopn.mapreduce.stages import LocalTop, Mapped, Outcome, Traffic, receive, sql_number
from sqltopn.model.numbers import EXACT, Number
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render


class Threshold(NamedTuple):
    """The Nth largest partial sum after round 1, and any reason not to go on to round 2."""

    value: Number
    obstacle: str | None
    received: Traffic


def tput(job: Job) -> Outcome:
    tops = job.on_each_split(stages.top_with_figures, job.plan.question.limit)
    threshold = job.run_once("Round 1", find_threshold, tops)
    if threshold.obstacle:
        outcome = job.shuffle(combined=True)
        note = f"tput finished as combine, as {threshold.obstacle}"
        return outcome._replace(
            traffic=threshold.received + outcome.traffic, rounds=2, notes=(note,)
        )

    first = [job.runner.item(top, LocalTop._fields.index("sent")) for top in tops]
    second = job.on_each_split(send_above, threshold.value, len(job.mapped))
    candidates = job.runner.submit(find_candidates, job.plan, first, second, threshold.value)
    return refine.fetch_totals(job, candidates, first, second)._replace(rounds=3)


def find_threshold(engine: Engine, plan: Plan, tops: list[LocalTop]) -> Threshold:
    """End round 1: add up what the splits sent, and see whether round 2 would pay."""
    sent, traffic = receive(engine, [top.sent for top in tops])
    (value,) = engine.row(
        render("mapreduce/tput_threshold", sent=sent, keys=plan.key_list, n=plan.question.limit)
    )
    # A split whose quartile reaches its share of the threshold would send most of its other keys.
    flat_splits = [top for top in tops if EXACT.multiply(top.quartile, len(tops)) >= value]
    obstacle = None
    if any(top.has_negatives for top in tops):
        obstacle = "its bounds do not hold for negative sums"
    elif 2 * sum(top.held_back for top in flat_splits) > sum(top.held_back for top in tops):
        obstacle = "the data is flat: round 2 would send most keys"
    return Threshold(value, obstacle, traffic)


def send_above(
    engine: Engine, plan: Plan, mapped: Mapped, threshold: Number, splits: int
) -> Partition:
    """Send, in round 2, a split's further keys that reach its share of the threshold."""
    above = render(
        "mapreduce/tput_above",
        partials=unpack(engine, [mapped.partials]),
        splits=splits,
        threshold=sql_number(threshold),
        order=plan.order,
        n=plan.question.limit,
    )
    return pack(engine, above)


def find_candidates(
    engine: Engine, plan: Plan, first: list[Partition], second: list[Partition], threshold: Number
) -> refine.Candidates:
    """End round 2: keep the keys that can still be in the top N, by what both rounds sent."""
    reports, traffic = receive(engine, first + second)
    survivors = render(
        "mapreduce/tput_candidates",
        reported=refine.reported(plan, reports),
        splits=len(first),
        threshold=sql_number(threshold),
        n=plan.question.limit,
    )
    return refine.candidates_of(engine, plan, survivors, len(first), traffic)


TPUT = Method("its leaders, then whatever else could matter", tput, obstacle=unless_bounded)
