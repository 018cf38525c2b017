"""The exact top N of many keys, without a total for each of them.

Keys are hashed into buckets, and a bucket's total bounds every key in it. Only the keys of hot
buckets get totals of their own. A sample picks those buckets, but the bounds prove the answer.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqltopn.question import Measure
from sqltopn.ranking.query import Query
from sqltopn.tables.scan import Field, Form
from sqltopn.tables.table import Table
from sqltopn.templates import chain, literal, render

BUCKETS = 2**14  # Small enough to stay in the processor's cache.
_WORTH_SAMPLING = 2**24
_MANY_KEYS = 60_000
_LARGEST_N = 500


@dataclass(frozen=True)
class Outlook:
    """What a sample suggests. `hot` buckets are given if pruning is likely to pay."""

    few_keys: bool = False
    hot: Collection[int] | None = None


def look_ahead(table: Table, query: Query, prune: bool = True) -> Outlook:
    if table.size < _WORTH_SAMPLING:
        return Outlook()
    blocks, n = table.sample(), query.question.n
    # Parquet is sampled in one block, so there each row stands for a block.
    origin = Form.POSITION if blocks[0].file.parquet else Form.FILE
    fields = query.fields() | {query.inner("block"): Field("", origin)}
    with table.scan(fields, blocks) as source:
        weight = "CAST(value AS DOUBLE)" if query.measure is Measure.SUM else "1"
        sample = render("rank/sample", keys=", ".join(query.groups), weight=weight, kept=query.kept)
        records = query.records(extra=("block",))
        table.engine.store("sample", chain(input=source, records=records, sample=sample))
    if table.engine.row(render("rank/estimate_keys"))[0] < _MANY_KEYS:
        return Outlook(few_keys=True)
    if not prune or not query.boundable or n > _LARGEST_N:
        return Outlook()
    promising, hot = table.engine.row(
        render("rank/hot_buckets", n=n, buckets=BUCKETS, hot=max(4 * n, 128))
    )
    return Outlook(hot=hot if promising else None)


def prove_leaders(table: Table, query: Query, hot: Collection[int]) -> bool:
    """Fill the table `buckets`, and say whether its hot keys provably include the whole answer."""
    hot = set(hot)
    for _ in range(2):
        _scan_buckets(table, query, hot)
        contenders = table.engine.rows(
            render("rank/contenders", kept=query.kept, n=query.question.n)
        )
        if not contenders:
            return True
        if len(contenders) > BUCKETS // 4:
            break
        hot.update(bucket for (bucket,) in contenders)
    return False


def _scan_buckets(table: Table, query: Query, hot: Collection[int]) -> None:
    ceiling, floor = "count(*)", "1"
    if query.measure is Measure.SUM:
        # The key with the largest value has at least that, less all the bucket's negatives.
        negatives = "sum(least(value, 0))"
        ceiling, floor = f"sum(value) - {negatives}", f"max(value) + {negatives}"
    buckets = render(
        "rank/buckets",
        groups=query.grouping(when="hot"),
        partial=query.partial,
        ceiling=ceiling,
        floor=floor,
        hot=literal("".join("1" if bucket in hot else "0" for bucket in range(BUCKETS))),
        keys=query.key_list,
        mask=BUCKETS - 1,
    )
    with table.scan(query.fields()) as source:
        table.engine.store("buckets", chain(input=source, records=query.records(), buckets=buckets))
