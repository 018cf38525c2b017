"""Present a source as a table of clean, typed columns: for an export, or for users' SQL."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqltopn.adhoc.statements import names_in
from sqltopn.errors import BadValueError
from sqltopn.model.account import Account
from sqltopn.model.numbers import plural
from sqltopn.model.results import Rows
from sqltopn.reader.cutting import Flow
from sqltopn.reader.dataset import Dataset, require_fitting_options
from sqltopn.reader.reader import Reader, Reading
from sqltopn.reader.scan import Scan, no_rows
from sqltopn.reader.sources import Source, describe_source
from sqltopn.runtime.engine import Engine, Outcome, Stored
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, literal, new_name, unique_names
from sqltopn.values.base import EmptyType
from sqltopn.values.fields import FILE, Field, Fields, Form, Use
from sqltopn.values.trouble import Trouble

# Up to this size, the columns that a statement reads are loaded in the scan that checks them.
# Larger files are checked in one scan, and then read in place.
_MOST_LOADED = 2**31
# Up to this size, an export to standard output goes through a temporary file.
_MOST_DRAFTED = 2**30
# The bytes of rows that each thread of an export may hold until their turn to be written comes.
# With less, the threads mostly wait for each other.
_MOST_WAITING = 700_000_000


def typed_fields(dataset: Dataset, use: Use = Use.QUERY) -> dict[str, Field]:
    """Ask for every column in its own type, under its own name. With none, ask for c1."""
    return {
        identifier(column): Field(column, Form.TYPED, use) for column in dataset.columns or ("c1",)
    }


class Export:
    """Reads every column of every row, to be written to one file.

    With `as_text`, numbers and dates keep their spelling if it is plain.
    """

    def __init__(self, engine: Engine, source: Source, as_text: bool) -> None:
        self._engine, self._dataset = engine, _described(engine, source)
        self._dataset.require_headers(named=())
        require_fitting_options([self._dataset], source.options)
        self._fields = typed_fields(self._dataset, Use.TEXT_EXPORT if as_text else Use.EXPORT)
        self._dataset = source.cache.cover(self._dataset, self._dataset.columns)

    @property
    def suits_a_temporary_file(self) -> bool:
        """Tell whether the export is small enough to be drafted before it is printed.

        Compressed or typed input is taken to grow tenfold as text.
        """
        sizes = (
            part.size * (10 if part.is_packed or any(s.sql_type for s in part.table.storage) else 1)
            for part in self._dataset.parts
        )
        return sum(sizes) <= _MOST_DRAFTED

    def checked(self) -> Reading[Rows]:
        """Check the rows in a scan of their own, so that they can be read again and again."""
        reader = Reader(self._engine, self._dataset, Flow.UNCUT)
        view = reader.view(self._fields.values(), lambda _: self._fields)
        rows = self._rows(view.outcome.rows(self._fields), view.outcome.dataset)
        return Reading(rows, view.account)

    def written(self, write: Callable[[Rows], Outcome]) -> Reading[Outcome]:
        """Pass the rows to `write`, and check them in the same scan.

        The reader may have to start again, so `write` must be safe to call more than once.
        """

        def work(scan: Scan) -> Outcome:
            with scan.rows(self._fields) as rows:
                return write(self._rows(rows, scan.dataset))

        # Else rows that wait for their turn to be written may fill most of the machine's memory.
        self._engine.rows(f"SET operator_memory_limit = '{_MOST_WAITING * self._engine.threads}B'")
        reader = Reader(self._engine, self._dataset, flow=Flow.STREAMED)
        reading = reader.run(self._fields.values(), work)
        if reading.account.bad_rows:
            reading.account.require_rows(reader.run([], _count_rows).outcome)
        return reading

    def _rows(self, sql: str, dataset: Dataset) -> Rows:
        """Wrap the SQL for checked rows as a result that a writer can take."""
        plain = (f.column for f in self._fields.values() if dataset.type_of(f).plain)
        relation = Relation(self._engine, sql, outline=no_rows(dataset, self._fields))
        return Rows(relation, dataset.schema.is_list, plain=frozenset(plain))


def _count_rows(scan: Scan) -> int:
    with scan.rows({"file": FILE}) as rows:
        return Relation(scan.engine, rows).count()


def _described(engine: Engine, source: Source) -> Dataset:
    """Describe a source, with notices for the files that lack columns or have extra ones."""
    dataset = describe_source(engine, source)
    gaps: dict[str, str] = {}
    for part in dataset.parts:
        own, name = set(part.table.all_columns), part.file.name
        lacks = [column for column in dataset.columns if column not in own]
        if own and lacks and not part.table.is_sparse:
            gaps.setdefault(f"lacks {', '.join(lacks)}; those cells are empty", name)
        if extra := len(own.difference(dataset.columns)):
            gaps.setdefault(f"has {plural(extra, 'more column')}, kept only in a `table`", name)
    notices = tuple(f"{name} {gap}" for gap, name in gaps.items())
    return replace(dataset, account=dataset.account + Account(other_notices=notices))


@dataclass(frozen=True)
class CheckedRows:
    """The part of an attached table that has been checked so far.

    `sql` gives the checked `columns`, from the table `stored` if they were loaded. Before the first
    check, `columns` is None and `sql` gives placeholder rows, which only serve for planning.
    """

    sql: str = "FROM range(1000)"
    columns: frozenset[str] | None = None
    account: Account = Account()
    stored: Stored | None = None


class AttachedTable:
    """Files as a table whose columns are checked only when a statement first reads them.

    It is two views: NAME, and with_file.NAME, which also has each row's file. In those, a column
    that is not checked yet raises an error with a unique marker in its text. If the marker shows in
    a statement's plan, the statement reads that column.
    """

    def __init__(self, engine: Engine, name: str, source: Source) -> None:
        self.name, self.source = name, source
        self.checked = CheckedRows()
        self._engine, self._marker = engine, new_name()
        dataset = replace(_described(engine, source), is_for_sql=True)
        self._file_column = identifier(unique_names([*dataset.columns, "file"])[-1])
        self._fields = typed_fields(dataset) | {self._file_column: FILE}
        most = min(_MOST_LOADED, engine.memory // 2)
        self._is_loaded = sum(file.size for file in source.files) <= most
        self._described = dataset
        self._reader: Reader | None = None
        self._has_been_named = False
        self._notices_given: Sequence[str] = ()

    @property
    def dataset(self) -> Dataset:
        """Return all that is known of the files and their columns so far."""
        return self._reader.dataset if self._reader else self._described

    def _reader_of(self, columns: Collection[str]) -> Reader:
        """Return a reader that can give these columns.

        It is a new one if the cache lacked some of them, and so has changed the parts.
        """
        covered = self.source.cache.cover(self._described, columns)
        if not self._reader or covered is not self._described:
            return self._read_anew(covered)
        return self._reader

    def _read_anew(self, described: Dataset) -> Reader:
        """Start a new reader on these parts, keeping the types that are already known."""
        typed = replace(self.dataset, parts=described.parts, account=described.account)
        self._reader = Reader(self._engine, typed, Flow.IN_ORDER if self._is_loaded else Flow.UNCUT)
        self._described = described
        return self._reader

    def require_headers(self, statement: str) -> None:
        """Check the headers, the first time that a statement names this table.

        A first row that looks like data is accepted as a header if the statement names a cell of
        it.
        """
        if not self._has_been_named and names_in(statement, [self.name]):
            self.dataset.require_headers(names_in(statement, self.dataset.columns))
            self._has_been_named = True

    def new_notices(self) -> list[str]:
        """Return those of its notices that it has not returned before."""
        given, self._notices_given = self._notices_given, self.checked.account.notices
        return [notice for notice in self._notices_given if notice not in given]

    def guess(self, columns: Collection[str]) -> None:
        """Give these columns the types that a sample suggests, so that statements can bind."""
        self._reader_of(columns).guess(Field(column, Form.TYPED) for column in columns)
        self.create_views()

    @property
    def mixed(self) -> list[str]:
        """List the columns that are known to have words among their numbers or dates."""
        return [name for name, column in self.dataset.columns.items() if column.is_mixed]

    def use(self, columns: Collection[str]) -> None:
        """Note that the next statement computes with these columns, and at most shows the rest.

        That matters for a column with words among its numbers or dates. It is text while it is only
        shown, but otherwise its words are bad values. So if its use changes, it becomes unchecked.
        """
        earlier = self._fields
        self._fields = earlier | {
            name: wanted._replace(use=Use.QUERY if wanted.column in columns else Use.SHOWN)
            for name, wanted in typed_fields(self.dataset).items()
        }
        changed = {
            name for name in map(identifier, self.mixed) if self._fields[name] != earlier[name]
        }
        if changed:
            # The old reader would go on reporting the words that it has listed as bad values.
            self._read_anew(self._described)
            self.checked = replace(
                self.checked, columns=(self.checked.columns or frozenset()) - changed
            )
            self.create_views()

    @property
    def unchecked(self) -> set[str]:
        """Return the quoted names of the readable columns that are still to be checked."""
        return set(_readable_fields(self.dataset, self._fields)) - (self.checked.columns or set())

    def columns_in(self, plan: str) -> set[str]:
        """Return the quoted names of the unchecked columns whose markers show in a plan."""
        return {name for at, name in enumerate(self._fields) if f"{self._marker} {at} " in plan}

    def create_views(self) -> None:
        """Create or replace the table's views, to show what has been checked so far."""
        checked, columns = self.checked.columns or (), []
        for at, (name, wanted) in enumerate(self._fields.items()):
            unread = f"{self._marker} {at} was not read; please report this"
            reason = _fault_of(self.dataset, wanted) or unread
            failing = f"CAST(error({literal(reason)}) AS {self._likely_type(wanted)}) AS {name}"
            columns.append(name if name in checked else failing)
        rows = f"SELECT {', '.join(columns)} FROM (\n{self.checked.sql}\n)"
        self._engine.rows(
            f"CREATE OR REPLACE VIEW memory.with_file.{identifier(self.name)} AS\n{rows};\n"
            f"CREATE OR REPLACE VIEW memory.main.{identifier(self.name)} AS\n"
            f"SELECT * EXCLUDE ({self._file_column}) FROM (\n{rows}\n)"
        )

    def _likely_type(self, wanted: Field) -> str:
        """Return the SQL type that an unchecked column will probably have.

        It is never the type of NULL, since DuckDB would drop such a column's marker from the plan.
        """
        if wanted == FILE:
            return "VARCHAR"
        column = self.dataset[wanted.column]._replace(unreadable="")
        if wanted.use is Use.SHOWN and column.is_mixed:
            return "VARCHAR"
        with suppress(Trouble, BadValueError):
            if not isinstance(kind := column.type_for(wanted.form), EmptyType):
                return kind.sql
        return {"date": "TIMESTAMP", "number": "DOUBLE", "text": "VARCHAR"}[column.likely_type]

    def check(self, columns: Collection[str]) -> None:
        """Check every row in these columns and those checked before, and update `checked`.

        Small files are loaded in the same scan. Large ones are read again by each statement.
        """
        names = {*columns, *(self.checked.columns or ())}
        wanted = {name: field for name, field in self._fields.items() if name in names}

        def fields_of(dataset: Dataset) -> Fields:
            return _readable_fields(dataset, wanted) or {self._file_column: FILE}

        def load(scan: Scan) -> Stored:
            with scan.rows(fields_of(scan.dataset)) as rows:
                return self._engine.store(rows)

        reader, stored = self._reader_of([field.column for field in wanted.values()]), None
        if self._is_loaded:
            stored, account = reader.run(wanted.values(), load)
            account.require_rows(stored.count)
            sql = f"FROM {stored}"
        else:
            view, account = reader.view(wanted.values(), fields_of)
            sql = view.rows(fields_of(self.dataset))
        self.release()
        read = frozenset(fields_of(self.dataset))
        self.checked = CheckedRows(sql, read, account, stored)
        self.create_views()

    def release(self) -> None:
        """Drop the loaded rows, if there are any."""
        if self.checked.stored:
            self._engine.drop(self.checked.stored)


def _readable_fields(dataset: Dataset, fields: Fields) -> Fields:
    """Leave out the columns that cannot be read. Only statements that need them will fail."""
    return {name: wanted for name, wanted in fields.items() if not _fault_of(dataset, wanted)}


def _fault_of(dataset: Dataset, wanted: Field) -> str:
    """Say why the column cannot be read, or return "" if no reason is known yet."""
    try:
        with suppress(Trouble):
            dataset.type_of(wanted)
    except BadValueError as fault:
        return str(fault)
    return ""
