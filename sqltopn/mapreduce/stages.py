"""The tasks that every strategy is built from: map, combine, partition and reduce."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.input import guessing
from sqltopn.input.cutting import Flow
from sqltopn.input.dataset import Dataset
from sqltopn.input.reader import Reader
from sqltopn.input.scan import Scan
from sqltopn.input.values.census import Profiles
from sqltopn.input.values.numbers import decimal_type
from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.model.account import Account
from sqltopn.model.numbers import Number, plain_number
from sqltopn.model.results import Coverage
from sqltopn.ranking.plan import SPLIT_NUMBER, Plan
from sqltopn.ranking.top import items_of, split_keys, store_partials, summarize
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.parcels import Parcel, pack, pack_apart, unpack
from sqltopn.runtime.sql import chain, render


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
    """A split's report, its partial results, and its records if `plain` wants them."""

    report: SplitReport
    partials: Parcel
    records: Parcel | None = None


class Offer(NamedTuple):
    """A split's top keys. Of the `held` others, three quarters have at least `quartile`."""

    parcel: Parcel
    held: int
    last: Number
    quartile: Number
    negative: bool


class Reduced(NamedTuple):
    leaders: Parcel
    received: Traffic


def census_of_split(engine: Engine, split: Dataset, columns: Sequence[str]) -> Profiles:
    reader = Reader(engine, split, Flow.UNCUT, has_all_rows=False)
    return reader.run((), lambda scan: guessing.census(scan, columns)).outcome


def map_splits(
    engine: Engine, splits: Dataset, asked: Plan, advice: Advice, keep_records: bool
) -> list[Mapped]:
    """Read the splits once. Rows that --where keeps go on as partials, and perhaps as records."""
    is_alone = len(splits.parts) == 1  # If so, no time goes into telling splits apart.
    plan = asked if is_alone else asked.for_each_split

    def combine(scan: Scan) -> tuple[Stored, Stored | None]:
        if not keep_records:
            return store_partials(scan, plan, advice.late), None
        with scan.rows(plan.fields) as rows:
            records = engine.store(chain(input=rows, records=plan.records("input")))
        return engine.store(plan.combine(records.name)), records

    def passed_on(table: str) -> list[Parcel]:
        kept, count = plan.only_kept(table), len(splits.parts)
        return [pack(engine, kept)] if is_alone else pack_apart(engine, kept, SPLIT_NUMBER, count)

    reader = Reader(engine, splits, advice.flow, has_all_rows=False)
    (counted, records), account = reader.run((), combine)
    accounts = [account, *[Account()] * (len(splits.parts) - 1)]
    partials = split_keys(engine, plan, counted)
    summaries = summarize(engine, plan, counted, partials, "0" if is_alone else SPLIT_NUMBER)
    reports = [SplitReport(*summaries[number], account) for number, account in enumerate(accounts)]
    if not records:
        return list(map(Mapped, reports, passed_on(partials.name)))
    items = items_of(engine, plan, records)
    return list(map(Mapped, reports, passed_on(partials.name), passed_on(items)))


def partition(
    engine: Engine, plan: Plan, mapped: Mapped, combined: bool, reducers: int
) -> list[Parcel]:
    """One parcel for each reducer. A --per group stays together, so one reducer can rank it."""
    parcel = mapped.partials if combined or not mapped.records else mapped.records
    if reducers == 1:
        return [parcel]
    reducer = f"hash({', '.join(plan.per or plan.keys)}) % {reducers}"
    outgoing = engine.store(f"SELECT *, {reducer} AS reducer FROM {unpack(engine, [parcel])}")
    return pack_apart(engine, f"FROM {outgoing}", "reducer", reducers)


def reduce(engine: Engine, plan: Plan, parcels: list[Parcel], combined: bool) -> Reduced:
    """Finish the keys that were sent here, and keep those that can be in the answer."""
    received, traffic = receive(engine, parcels)
    partials = plan.merge(received) if combined else plan.combine(received)
    return Reduced(pack(engine, plan.leaders_of(f"({partials})")), traffic)


def offer(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Offer:
    partials, keys = unpack(engine, [mapped.partials]), mapped.report.keys
    offered = pack(engine, f"FROM {partials} ORDER BY {plan.order} LIMIT {keep}")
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
    """A join of `mine` and `theirs` in which the missing key is a key too."""
    return " AND ".join(f"mine.{key} IS NOT DISTINCT FROM theirs.{key}" for key in plan.keys)


def sql_number(number: Number) -> str:
    """A constant that is wide enough to multiply, whatever type DuckDB would guess for it."""
    text = plain_number(number)
    whole, _, fraction = text.removeprefix("-").partition(".")
    return f"CAST('{text}' AS {decimal_type(len(whole), len(fraction))})"
