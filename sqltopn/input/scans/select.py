"""One SELECT over all the parts of a dataset."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby

from sqltopn.input.columns import Field
from sqltopn.input.dataset import Dataset
from sqltopn.input.scans.batch import Batch
from sqltopn.input.scans.checks import Checks
from sqltopn.input.scans.grouping import WEIGHT, Grouping
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import most_pipes
from sqltopn.runtime.sql import identifier

# Past this many changes of layout, files are grouped by layout and lose their order.
_MOST_BATCHES = 64


@dataclass(frozen=True)
class Select:
    """DuckDB finds the dataset's parts at `paths`."""

    engine: Engine
    dataset: Dataset
    paths: Sequence[str]
    checks: Checks
    in_order: bool = True

    def rows(self, fields: Mapping[str, Field]) -> str:
        """One column for each field."""
        return _union([batch.rows(fields) for batch in self.batches()], self._types(fields))

    def groups(self, grouping: Grouping) -> str:
        if selects := [batch.groups(grouping) for batch in self.batches()]:
            return _union(selects, {})
        columns = [*grouping.late, f"count(*) AS {WEIGHT}"]
        columns += [f"{sql} AS {name}" for name, sql in grouping.early.items()]
        return (
            f"SELECT {', '.join(columns)} FROM ({self.rows(grouping.fields)}) GROUP BY ALL LIMIT 0"
        )

    def texts(self, columns: Sequence[str]) -> str:
        """Each row's `file`, and the text of each column under its position as a name."""
        named = {identifier(str(position)): column for position, column in enumerate(columns)}
        types = dict.fromkeys(["file", *named], "VARCHAR")
        return _union([batch.texts(named) for batch in self.batches()], types)

    def _types(self, fields: Mapping[str, Field]) -> dict[str, str]:
        return {name: self.dataset.type_of(wanted).sql for name, wanted in fields.items()}

    def batches(self) -> Iterator[Batch]:
        """As few as will keep the order of the parts, if that matters."""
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
        if len(groups) > _MOST_BATCHES or not self.in_order:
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
