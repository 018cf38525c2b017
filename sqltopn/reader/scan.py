"""What the reader gives to a piece of work: SQL for the checked rows of all parts."""

import shutil
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

from sqltopn.formats.base import Part
from sqltopn.formats.delimited.part import Delimited, joined
from sqltopn.model.account import Account
from sqltopn.reader.batch import Batch, Strictness
from sqltopn.reader.checks import Checks
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import most_pipes
from sqltopn.runtime.sql import new_name
from sqltopn.runtime.tasks import Item
from sqltopn.runtime.tuning import TUNING, trace
from sqltopn.values.base import TextType
from sqltopn.values.fields import FILE, GROUP, WEIGHT, Field, Fields, Form, Grouping, Use
from sqltopn.values.trouble import Cause, Trouble, errors_as_trouble

# Past this many changes of layout, files are grouped by layout and lose their order.
_MOST_BATCHES = 64
_TINY_FILE, _FEWEST_JOINED, _MOST_JOINED = 2**16, 8, 256

# Gives the parts once they may be scanned. It is told whether the scan cleans text in every row.
PartsFor = Callable[[bool], Sequence[Part]]


class View(NamedTuple):
    """SQL for a dataset whose parts DuckDB finds at `paths`."""

    engine: Engine
    dataset: Dataset
    paths: Sequence[str]
    strictness: Strictness
    in_order: bool = True

    @classmethod
    def lasting(cls, engine: Engine, dataset: Dataset, checks: Checks) -> "View":
        """Make a view that can be read again and again, of rows that have passed these checks."""
        paths = [part.path or _copy_of(engine, part) for part in dataset.parts]
        return cls(engine, dataset, paths, once_passed(checks))

    def rows(self, fields: Fields) -> str:
        """Select one column for each field."""
        return _union(b.rows(fields) for b in self.batches()) or no_rows(self.dataset, fields)

    def stored_cells(self, columns: Sequence[str]) -> str:
        """Select cells just as the files have them. The SQL is "" if the files have no columns."""
        return _union(batch.stored_cells(columns) for batch in self.batches())

    def batches(self) -> Iterator[Batch]:
        """Share the parts among as few batches as will keep their order, if that matters."""
        parts = self.dataset.parts
        keys = {at: _batch_key(self.dataset, p) for at, p in enumerate(parts) if p.table.columns}
        groups = _alike(keys, keys.get, self.in_order)
        # A pipe between two files needs a batch of its own, though the layout does not change.
        most = _MOST_BATCHES + 2 * sum(not part.path for part in parts)
        for group in groups if len(groups) <= most else _alike(keys, keys.get, in_order=False):
            dataset = self.dataset.only([parts[at] for at in group])
            yield Batch(self.engine, dataset, [self.paths[at] for at in group], self.strictness)


