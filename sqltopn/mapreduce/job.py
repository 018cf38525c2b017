"""A job's map phase, which the strategies share, and the two strategies that just shuffle it."""

import time
from dataclasses import dataclass, field, replace
from functools import reduce

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.parcels import Parcel, Traffic, receive, unpack
from sqltopn.mapreduce.runner import Handle, Runner
from sqltopn.mapreduce.splits import split_dataset
from sqltopn.mapreduce.stages import Mapped, SplitReport
from sqltopn.model.jobs import Bounds, Counters, JobResult
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.results import EXACT, Account, Number, Relation
from sqltopn.ranking.query import Query
from sqltopn.ranking.top import Summary, rank_leaders
from sqltopn.runtime.engine import Engine
from sqltopn.tables.careful import Tally
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.table import with_types

_BYTES_PER_REDUCER = 2**29
_MOST_REDUCERS = 256


@dataclass
class Outcome:
    """What a strategy found: parcels that hold its leading keys, and what it cost to find them."""

    leaders: list[Parcel]
    traffic: Traffic
    rounds: int = 1
    notes: tuple[str, ...] = ()
    error_bound: Number | None = None
    proven: bool = False


@dataclass
class Job:
    """`query` is for the stages after the map, which see only the rows that --where kept."""

    engine: Engine
    runner: Runner
    options: JobOptions
    dataset: Dataset
    asked: Query
    mapped: list[Handle[Mapped]] = field(default_factory=list)
    reports: list[SplitReport] = field(default_factory=list)
    map_seconds: float = 0.0

    @property
    def query(self) -> Query:
        return Query(replace(self.asked.question, where=None))

    def map(self, keep_records: bool) -> None:
        started, runner = time.perf_counter(), self.runner
        splits = split_dataset(self.engine, self.dataset, self.options.split_size)
        if self.dataset.inferred:  # The filter must see the same types in every split.
            measured = [runner.submit(stages.measure_split, split) for split in splits]
            self.dataset = with_types(self.dataset, *runner.gather("Checking splits", measured))

        def start(split: Dataset) -> Handle[Mapped]:
            split = replace(split, types=self.dataset.types, measured=self.dataset.measured)
            return runner.submit(stages.map_split, split, self.asked, keep_records)

        self.mapped = list(map(start, splits))
        reports = [runner.part(handle, Mapped._fields.index("report")) for handle in self.mapped]
        self.reports = runner.gather("Mapping splits", reports)

        # If a split needed more decimal places than the files' starts showed, all need them.
        self.dataset = with_types(self.dataset, *(report.types for report in self.reports))
        for index, found in enumerate(self.reports):
            if any(found.types[name].sql != kind.sql for name, kind in self.dataset.types.items()):
                self.mapped[index] = start(splits[index])
        self.map_seconds = time.perf_counter() - started

    def shuffle(self, combined: bool) -> Outcome:
        """`combine` or, if not `combined`, `plain`."""
        runner, query = self.runner, self.query
        size = sum(file.size for file in self.dataset.files)
        count = self.options.reducers or min(size // _BYTES_PER_REDUCER + 1, _MOST_REDUCERS)
        outgoing = [runner.submit(stages.partition, query, m, combined, count) for m in self.mapped]
        reducers = []
        for index in range(count):
            incoming = [runner.part(parcels, index) for parcels in outgoing]
            reducers.append(
                runner.submit(stages.reduce, query, self.dataset.types, incoming, combined)
            )
        reduced = runner.gather("Reducing", reducers)
        leaders = [found.leaders for found in reduced]
        traffic = sum((found.received for found in reduced), Traffic())
        return Outcome(
            leaders, traffic + (receive(self.engine, leaders)[1] if count > 1 else Traffic())
        )

    def finish(self, strategy: Strategy, outcome: Outcome, seconds: float) -> JobResult:
        engine, summaries = self.engine, [report.summary for report in self.reports]
        self.dataset.check_unchanged()
        totals = [summary.total for summary in summaries if summary.total is not None]
        summary = Summary(
            sum(summary.rows_read for summary in summaries),
            sum(summary.rows_matched for summary in summaries),
            reduce(EXACT.add, totals) if totals else None,
        )
        engine.store("leaders", f"FROM {unpack(engine, outcome.leaders)}")
        ranking = rank_leaders(engine, self.dataset, self.asked, summary, self._account())
        ranked = f"FROM placed WHERE {self.query.shown}"
        counters = Counters(
            len(self.reports),
            outcome.rounds,
            summary.rows_read,
            summary.rows_matched,
            0 if strategy is Strategy.PLAIN else sum(report.keys for report in self.reports),
            outcome.traffic.records,
            outcome.traffic.bytes,
            engine.row(f"SELECT count(*) {ranked}")[0],
        )
        bounds = None
        if strategy is Strategy.LOCAL_TOP:
            upper = [bound for (bound,) in engine.rows(f"SELECT upper {ranked} ORDER BY position")]
            bounds = Bounds(upper, outcome.error_bound, outcome.proven)
        return JobResult(
            strategy, ranking, counters, self.map_seconds + seconds, outcome.notes, bounds
        )

    def _account(self) -> Account:
        account = sum((report.tally for report in self.reports), Tally()).account(
            self.engine, self.dataset
        )
        if parcels := [report.rejects for report in self.reports if report.rejects]:
            self.engine.store("rejected", f"FROM {unpack(self.engine, parcels)}")
            return replace(account, rejects=Relation(self.engine, "FROM rejected"))
        return account
