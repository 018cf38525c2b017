"""Each split sends only its own top keys. That can be wrong, so the answer comes with bounds."""

from collections.abc import Iterator
from functools import reduce

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.method import Doubt, Method, doubling, held_back, unless_bounded
from sqltopn.mapreduce.stages import Offer, sql_number
from sqltopn.mapreduce.standings import Standings
from sqltopn.mapreduce.traffic import receive
from sqltopn.model.jobs import Bounds
from sqltopn.model.numbers import EXACT, Number
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import pack, unpack
from sqltopn.runtime.sql import chain, render


def local_top(job: Job) -> Outcome:
    offers = [job.runner.submit(stages.offer, job.plan, m, job.keep) for m in job.mapped]
    return job.runner.gather("Reducing", [job.runner.submit(sum_offers, job.plan, offers)])[0]


def sum_offers(engine: Engine, plan: Plan, offers: list[Offer]) -> Outcome:
    offered, traffic = receive(engine, [offer.partition for offer in offers])
    hidden: list[Number] = [offer.last if offer.held else 0 for offer in offers]
    error_bound = reduce(EXACT.add, hidden)
    bounded = not any(offer.negative for offer in offers)
    sums = render(
        "mapreduce/local_top",
        offers=offered,
        extras=plan.extra_states,
        keys=plan.key_list,
        hidden=f"[{', '.join(map(sql_number, hidden))}]",
        error_bound=sql_number(error_bound) if bounded else "CAST(NULL AS INTEGER)",
    )
    totals = engine.store(sums).name
    # Rows that add up to 0 leave a value as it is, but not the columns of --with.
    hides_rows = plan.question.with_ and any(offer.held and not offer.last for offer in offers)
    proven = bounded and not hides_rows
    if proven and any(offer.held for offer in offers):
        proof = render(
            "mapreduce/proven",
            n=plan.question.limit,
            shown=plan.shown,
            error_bound=sql_number(error_bound),
        )
        (proven,) = engine.row(chain(placed=plan.placed(totals), proof=proof))
    leaders = pack(engine, plan.leaders(totals))
    shown = f"FROM ({plan.placed(unpack(engine, [leaders]))}) WHERE {plan.shown} ORDER BY position"
    upper = [bound for (bound,) in engine.rows(f"SELECT upper {shown}")]
    bounds = Bounds(upper, error_bound if bounded else None, proven)
    return Outcome([leaders], traffic, bounds=bounds)


def _explain(doubt: Doubt) -> str:
    if doubt.standing.senders < doubt.standing.holders:
        return held_back(doubt.standing)
    return "was pushed out by keys whose negative values were held back"


def _budgets(job: Job, standings: Standings) -> Iterator[int]:
    """The first is right, unless there are both columns of --with and negative values."""
    for_with = standings.keep_to_be_whole if job.plan.question.with_ else 1
    yield from doubling(max(standings.smallest_keep, for_with), job.most_keys)
    yield job.most_keys


LOCAL_TOP = Method(
    "only its own top {keep:,}",
    local_top,
    obstacle=unless_bounded,
    explain=_explain,
    inflation="negative values were held back",
    budgets=_budgets,
)
