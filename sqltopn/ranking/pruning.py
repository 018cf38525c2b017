"""The exact top N of many keys, without a total for each of them.

Keys are hashed into buckets, and a bucket's total bounds every key in it. Only the keys of hot
buckets get totals of their own. A sample picks those buckets, but the bounds prove the answer.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqltopn.input.evidence import BLOCK_ROWS, LARGE_INPUT
from sqltopn.input.scan import Scan
from sqltopn.ranking.aggregates import Bounds
from sqltopn.ranking.plan import Plan, can_be_bounded
from sqltopn.runtime.engine import Stored
from sqltopn.runtime.sql import chain, literal, render

# Fewer buckets stay in a faster cache, but their bounds can prove only keys that stand far out.
_FEW_BUCKETS, _MANY_BUCKETS = 2**12, 2**14
_WORTH_SAMPLING = LARGE_INPUT
_MANY_KEYS = 60_000
LARGEST_N = 500


class Outlook(NamedTuple):
    """What a sample suggests. `hot` buckets are given if pruning is likely to pay."""

    few_keys: bool = False
    hot: Collection[int] | None = None
    buckets: int = _MANY_BUCKETS


def look_ahead(scan: Scan, plan: Plan) -> Outlook:
    if scan.size < _WORTH_SAMPLING or scan.is_best_counted:
        return Outlook()
    bounds, n = plan.aggregate.bounds, min(plan.question.limit, LARGEST_N + 1)
    estimates = render(
        "rank/sample",
        keys=", ".join(plan.texts),
        weight=f"CAST({bounds.weight if bounds else 1} AS DOUBLE)",
        kept=plan.kept,
        block_rows=BLOCK_ROWS,
        n=n,
        few=min(n, 10),
        most=max(4 * n, 64),
    )
    with scan.sample(plan.fields) as rows:
        sql = chain(input=rows, records=plan.records("input"), estimates=estimates)
        keys, promising, nth_share, heaviest = scan.engine.row(sql)
    if keys < _MANY_KEYS:
        return Outlook(few_keys=True)
    if not promising or not _can_be_pruned(plan) or n > LARGEST_N:
        return Outlook()
    buckets = _FEW_BUCKETS if (nth_share or 0) > 8 / _FEW_BUCKETS else _MANY_BUCKETS
    return Outlook(hot={key_hash % buckets for key_hash in heaviest}, buckets=buckets)


def _can_be_pruned(plan: Plan) -> bool:
    """Each line of a bucket must be all of one key."""
    has_items = plan.question.split or len(plan.texts) > len(plan.keys)
    return can_be_bounded(plan.question) and not has_items


def proven_buckets(scan: Scan, plan: Plan, outlook: Outlook) -> Stored | None:
    """Partial results for all rows, if their `hot` ones provably include the whole answer."""
    engine, bounds = scan.engine, plan.aggregate.bounds
    if outlook.hot is None or not bounds or not _can_be_pruned(plan):
        return None
    with scan.rows(plan.fields) as rows:
        lines = engine.store(_buckets(rows, plan, bounds, outlook.hot, outlook.buckets, "true"))
    find_contenders = render("rank/contenders", buckets=lines, kept=plan.kept, n=plan.question.n)
    contenders = [bucket for (bucket,) in engine.rows(find_contenders)]
    if 0 < len(contenders) <= outlook.buckets // 4:
        engine.rows(f"DELETE FROM {lines} WHERE bucket IN {contenders}")
        with scan.rows(plan.fields) as rows:
            their_keys = _buckets(rows, plan, bounds, contenders, outlook.buckets, "hot")
            engine.rows(f"INSERT INTO {lines} {their_keys}")
        contenders = [bucket for (bucket,) in engine.rows(find_contenders)]
    return None if contenders else lines


def _buckets(
    rows: str, plan: Plan, bounds: Bounds, hot: Collection[int], count: int, wanted: str
) -> str:
    chosen = set(hot)
    buckets = render(
        "rank/buckets",
        groups=", ".join(plan.grouping(when="hot")),
        states=", ".join(plan.first_states),
        ceiling=bounds.ceiling,
        floor=bounds.floor,
        hot=literal("".join("1" if bucket in chosen else "0" for bucket in range(count))),
        keys=plan.key_list,
        mask=count - 1,
        wanted=wanted,
    )
    return chain(input=rows, records=plan.records("input"), lines=buckets)
