"""A last round that several strategies share: fetch the true totals of some candidates."""

from collections.abc import Sequence
from typing import NamedTuple

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.runner import Handle
from sqltopn.mapreduce.stages import Mapped, Reduced, same_key
from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render


class Candidates(NamedTuple):
    """The keys that every split is asked for, and the partial results that are `known` already."""

    request: Partition
    known: list[Partition]
    received: Traffic


def reported(plan: Plan, reports: str) -> str:
    return render(
        "mapreduce/reported", reports=reports, extras=plan.extra_states, keys=plan.key_list
    )


def candidates_of(engine: Engine, plan: Plan, seen: str, splits: int, cost: Traffic) -> Candidates:
    """`seen` is a query of `reported` keys. One that all splits have reported needs no request."""
    keys = engine.store(seen)
    request = pack(engine, f"SELECT {plan.key_list} FROM {keys} WHERE reporters < {splits}")
    return Candidates(request, [pack(engine, f"SELECT * EXCLUDE (reporters) FROM {keys}")], cost)


def fetch_totals(
    job: Job, candidates: Handle[Candidates], *rounds: Sequence[Handle[Partition]]
) -> Reduced:
    """Each of the earlier `rounds` has the partial results that each split sent in it."""
    runner, plan = job.runner, job.plan
    request = runner.part(candidates, Candidates._fields.index("request"))
    replies = [
        runner.submit(send_missing, plan, mapped, request, sent)
        for mapped, *sent in zip(job.mapped, *rounds, strict=True)
    ]
    last = runner.submit(rank_candidates, plan, candidates, replies)
    return runner.gather("Fetching totals", [last])[0]


def send_missing(
    engine: Engine, plan: Plan, mapped: Mapped, request: Partition, sent: list[Partition]
) -> Partition:
    partials = unpack(engine, [mapped.partials])
    missing = render(
        "mapreduce/missing",
        partials=partials,
        request=unpack(engine, [request]),
        sent=unpack(engine, sent) if sent else f"{partials} WHERE false",
        keys=plan.key_list,
        same_key=same_key(plan),
    )
    return pack(engine, missing)


def rank_candidates(
    engine: Engine, plan: Plan, candidates: Candidates, replies: list[Partition]
) -> Reduced:
    fetched, traffic = receive(engine, replies)
    _, of_one_request = receive(engine, [candidates.request])
    tables = [fetched, *(unpack(engine, [partition]) for partition in candidates.known)]
    reports = " UNION ALL BY NAME ".join(f"FROM {table}" for table in tables)
    leaders = pack(engine, plan.leaders_of(f"({plan.merge(f'({reports})')})"))
    return Reduced(leaders, candidates.received + of_one_request * len(replies) + traffic)
