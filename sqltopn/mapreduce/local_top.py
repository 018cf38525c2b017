"""Add up only each split's own top keys. That can be wrong, so the answer comes with bounds."""

from collections.abc import Iterator
from functools import reduce

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_ranks import LeaderRanks
from sqltopn.mapreduce.method import Method, WrongKey, doubling, held_back, unless_bounded
from sqltopn.mapreduce.stages import LocalTop, Outcome, receive, sql_number
from sqltopn.model.jobs import Bounds
from sqltopn.model.numbers import EXACT, Number
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import pack, unpack
from sqltopn.runtime.sql import chain, render


def local_top(job: Job) -> Outcome:
    return job.run_once("Reducing", sum_tops, job.on_each_split(stages.top_with_figures, job.keep))


def sum_tops(engine: Engine, plan: Plan, tops: list[LocalTop]) -> Outcome:
    """Rank the sums of what the splits sent, and bound what they held back.

    A split can hide at most the last value that it sent, unless some values are negative.
    """
    sent, traffic = receive(engine, [top.sent for top in tops])
    hidden: list[Number] = [top.last if top.held_back else 0 for top in tops]
    error_bound = None if any(top.has_negatives for top in tops) else reduce(EXACT.add, hidden)
    sums = render(
        "mapreduce/local_top",
        sent=sent,
        extras=plan.extra_states,
        keys=plan.key_list,
        hidden=f"[{', '.join(map(sql_number, hidden))}]",
        error_bound="CAST(NULL AS INTEGER)" if error_bound is None else sql_number(error_bound),
    )
    totals = engine.store(sums).name
    leaders = pack(engine, plan.leaders_of_sums(totals))
    shown = f"FROM ({plan.placed(unpack(engine, [leaders]))}) WHERE {plan.shown} ORDER BY position"
    upper = [bound for (bound,) in engine.rows(f"SELECT upper {shown}")]
    proven = error_bound is not None and _is_proven(engine, plan, tops, totals, error_bound)
    return Outcome([leaders], traffic, bounds=Bounds(upper, error_bound, proven))


def _is_proven(
    engine: Engine, plan: Plan, tops: list[LocalTop], totals: str, error_bound: Number
) -> bool:
    """Tell whether the bounds show that keys, order and values are all exact."""
    if not any(top.held_back for top in tops):
        return True
    # Rows that add up to 0 leave a value as it is, but not the columns of --with.
    if plan.question.with_ and any(top.held_back and not top.last for top in tops):
        return False
    proof = render(
        "mapreduce/proven",
        n=plan.question.limit,
        shown=plan.shown,
        error_bound=sql_number(error_bound),
    )
    return bool(engine.row(chain(placed=plan.placed(totals), proof=proof))[0])


def _explain(wrong: WrongKey) -> str:
    if wrong.ranks.senders < wrong.ranks.holders:
        return held_back(wrong.ranks)
    return "was pushed out by keys whose negative values were held back"


def _budgets(job: Job, ranks: LeaderRanks) -> Iterator[int]:
    """Yield budgets to try. The first is right, unless --with meets negative values."""
    for_with = ranks.keep_to_be_whole if job.plan.question.with_ else 1
    yield from doubling(max(ranks.smallest_keep, for_with), job.most_keys)
    yield job.most_keys


LOCAL_TOP = Method(
    "only its own top {keep:,}",
    local_top,
    obstacle=unless_bounded,
    explain=_explain,
    inflation="negative values were held back",
    budgets=_budgets,
)