@dataclass
class Scan:
    """What a piece of work reads rows from.

    Each method gives SQL for one query, which must read all of it inside the `with`. If that
    query fails on the data, the error becomes Trouble.
    """

    engine: Engine
    dataset: Dataset
    parts_for: PartsFor
    strictness: Strictness
    in_order: bool = False
    sampled: Callable[[], Sequence[Part]] = tuple
    # What the last query has counted.
    account: Account = Account()

    @classmethod
    def of_sample(
        cls, engine: Engine, dataset: Dataset, sampled: Callable[[], Sequence[Part]]
    ) -> "Scan":
        """Make a scan of a sample, which leaves out odd rows and so fails on none."""
        return cls(engine, dataset, lambda _: sampled(), Strictness(Checks.SAMPLE))

    @property
    def sample(self) -> "Scan":
        return self.of_sample(self.engine, self.dataset, self.sampled)

    @property
    def is_sample(self) -> bool:
        return self.strictness.checks is Checks.SAMPLE

    @contextmanager
    def rows(self, fields: Fields) -> Iterator[str]:
        """Give SQL for all checked rows, with one column for each field."""
        with self.view(fields.values(), fields.values()) as view:
            yield view.rows(fields)

    @contextmanager
    def groups(self, grouping: Grouping) -> Iterator[str]:
        """Give SQL for groups of rows. Rows that are alike may still be in several groups."""
        with self.view(grouping.fields.values(), grouping.in_rows.values()) as view:
            groups = _union(batch.groups(grouping) for batch in view.batches())
            yield groups or f"{grouped(grouping, view.rows(grouping.fields))} LIMIT 0"

    @contextmanager
    def numbered_rows(self, part: Part, fields: Fields) -> Iterator[str]:
        """Give SQL for one part's rows in their order, with their ROW_NUMBER and ROW_TEXT."""
        dataset = self.dataset.only([part])
        with opened(self.engine, dataset, self.strictness, fields.values()) as view:
            yield next(view.batches()).numbered_values(fields)

    @contextmanager
    def texts(self, columns: Sequence[str], files: Collection[str] = ()) -> Iterator[str]:
        """Give SQL for each row's `file`, and each column's text under its position as a name.

        It has the rows of the named files, or else of all.
        """
        fields = {f'"{at}"': Field(name, Form.TEXT, Use.CELL) for at, name in enumerate(columns)}
        fields["file"] = FILE
        parts = [part for part in self.parts_for(True) if not files or part.file.name in files]
        with opened(self.engine, self.dataset.only(parts), self.strictness) as view:
            yield _union(b.texts(fields) for b in view.batches()) or no_rows(self.dataset, fields)

    @contextmanager
    def view(self, fields: Collection[Field], in_rows: Collection[Field] = ()) -> Iterator[View]:
        """Give a view for a query that reads these fields, and keep that query's `account`.

        Those `in_rows` are converted for every row, and not just once for each group.
        """
        types = {wanted: self.dataset.type_of(wanted) for wanted in fields}
        parts = self.parts_for(any(isinstance(self.dataset.type_of(f), TextType) for f in in_rows))
        dataset, strictness = self.dataset.only(parts), self.strictness
        # A sample may have taken totals for rows, and no scan would show that guess to be wrong.
        has_totals = not self.is_sample and any(p.left_out for p in parts)
        if has_totals and (guessed := dataset.guessed_columns(fields)):
            raise Trouble(Cause.DOUBTFUL_TYPE, guessed)
        if FILE not in fields and GROUP not in fields and not dataset.options.fill_down:
            dataset = _with_tiny_files_joined(self.engine, dataset, self.in_order)
        if strictness.checks in (Checks.THOROUGH, Checks.LENIENT):
            strictness = strictness._replace(headers=self._new_sequence())
        if not self.is_sample and any(t.can_fail for t in types.values()):
            strictness = strictness._replace(missing=self._new_sequence())
        with opened(self.engine, dataset, strictness, fields, self.in_order) as view:
            yield view
        headers, missing = map(self._count, (strictness.headers, strictness.missing))
        notices = tuple(dict.fromkeys(kind.notice for kind in types.values() if kind.notice))
        self.account = Account(headers, missing, notices)

    def _new_sequence(self) -> str:
        name = new_name()
        self.engine.rows(f"CREATE TEMP SEQUENCE {name}")
        return name

    def _count(self, sequence: str) -> int:
        return int(self.engine.row(f"SELECT nextval('{sequence}') - 1")[0]) if sequence else 0


def sampler(engine: Engine, parts: Sequence[Part]) -> Callable[[], Sequence[Part]]:
    """Return a function that gives small blocks of rows from all over the parts.

    They are taken at its first call.
    """

    @cache
    def take() -> list[Part]:
        size = sum(part.size for part in parts)
        rows = TUNING.sample_rows if size >= TUNING.large_input else TUNING.sample_rows // 8 + 1
        step = size // TUNING.sample_blocks + 1
        position, blocks = step // 2, []
        for part in parts:
            if positions := range(position, part.size, step):
                blocks.append(part.sample(engine, positions, rows))
            position += len(positions) * step - part.size
        return blocks

    return take


