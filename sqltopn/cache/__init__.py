"""--cache keeps the cells of checked rows, as written, for the columns that were read so far.

A cached file is just a quicker source for the same reader, which decides types anew on every run.

Other packages import only `ColumnCache`, from here. It reads files through the reader, and writes
only to its own hidden folder inside the user's (`folder.py`) and to the engine's scratch folder.
`entries.py` has the layout of an entry.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

from sqltopn.cache.entries import CachedPart, Entry
from sqltopn.cache.folder import Folder
from sqltopn.errors import InputError
from sqltopn.formats.base import Expectation, Part, with_table
from sqltopn.formats.parquet import Parquet
from sqltopn.formats.text_part import fits_one_part
from sqltopn.model.account import Account
from sqltopn.model.options import JobOptions
from sqltopn.model.results import Reuse
from sqltopn.reader.cutting import Flow, splits_of
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.reader import Reader
from sqltopn.reader.scan import Scan
from sqltopn.reader.sources import Cache, Described, describe_file, matched
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal, render
from sqltopn.runtime.tasks import RunAll, on_threads
from sqltopn.stores.base import File
from sqltopn.stores.held import Held
from sqltopn.values.text import Cleaning
from sqltopn.values.trouble import Trouble


class ColumnCache(Cache):
    """The cache of one source. A job gives its `split_size`, since entries keep its splits."""

    def __init__(
        self, engine: Engine, folder: Path, files: Sequence[File], split_size: int | None = None
    ) -> None:
        self._engine, self._files, self._split_size = engine, files, split_size
        self._folder = Folder(engine, folder, files)
        # The files that were opened, as they are before their columns are matched with others'.
        self._opened: dict[File, Described] = {}

    def describe(self, engine: Engine, file: File, expected: Expectation) -> Described:
        """Describe a file by its entry if that will do, and else by its own bytes."""
        if (entry := self._folder.read(file, expected)) and self._suits(entry, expected):
            return Described(entry.parts, entry.notices, entry.skipped)
        return self._open(file, expected._replace(in_full=True))

    def _open(self, file: File, expected: Expectation) -> Described:
        """Describe a file by its own bytes, once."""
        if file not in self._opened:
            self._opened[file] = describe_file(self._engine, file, expected)
        return self._opened[file]

    def _suits(self, entry: Entry, expected: Expectation) -> bool:
        """Tell whether an entry will do. It cannot stop at a bad row, or be cut in new places."""
        if not expected.options.skipping and any(part.bad_rows for part in entry.parts):
            return False
        if self._split_size in (None, entry.split_size):
            return True
        smaller = min(self._split_size or 0, entry.split_size)
        return all(fits_one_part(part.file.size, smaller) for part in entry.parts)

    def cover(
        self, dataset: Dataset, columns: Collection[str], run_all: RunAll | None = None
    ) -> Dataset:
        """Put an entry that has the columns in the place of each file, if one can be kept.

        Where an entry is missing or lacks a column, the file is read now: a task for each split.
        """
        wanted = {*columns, *dataset.schema.required}
        expected = Expectation(dataset.schema, dataset.options)
        size = self._split_size or JobOptions.split_size
        by_file = groupby(dataset.parts, lambda part: part.file.outermost)
        parts = {file: list(run) for file, run in by_file}
        splits = {
            file: self._splits(file, expected, size, own, wanted)
            for file, own in parts.items()
            if self._is_to_be_read(file, own, wanted)
        }
        tasks = [task for own in splits.values() for task in own]
        flow = Flow.UNCUT if len(tasks) >= self._engine.threads else Flow.IN_ORDER
        run_all = run_all or on_threads(self._engine)
        cached = iter(run_all("Reading files", read_cells, [(*task, flow) for task in tasks]))
        for file, own in splits.items():
            opened, new = self._opened[file], list(filter(None, islice(cached, len(own))))
            # If a split failed, the plain reader will say why, just as it does without a cache.
            if is_whole := len(new) == len(own):
                self._folder.write(file, expected, Entry(new, opened.notices, opened.skipped, size))
            parts[file] = _named_like(parts[file], new if is_whole else opened.parts)
        self._folder.tidy()
        covered = tuple(part for own in parts.values() for part in own)
        account = dataset.account + Account(other_notices=self._folder.notices)
        return replace(dataset, parts=covered, account=account) if splits else dataset

    def _is_to_be_read(self, file: File, parts: Sequence[Part], wanted: Collection[str]) -> bool:
        """Tell whether the file is to get an entry, or more columns in the one that it has."""
        if parts[0].is_cached:
            return any(part.positions != _positions(part, wanted) for part in parts)
        return self._folder.can_keep(file) and not _needs_no_entry(parts[0])

    def _splits(
        self,
        file: File,
        expected: Expectation,
        size: int,
        parts: Sequence[Part],
        wanted: Collection[str],
    ) -> list[tuple[Dataset, tuple[int, ...]]]:
        """List a file's splits, each as a dataset with the positions of the columns to keep."""
        positions = {part.file.name: _positions(part, wanted) for part in parts}
        splits = []
        for part in self._open(file, expected).parts:
            alone = matched(expected.schema, expected.options, [part], Account())
            for split in splits_of(self._engine, alone, size):
                splits.append((alone.only([split]), positions[part.file.name]))
        return splits

    def reuse(self, dataset: Dataset) -> Reuse:
        """Tell what the cache did for a run that ended with this dataset."""
        parts = {part.file.outermost: part for part in dataset.parts}
        reused = [f for f, part in parts.items() if part.is_cached and f not in self._opened]
        lacking = [f for f, p in parts.items() if not (self._folder.has(f) or _needs_no_entry(p))]
        return Reuse(len(self._files), len(reused), len(lacking))


