"""Find the exact top N of many keys, without a total for each of them.

Keys are hashed into buckets, and a bucket's total bounds every key in it. Only the keys of hot
buckets get totals of their own. A sample may pick those, but the bounds prove the answer.
"""

from collections.abc import Collection

from sqltopn.ranking.aggregates import BucketBounds
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.shortcuts import Shortcuts, can_be_pruned
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Stored
from sqltopn.runtime.sql import literal, render
from sqltopn.runtime.tuning import trace


def proven_buckets(scan: Scan, plan: Plan, shortcuts: Shortcuts) -> Stored | None:
    """Return partial results whose `hot` ones provably hold the answer, or else None.

    A bucket that may still hide a leader is a contender. If there are few, a second scan counts
    their keys.
    """
    engine, bounds = scan.engine, plan.bounds
    if not bounds or not can_be_pruned(plan):
        return None

    def stored(query: str) -> Stored:
        with scan.rows(plan.fields) as rows:
            return engine.store(plan.over_records(rows, query))

    if shortcuts.keeps_records:
        trace("prune")
        return stored(_buckets_in_one(plan, bounds, shortcuts.buckets))
    if shortcuts.hot is None:
        return None
    lines = stored(_buckets(plan, bounds, shortcuts.hot, shortcuts.buckets, "true"))
    find_contenders = render("rank/contenders", buckets=lines, kept=plan.kept, n=plan.question.n)
    contenders = [bucket for (bucket,) in engine.rows(find_contenders)]
    if 0 < len(contenders) <= shortcuts.buckets // 4:
        engine.rows(f"DELETE FROM {lines} WHERE bucket IN {contenders}")
        their_keys = stored(_buckets(plan, bounds, contenders, shortcuts.buckets, "hot"))
        engine.rows(f"INSERT INTO {lines} FROM {their_keys}")
        contenders = [bucket for (bucket,) in engine.rows(find_contenders)]
    trace("pruning failed" if contenders else "prune")
    return None if contenders else lines


def _buckets_in_one(plan: Plan, bounds: BucketBounds, count: int) -> str:
    """Return a query that keeps the records, and so finds the hot buckets in one scan."""
    return render(
        "rank/buckets_in_one",
        keys=plan.key_list,
        mask=count - 1,
        flags="".join(f"{flag}, " for flag in plan.flags),
        kept=plan.kept,
        total=f"sum({bounds.weight})",
        ceiling=bounds.ceiling,
        floor=bounds.floor,
        n=plan.question.n,
        groups=", ".join(plan.grouping()),
        states=", ".join(plan.first_states),
    )


def _buckets(
    plan: Plan, bounds: BucketBounds, hot: Collection[int], count: int, wanted: str
) -> str:
    """Return a query with a partial result for each key of a hot bucket, and one per other."""
    chosen = set(hot)
    return render(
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
