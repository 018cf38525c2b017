"""Choose from a sample how to rank a large input. That can never change the answer.

Where values repeat, rows are grouped by their cells as written, and each group is converted just
once. A term is a key, the filter or a measure. A late one is worked out for each group, and an
early one for each row: it then tells groups apart or, if it is a measure, is summed up in them.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sqltopn.model.schema import Unit
from sqltopn.ranking.items import Words
from sqltopn.ranking.periods import PERIOD
from sqltopn.ranking.plan import FILTER, Plan, can_be_bounded, own_name
from sqltopn.reader.scan import Scan
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import chain, render
from sqltopn.runtime.tuning import TUNING
from sqltopn.values.fields import WEIGHT, Grouping
from sqltopn.values.trouble import Trouble

# Fewer buckets stay in a faster cache, but their bounds can prove only keys that stand far out.
_FEW_BUCKETS, _MANY_BUCKETS = 2**12, 2**14
_LARGEST_N = 500
# Only the scan of all rows may stop the run.
_ODD_SAMPLE = Trouble, duckdb.DataError, duckdb.ProgrammingError
# Records take about three times the room of their text, and must leave most of the memory free.
_MEMORY_PER_BYTE_KEPT = 8
# Chao's estimator, from the number of `rows` that each group has in the sample.
_GROUPS = "count(*) + count(*) FILTER (rows = 1) ** 2 / (2 * count(*) FILTER (rows = 2) + 2)"


class Shortcuts(NamedTuple):
    """With few keys, some terms can be `late`. With many, pruning may pay: it starts from the `hot`
    buckets, or else `keeps_records` to find them.
    """

    late: Collection[str] = ()
    hot: Collection[int] | None = None
    keeps_records: bool = False
    buckets: int = _MANY_BUCKETS


def choose_shortcuts(sample: Scan, plan: Plan) -> Shortcuts:
    dataset = sample.dataset
    # Single words come counted, whatever the text.
    if dataset.schema.unit is Unit.WORD and dataset.options.ngram == 1:
        return Shortcuts(late=list(plan.reads) if plan.is_repeatable else ())
    if dataset.size < TUNING.large_input:
        return Shortcuts()
    try:
        return _by_sample(sample, plan)
    except _ODD_SAMPLE:
        return Shortcuts()


def with_sampled_dates(sample: Scan, plan: Plan) -> Plan:
    """Let the latest date of a sample rule out most of the periods before --last."""
    timeline, is_small = plan.timeline, sample.dataset.size < TUNING.large_input
    if not timeline or not timeline.last or timeline.is_against_files or is_small:
        return plan
    try:
        with sample.rows(plan.fields_of([timeline.latest.name])) as rows:
            (latest,) = sample.engine.row(
                f"SELECT max({timeline.latest.sql})::TIMESTAMP FROM ({rows})"
            )
    except _ODD_SAMPLE:
        return plan
    return replace(plan, timeline=timeline._replace(assumed=latest))


def _by_sample(scan: Scan, plan: Plan) -> Shortcuts:
    engine, bounds = scan.engine, plan.bounds
    n = min(plan.question.limit, _LARGEST_N + 1)
    estimates = render(
        "rank/sample",
        keys=", ".join(plan.texts),
        weight=f"CAST({bounds.weight if bounds else 1} AS DOUBLE)",
        kept=plan.kept,
        groups=_GROUPS,
        block_rows=TUNING.sample_rows,
        n=n,
        few=min(n, 10),
        most=max(4 * n, 64),
    )
    with scan.rows(plan.fields) as rows:
        sample = engine.store(rows)
    if plan.is_repeatable and _leaves_few_groups(engine, plan, sample, plan.reads):
        return Shortcuts(late=list(plan.reads))
    if isinstance(plan.items, Words):  # Its pieces repeat, but whole cells do not.
        return Shortcuts()
    keys, is_positive, recurs, is_heavy, nth_share, heaviest = engine.row(
        chain(records=plan.records(sample.name), estimates=estimates)
    )
    if keys < TUNING.many_groups:
        return Shortcuts(late=_late_terms(engine, plan, sample) if plan.is_repeatable else ())
    if not (is_positive and (recurs or is_heavy) and can_be_pruned(plan)) or n > _LARGEST_N:
        return Shortcuts()
    # A sample misses most of the keys that lead by a few heavy values.
    if is_heavy and scan.dataset.size * _MEMORY_PER_BYTE_KEPT <= engine.memory:
        return Shortcuts(keeps_records=True)
    buckets = _FEW_BUCKETS if (nth_share or 0) > 8 / _FEW_BUCKETS else _MANY_BUCKETS
    return Shortcuts(hot={key_hash % buckets for key_hash in heaviest}, buckets=buckets)


def can_be_pruned(plan: Plan) -> bool:
    """Each line of a bucket must be all of one key."""
    has_items = plan.items or len(plan.texts) > len(plan.keys)
    return can_be_bounded(plan.question) and not has_items


def _late_terms(engine: Engine, plan: Plan, sample: Stored) -> list[str]:
    """Choose as many late terms as leave the groups few. A plain field adds no group."""
    late = [name for name, sql in _dividing(plan).items() if sql in plan.fields]
    for name in (name for name in plan.reads if name not in late):
        if _leaves_few_groups(engine, plan, sample, [*late, name]):
            late.append(name)
    return late


def _leaves_few_groups(engine: Engine, plan: Plan, sample: Stored, late: Collection[str]) -> bool:
    early = (f"(\n{sql}\n)" for name, sql in _dividing(plan).items() if name not in late)
    columns = ", ".join([*plan.fields_of(late), *early, "1"])
    groups = f"SELECT count(*) AS rows FROM {sample} GROUP BY hash({columns})"
    return bool(engine.row(f"SELECT {_GROUPS} FROM ({groups})")[0] < TUNING.many_groups)


def _dividing(plan: Plan) -> dict[str, str]:
    """The terms that tell groups apart, also if they are early."""
    texts = {name: sql for name, sql in plan.texts.items() if name in plan.reads}
    return texts | ({FILTER: plan.verdict} if FILTER in plan.reads else {})


def grouped(plan: Plan, late: Collection[str]) -> tuple[Grouping, Plan]:
    """How the reader is to group the rows, and the plan for those groups."""
    early: dict[str, str] = {}

    def carried(name: str, sql: str) -> str:
        """SQL for the term once the rows are grouped."""
        if name in late or name not in plan.reads:
            return sql
        early[own_name(f"early {name}")] = sql
        return own_name(f"early {name}")

    keys = [carried(name, sql) for name, sql in zip(plan.keys, plan.key_texts, strict=True)]
    verdict, values = carried(FILTER, plan.verdict), []
    for value in plan.values:
        if value.item or value.name in late or not value.sql:
            values.append(value._replace(sql=carried(value.name, value.sql)))
            continue
        states = {own_name(f"early {name}"): (name, sql) for name, sql in value.of_rows().items()}
        early |= {alias: sql for alias, (_, sql) in states.items()}
        values.append(value._replace(partial={name: alias for alias, (name, _) in states.items()}))
    timeline = plan.timeline
    if timeline and PERIOD not in late:  # A period's start can stand for any moment in it.
        timeline = timeline._replace(moment=carried(PERIOD, timeline.period_start))
    early_terms = [name for name in plan.reads if name not in late]
    in_rows = plan.fields_of(early_terms)
    # A row's split and its side of --against belong to no term, and are the same for a whole file.
    others = {name: f for name, f in plan.fields.items() if name not in plan.fields_of(plan.reads)}
    grouping = Grouping(in_rows, early, plan.fields_of(late) | others)
    return grouping, replace(
        plan, key_texts=keys, values=values, verdict=verdict, weight=WEIGHT, timeline=timeline
    )
