"""A source as a table of clean, typed columns, which are checked when they are first needed."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace

from sqltopn.errors import BadValueError
from sqltopn.input.columns import FILE, Field, Form, TypesInDoubt, Use
from sqltopn.input.dataset import Dataset, Source, require_fitting_options
from sqltopn.input.opening import open_dataset
from sqltopn.input.reader import Outcome, Reader, Reading
from sqltopn.input.scan import Fields, Scan
from sqltopn.input.scans.select import no_rows
from sqltopn.input.shares import Flow
from sqltopn.input.values.base import EmptyType
from sqltopn.model.account import Account
from sqltopn.model.numbers import plural
from sqltopn.model.results import Rows
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, literal, new_name, unique_names

# Up to this size, the columns that a statement reads are loaded in the scan that checks them.
# Larger files are checked in one scan, and then read in place.
_MOST_LOADED = 2**31
# Up to this size, an export to standard output goes through a temporary file.
_MOST_DRAFTED = 2**30
# For each thread. With less, the threads mostly take turns.
_MOST_WAITING = 700_000_000


def typed_fields(dataset: Dataset, use: Use = Use.QUERY) -> dict[str, Field]:
    return {
        identifier(column): Field(column, Form.TYPED, use) for column in dataset.columns or ("c1",)
    }


class Export:
    """Every column of every row. `as_text`, numbers and dates keep a spelling that is plain."""

    def __init__(self, engine: Engine, source: Source, as_text: bool) -> None:
        self._engine, self._dataset = engine, open_dataset(engine, source)
        self._dataset.require_headers(named=())
        require_fitting_options([self._dataset], source.options)
        self._fields = typed_fields(self._dataset, Use.TEXT_EXPORT if as_text else Use.EXPORT)

    @property
    def suits_a_temporary_file(self) -> bool:
        """As text, what is compressed or stored with types takes about ten times the room."""
        sizes = (p.size * (10 if p.packed or p.stored_types else 1) for p in self._dataset.parts)
        return sum(sizes) <= _MOST_DRAFTED

    def checked(self) -> Reading[Rows]:
        """After a scan of their own, so that they can be read again and again."""
        reader = Reader(self._engine, self._dataset, spread=False)
        view = reader.view(self._fields.values(), lambda _: self._fields)
        rows = self._rows(view.outcome.rows(self._fields), view.outcome.dataset)
        return Reading(rows, view.account + _gaps(self._dataset))

    def written(self, write: Callable[[Rows], Outcome]) -> Reading[Outcome]:
        """Checked in the one scan that writes them. That may have to start again."""

        def work(scan: Scan) -> Outcome:
            with scan.rows(self._fields) as rows:
                return write(self._rows(rows, scan.dataset))

        # Else rows that wait for their turn to be written may fill most of the machine's memory.
        self._engine.rows(f"SET operator_memory_limit = '{_MOST_WAITING * self._engine.threads}B'")
        reader = Reader(self._engine, self._dataset, flow=Flow.STREAMED)
        reading = reader.run(self._fields.values(), work)
        if reading.account.bad_rows:
            reading.account.require_rows(reader.run([], _count_rows).outcome)
        return Reading(reading.outcome, reading.account + _gaps(self._dataset))

    def _rows(self, sql: str, dataset: Dataset) -> Rows:
        plain = (f.column for f in self._fields.values() if dataset.type_of(f).plain)
        relation = Relation(self._engine, sql, outline=no_rows(dataset, self._fields))
        return Rows(relation, dataset.schema.is_list, plain=frozenset(plain))


def _count_rows(scan: Scan) -> int:
    with scan.rows({"file": FILE}) as rows:
        return Relation(scan.engine, rows).count()


def _gaps(dataset: Dataset) -> Account:
    """Where a file's columns are not those of the table."""
    gaps: dict[str, str] = {}
    for part in dataset.parts:
        own, name = set(part.all_columns), part.file.name
        if (
            own
            and not part.is_sparse
            and (lacks := [column for column in dataset.columns if column not in own])
        ):
            gaps.setdefault(f"lacks {', '.join(lacks)}; those cells are empty", name)
        if extra := len(own.difference(dataset.columns)):
            gaps.setdefault(f"has {plural(extra, 'more column')}, kept only in a `table`", name)
    return Account(remarks=tuple(f"{name} {gap}" for gap, name in gaps.items()))


