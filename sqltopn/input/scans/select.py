"""One SELECT over all the parts of a dataset."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import NamedTuple, TypeVar

from sqltopn.input.columns import Field
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import Part
from sqltopn.input.scans.batch import Batch
from sqltopn.input.scans.checks import Checks
from sqltopn.input.scans.grouping import WEIGHT, Grouping
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import most_pipes
from sqltopn.runtime.sql import identifier

# Past this many changes of layout, files are grouped by layout and lose their order.
_MOST_BATCHES = 64
_FEWEST_JOINED, _MOST_JOINED = 8, 256

Item = TypeVar("Item")


class Select(NamedTuple):
    """DuckDB finds the dataset's parts at `paths`."""

    engine: Engine
    dataset: Dataset
    paths: Sequence[str]
    checks: Checks
    in_order: bool = True

    def rows(self, fields: Mapping[str, Field]) -> str:
        """One column for each field."""
        selects = [batch.rows(fields) for batch in self.batches()]
        return _union(selects) if selects else no_rows(self.dataset, fields)

    def groups(self, grouping: Grouping) -> str:
        if selects := [batch.groups(grouping) for batch in self.batches()]:
            return _union(selects)
        columns = [*grouping.late, f"count(*) AS {WEIGHT}"]
        columns += [f"{sql} AS {name}" for name, sql in grouping.early.items()]
        return (
            f"SELECT {', '.join(columns)} FROM ({self.rows(grouping.fields)}) GROUP BY ALL LIMIT 0"
        )

    def texts(self, columns: Sequence[str]) -> str:
        """Each row's `file`, and the text of each column under its position as a name."""
        named = {identifier(str(position)): column for position, column in enumerate(columns)}
        texts = _union(batch.texts(named) for batch in self.batches())
        return texts or _no_rows(dict.fromkeys(["file", *named], "VARCHAR"))

    def batches(self) -> Iterator[Batch]:
        """As few as will keep the order of the parts, if that matters."""
        parts = self.dataset.parts
        keys = {at: _batch_key(self.dataset, part) for at, part in enumerate(parts) if part.columns}
        groups = _alike(keys, keys.get, self.in_order)
        # A pipe between two files needs a batch of its own, though the layout does not change.
        most = _MOST_BATCHES + 2 * sum(not part.path for part in parts)
        for group in groups if len(groups) <= most else _alike(keys, keys.get, in_order=False):
            dataset = self.dataset.only([parts[at] for at in group])
            yield Batch(self.engine, dataset, [self.paths[at] for at in group], self.checks)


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


def _batch_key(dataset: Dataset, part: Part) -> Hashable:
    """What parts must have in common to share a scan."""
    return (
        type(part),
        part.all_columns,
        len(part.columns),
        part.stored_types,
        *dataset.notations.get(part.file.name, {}).items(),
        part.scan_key,
        part.has_titles_among_rows,
        bool(part.value_positions),
        part.left_out and id(part),
    )


def with_small_parts_joined(engine: Engine, dataset: Dataset, in_order: bool) -> Dataset:
    """For a scan that need not know the file of a row. Each file costs DuckDB 0.2 ms."""
    small = [part for part in dataset.parts if part.can_be_joined]
    others = [part for part in dataset.parts if part.columns and not part.can_be_joined]
    if len(small) < _FEWEST_JOINED or (in_order and others):
        return dataset
    runs = _alike(small, lambda part: (_batch_key(dataset, part), part.constants), in_order)
    if len(small) < _FEWEST_JOINED * len(runs):
        return dataset
    joined = (
        type(run[0]).joined(engine, run[at : at + _MOST_JOINED])
        for run in runs
        for at in range(0, len(run), _MOST_JOINED)
    )
    return dataset.only([*others, *joined])


def _union(selects: Iterable[str]) -> str:
    return "\nUNION ALL\n".join(selects)


def no_rows(dataset: Dataset, fields: Mapping[str, Field]) -> str:
    return _no_rows({name: dataset.type_of(wanted).sql for name, wanted in fields.items()})


def _no_rows(types: Mapping[str, str]) -> str:
    nulls = ", ".join(f"CAST(NULL AS {kind}) AS {name}" for name, kind in types.items())
    return f"SELECT {nulls} WHERE false"


@contextmanager
def opened(
    engine: Engine, dataset: Dataset, checks: Checks, in_order: bool = True
) -> Iterator[Select]:
    """Its SQL is good for one query. Parts for which no pipe is left are copied."""
    parts, pipes, most = list(dataset.parts), 0, most_pipes()
    for at, part in enumerate(parts):
        pipes += not part.path
        parts[at] = part.lasting(engine) if pipes > most else part
    with ExitStack() as stack:
        paths = [part.path or stack.enter_context(part.opened()) for part in parts]
        yield Select(engine, dataset.only(parts), paths, checks, in_order)
