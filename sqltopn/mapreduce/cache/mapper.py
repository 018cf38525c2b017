"""The map phase with a cache.

Types are chosen as ever, from the evidence of all files, but that of known files comes from their
entries. A file's partial results are then reused only if they were checked against those types.
"""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import cast

from sqltopn.input import evidence
from sqltopn.input.columns import TypesInDoubt, is_uniform
from sqltopn.input.dataset import Dataset, Source
from sqltopn.input.formats.base import Part
from sqltopn.input.opening import Opened
from sqltopn.input.stores.base import File
from sqltopn.input.values.census import Findings, merged
from sqltopn.mapreduce.cache import keys
from sqltopn.mapreduce.cache.folder import Folder
from sqltopn.mapreduce.cache.outlines import StandIn
from sqltopn.mapreduce.cache.slots import Slot
from sqltopn.mapreduce.mapping import MappedSplit, Mapper, MapTask
from sqltopn.mapreduce.runner import LocalRunner, Runner
from sqltopn.mapreduce.splits import refuse_tiny_splits
from sqltopn.mapreduce.stages import Mapped
from sqltopn.model.account import Account
from sqltopn.model.options import ReadOptions
from sqltopn.model.question import Question
from sqltopn.model.results import Reuse
from sqltopn.model.schema import Schema
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import Parcel


