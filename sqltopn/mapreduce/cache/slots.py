"""One of the user's files in a run with a cache: what is known of it, and what may be kept."""

from dataclasses import replace
from functools import cached_property, partial

from sqltopn.input.formats.base import Part
from sqltopn.input.opening import Opened, open_file
from sqltopn.input.stores.base import File
from sqltopn.input.stores.disk import DISK
from sqltopn.mapreduce.cache import keys
from sqltopn.mapreduce.cache.entries import Entry
from sqltopn.mapreduce.cache.folder import Folder, Name
from sqltopn.mapreduce.cache.outlines import Outline, StandIn, stand_in
from sqltopn.mapreduce.mapping import MapTask
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine


class Slot:
    """`entry` starts as the one that was kept, if any, and gains what this run learns.

    The file's identity is taken before any of it is read. If it changes later, what was read can
    at worst be kept under an identity that it will never have again.
    """

    def __init__(
        self,
        engine: Engine,
        folder: Folder,
        file: File,
        schema: Schema,
        options: ReadOptions,
        question_key: str,
        task: MapTask,
    ) -> None:
        self._engine, self._folder, self._schema, self._options = engine, folder, schema, options
        self._question_key, self.file = question_key, file
        now = keys.fingerprint_now(file)
        self.place, self.identity = keys.digest(file.address), keys.identity(now)
        self.is_kept = now is not None and now == file.fingerprint and not keys.is_recent(now)
        self.was_mapped = False
        self._in_folder: dict[MapTask, Entry | None] = {}
        self._completed: dict[int, Part] = {}
        self.entry = self.kept_for(task) or self._new_entry()

    def kept_for(self, task: MapTask) -> Entry | None:
        if task not in self._in_folder:
            self._in_folder[task] = self._folder.read(self._name(task)) if self.is_kept else None
        return self._in_folder[task]

    def keep(self, task: MapTask, entry: Entry) -> None:
        if not self.is_kept or entry == self.kept_for(task):
            return
        # It is only for seeing whether the file is gone, which no server is asked.
        address = self.file.address if self.file.store == DISK else ""
        is_unchanged = keys.identity(keys.fingerprint_now(self.file)) == self.identity
        self.is_kept = is_unchanged and self._folder.write(self._name(task), address, entry)

    def _name(self, task: MapTask) -> Name:
        return Name(self.place, self.identity, keys.of_work(self._question_key, self.file, task))

    def _new_entry(self) -> Entry:
        parts, remarks, skipped = self._opened
        outlines = tuple(Outline.of(part, self.file) for part in parts)
        return Entry(outlines, tuple(remarks), tuple(skipped), {}, "", {}, {}, "", ())

    def as_opened(self) -> Opened:
        entry = self.entry
        parts = [
            stand_in(outline, self.file, partial(self._part, at), partial(self._complete, at))
            for at, outline in enumerate(entry.outlines)
        ]
        return Opened(parts, entry.remarks, entry.skipped)

    def _complete(self, at: int) -> StandIn:
        completed, open_real = self.entry.completed, partial(self._completed_part, at)
        outline = completed.get(at) or Outline.of(open_real(), self.file)
        self.entry = self.entry._replace(completed=completed | {at: outline})
        return stand_in(outline, self.file, open_real, partial(self._complete, at))

    def _completed_part(self, at: int) -> Part:
        if at not in self._completed:
            found = self._part(at).with_all_columns(self._engine, self._schema, self._options)
            self._completed[at] = found
        return self._completed[at]

    def _part(self, at: int) -> Part:
        return self._opened.parts[at]

    @cached_property
    def _opened(self) -> Opened:
        if not self.file.store.checks_its_reads:
            self.file.check_unchanged()
        # A copy, since a file remembers its first bytes from whenever they were read.
        return open_file(self._engine, replace(self.file), self._schema, self._options)
