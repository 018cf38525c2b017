"""The map phase: open the files, agree on their types, and map each split."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sqltopn.input import evidence, totals
from sqltopn.input.columns import TypesInDoubt
from sqltopn.input.dataset import Dataset, Source
from sqltopn.input.formats.base import Part
from sqltopn.input.opening import Opener, open_file
from sqltopn.input.scan import Glimpse
from sqltopn.input.stores.base import File
from sqltopn.input.values.census import Findings
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.runner import Handle, Runner
from sqltopn.mapreduce.splits import in_tasks, split_parts
from sqltopn.mapreduce.stages import Advice, Mapped, SplitReport
from sqltopn.model.question import Question
from sqltopn.model.results import Reuse
from sqltopn.ranking.bind import open_request
from sqltopn.ranking.outlook import look_ahead
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine

# On less input, a sample costs more than it can save.
_WORTH_SAMPLING = 2**26


class MapTask(NamedTuple):
    """`work` is called with an engine, some splits, the plan, advice, and the `arguments`."""

    work: Callable[..., list[Mapped]]
    split_size: int
    arguments: tuple[object, ...] = ()


class MappedSplit(NamedTuple):
    file: File
    handle: Handle[Mapped]
    report: SplitReport


class Mapper:
    """It reads every file. The cache's subclass leaves out those that it knows."""

    def __init__(
        self,
        engine: Engine,
        source: Source,
        question: Question,
        task: MapTask,
        opener: Opener = open_file,
    ) -> None:
        self.engine, self.source, self.task = engine, source, task
        self.opened, self.request = open_request(engine, source, question, opener)

    @property
    def reuse(self) -> Reuse | None:
        """What a cache has saved so far, if there is one."""
        return None

    def run(self, runner: Runner) -> tuple[Dataset, Plan, list[MappedSplit]]:
        """All splits must read a column in one type, so one that doubts it makes them all count."""
        dataset = self._guessed(self.opened)
        while True:
            try:
                plan = self.request.plan(self.engine, dataset)
                return dataset, plan, self.map(runner, dataset, plan, self.task)
            except TypesInDoubt as doubt:
                dataset = self._looked_at_closer(runner, dataset, doubt.columns)

    def map(self, runner: Runner, dataset: Dataset, plan: Plan, task: MapTask) -> list[MappedSplit]:
        splits = self._splits(dataset, dataset.parts, task)
        return self._map(runner, dataset, splits, plan, task, self._advice(dataset, splits, plan))

    def _guessed(self, dataset: Dataset) -> Dataset:
        sample = partial(evidence.sample_of, self.engine, dataset.parts)
        return evidence.with_guesses(self.engine, dataset, self.request.likely_fields, sample)

    def _looked_at_closer(self, runner: Runner, dataset: Dataset, columns: list[str]) -> Dataset:
        splits = self._splits(dataset, dataset.parts, self.task)
        findings = self._census(runner, dataset, splits, columns)
        return evidence.settled(self.engine, dataset, columns, findings)

    def _splits(self, dataset: Dataset, parts: Sequence[Part], task: MapTask) -> list[Part]:
        stays_whole = partial(totals.may_hold_totals, dataset)
        return split_parts(self.engine, parts, task.split_size, stays_whole)

    def _advice(
        self, dataset: Dataset, splits: list[Part], plan: Plan, late: tuple[str, ...] = ()
    ) -> Advice:
        """One sample serves all the splits. If they are not worth one, the `late` terms stand."""
        engine = self.engine
        glimpse = Glimpse(engine, dataset.only(splits), partial(evidence.sample_of, engine, splits))
        if glimpse.is_best_counted or glimpse.size >= _WORTH_SAMPLING:
            late = tuple(look_ahead(glimpse, plan).late)
        return Advice(late, spread=len(splits) < engine.threads)

    @staticmethod
    def _map(
        runner: Runner,
        dataset: Dataset,
        splits: list[Part],
        plan: Plan,
        task: MapTask,
        advice: Advice,
    ) -> list[MappedSplit]:
        handles = []
        for some in in_tasks(splits, runner.slots, has_few_keys=bool(advice.late)):
            mapped = runner.submit(
                task.work, dataset.as_splits(some), plan, advice, *task.arguments
            )
            handles += [runner.part(mapped, number) for number in range(len(some))]
        reports = [runner.part(handle, Mapped._fields.index("report")) for handle in handles]
        files = (split.file for split in splits)
        return list(map(MappedSplit, files, handles, runner.gather("Mapping splits", reports)))

    @staticmethod
    def _census(
        runner: Runner, dataset: Dataset, splits: list[Part], columns: list[str]
    ) -> list[Findings]:
        counts = [runner.submit(stages.census_of_split, dataset.only([s]), columns) for s in splits]
        return runner.gather("Checking splits", counts)
