"""The map phase: agree on the files' types, share out their splits among tasks, and map them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sqltopn.formats.base import Part
from sqltopn.lookups.joins import require_read
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.runner import Handle, Runner
from sqltopn.mapreduce.stages import Advice, Mapped, Read, SplitReport
from sqltopn.model.account import Account, Loss
from sqltopn.model.question import Question
from sqltopn.ranking.plan import Plan, can_be_bounded
from sqltopn.ranking.planner import plan_for
from sqltopn.ranking.request import open_request
from sqltopn.ranking.shortcuts import choose_shortcuts
from sqltopn.reader import guessing
from sqltopn.reader.cutting import Flow, splits_of
from sqltopn.reader.reader import Step, concerns_lookups, until_done, with_lookups_read
from sqltopn.reader.scan import Scan, sampler
from sqltopn.reader.sources import Source, described_again
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import most_pipes
from sqltopn.values.census import Profiles
from sqltopn.values.trouble import Cause, Trouble

# Planning a query takes as long as scanning a few MB, so small splits share one. With many keys,
# each further split slows the grouping, so a task gets fewer bytes.
_TASK_BYTES_WITH_FEW_KEYS, _TASK_BYTES, _MOST_SPLITS_IN_A_TASK = 2**26, 2**22, 64


class MapTask(NamedTuple):
    """`work` is called with an engine, some splits, the plan, advice, and the `arguments`."""

    work: Callable[..., list[Mapped] | list[Read]]
    split_size: int
    arguments: tuple[object, ...] = ()


class MapOutput(NamedTuple):
    """Each split's outcome and report, by the `plan`, and the account of all."""

    plan: Plan
    mapped: list[Handle[Any]]
    reports: list[SplitReport]
    account: Account


class Mapper:
    """All splits must read a column in one type, so they leave any doubt about one to this."""

    def __init__(self, engine: Engine, source: Source, question: Question) -> None:
        self.engine, self.source = engine, source
        self.dataset, request = open_request(engine, source, question)
        self.request = request._replace(needs_whole_keys=can_be_bounded(question))

    def run(self, runner: Runner, task: MapTask) -> MapOutput:
        def attempt() -> MapOutput:
            likely = self.request.likely_fields
            self.dataset = guessing.guessed(self._sample(self.dataset.parts), self.dataset, likely)
            plan = plan_for(self.engine, self.dataset, self.request)
            require_read(self.dataset, plan.fields.values())
            return self._map(runner, task, plan)

        def run_all(stage: str, work: Callable[..., Any], calls: Sequence[Any]) -> list[Any]:
            return runner.gather(stage, [runner.submit(work, *call) for call in calls])

        def census(columns: Sequence[str], files: Collection[str]) -> list[Profiles]:
            splits = splits_of(self.engine, self.dataset, task.split_size)
            wanted = (split for split in splits if not files or split.file.name in files)
            calls = [(self.dataset.only([split]), columns) for split in wanted]
            return run_all("Checking splits", stages.census_of_split, calls)

        def settle(columns: Sequence[str]) -> None:
            self.dataset = guessing.settled(self.dataset, columns, census)

        def describe_again() -> None:
            self.dataset = described_again(self.engine, self.dataset)

        def read_lookups(trouble: Trouble) -> None:
            self.dataset = with_lookups_read(self.engine, self.dataset, trouble)

        def remedy(trouble: Trouble) -> Step:
            if concerns_lookups(self.dataset, trouble):
                return partial(read_lookups, trouble)
            if trouble.cause is Cause.SHORT_DESCRIPTION:
                return describe_again
            return partial(settle, list(trouble.columns))

        self.dataset = self.source.cover(self.dataset, self.request.columns, run_all)
        return until_done(attempt, remedy)

    def _sample(self, parts: Sequence[Part]) -> Scan:
        return Scan.of_sample(self.engine, self.dataset, sampler(self.engine, parts))

    def _map(self, runner: Runner, task: MapTask, plan: Plan) -> MapOutput:
        splits = splits_of(self.engine, self.dataset, task.split_size)
        late = tuple(choose_shortcuts(self._sample(splits), plan).late)
        advice = Advice(late, Flow.ANY_ORDER if len(splits) < self.engine.threads else Flow.UNCUT)
        handles = []
        for some in self._in_tasks(splits, runner.slots, has_few_keys=bool(late)):
            mapped = runner.submit(
                task.work, self.dataset.only(some), plan, advice, *task.arguments
            )
            handles += [runner.part(mapped, number) for number in range(len(some))]
        pending = [runner.part(handle, Mapped._fields.index("report")) for handle in handles]
        reports = runner.gather("Mapping splits", pending)
        account = sum((report.account for report in reports), self.dataset.account)
        faulty = {loss.file for loss in account.losses}
        sizes = (
            Loss(s.file.name, r.whole.rows, 0, 0) for s, r in zip(splits, reports, strict=True)
        )
        account += Account(losses=tuple(size for size in sizes if size.file in faulty))
        return MapOutput(plan, handles, reports, account)

    def _in_tasks(self, splits: Sequence[Part], slots: int, has_few_keys: bool) -> list[list[Part]]:
        """Runs of splits, enough to keep all `slots` busy. A split's group is its number in one."""
        for_each_slot = sum(split.size for split in splits) // slots
        most_bytes = min(_TASK_BYTES_WITH_FEW_KEYS if has_few_keys else _TASK_BYTES, for_each_slot)
        most = min(_MOST_SPLITS_IN_A_TASK, most_pipes() // self.engine.threads)
        tasks: list[list[Part]] = []
        size = 0
        for split in splits:
            if not tasks or len(tasks[-1]) >= most or size + split.size > most_bytes:
                tasks.append([])
                size = 0
            tasks[-1].append(replace(split, file=replace(split.file, group=len(tasks[-1]))))
            size += split.size
        return tasks
