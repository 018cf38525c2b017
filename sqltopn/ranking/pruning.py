"""The exact top N of many keys, without a total for each of them.

Keys are hashed into buckets, and a bucket's total bounds every key in it. Only the keys of hot
buckets get totals of their own. A sample picks those buckets, but the bounds prove the answer.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqltopn.model.question import Measure
from sqltopn.ranking.query import Query
from sqltopn.runtime.sql import chain, literal, render
from sqltopn.tables.audit import REFUSALS
from sqltopn.tables.sample import sample_blocks
from sqltopn.tables.scan import Field, Form
from sqltopn.tables.table import Table

# Fewer buckets stay in a faster cache, but their bounds can prove only keys that stand far out.
_FEW_BUCKETS, _MANY_BUCKETS = 2**12, 2**14
_WORTH_SAMPLING = 2**24
_MANY_KEYS = 60_000
LARGEST_N = 500


@dataclass(frozen=True)
class Outlook:
    """What a sample suggests. `hot` buckets are given if pruning is likely to pay."""

    few_keys: bool = False
    hot: Collection[int] | None = None
    buckets: int = _MANY_BUCKETS


def look_ahead(table: Table, query: Query, prune: bool = True) -> Outlook:
    if table.size < _WORTH_SAMPLING:
        return Outlook()
    blocks, n = sample_blocks(table.engine, table.pieces), query.question.n
    # Parquet is sampled in one block, so there each row stands for a block.
    origin = Form.POSITION if blocks[0].file.parquet else Form.FILE
    fields = query.fields() | {query.inner("block"): Field("", origin)}
    with table.scan(fields, blocks) as source:
        weight = "CAST(value AS DOUBLE)" if query.measure is Measure.SUM else "1"
        sample = render("rank/sample", keys=", ".join(query.groups), weight=weight, kept=query.kept)
        records = query.records(extra=("block",))
        try:
            table.engine.store("sample", chain(input=source, records=records, sample=sample))
        except REFUSALS:
            return Outlook()
    if table.engine.row(render("rank/estimate_keys"))[0] < _MANY_KEYS:
        return Outlook(few_keys=True)
    if not prune or not query.boundable or n > LARGEST_N:
        return Outlook()
    promising, nth_share, heaviest = table.engine.row(
        render("rank/heavy_keys", n=n, few=min(n, 10), most=max(4 * n, 64))
    )
    if not promising:
        return Outlook()
    buckets = _FEW_BUCKETS if (nth_share or 0) > 8 / _FEW_BUCKETS else _MANY_BUCKETS
    return Outlook(hot={key_hash % buckets for key_hash in heaviest}, buckets=buckets)


def prove_leaders(table: Table, query: Query, hot: Collection[int], buckets: int) -> bool:
    """Fill the table `buckets`, and say whether its hot keys provably include the whole answer."""
    with table.scan(query.fields()) as source:
        table.engine.store("buckets", _buckets(source, query, set(hot), buckets, only_hot=False))
    find_contenders = render("rank/contenders", kept=query.kept, n=query.question.n)
    contenders = {bucket for (bucket,) in table.engine.rows(find_contenders)}
    if not contenders or len(contenders) > buckets // 4:
        return not contenders

    # The first scan passed every row, so the second need not check them again.
    with table.scan(query.fields(), [replace(p, checked=True) for p in table.pieces]) as source:
        table.engine.rows(
            f"DELETE FROM buckets WHERE bucket IN ({', '.join(map(str, contenders))})"
        )
        table.engine.rows(
            f"INSERT INTO buckets {_buckets(source, query, contenders, buckets, only_hot=True)}"
        )
    return not table.engine.rows(find_contenders)


def _buckets(source: str, query: Query, hot: set[int], count: int, only_hot: bool) -> str:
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
        hot=literal("".join("1" if bucket in hot else "0" for bucket in range(count))),
        keys=query.key_list,
        mask=count - 1,
        wanted="hot" if only_hot else "true",
    )
    return chain(input=source, records=query.records(), lines=buckets)