@dataclass(frozen=True)
class Contents:
    """The `rows` of the `checked` columns. A column that has a bad value is `unusable` instead."""

    rows: str = "FROM range(1000)"
    checked: frozenset[str] | None = None
    unusable: tuple[tuple[str, str], ...] = ()
    account: Account = Account()
    stored: Stored | None = None


class AttachedTable:
    """Its SQL has a marker for each unchecked column, which shows in the plan of a statement."""

    def __init__(self, engine: Engine, name: str, source: Source) -> None:
        self.name, self.source = name, source
        self.contents = Contents()
        self._engine, self._marker = engine, new_name()
        self.dataset = dataset = open_dataset(engine, source)
        self.file_column = identifier(unique_names([*dataset.columns, "file"])[-1])
        self._fields = typed_fields(dataset) | {self.file_column: FILE}
        self._gaps = _gaps(dataset)
        most = min(_MOST_LOADED, engine.memory // 2)
        self._loads = sum(file.size for file in source.files) <= most
        self._reader = Reader(engine, dataset, spread=self._loads, flow=Flow.IN_ORDER)

    def surveying(self, columns: Collection[str]) -> AbstractContextManager[None]:
        return self._reader.surveying(columns)

    def guess(self, columns: Collection[str]) -> None:
        """Give these columns the types that a sample suggests, so that statements can bind."""
        self.dataset = self._reader.guess(Field(column, Form.TYPED) for column in columns)

    @property
    def unchecked(self) -> set[str]:
        return (
            set(self._fields) - (self.contents.checked or set()) - set(dict(self.contents.unusable))
        )

    def columns_in(self, plan: str) -> set[str]:
        return {name for at, name in enumerate(self._fields) if f"{self._marker} {at} " in plan}

    @property
    def sql(self) -> str:
        """With the `file_column`."""
        checked, unusable, columns = self.contents.checked or (), dict(self.contents.unusable), []
        for at, (name, wanted) in enumerate(self._fields.items()):
            reason = unusable.get(name, f"{self._marker} {at} was not read; please report this")
            failing = f"CAST(error({literal(reason)}) AS {self._likely_type(wanted)}) AS {name}"
            columns.append(name if name in checked else failing)
        return f"SELECT {', '.join(columns)} FROM (\n{self.contents.rows}\n)"

    def _likely_type(self, wanted: Field) -> str:
        """Never the type of NULL, whose marker DuckDB would drop from the plan."""
        with suppress(TypesInDoubt, BadValueError):
            if not isinstance(kind := self.dataset.type_of(wanted), EmptyType):
                return kind.sql
        column = self.dataset[wanted.column]
        if column.holds_dates:
            return "TIMESTAMP"
        return "DOUBLE" if column.is_mostly("number") else "VARCHAR"

    def check(self, columns: Collection[str]) -> None:
        """Check every row, and these columns too."""
        earlier = self.contents
        wanted, unusable = {*columns, *(earlier.checked or ())}, dict(earlier.unusable)
        while True:
            fields = {n: f for n, f in self._fields.items() if n in wanted and n not in unusable}
            try:
                contents = self._read(fields or {self.file_column: FILE})
                break
            except BadValueError as fault:
                if identifier(fault.column) not in fields:
                    raise
                unusable[identifier(fault.column)] = str(fault)
        self.release()
        self.dataset = self._reader.dataset  # The check may have corrected some guesses.
        account = contents.account + self._gaps
        self.contents = replace(contents, unusable=tuple(unusable.items()), account=account)

    def _read(self, fields: Fields) -> Contents:
        def load(scan: Scan) -> Stored:
            with scan.rows(fields) as rows:
                return self._engine.store(rows)

        if not self._loads:
            view = self._reader.view(fields.values(), lambda _: fields)
            return Contents(view.outcome.rows(fields), frozenset(fields), account=view.account)
        loaded = self._reader.run(fields.values(), load)
        stored = loaded.outcome
        loaded.account.require_rows(stored.count)
        return Contents(f"FROM {stored}", frozenset(fields), account=loaded.account, stored=stored)

    def release(self) -> None:
        if self.contents.stored:
            self._engine.drop(self.contents.stored)
