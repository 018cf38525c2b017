"""Choose from a sample how to rank a large input. That can never change the answer.

Where values repeat, the reader pre-aggregates: it groups rows by their cells as written, so that
each group is converted just once. A term, which is a key, the filter or a measure, is then worked
out either after grouping, once for each group, or in each row. One that is worked out in each row
tells groups apart or, if it is a measure, is aggregated within them.

Where keys are many, pruning.py may spare most of them a total.
"""

from collections.abc import Collection
from contextlib import suppress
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
# These errors in a sample are ignored, since only the scan of all rows may stop the run.
_ODD_SAMPLE = Trouble, duckdb.DataError, duckdb.ProgrammingError
# Records take about three times the room of their text, and must leave most of the memory free.
_MEMORY_PER_BYTE_KEPT = 8
# Chao's estimate of the number of groups in the input, from their `rows` in the sample.
_GROUPS = "count(*) + count(*) FILTER (rows = 1) ** 2 / (2 * count(*) FILTER (rows = 2) + 2)"


class Shortcuts(NamedTuple):
    """What a sample suggests. With few keys, some terms can wait until `after_grouping`.

    With many, pruning may pay. It starts from the `hot` ones of so many `buckets`, or else
    `keeps_records` to find them.
    """

    after_grouping: Collection[str] = ()
    hot: Collection[int] | None = None
    keeps_records: bool = False
    buckets: int = _MANY_BUCKETS


def choose_shortcuts(sample: Scan, plan: Plan) -> Shortcuts:
    """Choose the shortcuts for a plan. A small input, or a sample that fails, gets none."""
    dataset = sample.dataset
    # Single words come counted, whatever the text.
    if dataset.schema.unit is Unit.WORD and dataset.options.ngram == 1:
        return Shortcuts(after_grouping=list(plan.reads) if plan.is_repeatable else ())
    if dataset.size >= TUNING.large_input:
        with suppress(*_ODD_SAMPLE):
            return _by_sample(sample, plan)
    return Shortcuts()


def with_sampled_dates(sample: Scan, plan: Plan) -> Plan:
    """Let the latest date of a sample rule out most of the periods before --last."""
    timeline, is_small = plan.timeline, sample.dataset.size < TUNING.large_input
    if not timeline or not timeline.last or timeline.is_against_files or is_small:
        return plan
    with suppress(*_ODD_SAMPLE), sample.rows(plan.fields_of([timeline.latest.name])) as rows:
        (latest,) = sample.engine.row(f"SELECT max({timeline.latest.sql})::TIMESTAMP FROM ({rows})")
        return replace(plan, timeline=timeline._replace(assumed=latest))
    return plan


def _by_sample(scan: Scan, plan: Plan) -> Shortcuts:
    """Estimate the number of keys and how far the leaders stand out, and choose by that."""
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
        return Shortcuts(after_grouping=list(plan.reads))
    if isinstance(plan.items, Words):  # Its pieces repeat, but whole cells do not.
        return Shortcuts()
    keys, is_positive, recurs, is_heavy, nth_share, heaviest = engine.row(
        chain(records=plan.records(sample.name), estimates=estimates)
    )
    if keys < TUNING.many_groups:
        return Shortcuts(
            after_grouping=_terms_after_grouping(engine, plan, sample) if plan.is_repeatable else ()
        )
    if not (is_positive and (recurs or is_heavy) and can_be_pruned(plan)) or n > _LARGEST_N:
        return Shortcuts()
    # A sample misses most of the keys that lead by a few heavy values.
    if is_heavy and scan.dataset.size * _MEMORY_PER_BYTE_KEPT <= engine.memory:
        return Shortcuts(keeps_records=True)
    buckets = _FEW_BUCKETS if (nth_share or 0) > 8 / _FEW_BUCKETS else _MANY_BUCKETS
    return Shortcuts(hot={key_hash % buckets for key_hash in heaviest}, buckets=buckets)


def can_be_pruned(plan: Plan) -> bool:
    """Tell whether buckets can bound the answer. A key must have just one partial result."""
    has_items = plan.items or len(plan.texts) > len(plan.keys)
    return can_be_bounded(plan.question) and not has_items


def _terms_after_grouping(engine: Engine, plan: Plan, sample: Stored) -> list[str]:
    """Choose as many terms for after grouping as leave few groups. A plain field adds none."""
    after_grouping = [name for name, sql in _dividing(plan).items() if sql in plan.fields]
    for name in (name for name in plan.reads if name not in after_grouping):
        if _leaves_few_groups(engine, plan, sample, [*after_grouping, name]):
            after_grouping.append(name)
    return after_grouping


def _leaves_few_groups(
    engine: Engine, plan: Plan, sample: Stored, after_grouping: Collection[str]
) -> bool:
    """Estimate whether there are few groups if these terms wait until after grouping."""
    in_rows = (
        f"(\n{sql}\n)" for name, sql in _dividing(plan).items() if name not in after_grouping
    )
    columns = ", ".join([*plan.fields_of(after_grouping), *in_rows, "1"])
    groups = f"SELECT count(*) AS rows FROM {sample} GROUP BY hash({columns})"
    return bool(engine.row(f"SELECT {_GROUPS} FROM ({groups})")[0] < TUNING.many_groups)


def _dividing(plan: Plan) -> dict[str, str]:
    """Return SQL for the terms that tell groups apart if they are worked out in each row."""
    texts = {name: sql for name, sql in plan.texts.items() if name in plan.reads}
    return texts | ({FILTER: plan.verdict} if FILTER in plan.reads else {})


def grouped(plan: Plan, after_grouping: Collection[str]) -> tuple[Grouping, Plan]:
    """Return how the reader is to pre-aggregate the rows, and the plan for its groups."""
    pre_aggregated: dict[str, str] = {}

    def carried(name: str, sql: str) -> str:
        """Return SQL for a term over the groups, and pre-aggregate it unless it can wait."""
        if name in after_grouping or name not in plan.reads:
            return sql
        pre_aggregated[own_name(f"pre-aggregated {name}")] = sql
        return own_name(f"pre-aggregated {name}")

    keys = [carried(name, sql) for name, sql in zip(plan.keys, plan.key_texts, strict=True)]
    verdict, values = carried(FILTER, plan.verdict), []
    for value in plan.values:
        if value.item or value.name in after_grouping or not value.sql:
            values.append(value._replace(sql=carried(value.name, value.sql)))
            continue
        states = {
            own_name(f"pre-aggregated {name}"): (name, sql) for name, sql in value.of_rows().items()
        }
        pre_aggregated |= {alias: sql for alias, (_, sql) in states.items()}
        values.append(value._replace(partial={name: alias for alias, (name, _) in states.items()}))
    timeline = plan.timeline
    if (
        timeline and PERIOD not in after_grouping
    ):  # A period's start can stand for any moment in it.
        timeline = timeline._replace(moment=carried(PERIOD, timeline.period_start))
    in_rows = plan.fields_of(name for name in plan.reads if name not in after_grouping)
    # A row's split and its side of --against belong to no term, and are the same for a whole file.
    others = {name: f for name, f in plan.fields.items() if name not in plan.fields_of(plan.reads)}
    grouping = Grouping(in_rows, pre_aggregated, plan.fields_of(after_grouping) | others)
    return grouping, replace(
        plan, key_texts=keys, values=values, verdict=verdict, weight=WEIGHT, timeline=timeline
    )
