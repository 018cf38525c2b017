"""The exact top N in three rounds (Cao and Wang, PODC 2004), for counts and sums."""

from dataclasses import replace
from typing import NamedTuple

from sqltopn.mapreduce import fetching, stages
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.method import Method, unless_bounded
from sqltopn.mapreduce.stages import Mapped, Offer, sql_number
from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.model.numbers import EXACT, Number
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render


class Threshold(NamedTuple):
    """`value` is the Nth largest partial sum. `obstacle` is why the rounds cannot go on."""

    value: Number
    obstacle: str | None
    received: Traffic


def tput(job: Job) -> Outcome:
    runner, plan, splits = job.runner, job.plan, len(job.mapped)
    offers = [
        runner.submit(stages.offer, plan, mapped, plan.question.limit) for mapped in job.mapped
    ]
    (threshold,) = runner.gather("Round 1", [runner.submit(find_threshold, plan, offers)])
    if threshold.obstacle:
        outcome = job.shuffle(combined=True)
        note = f"tput finished as combine, as {threshold.obstacle}"
        return replace(
            outcome, traffic=threshold.received + outcome.traffic, rounds=2, notes=(note,)
        )

    above = [
        runner.submit(send_above, plan, mapped, threshold.value, splits) for mapped in job.mapped
    ]
    offered = [runner.part(offer, Offer._fields.index("partition")) for offer in offers]
    candidates = runner.submit(find_candidates, plan, offered, above, threshold.value)
    leaders, traffic = fetching.fetch_totals(job, candidates, offered, above)
    return Outcome([leaders], traffic, rounds=3)


def find_threshold(engine: Engine, plan: Plan, offers: list[Offer]) -> Threshold:
    offered, traffic = receive(engine, [offer.partition for offer in offers])
    (value,) = engine.row(
        render(
            "mapreduce/tput_threshold", offers=offered, keys=plan.key_list, n=plan.question.limit
        )
    )
    flat = sum(o.held for o in offers if EXACT.multiply(o.quartile, len(offers)) >= value)
    obstacle = None
    if any(offer.negative for offer in offers):
        obstacle = "its bounds do not hold for negative sums"
    elif 2 * flat > sum(offer.held for offer in offers):
        obstacle = "the data is flat: round 2 would send most keys"
    return Threshold(value, obstacle, traffic)


def send_above(
    engine: Engine, plan: Plan, mapped: Mapped, threshold: Number, splits: int
) -> Partition:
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
    engine: Engine, plan: Plan, offered: list[Partition], above: list[Partition], threshold: Number
) -> fetching.Candidates:
    reports, traffic = receive(engine, offered + above)
    survivors = render(
        "mapreduce/tput_candidates",
        reported=fetching.reported(plan, reports),
        splits=len(offered),
        threshold=sql_number(threshold),
        n=plan.question.limit,
    )
    return fetching.candidates_of(engine, plan, survivors, len(offered), traffic)


TPUT = Method("its leaders, then whatever else could matter", tput, obstacle=unless_bounded)
