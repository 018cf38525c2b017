"""The tasks that every strategy is built from: map, combine, partition and reduce."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.model.account import Account
from sqltopn.model.numbers import Number, plain_number
from sqltopn.model.results import Coverage
from sqltopn.ranking.plan import SPLIT_NUMBER, Plan, same_keys
from sqltopn.ranking.top import items_of, split_keys, store_partials, summarize
from sqltopn.reader import guessing
from sqltopn.reader.cutting import Flow
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.reader import Reader, Reading
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.partitions import Partition, pack, pack_apart, unpack
from sqltopn.runtime.sql import chain, render
from sqltopn.values.census import Profiles
from sqltopn.values.numbers import decimal_type


class Advice(NamedTuple):
    """How a map task can save time: which terms can be `late`, and whether to cut its splits."""

    late: tuple[str, ...] = ()
    flow: Flow = Flow.UNCUT


@dataclass(frozen=True)
class SplitReport:
    """What a map task tells the client. `keys` is the number of partial results that it made.

    Of the splits that share a task, the first has the account of all.
    """

    whole: Coverage
    keys: int
    account: Account


class Mapped(NamedTuple):
    """A split's report, its partial results, and its records in their order if they are wanted."""

    report: SplitReport
    partials: Partition
    records_if_kept: Partition | None = None

    @property
    def records(self) -> Partition:
        assert self.records_if_kept, "a strategy that reads records must say that it needs them"
        return self.records_if_kept


class Read(NamedTuple):
    """A record for each row of a split, in their order, before --where has left out any."""

    report: SplitReport
    records: Partition


class Offer(NamedTuple):
    """A split's top keys. Of the `held` others, three quarters have at least `quartile`."""

    partition: Partition
    held: int
    last: Number
    quartile: Number
    negative: bool


class Reduced(NamedTuple):
    leaders: Partition
    received: Traffic


def census_of_split(engine: Engine, split: Dataset, columns: Sequence[str]) -> Profiles:
    reader = Reader(engine, split, Flow.UNCUT, has_all_rows=False)
    return reader.run((), lambda scan: guessing.census(scan, columns)).outcome


def map_splits(
    engine: Engine, splits: Dataset, asked: Plan, advice: Advice, keep_records: bool
) -> list[Mapped]:
    """Read the splits once. Rows that --where keeps go on as partials, and perhaps as records."""
    count = len(splits.parts)
    plan = asked if count == 1 else asked.for_each_split  # Telling splits apart takes time.
    if keep_records:
        records, account = _read_records(engine, splits, plan, advice)
        counted = engine.store(plan.combine(records.name))
    else:
        records, reader = None, Reader(engine, splits, advice.flow, has_all_rows=False)
        counted, account = reader.run((), lambda scan: store_partials(scan, plan, advice.late))
    first, *others = passed_on(engine, plan, counted, records, count)
    return [first._replace(report=replace(first.report, account=account)), *others]


def read_splits(engine: Engine, splits: Dataset, asked: Plan, advice: Advice) -> list[Read]:
    count = len(splits.parts)
    plan = asked if count == 1 else asked.for_each_split
    records, account = _read_records(engine, splits, plan, advice)
    accounts = [account, *[Account()] * (count - 1)]
    sizes = f"SELECT {_number(count)}, count(*) FROM {records} GROUP BY ALL"
    rows: dict[int, int] = dict(engine.rows(sizes))
    return [
        Read(SplitReport(Coverage(rows.get(number, 0)), 0, accounts[number]), partition)
        for number, partition in enumerate(_in_order(engine, f"FROM {records}", count))
    ]


def _read_records(engine: Engine, splits: Dataset, plan: Plan, advice: Advice) -> Reading[Stored]:
    def store(scan: Scan) -> Stored:
        with scan.rows(plan.fields) as rows:
            return engine.store(chain(input=rows, records=plan.records("input")))

    flow = Flow.IN_ORDER if advice.flow is Flow.ANY_ORDER else advice.flow
    return Reader(engine, splits, flow, has_all_rows=False).run((), store)


