"""A job after its map phase, which strategies share, and the shuffle that several of them use."""

import time
from dataclasses import dataclass, replace

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.mapping import Mapper, MapTask
from sqltopn.mapreduce.resplitting import map_equal_splits
from sqltopn.mapreduce.runner import Handle, Runner
from sqltopn.mapreduce.stages import Mapped, SplitReport
from sqltopn.mapreduce.traffic import Traffic, receive
from sqltopn.model.account import Account
from sqltopn.model.jobs import Bounds, Counters, JobResult
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.results import Coverage
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import Leaders, rank
from sqltopn.reader.growth import account_of_growth
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, unpack

_BYTES_PER_REDUCER = 2**29
_MOST_REDUCERS = 256


@dataclass(frozen=True)
class Outcome:
    """What a strategy found: partitions that hold its leading keys, and what they cost."""

    leaders: list[Partition]
    traffic: Traffic
    rounds: int = 1
    notes: tuple[str, ...] = ()
    # Whether the splits sent partial results, and not their rows.
    is_combined: bool = True
    # How wrong it can be, unless it is exact.
    bounds: Bounds | None = None


@dataclass(frozen=True)
class Job:
    """A job whose splits are mapped, by the plan `asked`."""

    engine: Engine
    runner: Runner
    options: JobOptions
    mapper: Mapper
    asked: Plan
    mapped: list[Handle[Mapped]]
    reports: list[SplitReport]
    account: Account
    map_seconds: float

    @property
    def plan(self) -> Plan:
        return self.asked.after_filter

    @property
    def keep(self) -> int:
        n = self.plan.question.n
        return self.options.keep or (self.most_keys if n == "all" else n)

    @property
    def most_keys(self) -> int:
        """In any one split. With this --keep, no split holds a key back."""
        return max(1, *(report.keys for report in self.reports))

    @property
    def reducers(self) -> int:
        size = sum(file.size for file in self.mapper.source.files)
        return self.options.reducers or min(size // _BYTES_PER_REDUCER + 1, _MOST_REDUCERS)

    def shuffle(self, combined: bool) -> Outcome:
        """Send the reducers every partial result or, if not `combined`, every record."""
        runner, plan, count = self.runner, self.plan, self.reducers
        outgoing = [
            runner.submit(stages.partition_by_key, plan, m, combined, count) for m in self.mapped
        ]
        reducers = []
        for index in range(count):
            incoming = [runner.part(partitions, index) for partitions in outgoing]
            reducers.append(runner.submit(stages.reduce, plan, incoming, combined))
        reduced = runner.gather("Reducing", reducers)
        leaders = [found.leaders for found in reduced]
        merging = receive(self.engine, leaders)[1] if count > 1 else Traffic()
        traffic = sum((found.received for found in reduced), merging)
        return Outcome(leaders, traffic, is_combined=combined)

    def finish(self, strategy: Strategy, outcome: Outcome, seconds: float) -> JobResult:
        engine, plan = self.engine, self.asked
        account = self.account + account_of_growth(self.mapper.dataset.check_unchanged())
        whole = sum((report.whole for report in self.reports), Coverage())
        keys = engine.store(f"FROM {unpack(engine, outcome.leaders)}")
        ranking = rank(engine, self.mapper.source, Leaders(plan, keys, whole), account)
        ranking = replace(ranking, reuse=self.mapper.source.reuse(self.mapper.dataset))
        counters = Counters(
            len(self.reports),
            outcome.rounds,
            whole.rows,
            whole.records,
            sum(report.keys for report in self.reports) if outcome.is_combined else 0,
            outcome.traffic.records,
            outcome.traffic.bytes,
            ranking.relation.count(),
        )
        return JobResult(
            strategy, ranking, counters, self.map_seconds + seconds, outcome.notes, outcome.bounds
        )


def start_job(mapper: Mapper, runner: Runner, options: JobOptions, keeps_records: bool) -> Job:
    started = time.perf_counter()
    if options.splits:
        output = map_equal_splits(mapper, runner, options, keeps_records)
    else:
        task = MapTask(stages.map_splits, options.split_size, (keeps_records,))
        output = mapper.run(runner, task)
    return Job(mapper.engine, runner, options, mapper, *output, time.perf_counter() - started)
