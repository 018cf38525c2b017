"""A job's map phase, which the strategies share, and the two strategies that just shuffle it."""

import time
from dataclasses import dataclass
from functools import partial

from sqltopn.input import evidence, totals
from sqltopn.input.columns import TypesInDoubt
from sqltopn.input.dataset import Dataset, Source
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.runner import Handle, Runner
from sqltopn.mapreduce.splits import split_parts
from sqltopn.mapreduce.stages import Mapped, SplitReport
from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.model.jobs import Bounds, Counters, JobResult
from sqltopn.model.numbers import Number
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.results import Coverage
from sqltopn.ranking.bind import Request
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import Leaders, rank
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import Parcel, unpack

_BYTES_PER_REDUCER = 2**29
_MOST_REDUCERS = 256


@dataclass(frozen=True)
class Outcome:
    """What a strategy found: parcels that hold its leading keys, and what it cost to find them."""

    leaders: list[Parcel]
    traffic: Traffic
    rounds: int = 1
    notes: tuple[str, ...] = ()
    error_bound: Number | None = None
    proven: bool = False


@dataclass(frozen=True)
class Job:
    """A job whose splits are mapped, by the plan `asked`."""

    engine: Engine
    runner: Runner
    options: JobOptions
    source: Source
    dataset: Dataset
    asked: Plan
    mapped: list[Handle[Mapped]]
    reports: list[SplitReport]
    map_seconds: float

    @property
    def plan(self) -> Plan:
        return self.asked.after_filter

    @property
    def keep(self) -> int:
        return self.options.keep or self.plan.question.limit

    def shuffle(self, combined: bool) -> Outcome:
        """`combine` or, if not `combined`, `plain`."""
        runner, plan = self.runner, self.plan
        size = sum(file.size for file in self.source.files)
        count = self.options.reducers or min(size // _BYTES_PER_REDUCER + 1, _MOST_REDUCERS)
        outgoing = [runner.submit(stages.partition, plan, m, combined, count) for m in self.mapped]
        reducers = []
        for index in range(count):
            incoming = [runner.part(parcels, index) for parcels in outgoing]
            reducers.append(runner.submit(stages.reduce, plan, incoming, combined))
        reduced = runner.gather("Reducing", reducers)
        leaders = [found.leaders for found in reduced]
        merging = receive(self.engine, leaders)[1] if count > 1 else Traffic()
        return Outcome(leaders, sum((found.received for found in reduced), merging))

    def finish(self, strategy: Strategy, outcome: Outcome, seconds: float) -> JobResult:
        engine, plan = self.engine, self.asked
        self.dataset.check_unchanged()
        whole = sum((report.whole for report in self.reports), Coverage())
        account = sum((report.account for report in self.reports), self.dataset.account)
        keys = engine.store(f"FROM {unpack(engine, outcome.leaders)}")
        ranking = rank(engine, self.source, Leaders(plan, keys, whole), account)
        counters = Counters(
            len(self.reports),
            outcome.rounds,
            whole.rows,
            whole.records,
            0 if strategy is Strategy.PLAIN else sum(report.keys for report in self.reports),
            outcome.traffic.records,
            outcome.traffic.bytes,
            ranking.relation.count(),
        )
        bounds = None
        if strategy is Strategy.LOCAL_TOP:
            ranked = f"FROM ({plan.placed(keys.name)}) WHERE {plan.shown} ORDER BY position"
            upper = [bound for (bound,) in engine.rows(f"SELECT upper {ranked}")]
            bounds = Bounds(upper, outcome.error_bound, outcome.proven)
        return JobResult(
            strategy, ranking, counters, self.map_seconds + seconds, outcome.notes, bounds
        )


def start_job(
    engine: Engine,
    runner: Runner,
    options: JobOptions,
    source: Source,
    dataset: Dataset,
    request: Request,
    keep_records: bool,
) -> Job:
    """All splits must read a column in one type, so one that doubts it makes them all count."""
    started = time.perf_counter()
    sample = partial(evidence.sample_of, engine, dataset.parts)
    dataset = evidence.with_guesses(engine, dataset, request.likely_fields, sample)
    stays_whole = partial(totals.may_hold_totals, dataset)
    parts = split_parts(engine, dataset.parts, options.split_size, stays_whole)
    while True:
        splits = [dataset.only([part]) for part in parts]
        try:
            plan = request.plan(engine, dataset)
            mapped = [runner.submit(stages.map_split, s, plan, keep_records) for s in splits]
            reports = [runner.part(handle, Mapped._fields.index("report")) for handle in mapped]
            gathered = runner.gather("Mapping splits", reports)
        except TypesInDoubt as doubt:
            counts = [runner.submit(stages.census_of_split, s, doubt.columns) for s in splits]
            findings = runner.gather("Checking splits", counts)
            dataset = evidence.settled(engine, dataset, doubt.columns, findings)
        else:
            seconds = time.perf_counter() - started
            return Job(engine, runner, options, source, dataset, plan, mapped, gathered, seconds)