@contextmanager
def opened(
    engine: Engine,
    dataset: Dataset,
    strictness: Strictness,
    fields: Collection[Field] = (),
    in_order: bool = False,
) -> Iterator[View]:
    """Open the parts as a view for one query. Those for which no pipe is left are copied."""
    with errors_as_trouble(list(dataset.columns), fields), ExitStack() as pipes:
        paths, left = [], most_pipes()
        for part in dataset.parts:
            if not (path := part.path):
                left -= 1
                path = pipes.enter_context(part.open()) if left >= 0 else _copy_of(engine, part)
            paths.append(path)
        yield View(engine, dataset, paths, strictness, in_order)


def once_passed(checks: Checks) -> Strictness:
    """Return checks that are just enough to give again the rows that have passed these."""
    return Strictness(Checks.NONE if checks is Checks.HOPEFUL else Checks.LENIENT)


def _copy_of(engine: Engine, part: Part) -> str:
    """Copy what the part's pipe would give to a file, and return its path."""
    path = engine.scratch.new_path()
    with part.open() as pipe, open(pipe, "rb") as fed, path.open("wb") as copy:
        shutil.copyfileobj(fed, copy)
    return str(path)


def _batch_key(dataset: Dataset, part: Part) -> Hashable:
    """Return what parts must have in common to share a scan."""
    table = part.table
    return (
        type(part),
        table.all_columns,
        part.positions,
        tuple(
            (own.sql_type, own.zone, table.is_complete or own.categories) for own in table.storage
        ),
        *dataset.notations.get(part.file.name, {}).items(),
        part.scan_key,
        # A scan numbers its rows on one thread, and places bad lines for only one part.
        id(part) if part.below_bad_lines else bool(part.left_out),
    )


def _alike(
    items: Iterable[Item], key: Callable[[Item], Hashable], in_order: bool
) -> list[list[Item]]:
    runs = [(shared, list(run)) for shared, run in groupby(items, key)]
    if in_order:
        return [run for _, run in runs]
    merged: dict[Hashable, list[Item]] = {}
    for shared, run in runs:
        merged.setdefault(shared, []).extend(run)
    return list(merged.values())


def _with_tiny_files_joined(engine: Engine, dataset: Dataset, in_order: bool) -> Dataset:
    """Copy tiny files together, which costs less than DuckDB's opening of each.

    The scan can then no longer tell the file of a row.
    """
    filled = [part for part in dataset.parts if part.table.columns]
    tiny = [
        part
        for part in filled
        if isinstance(part, Delimited) and part.size < _TINY_FILE and not part.left_out
    ]
    runs = _alike(tiny, lambda part: (_batch_key(dataset, part), part.table.constants), in_order)
    if len(tiny) < _FEWEST_JOINED * max(len(runs), 1) or (in_order and len(tiny) < len(filled)):
        return dataset
    trace("join tiny files")
    copies = (
        joined(engine, run[at : at + _MOST_JOINED])
        for run in runs
        for at in range(0, len(run), _MOST_JOINED)
    )
    taken = set(map(id, tiny))
    return dataset.only([*(part for part in filled if id(part) not in taken), *copies])


def grouped(grouping: Grouping, rows: str, more: Sequence[str] = ()) -> str:
    """Group rows whose fields are converted already, by those `after_grouping` and by `more`."""
    columns = [*grouping.after_grouping, *more, f"count(*) AS {WEIGHT}"]
    columns += [f"{sql} AS {name}" for name, sql in grouping.pre_aggregated.items()]
    return f"SELECT {', '.join(columns)} FROM (\n{rows}\n) GROUP BY ALL"


def _union(selects: Iterable[str]) -> str:
    return "\nUNION ALL\n".join(selects)


def no_rows(dataset: Dataset, fields: Fields) -> str:
    """Select no rows, but the columns that the fields would have."""
    nulls = (f"CAST(NULL AS {dataset.type_of(own).sql}) AS {name}" for name, own in fields.items())
    return f"SELECT {', '.join(nulls)} WHERE false"