def passed_on(
    engine: Engine, plan: Plan, counted: Stored, records: Stored | None, count: int
) -> list[Mapped]:
    """What --where keeps for each of `count` splits, from the partial results of all their rows."""
    partials = split_keys(engine, plan, counted)
    summaries = summarize(engine, plan, counted, partials, _number(count))
    reports = [SplitReport(*summaries[number], Account()) for number in range(count)]
    kept = plan.only_kept(partials.name)
    partitions = (
        [pack(engine, kept)] if count == 1 else pack_apart(engine, kept, SPLIT_NUMBER, count)
    )
    if not records:
        return list(map(Mapped, reports, partitions))
    items = items_of(engine, plan, records)
    return list(map(Mapped, reports, partitions, _in_order(engine, plan.only_kept(items), count)))


def _number(count: int) -> str:
    """SQL for a row's split, among the `count` that share a task."""
    return SPLIT_NUMBER if count > 1 else "0"


def _in_order(engine: Engine, rows: str, count: int) -> list[Partition]:
    """A partition for each split. `pack_apart` is quicker, but may change the order of the rows."""
    if count == 1:
        return [pack(engine, rows)]
    own = f"SELECT * EXCLUDE ({SPLIT_NUMBER}) FROM ({rows}) WHERE {SPLIT_NUMBER}"
    return [pack(engine, f"{own} = {number}") for number in range(count)]


def partition_by_key(
    engine: Engine, plan: Plan, mapped: Mapped, combined: bool, reducers: int
) -> list[Partition]:
    """One partition for each reducer. A --per group stays together, so one reducer can rank it."""
    partition = mapped.partials if combined else mapped.records
    if reducers == 1:
        return [partition]
    reducer = f"hash({', '.join(plan.per or plan.keys)}) % {reducers}"
    outgoing = engine.store(f"SELECT *, {reducer} AS reducer FROM {unpack(engine, [partition])}")
    return pack_apart(engine, f"FROM {outgoing}", "reducer", reducers)


def reduce(engine: Engine, plan: Plan, partitions: list[Partition], combined: bool) -> Reduced:
    """Finish the keys that were sent here, and keep those that can be in the answer."""
    received, traffic = receive(engine, partitions)
    partials = plan.merge(received) if combined else plan.combine(received)
    return Reduced(pack(engine, plan.leaders_of(f"({partials})")), traffic)


def top_of(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Partition:
    """The partial results of a split's own leaders."""
    if mapped.report.keys <= keep:
        return mapped.partials
    partials = unpack(engine, [mapped.partials])
    return pack(engine, f"FROM {partials} ORDER BY {plan.order} LIMIT {keep}")


def has_negatives(engine: Engine, partition: Partition) -> bool:
    return bool(engine.rows(f"FROM {unpack(engine, [partition])} WHERE value < 0 LIMIT 1"))


def offer(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Offer:
    partials, keys = unpack(engine, [mapped.partials]), mapped.report.keys
    offered = top_of(engine, plan, mapped, keep)
    held = max(keys - keep, 0)
    standing = render(
        "mapreduce/offer",
        offered=unpack(engine, [offered]),
        partials=partials,
        below=f"{held / 4 / (keys or 1):.9f}",
    )
    last, quartile, lowest = engine.row(standing)
    return Offer(offered, held, last or 0, quartile or 0, (lowest or 0) < 0)


def same_key(plan: Plan) -> str:
    return same_keys("mine", "theirs", plan.keys)


def sql_number(number: Number) -> str:
    """A constant that is wide enough to multiply, whatever type DuckDB would guess for it."""
    text = plain_number(number)
    whole, _, fraction = text.removeprefix("-").partition(".")
    return f"CAST('{text}' AS {decimal_type(len(whole), len(fraction))})"
