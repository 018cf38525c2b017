"""A job after its map phase, which strategies share, and the shuffle that several of them use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.runner import Handle, Returned, Runner
from sqltopn.mapreduce.stages import Mapped, Outcome, SplitReport, Traffic, receive
from sqltopn.model.account import Account
from sqltopn.model.jobs import Counters
from sqltopn.model.options import JobOptions
from sqltopn.model.results import Coverage, Ranking
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import Leaders, rank
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.growth import account_of_growth, grown_parts
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, unpack

_BYTES_PER_REDUCER = 2**29
_MOST_REDUCERS = 256


@dataclass(frozen=True)
class Job:
    """A job whose splits are mapped, from which any strategy can go on."""

    engine: Engine
    runner: Runner
    options: JobOptions
    source: Source
    dataset: Dataset
    # The plan of the map tasks, which covers the rows that --where leaves out too.
    map_plan: Plan
    mapped: list[Handle[Mapped]]
    reports: list[SplitReport]
    account: Account
    map_seconds: float = 0.0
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
    def whole(self) -> Coverage:
        """Return what the rows of all splits add up to."""
        return sum((report.whole for report in self.reports), Coverage())

    @property
    def reducers(self) -> int:
        size = sum(file.size for file in self.source.files)
        return self.options.reducers or min(size // _BYTES_PER_REDUCER + 1, _MOST_REDUCERS)

    def on_each_split(
        self, task: Callable[..., Returned], *arguments: Any
    ) -> list[Handle[Returned]]:
        """Start a task for each split, with the plan, the mapped split and the arguments."""
        return [self.runner.submit(task, self.plan, mapped, *arguments) for mapped in self.mapped]

    def run_once(self, stage: str, task: Callable[..., Returned], *arguments: Any) -> Returned:
        """Run one task with the plan and the arguments, and wait for its outcome."""
        return self.runner.gather(stage, [self.runner.submit(task, self.plan, *arguments)])[0]

    def shuffle(self, combined: bool, seed: int = 0) -> Outcome:
        """Send the reducers every partial result or, if not `combined`, every record.

        Another `seed` shares out the keys in another way.
        """
        runner, plan, count = self.runner, self.plan, self.reducers
        outgoing = self.on_each_split(stages.partition_by_key, combined, count, seed)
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

    def ranking(self, leaders: list[Partition]) -> Ranking:
        """Rank the keys that a strategy found, once it is clear that no file has changed."""
        account = self.account + account_of_growth(grown_parts(self.dataset.parts))
        keys = self.engine.store(f"FROM {unpack(self.engine, leaders)}")
        found = rank(self.engine, self.source, Leaders(self.map_plan, keys, self.whole), account)
        return replace(found, reuse=self.source.cache.reuse(self.dataset))

    def counters(self, outcome: Outcome, ranking: Ranking) -> Counters:
        """Add up what passed between the stages, on the way to this ranking."""
        combined = sum(report.keys for report in self.reports)
        return Counters(
            splits=len(self.reports),
            rounds=outcome.rounds,
            map_input_records=self.whole.rows,
            map_output_records=self.whole.records,
            combine_output_records=combined if outcome.is_combined else 0,
            shuffled_records=outcome.traffic.records,
            shuffled_bytes=outcome.traffic.bytes,
            reduce_output_records=ranking.relation.count(),
        )


def gather_reports(runner: Runner, mapped: Sequence[Handle[Any]]) -> list[SplitReport]:
    """Wait for each split's report, and leave its rows where they are."""
    reports = [runner.item(handle, Mapped._fields.index("report")) for handle in mapped]
    return runner.gather("Mapping splits", reports)
