"""Choose from a sample how to rank a large input. That can never change the answer.

Where values repeat, the reader pre-aggregates: it groups rows by their cells as written, so that
each group is converted just once. A term, which is a key, the filter or a measure, is then worked
out either after grouping, once for each group, or in each row. One that is worked out in each row
tells groups apart or, if it is a measure, is aggregated within them.

Where keys are many, pruning.py may spare most of them a total.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqltopn.model.schema import Unit
from sqltopn.ranking import expressions
from sqltopn.ranking.aggregates import PlannedCall
from sqltopn.ranking.items import Words
from sqltopn.ranking.periods import PERIOD
from sqltopn.ranking.plan import FILTER, Plan, can_be_bounded, own_name
from sqltopn.reader.scan import Scan
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import chain, identifier, render
from sqltopn.runtime.tuning import TUNING
from sqltopn.values.fields import WEIGHT, Field, Grouping
from sqltopn.values.trouble import Trouble

_BUCKETS = 2**14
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
    buckets: int = _BUCKETS


def choose_shortcuts(sample: Scan, plan: Plan) -> Shortcuts:
    """Choose the shortcuts for a plan. A small input, or a sample that fails, gets none."""
    dataset = sample.dataset
    # Single words come counted, whatever the text.
    if dataset.schema.unit is Unit.WORD and dataset.options.ngram == 1:
        return Shortcuts(after_grouping=list(plan.terms) if _may_group(sample.engine, plan) else ())
    if dataset.size >= TUNING.large_input:
        with suppress(*_ODD_SAMPLE):
            return _by_sample(sample, plan)
    return Shortcuts()


def with_sampled_dates(sample: Scan, plan: Plan) -> Plan:
    """Let the latest date of a sample rule out most of the periods before --last."""
    timeline, is_small = plan.timeline, sample.dataset.size < TUNING.large_input
    if not timeline or not timeline.last or timeline.is_against_files or is_small:
        return plan
    fields = _fields_in(sample.engine, plan, [timeline.latest.sql])
    with suppress(*_ODD_SAMPLE), sample.rows(fields) as rows:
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
    may_group = _may_group(engine, plan)
    if may_group and _leaves_few_groups(engine, plan, sample, plan.terms):
        return Shortcuts(after_grouping=list(plan.terms))
    if isinstance(plan.items, Words):  # Its pieces repeat, but whole cells do not.
        return Shortcuts()
    keys, is_positive, recurs, is_heavy, heaviest = engine.row(
        chain(records=plan.records(sample.name), estimates=estimates)
    )
    if keys < TUNING.many_groups:
        return Shortcuts(
            after_grouping=_terms_after_grouping(engine, plan, sample) if may_group else ()
        )
    if not (is_positive and (recurs or is_heavy) and can_be_pruned(plan)) or n > _LARGEST_N:
        return Shortcuts()
    # A sample misses most of the keys that lead by a few heavy values.
    if is_heavy and scan.dataset.size * _MEMORY_PER_BYTE_KEPT <= engine.memory:
        return Shortcuts(keeps_records=True)
    return Shortcuts(hot={key_hash % _BUCKETS for key_hash in heaviest})


def can_be_pruned(plan: Plan) -> bool:
    """Tell whether buckets can bound the answer. A key must have just one partial result."""
    has_items = plan.items or len(plan.texts) > len(plan.keys)
    return can_be_bounded(plan.question) and not has_items


def _may_group(engine: Engine, plan: Plan) -> bool:
    """Tell whether equal rows always count alike, whatever the time, chance or other files."""
    return expressions.is_repeatable(_parsed(engine, plan.terms.values()))


def _terms_after_grouping(engine: Engine, plan: Plan, sample: Stored) -> list[str]:
    """Choose as many terms for after grouping as leave few groups. A plain key adds none."""
    after_grouping = [name for name, sql in plan.texts.items() if sql in plan.fields]
    for name in (name for name in plan.terms if name not in after_grouping):
        if _leaves_few_groups(engine, plan, sample, [*after_grouping, name]):
            after_grouping.append(name)
    return after_grouping


def _leaves_few_groups(
    engine: Engine, plan: Plan, sample: Stored, after_grouping: Collection[str]
) -> bool:
    """Estimate whether there are few groups if these terms wait until after grouping."""
    in_rows, waiting = _parted(plan, after_grouping)
    dividing = [sql for name, sql in in_rows.items() if name in [FILTER, *plan.texts]]
    columns = ", ".join([*_fields_in(engine, plan, waiting), *dividing, "1"])
    groups = f"SELECT count(*) AS rows FROM {sample} GROUP BY hash({columns})"
    return bool(engine.row(f"SELECT {_GROUPS} FROM ({groups})")[0] < TUNING.many_groups)


def _parted(plan: Plan, after_grouping: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return SQL for the terms that are worked out in each row, by name, and for the others.

    The filter cannot wait if it must guard an expression in each row.
    """
    guarded = plan.guarded_terms(plan.condition)
    in_rows = {name: sql for name, sql in guarded.items() if name not in after_grouping}
    if any(plan.condition in sql for sql in in_rows.values()):
        in_rows[FILTER] = plan.verdict
    return in_rows, [sql for name, sql in plan.terms.items() if name not in in_rows]


def _parsed(engine: Engine, terms: Iterable[str]) -> expressions.Node:
    """Parse the SQL of any number of terms, as one tree."""
    return expressions.snippet(engine, f"[{', '.join(terms)}]")


def _fields_in(engine: Engine, plan: Plan, terms: Iterable[str]) -> dict[str, Field]:
    """Return the fields that the SQL of some terms reads."""
    names = set(map(identifier, expressions.names_in(_parsed(engine, terms))))
    return {name: wanted for name, wanted in plan.fields.items() if name.lower() in names}


def grouped(engine: Engine, plan: Plan, after_grouping: Collection[str]) -> tuple[Grouping, Plan]:
    """Return how the reader is to pre-aggregate the rows, and the plan for its groups."""
    in_rows, waiting = _parted(plan, after_grouping)
    pre_aggregated: dict[str, str] = {}

    def column_for(name: str, sql: str) -> str:
        """Have the reader work out the SQL, and return the column in which the groups have it."""
        column = own_name(f"pre-aggregated {name}")
        pre_aggregated[column] = sql
        return column

    def over_groups(name: str, sql: str) -> str:
        """Return SQL for a term over the groups."""
        return column_for(name, in_rows[name]) if name in in_rows else sql

    def measured(call: PlannedCall) -> PlannedCall:
        """Plan a call over the groups. Items tell groups apart, and other values are aggregated."""
        if call.item or call.name not in in_rows:
            return call._replace(sql=over_groups(call.name, call.sql))
        states = call.states_of(in_rows[call.name])
        return call._replace(partial={name: column_for(name, sql) for name, sql in states.items()})

    timeline = plan.timeline
    if timeline:  # A period's start can stand for any moment in it.
        timeline = timeline._replace(moment=over_groups(PERIOD, timeline.moment))
    of_groups = replace(
        plan,
        key_texts=list(map(over_groups, plan.keys, plan.key_texts)),
        verdict=over_groups(FILTER, plan.verdict),
        values=list(map(measured, plan.values)),
        timeline=timeline,
        weight=WEIGHT,
    )
    of_rows = _fields_in(engine, plan, in_rows.values())
    # A row's split and its side of --against are fields of no term, and can always wait.
    others = {name: wanted for name, wanted in plan.fields.items() if name not in of_rows}
    return Grouping(of_rows, pre_aggregated, _fields_in(engine, plan, waiting) | others), of_groups
