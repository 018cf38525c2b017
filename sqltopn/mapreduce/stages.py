"""The tasks that every strategy is built from, and the plain data that passes between them.

A task is a function of an engine of its own. Here are those that map and combine splits, partition
their output by key, and reduce it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqltopn.lookups.dataset import JoinedDataset
from sqltopn.lookups.reading import JoinedReader
from sqltopn.model.account import Account
from sqltopn.model.jobs import Bounds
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
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import chain, render
from sqltopn.values.census import Profiles
from sqltopn.values.numbers import decimal_type

NUMBER_BYTES = 8


class ScanHints(NamedTuple):
    """Tell a map task how it can save time. They never change its result."""

    # The terms that are best converted after the rows are grouped, since their cells repeat.
    after_grouping: tuple[str, ...] = ()
    # Whether to cut a split further, for threads that would otherwise be idle.
    flow: Flow = Flow.UNCUT


@dataclass(frozen=True)
class SplitReport:
    """What a map task tells the client of a split. `keys` counts its partial results.

    Of the splits that share a task, the first has the account of all.
    """

    whole: Coverage
    keys: int
    account: Account


class Mapped(NamedTuple):
    """A split's report, and its partial results, which are single records if none were combined.

    If a strategy needs the `records` as well, those are one more partition, in their order.
    """

    report: SplitReport
    partials: Partition
    records: Sequence[Partition] = ()


class LocalTop(NamedTuple):
    """The partial results of a split's top keys, and some figures about those that it held back."""

    sent: Partition
    held_back: int
    # The smallest value that was sent, which no key that was held back exceeds.
    last: Number
    # Three quarters of the keys that were held back have at least this value.
    quartile: Number
    has_negatives: bool


@dataclass(frozen=True)
class Traffic:
    """How much has passed between the stages of a job."""

    records: int = 0
    bytes: int = 0

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(self.records + other.records, self.bytes + other.bytes)

    def __mul__(self, times: int) -> "Traffic":
        return Traffic(self.records * times, self.bytes * times)


class Outcome(NamedTuple):
    """What a reducer or a whole strategy found: the leading keys, and what they cost."""

    leaders: list[Partition]
    traffic: Traffic
    rounds: int = 1
    notes: tuple[str, ...] = ()
    # Whether the splits sent partial results, and not their rows.
    is_combined: bool = True
    # How wrong it can be, unless it is exact.
    bounds: Bounds | None = None
    # For the original order job: the partial counts that reached its reducer, by product.
    sent: Mapping[str, list[int]] = {}


def census_of_split(engine: Engine, split: Dataset, columns: Sequence[str]) -> Profiles:
    """Count the categories of the columns' cells, from which the client settles their types."""
    reader = Reader(engine, split, Flow.UNCUT, has_all_rows=False)
    return reader.run((), lambda scan: guessing.census(scan, columns)).outcome


def map_splits(
    engine: Engine, splits: JoinedDataset, plan: Plan, hints: ScanHints, keep_records: bool
) -> list[Mapped]:
    """Read some splits in one scan, and combine the rows of each into partial results."""
    plan = plan.for_each_split
    if keep_records:
        records, account = _read_records(engine, splits, plan, hints)
        combined = engine.store(plan.combine(records.name))
    else:
        records, reader = None, JoinedReader(engine, splits, hints.flow, has_all_rows=False)
        combined, account = reader.run(
            (), lambda scan: store_partials(scan, plan, hints.after_grouping)
        )
    first, *others = map_output(engine, plan, combined, records, len(splits.parts))
    return [first._replace(report=replace(first.report, account=account)), *others]


def read_splits(
    engine: Engine, splits: JoinedDataset, plan: Plan, hints: ScanHints
) -> list[Mapped]:
    """Read some splits in one scan, and keep a record for every row, whatever --where says."""
    count = len(splits.parts)
    records, account = _read_records(engine, splits, plan.for_each_split, hints)
    sizes = f"SELECT {SPLIT_NUMBER}, count(*) FROM {records} GROUP BY ALL"
    rows: dict[int, int] = dict(engine.rows(sizes))
    return [
        Mapped(
            SplitReport(Coverage(rows.get(number, 0)), 0, account if number == 0 else Account()),
            partition,
        )
        for number, partition in enumerate(_pack_in_order(engine, f"FROM {records}", count))
    ]


def _read_records(
    engine: Engine, splits: JoinedDataset, plan: Plan, hints: ScanHints
) -> Reading[Stored]:
    """Store a record for each row, in the order of the files."""

    def store(scan: Scan) -> Stored:
        with scan.rows(plan.fields) as rows:
            return engine.store(chain(input=rows, records=plan.records("input")))

    flow = Flow.IN_ORDER if hints.flow is Flow.ANY_ORDER else hints.flow
    return JoinedReader(engine, splits, flow, has_all_rows=False).run((), store)