class CachingMapper(Mapper):
    def __init__(
        self, engine: Engine, source: Source, question: Question, task: MapTask, cache: Path
    ) -> None:
        self._folder, self._question = Folder(engine, cache, source), question
        self._question_key, self._slots = "", dict[File, Slot]()
        # The columns whose guess must wait for a sample of all the files.
        self._unguessed: list[str] = []
        super().__init__(engine, source, question, task, self._open)
        refuse_tiny_splits(self.opened.parts, task.split_size)
        self._parts: dict[Slot, list[Part]] = {slot: [] for slot in self._slots.values()}
        for part in cast(Sequence[StandIn], self.opened.parts):
            self._parts[self._slots[part.outer]].append(part)
        is_repeatable = self.request.is_repeatable
        for slot, parts in self._parts.items():
            slot.is_kept &= is_repeatable
            if (key := keys.of_columns(self.opened, parts)) != slot.entry.columns_key:
                slot.entry = slot.entry._replace(columns_key=key, sampled={}, counted={})

    def _open(self, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Opened:
        key = self._question_key or keys.of_question(engine, schema, options, self._question)
        slot = Slot(engine, self._folder, file, schema, options, key, self.task)
        self._question_key, self._slots[file] = key, slot
        return slot.as_opened()

    @property
    def reuse(self) -> Reuse:
        slots = self._slots.values()
        reused = sum(slot.is_kept and not slot.was_mapped for slot in slots)
        not_kept = sum(not slot.is_kept for slot in slots)
        return Reuse(len(slots), reused, not_kept, self._folder.failure)

    def _guessed(self, dataset: Dataset) -> Dataset:
        """Known files are not sampled. That is enough for a guess that any sample would lead to.

        If they show such a guess, new files need no sample either, since the scan verifies it.
        """
        if not (columns := dataset.unsettled(self.request.likely_fields)):
            return dataset
        new = [slot for slot in self._parts if not slot.entry.sampled.keys() >= set(columns)]
        findings = self._findings(columns)
        if all(any(map(bool, found)) and _is_uniform(found) for found in findings.values()):
            for slot in new:
                slot.entry = slot.entry._replace(sampled=dict.fromkeys(columns, ()))
        else:
            self._sample(dataset, new, columns)
            findings = self._findings(columns)
        if len(new) < len(self._parts):
            self._unguessed = [column for column in columns if not _is_uniform(findings[column])]
        columns = [column for column in columns if column not in self._unguessed]
        return evidence.guessed(dataset, columns, [f for c in columns for f in findings[c]])

    def _findings(self, columns: list[str]) -> dict[str, list[Findings]]:
        entries = [slot.entry for slot in self._parts]
        return {
            column: [f for e in entries for f in e.counted.get(column, e.sampled.get(column, ()))]
            for column in columns
        }

    def _sample(self, dataset: Dataset, slots: list[Slot], columns: list[str]) -> None:
        if not slots:
            return
        new = dataset.only([part for slot in slots for part in self._parts[slot]])
        sample = evidence.sample_of(self.engine, new.parts)
        found = evidence.findings_in_sample(self.engine, new, columns, sample)
        for slot in slots:
            names = [part.file.name for part in self._parts[slot]]
            own = {c: ({(n, c): found[n, c] for n in names if (n, c) in found},) for c in columns}
            slot.entry = slot.entry._replace(sampled=own)

    def _looked_at_closer(self, runner: Runner, dataset: Dataset, columns: list[str]) -> Dataset:
        if not set(columns).isdisjoint(self._unguessed):
            self._unguessed = []
            return super()._guessed(dataset)
        new = [slot for slot in self._parts if not slot.entry.counted.keys() >= set(columns)]
        splits = self._splits_of(new, dataset, self.task)
        findings = iter(self._census(runner, dataset, _joined(splits), columns))
        for slot, own in splits.items():
            found = list(islice(findings, len(own)))
            counted = {column: tuple(_of_column(found, column)) for column in columns}
            slot.entry = slot.entry._replace(counted=slot.entry.counted | counted)
        known = [f for slot in self._parts for c in columns for f in slot.entry.counted[c]]
        return evidence.settled(self.engine, dataset, columns, known)

    def map(self, runner: Runner, dataset: Dataset, plan: Plan, task: MapTask) -> list[MappedSplit]:
        map_keys = self._map_keys(dataset, plan, task)
        known = {
            slot: entry.splits
            for slot, key in map_keys.items()
            if slot.is_kept and (entry := slot.kept_for(task)) and entry.map_key == key
        }
        splits = self._splits_of([slot for slot in map_keys if slot not in known], dataset, task)
        earlier = next((slot.entry.late for slot in known if slot.entry.late), ())
        advice = self._advice(dataset, _joined(splits), plan, earlier)
        mapped = iter(self._map(runner, dataset, _joined(splits), plan, task, advice))
        outcomes = []
        for slot, key in map_keys.items():
            if slot in known:
                results = known[slot]
                outcomes += [_recalled(runner, slot.file, result) for result in results]
            else:
                own, slot.was_mapped = list(islice(mapped, len(splits[slot]))), True
                slot.entry = slot.entry._replace(late=advice.late)
                outcomes += own
                handles = [split.handle for split in own] if slot.is_kept else []
                results = tuple(runner.gather("Keeping results", handles))
            slot.keep(task, slot.entry._replace(map_key=key, splits=results))
        self._folder.tidy({slot.place: slot.identity for slot in self._parts})
        return outcomes

    def _map_keys(self, dataset: Dataset, plan: Plan, task: MapTask) -> dict[Slot, str]:
        types = keys.types_read(dataset, plan)
        counted = {column for slot in self._parts for column in slot.entry.counted}
        # A guess that failed before would fail again, after reading the files that we know.
        if failed := {f.column for f, kind in types.items() if kind.guessed} & counted:
            raise TypesInDoubt(sorted(failed))
        shared = keys.of_plan(plan, types)
        return {
            slot: keys.digest(
                shared,
                slot.entry.columns_key,
                keys.of_marks(dataset, parts, types),
                keys.of_cuts(parts, task),
            )
            for slot, parts in self._parts.items()
        }

    def _splits_of(
        self, slots: list[Slot], dataset: Dataset, task: MapTask
    ) -> dict[Slot, list[Part]]:
        return {slot: self._splits(dataset, _real(self._parts[slot]), task) for slot in slots}

    def really_opened(self) -> Dataset:
        """`opened`, with parts that can be read in place of their stand-ins."""
        return replace(self.opened, parts=_real(self.opened.parts))


def _real(parts: Sequence[Part]) -> tuple[Part, ...]:
    return tuple(cast(StandIn, part).real() for part in parts)


def _joined(splits: dict[Slot, list[Part]]) -> list[Part]:
    return [split for own in splits.values() for split in own]


def _of_column(several: list[Findings], column: str) -> Iterator[Findings]:
    return ({key: seen for key, seen in found.items() if key[1] == column} for found in several)


def _is_uniform(several: list[Findings]) -> bool:
    return is_uniform(merged(seen for found in several for seen in found.values()))


def _recalled(runner: Runner, file: File, mapped: Mapped) -> MappedSplit:
    """Kept results as the outcome of a task. A cluster's workers are sent their bytes, once."""
    if isinstance(runner, LocalRunner):
        done: Future[Mapped] = Future()
        done.set_result(mapped)
        return MappedSplit(file, done, mapped.report)
    report, partials, records = mapped
    sent = Mapped(replace(report, account=Account()), _sent(partials), records and _sent(records))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Dask's advice is not for users.
        return MappedSplit(file, runner.submit(recall, sent), report)


def _sent(parcel: Parcel) -> Parcel:
    return Parcel(parcel.content.read_bytes()) if isinstance(parcel.content, Path) else parcel


def recall(_: Engine, mapped: Mapped) -> Mapped:
    return mapped
