"""The exact top N in three rounds (Cao and Wang, PODC 2004), for counts and sums."""

from dataclasses import replace
from typing import NamedTuple

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.stages import Mapped, Offer, Reduced, same_key, sql_number
from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.model.numbers import EXACT, Number
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import Parcel, pack, unpack
from sqltopn.runtime.sql import render


class Threshold(NamedTuple):
    """`value` is the Nth largest partial sum. `obstacle` is why the rounds cannot go on."""

    value: Number
    obstacle: str | None
    received: Traffic


class Candidates(NamedTuple):
    """The `traffic` is all so far, with the request that every split is sent."""

    known: Parcel
    request: Parcel
    traffic: Traffic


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
    candidates = runner.submit(find_candidates, plan, offers, above, threshold.value)
    replies = [
        runner.submit(send_missing, plan, mapped, candidates, split)
        for split, mapped in enumerate(job.mapped)
    ]
    last = runner.submit(rank_candidates, plan, candidates, replies)
    (reduced,) = runner.gather("Rounds 2 and 3", [last])
    return Outcome([reduced.leaders], reduced.received, rounds=3)


def find_threshold(engine: Engine, plan: Plan, offers: list[Offer]) -> Threshold:
    offered, traffic = receive(engine, [offer.parcel for offer in offers])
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
) -> Parcel:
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
    engine: Engine, plan: Plan, offers: list[Offer], above: list[Parcel], threshold: Number
) -> Candidates:
    reports, traffic = receive(engine, [offer.parcel for offer in offers] + above)
    survivors = render(
        "mapreduce/tput_candidates",
        reports=reports,
        extras=plan.extra_states,
        keys=plan.key_list,
        splits=len(offers),
        threshold=sql_number(threshold),
        n=plan.question.limit,
    )
    candidates = engine.store(survivors)
    incomplete = f"FROM {candidates} WHERE len(reporters) < {len(offers)}"
    known = pack(engine, f"SELECT * EXCLUDE (reporters) FROM {candidates}")
    request = pack(engine, f"SELECT {plan.key_list}, reporters {incomplete}")
    _, of_one_request = receive(engine, [request])
    return Candidates(known, request, sum([of_one_request] * len(offers), traffic))


def send_missing(
    engine: Engine, plan: Plan, mapped: Mapped, candidates: Candidates, split: int
) -> Parcel:
    missing = render(
        "mapreduce/tput_missing",
        partials=unpack(engine, [mapped.partials]),
        request=unpack(engine, [candidates.request]),
        split=split,
        same_key=same_key(plan),
    )
    return pack(engine, missing)


def rank_candidates(
    engine: Engine, plan: Plan, candidates: Candidates, replies: list[Parcel]
) -> Reduced:
    fetched, traffic = receive(engine, replies)
    reports = f"(FROM {unpack(engine, [candidates.known])} UNION ALL FROM {fetched})"
    leaders = plan.leaders_of(f"({plan.merge(reports)})")
    return Reduced(pack(engine, leaders), candidates.traffic + traffic)
