"""The tasks that every strategy is built from: map, combine, partition and reduce."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from sqltopn.mapreduce.parcels import Parcel, Traffic, pack, receive, unpack
from sqltopn.model.results import Number, plain_number
from sqltopn.ranking.prepare import checked_filter
from sqltopn.ranking.pruning import look_ahead
from sqltopn.ranking.query import Query
from sqltopn.ranking.top import Summary, store_partials
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, render
from sqltopn.tables.careful import Tally
from sqltopn.tables.column_types import Types, decimal_type
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.table import Table


@dataclass(frozen=True)
class SplitReport:
    """What a map task tells the client. `keys` is the number of partial results that it made."""

    summary: Summary
    keys: int
    types: Types
    tally: Tally
    rejects: Parcel | None


class Mapped(NamedTuple):
    """A split's report, its partial results, and its records if `plain` wants them."""

    report: SplitReport
    partials: Parcel
    records: Parcel | None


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


def measure_split(engine: Engine, split: Dataset) -> Types:
    table = Table(engine, split)
    table.settle()
    return table.dataset.types


def map_split(engine: Engine, split: Dataset, query: Query, keep_records: bool) -> Mapped:
    """Read the split once. Rows that --where keeps go on as partials, and perhaps as records."""
    table = Table(engine, split)

    def scan() -> None:
        with checked_filter(table.dataset, query):
            if not keep_records:
                store_partials(table, query, look_ahead(table, query, prune=False).few_keys)
                return
            with table.scan(query.fields()) as source:
                engine.store("records", chain(input=source, records=query.records()))
            engine.store("combined", query.combine())

    def passed_on(name: str) -> Parcel:
        filtered = query.question.where is not None
        return pack(
            engine,
            f"SELECT * EXCLUDE (kept) FROM {name} WHERE kept" if filtered else f"FROM {name}",
        )

    table.run(scan)
    rejects = table.account().rejects
    report = SplitReport(
        Summary(*engine.row(query.summary("combined"))),
        engine.row(f"SELECT count(*) FROM combined WHERE {query.kept}")[0],
        table.dataset.types,
        replace(table.tally, rejects=()),
        pack(engine, rejects.sql)
        if rejects and split.options.rejects and table.tally.rejects
        else None,
    )
    return Mapped(report, passed_on("combined"), passed_on("records") if keep_records else None)


def partition(
    engine: Engine, query: Query, mapped: Mapped, combined: bool, reducers: int
) -> list[Parcel]:
    """One parcel for each reducer. A --per group stays together, so one reducer can rank it."""
    parcel = mapped.partials if combined or not mapped.records else mapped.records
    if reducers == 1:
        return [parcel]
    keys = ", ".join(query.per or query.keys)
    engine.store(
        "outgoing",
        render(
            "mapreduce/partition", keys=keys, reducers=reducers, parcel=unpack(engine, [parcel])
        ),
    )
    return [
        pack(engine, f"SELECT * EXCLUDE (reducer) FROM outgoing WHERE reducer = {reducer}")
        for reducer in range(reducers)
    ]


def reduce(
    engine: Engine, query: Query, types: Types, parcels: list[Parcel], combined: bool
) -> Reduced:
    """Finish the keys that were sent here, and keep those that can be in the answer."""
    received, traffic = receive(engine, parcels)
    steps = {
        "records": f"FROM {received}",
        "partials": query.merge("records") if combined else query.combine(),
    }
    return Reduced(
        pack(engine, chain(**steps, totals=query.totals(types), leaders=query.leaders())), traffic
    )


def offer(engine: Engine, query: Query, mapped: Mapped, keep: int) -> Offer:
    partials, keys = unpack(engine, [mapped.partials]), mapped.report.keys
    held = max(keys - keep, 0)
    engine.store(
        "offered", render("mapreduce/offer", partials=partials, order=query.order, keep=keep)
    )
    (last,) = engine.row("SELECT min(coalesce(value, 0)) FROM offered")
    lowest, quartile = engine.row(
        render("mapreduce/held_back", partials=partials, below=f"{held / 4 / (keys or 1):.9f}")
    )
    return Offer(pack(engine, "FROM offered"), held, last or 0, quartile or 0, (lowest or 0) < 0)


def same_key(query: Query) -> str:
    """A join of `mine` and `theirs` in which the missing key is a key too."""
    return " AND ".join(f"mine.{key} IS NOT DISTINCT FROM theirs.{key}" for key in query.keys)


def sql_number(number: Number) -> str:
    """A constant that is wide enough to multiply, whatever type DuckDB would guess for it."""
    text = plain_number(number)
    whole, _, fraction = text.removeprefix("-").partition(".")
    return f"CAST('{text}' AS {decimal_type(len(whole), len(fraction))})"
