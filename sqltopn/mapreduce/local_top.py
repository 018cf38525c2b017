"""Each split sends only its own top keys. That can be wrong, so the answer comes with bounds."""

from functools import reduce

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.parcels import pack, receive
from sqltopn.mapreduce.stages import Offer, sql_number
from sqltopn.model.results import EXACT, Number
from sqltopn.ranking.query import Query
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, render


def keep_of(job: Job) -> int:
    return job.options.keep or job.query.question.n


def local_top(job: Job) -> Outcome:
    offers = [job.runner.submit(stages.offer, job.query, m, keep_of(job)) for m in job.mapped]
    return job.runner.gather("Reducing", [job.runner.submit(sum_offers, job.query, offers)])[0]


def sum_offers(engine: Engine, query: Query, offers: list[Offer]) -> Outcome:
    offered, traffic = receive(engine, [offer.parcel for offer in offers])
    hidden: list[Number] = [offer.last if offer.held else 0 for offer in offers]
    error_bound = reduce(EXACT.add, hidden)
    bounded = not any(offer.negative for offer in offers)
    totals = render(
        "mapreduce/local_top",
        offers=offered,
        keys=query.key_list,
        hidden=f"[{', '.join(map(sql_number, hidden))}]",
        error_bound=sql_number(error_bound) if bounded else "CAST(NULL AS INTEGER)",
    )
    engine.store("totals", totals)
    proven = bounded
    if bounded and any(offer.held for offer in offers):
        proof = render(
            "mapreduce/proven",
            n=query.question.n,
            shown=query.shown,
            error_bound=sql_number(error_bound),
        )
        (proven,) = engine.row(chain(leaders="FROM totals", placed=query.placed(), proof=proof))
    leaders = pack(engine, query.leaders())
    return Outcome([leaders], traffic, error_bound=error_bound if bounded else None, proven=proven)
