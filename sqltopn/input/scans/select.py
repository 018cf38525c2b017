"""One SELECT over all the parts of a dataset."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby

from sqltopn.input.columns import Field
from sqltopn.input.dataset import Dataset
from sqltopn.input.scans import guards
from sqltopn.input.scans.batch import Batch
from sqltopn.input.scans.checks import Checks
from sqltopn.input.values.base import Cell
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier

# Past this many changes of layout, files are grouped by layout and lose their order.
_MOST_BATCHES = 64
# Each takes a thread and two file descriptors. Further parts that need one are copied.
_MOST_PIPES = 110


@dataclass(frozen=True)
class Select:
    """DuckDB finds the dataset's parts at `paths`."""

    engine: Engine
    dataset: Dataset
    paths: Sequence[str]
    checks: Checks

    def rows(self, fields: Mapping[str, Field]) -> str:
        """One column for each field."""
        return self._rows(fields, as_written=(), guarded=True)

    def groups(
        self, fields: Mapping[str, Field], keys: Sequence[str], group: Callable[[str], str]
    ) -> str:
        """What `group` makes of the rows, with their `keys` cleaned and checked only after that."""
        schema, guard = self.dataset.schema, "true"
        # Where the key alone shows whether a row is data, the groups can be checked in its place.
        for key in () if self.checks.thorough or schema.is_list or schema.is_plain_text else keys:
            if fields[key].column == schema.key:
                signs = guards.signs_of_key(key, self.dataset)
                guard = guards.data_or_fail(signs)
        groups = group(self._rows(fields, as_written=keys, guarded=guard == "true"))
        texts = {key: self.dataset.type_of(fields[key]) for key in keys}
        cleaned = ", ".join(
            f"{kind.convert(Cell(key, key), '', '')} AS {key}" for key, kind in texts.items()
        )
        return f"SELECT * REPLACE ({cleaned})\nFROM (\n{groups}\n)\nWHERE {guard}"

    def texts(self, columns: Sequence[str]) -> str:
        """Each row's `file`, and the text of each column under its position as a name."""
        named = {identifier(str(position)): column for position, column in enumerate(columns)}
        types = dict.fromkeys(["file", *named], "VARCHAR")
        return _union([batch.texts(named) for batch in self.batches()], types)

    def _rows(self, fields: Mapping[str, Field], as_written: Sequence[str], guarded: bool) -> str:
        types = {name: self.dataset.type_of(wanted).sql for name, wanted in fields.items()}
        return _union([batch.rows(fields, as_written, guarded) for batch in self.batches()], types)

    def batches(self) -> Iterator[Batch]:
        """As few as will keep the order of the parts."""
        parts = self.dataset.parts

        def key(at: int) -> Hashable:
            part = parts[at]
            notations = self.dataset.notations.get(part.file.name, {})
            shape = (
                type(part),
                part.all_columns,
                len(part.columns),
                part.stored_types,
                *notations.items(),
            )
            return (
                shape,
                part.scan_key,
                part.has_titles_among_rows,
                bool(part.value_positions),
                part.left_out and at,
            )

        filled = (at for at, part in enumerate(parts) if part.columns)
        groups = [list(group) for _, group in groupby(filled, key)]
        if len(groups) > _MOST_BATCHES:
            merged: dict[Hashable, list[int]] = {}
            for group in groups:
                merged.setdefault(key(group[0]), []).extend(group)
            groups = list(merged.values())
        for group in groups:
            dataset = self.dataset.only([parts[at] for at in group])
            yield Batch(self.engine, dataset, [self.paths[at] for at in group], self.checks)


def _union(selects: list[str], types: Mapping[str, str]) -> str:
    nulls = ", ".join(f"CAST(NULL AS {kind}) AS {name}" for name, kind in types.items())
    return "\nUNION ALL\n".join(selects) or f"SELECT {nulls} WHERE false"


@contextmanager
def opened(engine: Engine, dataset: Dataset, checks: Checks) -> Iterator[Select]:
    """Its SQL is good for one query."""
    parts, pipes = list(dataset.parts), 0
    for at, part in enumerate(parts):
        pipes += not part.path
        parts[at] = part.lasting(engine) if pipes > _MOST_PIPES else part
    with ExitStack() as stack:
        paths = [part.path or stack.enter_context(part.opened()) for part in parts]
        yield Select(engine, dataset.only(parts), paths, checks)
