"""A job after its map phase, which strategies share, and the shuffle that several of them use."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.mapping import Mapper, map_phase
from sqltopn.mapreduce.runner import Handle, Returned, Runner
from sqltopn.mapreduce.stages import Mapped, Outcome, SplitReport, Traffic, receive
from sqltopn.model.account import Account
from sqltopn.model.jobs import Counters, JobResult
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.results import Coverage
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import Leaders, rank
from sqltopn.reader.growth import account_of_growth
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import unpack

_BYTES_PER_REDUCER = 2**29
_MOST_REDUCERS = 256


@dataclass(frozen=True)
class Job:
    """A job whose splits are mapped, from which any strategy can go on."""

    engine: Engine
    runner: Runner
    options: JobOptions
    mapper: Mapper
    # The plan of the map tasks, which covers the rows that --where leaves out too.
    map_plan: Plan
    mapped: list[Handle[Mapped]]
    reports: list[SplitReport]
    account: Account
    map_seconds: float
    # The budget of the strategy that is being run, if it has one.
    keep: int = 0

    @property
    def plan(self) -> Plan:
        """Return the plan for the later stages, which see only the rows that were kept."""
        return self.map_plan.after_filter

    @property
    def n(self) -> int:
        """Return how many keys are asked for. For `-n all`, that is all that any split has."""
        n = self.plan.question.n
        return self.most_keys if n == "all" else n

    @property
    def most_keys(self) -> int:
        """Return the most keys in any one split. With this --keep, no split holds one back."""
        return max(1, *(report.keys for report in self.reports))

    @property
    def reducers(self) -> int:
        size = sum(file.size for file in self.mapper.source.files)
        return self.options.reducers or min(size // _BYTES_PER_REDUCER + 1, _MOST_REDUCERS)

    def on_each_split(
        self, task: Callable[..., Returned], *arguments: Any
    ) -> list[Handle[Returned]]:
        """Start a task for each split, with the plan, the mapped split and the arguments."""
        return [self.runner.submit(task, self.plan, mapped, *arguments) for mapped in self.mapped]

    def run_once(self, stage: str, task: Callable[..., Returned], *arguments: Any) -> Returned:
        """Run one task with the plan and the arguments, and wait for its outcome."""
        return self.runner.gather(stage, [self.runner.submit(task, self.plan, *arguments)])[0]

    def shuffle(self, combined: bool) -> Outcome:
        """Send the reducers every partial result or, if not `combined`, every record."""
        runner, plan, count = self.runner, self.plan, self.reducers
        outgoing = self.on_each_split(stages.partition_by_key, combined, count)
        reducers = []
        for index in range(count):
            incoming = [runner.item(partitions, index) for partitions in outgoing]
            reducers.append(runner.submit(stages.reduce, plan, incoming, combined))
        reduced = runner.gather("Reducing", reducers)
        leaders = [partition for found in reduced for partition in found.leaders]
        # Several reducers send their leaders on, to be merged.
        merging = receive(self.engine, leaders)[1] if count > 1 else Traffic()
        traffic = sum((found.traffic for found in reduced), merging)
        return Outcome(leaders, traffic, is_combined=combined)

    def finish(self, strategy: Strategy, outcome: Outcome, seconds: float) -> JobResult:
        """Rank the keys that a strategy found in so many seconds, and add up its counters."""
        engine, plan = self.engine, self.map_plan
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


def start_job(mapper: Mapper, runner: Runner, options: JobOptions, keep_records: bool) -> Job:
    """Map the splits. Their records are kept beside their partial results only on request."""
    started = time.perf_counter()
    output = map_phase(mapper, runner, options, keep_records)
    return Job(mapper.engine, runner, options, mapper, *output, time.perf_counter() - started)
