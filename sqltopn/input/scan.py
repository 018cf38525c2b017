"""What the reader gives to a piece of work: SQL for checked rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqltopn.input.columns import Field, Form
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import Part
from sqltopn.input.parts import Parts
from sqltopn.input.scans.checks import HEADERS, MISSING, ODD_CELL, UNCHECKED, Checks
from sqltopn.input.scans.grouping import Grouping
from sqltopn.input.scans.select import Select, opened, with_small_parts_joined
from sqltopn.input.values.base import TextType
from sqltopn.model.account import Account
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import new_name

# Each field under the name, quoted for SQL, that its column is to have.
Fields = Mapping[str, Field]
_OF_THE_FILE = Form.FILE, Form.GROUP, Form.SPLIT


class OddCell(Exception):
    """A scan of these fields met a cell that does not fit its type, or an empty key."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields


class Glimpse:
    """What can be known of a dataset's rows without reading them all."""

    def __init__(
        self, engine: Engine, dataset: Dataset, sample: Callable[[], Sequence[Part]]
    ) -> None:
        self.engine, self.dataset, self._sample = engine, dataset, sample

    @property
    def size(self) -> int:
        return sum(part.size for part in self.dataset.parts)

    @property
    def is_best_counted(self) -> bool:
        """Whether rows come faster with a weight, whatever they hold."""
        return any(part.is_best_counted for part in self.dataset.parts)

    @contextmanager
    def sample(self, fields: Fields) -> Iterator[str]:
        """Blocks of rows from all over the files, which are not checked."""
        with opened(self.engine, self.dataset.only(self._sample()), UNCHECKED) as select:
            yield select.rows(fields)


class Scan(Glimpse):
    """The SQL from `rows` or `groups` is for one query, which must read all of it."""

    def __init__(self, engine: Engine, dataset: Dataset, parts: Parts, thorough: bool) -> None:
        super().__init__(engine, dataset, lambda: parts.sample)
        self._parts, self._thorough = parts, thorough
        # What the scan itself has counted, for each split.
        self.accounts = [Account()] * max(len(dataset.splits), 1)
        self._passed: Fields | None = None

    @contextmanager
    def rows(self, fields: Fields) -> Iterator[str]:
        with self._select(fields, in_rows=fields) as select:
            yield select.rows(fields)

    @contextmanager
    def groups(self, grouping: Grouping) -> Iterator[str]:
        """Rows that are alike may still be in several groups."""
        with self._select(grouping.fields, grouping.in_rows) as select:
            yield select.groups(grouping)

    @contextmanager
    def _select(self, fields: Fields, in_rows: Fields) -> Iterator[Select]:
        types = {name: self.dataset.type_of(wanted) for name, wanted in fields.items()}
        has_texts = any(isinstance(types[name], TextType) for name in in_rows)
        fallible = [fields[name] for name, kind in types.items() if kind.can_fail]
        checks = self._checks(fields, fallible)
        try:
            with self._parts.for_a_scan(with_cleaning=has_texts) as parts:
                dataset, in_order = self.dataset.only(parts), self._parts.in_order
                if not any(wanted.form in _OF_THE_FILE for wanted in fields.values()):
                    dataset = with_small_parts_joined(self.engine, dataset, in_order)
                with opened(self.engine, dataset, checks, in_order) as select:
                    yield select
        except duckdb.InvalidInputException as failure:
            if ODD_CELL in str(failure) and not checks.faults_known:
                raise OddCell(fallible) from None
            raise
        if not checks.passed:
            remarks = tuple(dict.fromkeys(kind.remark for kind in types.values() if kind.remark))
            counts = zip(self._counts(checks, HEADERS), self._counts(checks, MISSING), strict=True)
            self.accounts = [Account(headers, missing, remarks) for headers, missing in counts]
            self._passed = fields

    def _counts(self, checks: Checks, event: str) -> Sequence[int]:
        counts = [f"nextval('{counter}') - 1" for counter in checks.counters.get(event, ())]
        return (
            self.engine.row(f"SELECT {', '.join(counts)}") if counts else [0] * len(self.accounts)
        )

    def _checks(self, fields: Fields, fallible: Sequence[Field]) -> Checks:
        if fields == self._passed:
            return Checks(self._thorough, faults_known=True, passed=True)
        # A query cannot return its rows and count the odd ones too, but it can advance a sequence.
        events = [HEADERS] * self._thorough + [MISSING] * bool(fallible)
        counters = {event: [new_name() for _ in self.accounts] for event in events}
        for names in counters.values():
            self.engine.rows("".join(f"CREATE TEMP SEQUENCE {name};" for name in names))
        return Checks(self._thorough, self._parts.knows_faults_of(fallible), counters=counters)