def _positions(part: Part, wanted: Collection[str]) -> tuple[int, ...]:
    """Return the positions of the wanted columns, and of any that are kept already."""
    kept = part.positions if part.is_cached else ()
    found = tuple(at for at, name in enumerate(part.table.columns) if name in wanted or at in kept)
    # Rows cannot be kept without any column.
    return (0,) if part.table.columns and not found else found


def _needs_no_entry(part: Part) -> bool:
    """Tell whether it is local Parquet, which is read by column anyway."""
    file = part.file
    return isinstance(part, Parquet) and not (file.container or file.store.is_remote)


def _named_like(earlier: Sequence[Part], parts: Sequence[Part]) -> list[Part]:
    """Give the parts' columns the names that they have in the dataset."""
    tables = {part.file.name: part.table for part in earlier}
    named = ((part, tables[part.file.name]) for part in parts)
    return [with_table(p, columns=table.columns, constants=table.constants) for p, table in named]


def read_cells(
    engine: Engine, split: Dataset, positions: tuple[int, ...], flow: Flow
) -> CachedPart | None:
    """Check the rows of one split and copy some of their cells, or return None on a failure."""
    (part,), path = split.parts, engine.database_owner.scratch.new_path()
    columns = [part.table.columns[at] for at in positions]

    def copy(scan: Scan) -> int:
        with scan.view(()) as view:
            if not (rows := view.stored_cells(columns)):
                path.touch()
                return 0
            return int(engine.row(render("cache/write", rows=rows, path=literal(str(path))))[0])

    try:
        reader = Reader(engine, replace(split, is_for_sql=True), flow, has_all_rows=False)
        rows, account = reader.run((), copy)
    except (InputError, Trouble, duckdb.Error):
        engine.check()
        return None
    faults = account.rejects(engine).select("line, reason, text").rows() if account.rejected else []
    content = path.read_bytes() if engine.database_owner.worker_folder else path
    return CachedPart(
        file=part.file,
        table=part.table._replace(constants=()),
        cleaning=Cleaning.for_all(read.cleaning for read in reader.dataset.parts),
        copy=Held(content),
        kept=positions,
        text_size=reader.dataset.size,
        row_count=rows,
        bad_rows=faults,
        repeated_headers=account.repeated_headers,
        skips=account.skips,
    )
