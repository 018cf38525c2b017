"""The map phase: agree on the files' types, cut the files into splits, and map each split.

Splits are runs of a file's rows, as in Hadoop. With --splits, the rows are dealt out in turn.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby
from typing import Any

from sqltopn.formats.base import Part
from sqltopn.lookups.dataset import JoinedDataset, with_accounts_of
from sqltopn.lookups.reading import joined_scan
from sqltopn.lookups.rows import read_lookups, with_settled_types
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.job import Job, gather_reports
from sqltopn.mapreduce.runner import Runner
from sqltopn.mapreduce.stages import Mapped, ScanHints
from sqltopn.model.account import Account, Loss
from sqltopn.model.options import JobOptions
from sqltopn.model.question import Question
from sqltopn.ranking.plan import SPLIT_NUMBER, Plan, can_be_bounded
from sqltopn.ranking.planner import plan_for
from sqltopn.ranking.request import open_request
from sqltopn.ranking.shortcuts import choose_shortcuts
from sqltopn.ranking.top import noting_repeats
from sqltopn.reader import guessing
from sqltopn.reader.cutting import Flow, splits_of
from sqltopn.reader.reader import until_done
from sqltopn.reader.scan import Scan, sampler
from sqltopn.reader.sources import Source, described_again
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, pack_apart, unpack
from sqltopn.runtime.pipes import most_pipes
from sqltopn.runtime.sql import render
from sqltopn.values.census import Profiles
from sqltopn.values.trouble import Cause, Trouble

# It is called with an engine, some splits, the plan and hints, and has an outcome for each split.
MapTask = Callable[..., list[Mapped]]

# Planning a query takes as long as scanning a few MB, so small splits share one. With many keys,
# each further split slows the grouping, so a task gets fewer bytes.
_TASK_BYTES_WITH_FEW_KEYS, _TASK_BYTES, _MOST_SPLITS_IN_A_TASK = 2**26, 2**22, 64
# A task that deals rows writes a file for each split, so small files share one.
_ROWS_TO_DEAL_AT_ONCE = 2**20


class Mapper:
    """Run map tasks on all splits, until they agree on the types of the columns.

    A task sees only some rows, so it cannot settle a type. If a cell does not fit the guessed one,
    it fails. All splits then take a census of that column, and are mapped again.
    """

    def __init__(
        self,
        engine: Engine,
        runner: Runner,
        source: Source,
        question: Question,
        options: JobOptions,
    ) -> None:
        self.engine, self.source = engine, source
        self._runner, self._options = runner, options
        dataset, request = open_request(engine, source, question)
        self.dataset, self._joins = noting_repeats(engine, dataset, request).own, dataset.joins
        self.request = request._replace(needs_whole_keys=can_be_bounded(question))

    @property
    def joined(self) -> JoinedDataset:
        """The dataset with its lookups, and with the types that are known or guessed so far."""
        return JoinedDataset.of(self.dataset, self._joins)

    def start_job(self, keep_records: bool) -> Job:
        """Map the splits that the options ask for. Their records are kept only on request."""
        started, size = time.perf_counter(), self._options.split_size
        if splits := self._options.splits:
            job = _dealt(self.run(size, stages.read_splits), splits, keep_records)
        else:
            job = self.run(size, stages.map_splits, keep_records)
        return replace(job, map_seconds=time.perf_counter() - started)

    def run(self, split_size: int, task: MapTask, *arguments: object) -> Job:
        """Run the task on all splits of so many bytes, with any further arguments."""

        def attempt() -> Job:
            sample = self._sample(self.dataset.parts)
            self.dataset = guessing.guessed(sample, self.dataset, self.request.likely_fields)
            plan = plan_for(self.engine, self.joined, self.request)
            read_lookups(self.engine, self.joined, plan.fields)
            return self._map(splits, plan, task, arguments)

        def run_all(stage: str, work: Callable[..., Any], calls: Sequence[Any]) -> list[Any]:
            return self._runner.gather(stage, [self._runner.submit(work, *call) for call in calls])

        def census(columns: Sequence[str], files: Collection[str]) -> list[Profiles]:
            wanted = (split for split in splits if not files or split.file.name in files)
            calls = [(self.dataset.only([split]), columns) for split in wanted]
            return run_all("Checking splits", stages.census_of_split, calls)

        def remedy(trouble: Trouble) -> None:
            if trouble.cause is Cause.MUST_REOPEN:
                self.dataset = described_again(self.engine, self.dataset)
                splits[:] = splits_of(self.engine, self.dataset, split_size)
            else:
                self.dataset = guessing.settled(self.dataset, list(trouble.columns), census)

        columns = self.joined.columns_to_read(self.request.columns)
        self.dataset = self.source.cache.cover(self.dataset, columns, run_all)
        splits = splits_of(self.engine, self.dataset, split_size)
        work = partial(with_settled_types, self.engine, self._joins, attempt)
        return until_done(work, lambda trouble: partial(remedy, trouble))

    def _sample(self, parts: Sequence[Part]) -> Scan:
        return Scan.of_sample(self.engine, self.dataset, sampler(self.engine, parts))

    def _map(
        self, splits: Sequence[Part], plan: Plan, task: MapTask, arguments: Sequence[object]
    ) -> Job:
        """Run the task once on all splits, with the types that are known or guessed so far."""
        shortcuts = choose_shortcuts(joined_scan(self._sample(splits), self._joins), plan)
        hints = ScanHints(
            tuple(shortcuts.after_grouping),
            Flow.ANY_ORDER if len(splits) < self.engine.threads else Flow.UNCUT,
        )
        runner, dataset, mapped = self._runner, self.joined, []
        for some in self._in_tasks(splits, runner.slots, has_few_keys=bool(hints.after_grouping)):
            outcomes = runner.submit(task, dataset.only(some), plan, hints, *arguments)
            mapped += [runner.item(outcomes, number) for number in range(len(some))]
        reports = gather_reports(runner, mapped)
        before_scan = with_accounts_of(self._joins, dataset.account)
        account = sum((report.account for report in reports), before_scan)
        # To say how much of a file was lost, the account needs the good rows of all its splits.
        faulty = {loss.file for loss in account.losses}
        good_rows = tuple(
            Loss(split.file.name, report.whole.rows, 0, 0)
            for split, report in zip(splits, reports, strict=True)
            if split.file.name in faulty
        )
        account += Account(losses=good_rows)
        return Job(
            self.engine,
            runner,
            self._options,
            self.source,
            self.dataset,
            plan,
            mapped,
            reports,
            account,
        )

    def _in_tasks(self, splits: Sequence[Part], slots: int, has_few_keys: bool) -> list[list[Part]]:
        """Share out the splits, in their order, among enough tasks to keep all `slots` busy.

        The `group` of a split's file becomes its number within its task.
        """
        for_each_slot = sum(split.size for split in splits) // slots
        most_bytes = min(_TASK_BYTES_WITH_FEW_KEYS if has_few_keys else _TASK_BYTES, for_each_slot)
        most_splits = min(_MOST_SPLITS_IN_A_TASK, most_pipes() // self.engine.threads)
        tasks: list[list[Part]] = []
        size = 0
        for split in splits:
            if not tasks or len(tasks[-1]) >= most_splits or size + split.size > most_bytes:
                tasks.append([])
                size = 0
            tasks[-1].append(replace(split, file=replace(split.file, group=len(tasks[-1]))))
            size += split.size
        return tasks


def _dealt(read: Job, wanted: int, keep_records: bool) -> Job:
    """Deal the records that a job has only read to the splits of --splits, and map those.

    Since the files are read first, it works alike for all: those that cannot be cut by bytes, many
    small ones, and cached ones.
    """
    runner = read.runner
    *firsts, rows = accumulate((report.whole.rows for report in read.reports), initial=0)
    splits = max(min(wanted, rows), 1)
    dealt = []
    for _, batch in groupby(range(len(firsts)), lambda at: firsts[at] // _ROWS_TO_DEAL_AT_ONCE):
        numbers = list(batch)
        pieces = [read.mapped[at] for at in numbers]
        dealt.append(runner.submit(deal_rows, pieces, firsts[numbers[0]], splits))
    mapped = [
        runner.submit(map_dealt, read.map_plan, [runner.item(d, at) for d in dealt], keep_records)
        for at in range(splits)
    ]
    return replace(read, mapped=mapped, reports=gather_reports(runner, mapped))


def deal_rows(engine: Engine, pieces: list[Mapped], first: int, splits: int) -> list[Partition]:
    """Deal records in turn to the splits. `first` counts the rows of the input before them."""
    records = unpack(engine, [piece.partials for piece in pieces])
    dealt = engine.store(render("mapreduce/deal", records=records, first=first, splits=splits))
    return pack_apart(engine, f"FROM {dealt}", "dealt_to", splits)


def map_dealt(engine: Engine, plan: Plan, dealt: list[Partition], keep_records: bool) -> Mapped:
    """Map the records that were dealt to one split."""
    order = "ORDER BY input_row" if keep_records else ""  # A sketch depends on it.
    plan = plan.for_each_split
    columns = f"* EXCLUDE (input_row), 0 AS {SPLIT_NUMBER}"
    records = engine.store(f"SELECT {columns} FROM {unpack(engine, dealt)} {order}")
    combined = engine.store(plan.combine(records.name))
    return stages.map_output(engine, plan, combined, records if keep_records else None, 1)[0]