def map_output(
    engine: Engine, plan: Plan, combined: Stored, records: Stored | None, count: int
) -> list[Mapped]:
    """Pack what --where keeps for each of `count` splits. `combined` covers all their rows."""
    partials = split_keys(engine, plan, combined)
    summaries = summarize(engine, plan, combined, partials, SPLIT_NUMBER)
    reports = [SplitReport(*summaries[number], Account()) for number in range(count)]
    packed = pack_apart(engine, plan.only_kept(partials.name), SPLIT_NUMBER, count)
    if not records:
        return list(map(Mapped, reports, packed))
    kept_records = plan.only_kept(items_of(engine, plan, records))
    in_order = ([own] for own in _pack_in_order(engine, kept_records, count))
    return list(map(Mapped, reports, packed, in_order))


def _pack_in_order(engine: Engine, rows: str, count: int) -> list[Partition]:
    """Pack each split's rows. `pack_apart` is quicker, but may change their order."""
    own = f"SELECT * EXCLUDE ({SPLIT_NUMBER}) FROM ({rows}) WHERE {SPLIT_NUMBER}"
    return [pack(engine, f"{own} = {number}") for number in range(count)]


def partition_by_key(
    engine: Engine, plan: Plan, mapped: Mapped, combined: bool, reducers: int, seed: int
) -> list[Partition]:
    """Make a partition for each reducer. A --per group stays together, so that one can rank it."""
    whole = [mapped.partials] if combined else list(mapped.records)
    if reducers == 1:
        return whole
    reducer = f"hash(concat({seed}, {', '.join(plan.per or plan.keys)})) % {reducers}"
    outgoing = engine.store(f"SELECT *, {reducer} AS reducer FROM {unpack(engine, whole)}")
    return pack_apart(engine, f"FROM {outgoing}", "reducer", reducers)


def reduce(engine: Engine, plan: Plan, partitions: list[Partition], combined: bool) -> Outcome:
    """Finish the keys that were sent here, and keep those that can be in the answer."""
    received, traffic = receive(engine, partitions)
    partials = plan.merge(received) if combined else plan.combine(received)
    return Outcome([pack(engine, plan.leaders_of(f"({partials})"))], traffic)


def receive(engine: Engine, partitions: Sequence[Partition]) -> tuple[str, Traffic]:
    """Unpack partitions that came from another stage, and count what is in them."""
    table = unpack(engine, partitions)
    types = Relation(engine, f"FROM {table}").types()
    size = " + ".join(_bytes_of(name, kind) for name, kind in types.items())
    return table, Traffic(*engine.row(f"SELECT count(*), coalesce(sum({size}), 0) FROM {table}"))


def _bytes_of(column: str, kind: str) -> str:
    """Return SQL for a cell's size: the length of text in UTF-8, and 8 bytes for each number."""
    if "VARCHAR" in kind:
        return f"coalesce(strlen(CAST({column} AS VARCHAR)), 0)"
    return f"{NUMBER_BYTES} * len({column})" if kind.endswith("[]") else str(NUMBER_BYTES)


def top_of(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> Partition:
    """Pack the partial results of a split's first `keep` keys."""
    partials = unpack(engine, [mapped.partials])
    return pack(engine, f"FROM {partials} ORDER BY {plan.order} LIMIT {keep}")


def top_with_figures(engine: Engine, plan: Plan, mapped: Mapped, keep: int) -> LocalTop:
    """Pack a split's first `keep` keys, with the figures that bound its other keys."""
    sent, keys = top_of(engine, plan, mapped, keep), mapped.report.keys
    held_back = max(keys - keep, 0)
    figures = render(
        "mapreduce/local_top_figures",
        sent=unpack(engine, [sent]),
        partials=unpack(engine, [mapped.partials]),
        below=f"{held_back / 4 / (keys or 1):.9f}",
    )
    last, quartile, lowest = engine.row(figures)
    return LocalTop(sent, held_back, last or 0, quartile or 0, (lowest or 0) < 0)


def has_negatives(engine: Engine, _: Plan, mapped: Mapped) -> bool:
    """Tell whether a split has a negative value among its partial results."""
    return bool(engine.rows(f"FROM {unpack(engine, [mapped.partials])} WHERE value < 0 LIMIT 1"))


def same_key(plan: Plan) -> str:
    """Return SQL that joins the tables `mine` and `theirs` by key."""
    return same_keys("mine", "theirs", plan.keys)


def sql_number(number: Number) -> str:
    """Return a constant that is wide enough to multiply, whatever type DuckDB would give it."""
    text = plain_number(number)
    whole, _, fraction = text.removeprefix("-").partition(".")
    return f"CAST('{text}' AS {decimal_type(len(whole), len(fraction))})"
