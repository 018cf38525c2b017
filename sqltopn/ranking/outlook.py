"""Choose how to rank a large input, from a sample. That can never change the answer."""

from collections.abc import Collection
from typing import NamedTuple

from sqltopn.input.evidence import BLOCK_ROWS, LARGE_INPUT
from sqltopn.input.scan import Glimpse
from sqltopn.ranking.plan import FILTER, Plan, can_be_bounded
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import chain, render

# Fewer buckets stay in a faster cache, but their bounds can prove only keys that stand far out.
_FEW_BUCKETS, _MANY_BUCKETS = 2**12, 2**14
_MANY_GROUPS = 60_000
_LARGEST_N = 500
# Records take about three times the room of their text, and must leave most of the memory free.
_MEMORY_PER_BYTE_KEPT = 8
# Chao's estimator, from the number of `rows` that each group has in the sample.
_GROUPS = "count(*) + count(*) FILTER (rows = 1) ** 2 / (2 * count(*) FILTER (rows = 2) + 2)"


class Outlook(NamedTuple):
    """With few keys, some terms can be `late`. With many, pruning may pay: it starts from the `hot`
    buckets, or else `keeps_records` to find them.
    """

    late: Collection[str] = ()
    hot: Collection[int] | None = None
    keeps_records: bool = False
    buckets: int = _MANY_BUCKETS


def look_ahead(glimpse: Glimpse, plan: Plan) -> Outlook:
    if glimpse.is_best_counted:
        return Outlook(late=list(plan.reads) if plan.is_repeatable else ())
    if glimpse.size < LARGE_INPUT:
        return Outlook()
    engine, bounds = glimpse.engine, plan.aggregate.bounds
    n = min(plan.question.limit, _LARGEST_N + 1)
    estimates = render(
        "rank/sample",
        keys=", ".join(plan.texts),
        weight=f"CAST({bounds.weight if bounds else 1} AS DOUBLE)",
        kept=plan.kept,
        groups=_GROUPS,
        block_rows=BLOCK_ROWS,
        n=n,
        few=min(n, 10),
        most=max(4 * n, 64),
    )
    with glimpse.sample(plan.fields) as rows:
        sample = engine.store(rows)
    if plan.is_repeatable and _leaves_few_groups(engine, plan, sample, plan.reads):
        return Outlook(late=list(plan.reads))
    keys, is_positive, recurs, is_heavy, nth_share, heaviest = engine.row(
        chain(records=plan.records(sample.name), estimates=estimates)
    )
    if keys < _MANY_GROUPS:
        return Outlook(late=_late_terms(engine, plan, sample) if plan.is_repeatable else ())
    if not (is_positive and (recurs or is_heavy) and can_be_pruned(plan)) or n > _LARGEST_N:
        return Outlook()
    # A sample misses most of the keys that lead by a few heavy values.
    if is_heavy and glimpse.size * _MEMORY_PER_BYTE_KEPT <= engine.memory:
        return Outlook(keeps_records=True)
    buckets = _FEW_BUCKETS if (nth_share or 0) > 8 / _FEW_BUCKETS else _MANY_BUCKETS
    return Outlook(hot={key_hash % buckets for key_hash in heaviest}, buckets=buckets)


def can_be_pruned(plan: Plan) -> bool:
    """Each line of a bucket must be all of one key."""
    has_items = plan.question.split or len(plan.texts) > len(plan.keys)
    return can_be_bounded(plan.question) and not has_items


def _late_terms(engine: Engine, plan: Plan, sample: Stored) -> list[str]:
    """As many as leave the groups few. A text that is just a field adds none."""
    late = [name for name, sql in _dividing(plan).items() if sql in plan.fields]
    for name in (name for name in plan.reads if name not in late):
        if _leaves_few_groups(engine, plan, sample, [*late, name]):
            late.append(name)
    return late


def _leaves_few_groups(engine: Engine, plan: Plan, sample: Stored, late: Collection[str]) -> bool:
    early = (f"(\n{sql}\n)" for name, sql in _dividing(plan).items() if name not in late)
    columns = ", ".join([*plan.fields_of(late), *early, "1"])
    groups = f"SELECT count(*) AS rows FROM {sample} GROUP BY hash({columns})"
    return bool(engine.row(f"SELECT {_GROUPS} FROM ({groups})")[0] < _MANY_GROUPS)


def _dividing(plan: Plan) -> dict[str, str]:
    """The terms that tell groups apart, also if they are early."""
    texts = {name: sql for name, sql in plan.texts.items() if name in plan.reads}
    return texts | ({FILTER: plan.condition} if FILTER in plan.reads else {})
