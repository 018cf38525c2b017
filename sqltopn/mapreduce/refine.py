"""Refine candidates, as Solr's facets do: ask every split for its totals of the keys in question.

The strategy `refine` does that for each split's top keys. `tput` and `space-saving` end with the
same round, for candidates of their own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.method import Method, held_back, overrequest, unless_bounded
from sqltopn.mapreduce.runner import Handle
from sqltopn.mapreduce.stages import Mapped, Outcome, Traffic, receive, same_key
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render


class Candidates(NamedTuple):
    """The keys that every split is asked for, and the partial results that are `known` already."""

    request: Partition
    known: list[Partition]
    received: Traffic


def refine(job: Job) -> Outcome:
    tops = job.on_each_split(stages.top_of, job.keep)
    return fetch_totals(job, job.runner.submit(all_sent, job.plan, tops), tops)


def all_sent(engine: Engine, plan: Plan, tops: list[Partition]) -> Candidates:
    """Make a candidate of every key that some split has sent."""
    sent, traffic = receive(engine, tops)
    return candidates_of(engine, plan, reported(plan, sent), len(tops), traffic)


def reported(plan: Plan, reports: str) -> str:
    """Return a query for what the splits have reported of each key, and how many of them have."""
    return render(
        "mapreduce/reported", reports=reports, extras=plan.extra_states, keys=plan.key_list
    )


def candidates_of(engine: Engine, plan: Plan, query: str, splits: int, cost: Traffic) -> Candidates:
    """Make candidates of a query of `reported` keys. Those that all splits sent need no request."""
    keys = engine.store(query)
    request = pack(engine, f"SELECT {plan.key_list} FROM {keys} WHERE reporters < {splits}")
    return Candidates(request, [pack(engine, f"SELECT * EXCLUDE (reporters) FROM {keys}")], cost)


def fetch_totals(
    job: Job, candidates: Handle[Candidates], *rounds: Sequence[Handle[Partition]]
) -> Outcome:
    """Rank the candidates by their true totals, in a second round.

    Each of the earlier `rounds` has the partial results that each split sent in it, and need not
    send again.
    """
    request = job.runner.item(candidates, Candidates._fields.index("request"))
    replies = [
        job.runner.submit(send_missing, job.plan, mapped, request, sent)
        for mapped, *sent in zip(job.mapped, *rounds, strict=True)
    ]
    return job.run_once("Fetching totals", rank_candidates, candidates, replies)


def send_missing(
    engine: Engine, plan: Plan, mapped: Mapped, request: Partition, sent: list[Partition]
) -> Partition:
    """Pack a split's partial results for the requested keys that it has not sent yet."""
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
) -> Outcome:
    """Add the splits' replies to what was known. The traffic is that of all rounds."""
    fetched, of_replies = receive(engine, replies)
    _, of_one_request = receive(engine, [candidates.request])
    tables = [fetched, *(unpack(engine, [partition]) for partition in candidates.known)]
    reports = " UNION ALL BY NAME ".join(f"FROM {table}" for table in tables)
    leaders = pack(engine, plan.leaders_of(f"({plan.merge(f'({reports})')})"))
    traffic = candidates.received + of_one_request * len(replies) + of_replies
    return Outcome([leaders], traffic, rounds=2)


REFINE = Method(
    "its own top {keep:,}, then its subtotals for the keys that others sent",
    refine,
    obstacle=unless_bounded,
    by_default=False,
    weakness="its values are right, but it misses a key that no split has in its top {keep:,}",
    explain=lambda wrong: held_back(wrong.ranks),
    budgets=lambda _, ranks: [ranks.keep_to_be_sent],
    default_keep=overrequest,
)
