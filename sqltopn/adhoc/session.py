"""A database in which files are attached as views, and users' statements run."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache

from sqltopn.adhoc.paths import with_paths_as_tables
from sqltopn.adhoc.reports import find_report
from sqltopn.adhoc.statements import fetches_extension, names_in, needs_every_column
from sqltopn.adhoc.tables import AttachedTable
from sqltopn.adhoc.usage import columns_used, is_definition
from sqltopn.errors import InputError, QueryError, UsageError
from sqltopn.model.account import Account
from sqltopn.model.options import Input, ReadOptions
from sqltopn.model.results import Rows
from sqltopn.model.schema import TABLE, Schema
from sqltopn.reader.sources import Source, find_source
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.explain import NO_EXTENSIONS
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import (
    OWN_PREFIX,
    identifier,
    literal,
    literals,
    new_name,
    render,
    unique_names,
)
from sqltopn.stores.base import check_unchanged


class Session:
    """The tables of one run or shell. The paths that its statements name are read by `reading`."""

    def __init__(
        self,
        engine: Engine,
        notify: Callable[[Iterable[str]], None],
        with_cache: Callable[[Source], Source],
        reading: ReadOptions,
    ) -> None:
        self.reading = reading
        # For each path that a statement has named, the name of its table.
        self.path_tables: dict[str, str] = {}
        self.engine, self._notify, self._with_cache = engine, notify, with_cache
        self._tables: dict[str, AttachedTable] = {}
        self._headed: set[str] = set()
        self._said: dict[str, Sequence[str]] = {}
        self._definitions: list[str] = []
        self._last_pivot = new_name()
        # All that was run, since it may have read files that must then not be overwritten.
        self.statements: list[str] = []
        settings = engine.rows(
            "SELECT name FROM duckdb_settings() WHERE name NOT ILIKE '%extension%'"
        )
        free = {name for (name,) in settings} - {"lock_configuration", "allowed_configs"}
        engine.rows(render("shell/lock_extensions", free=literals(sorted(free))))
        engine.rows("CREATE SCHEMA with_file")
        self._publish_rejects()

    @property
    def tables(self) -> list[AttachedTable]:
        return list(self._tables.values())

    @property
    def account(self) -> Account:
        return sum((table.checked.account for table in self.tables), Account())

    def table(self, name: str) -> AttachedTable:
        if name.lower() not in self._tables:
            names = ", ".join(table.name for table in self.tables) or "none"
            raise UsageError(f"no files are attached as {name}; attached: {names}")
        return self._tables[name.lower()]

    def attach(
        self, name: str, schema: Schema, paths: Sequence[Input], options: ReadOptions
    ) -> None:
        """Make the files a table, or add them to the table of that name."""
        if not name or name.lower() == "rejects":
            raise UsageError(f"{name!r} cannot be the name of a table")
        if earlier := self._tables.get(name.lower()):
            if earlier.source.schema is not schema:
                raise UsageError(f"{name} is already attached as {earlier.source.schema.kind}")
            paths = [*earlier.source.paths, *paths]
        # Whoever attaches the files writes their --rejects, once.
        options = replace(options, skip_bad=options.skipping, rejects=None)
        source = self._with_cache(find_source(self.engine, schema, paths, options))
        table = AttachedTable(self.engine, name, source)
        if options.skipping:  # The table `rejects` must be whole.
            table.check(table.unchecked)
        if earlier:
            earlier.release()
        self._tables[name.lower()] = table
        self._headed.discard(name)
        self._said[name] = ()
        self._publish(table)
        if not table.mixed:  # Else the statement decides whether any values are bad.
            self._announce(table)

    def _attach_path(self, path: str) -> str:
        """Find a path's files anew, unless the user has a table of that name. Returns the name."""
        if path not in self.path_tables:
            if any(table == path for table, *_ in self.engine.rows(render("shell/catalog"))):
                return path
            # Unlike paths, names ignore case.
            *_, self.path_tables[path] = unique_names([*self.path_tables.values(), path])
        name = self.path_tables[path]
        self.attach(name, TABLE, [] if name.lower() in self._tables else [path], self.reading)
        return name

    def _announce(self, table: AttachedTable) -> None:
        said, notices = self._said[table.name], table.checked.account.notices
        self._notify(notice for notice in notices if notice not in said)
        self._said[table.name] = notices

    def _publish(self, table: AttachedTable) -> None:
        name, create = identifier(table.name), "CREATE OR REPLACE VIEW memory"
        own = f"SELECT * EXCLUDE ({table.file_column}) FROM (\n{table.sql}\n)"
        self.engine.rows(
            f"{create}.with_file.{name} AS\n{table.sql};\n{create}.main.{name} AS {own}"
        )
        self._publish_rejects()

    def _publish_rejects(self) -> None:
        rejects = self.account.rejects(self.engine).sql
        self.engine.rows(f"CREATE OR REPLACE VIEW memory.main.rejects AS\n{rejects}")

    def _detach(self, table: AttachedTable) -> None:
        del self._tables[table.name.lower()]
        table.release()
        for schema in ("main", "with_file"):
            self.engine.rows(f"DROP VIEW IF EXISTS memory.{schema}.{identifier(table.name)}")
        self._publish_rejects()

    def refresh(self) -> None:
        """Attach again the tables whose files have changed; a view trusts its last check."""
        for table in self.tables:
            try:
                check_unchanged(table.source.files)
            except InputError:
                self._reattach(table)

    def _reattach(self, old: AttachedTable) -> None:
        try:
            self.attach(old.name, old.source.schema, [], old.source.options)
        except InputError as failure:
            self._detach(old)
            self._notify([f"{old.name} is no longer attached: {failure}"])
        else:
            self._notify([f"the files of {old.name} have changed, and were read again"])

    def prepare_for(self, statement: str | None) -> None:
        """Check what the statement will read; with none, everything. It then runs only once."""
        self._require_headers(statement)
        # Words among numbers are rejects only once their columns have been checked as numbers.
        reads_rejects = bool(names_in(statement or "", ["rejects"]))
        for table in self.tables:
            if table.use(self._columns_used(table, None if reads_rejects else statement)):
                self._publish(table)
        waiting = [table for table in self.tables if table.unchecked]
        names_all = bool(waiting and statement) and self._names_its_columns(statement or "")
        with ExitStack() as surveys:  # They run on an idle core while types are guessed.
            for table in waiting:
                known = table.dataset.columns
                likely = names_in(statement or "", known) if names_all else known
                with self._detached_on_failure(table):
                    surveys.enter_context(table.surveying(likely))
                    self._guess(table, likely)
            plan = self._plan(statement) if waiting and statement else None
            for table in waiting:
                needs_all = reads_rejects and table.source.options.skipping
                columns = table.unchecked if needs_all or plan is None else table.columns_in(plan)
                if columns or table.checked.columns is None:
                    with self._detached_on_failure(table):
                        table.check(columns)
                    self._publish(table)
        for table in self.tables:
            self._announce(table)

    def _columns_used(self, table: AttachedTable, statement: str | None) -> Collection[str]:
        columns = table.dataset.columns
        if not statement:
            return columns
        return columns_used(self.engine, [statement, *self._definitions], table.name, columns)

    @contextmanager
    def _detached_on_failure(self, table: AttachedTable) -> Iterator[None]:
        try:
            yield
        except InputError:
            self._detach(table)
            raise

    def _names_its_columns(self, statement: str) -> bool:
        """Tell whether it names all that it reads, so that no other type need be guessed."""
        (tree,) = self.engine.row(f"SELECT json_serialize_sql({literal(statement)})")
        return not re.search(r'^\{"error":true|"class":"(STAR|POSITIONAL_REFERENCE)"', tree)

    def _guess(self, table: AttachedTable, columns: Collection[str]) -> None:
        earlier = table.dataset
        table.guess(columns)
        if table.dataset is not earlier:
            self._publish(table)

    def _require_headers(self, statement: str | None) -> None:
        """A first row that looks like data is a header once a statement names a cell of it."""
        for table in self.tables:
            if statement and table.name not in self._headed and names_in(statement, [table.name]):
                table.dataset.require_headers(names_in(statement, table.dataset.columns))
                self._headed.add(table.name)

    def _plan(self, statement: str) -> str | None:
        if needs_every_column(statement):
            return None
        self.engine.connection.extract_statements(statement)  # A typing slip need not wait.
        (plan,) = self.engine.row(
            f"SELECT json_serialize_plan({literal(statement)}, optimize := true)"
        )
        return str(plan) if plan.startswith('{"error":false') else None

    def report(self, name: str) -> str:
        report = find_report(name)
        if report.table not in self._tables:
            raise UsageError(
                f"the report {name} reads {report.table}; give it files with --{report.table}, "
                f"or in the shell with .attach {report.table}"
            )
        return report.sql

    def run(self, statement: str) -> Rows | None:
        """A query runs only when its result is read. Any other statement runs now."""
        if fetches_extension(statement):
            raise QueryError(NO_EXTENSIONS)
        self.statements.append(statement)
        statement = with_paths_as_tables(self.engine, statement, cache(self._attach_path))
        if is_definition(statement):
            self._definitions.append(statement)
        self.prepare_for(statement)
        self.engine.begin("Running")
        if re.fullmatch(r"(?i)\s*show\s+(all\s+)?tables\s*", statement):
            statement = f"FROM ({statement}) WHERE NOT starts_with(name, '{OWN_PREFIX}')"
        result = self._query(statement) if self._is_query(statement) else self._reply(statement)
        return Rows(result, self._is_list(result), notices=self.account.notices) if result else None

    def _is_query(self, statement: str) -> bool:
        parser = self.engine.connection
        parser.extract_statements(statement)
        try:
            parser.extract_statements(f"FROM (\n{statement}\n) LIMIT 0")
        except duckdb.ParserException:
            return False
        return True

    def _query(self, statement: str) -> Relation:
        """DuckDB makes several statements of a PIVOT, so no other query can be built around it."""
        (parsed,) = self.engine.connection.extract_statements(statement)
        if parsed.type.name != "MULTI":
            return Relation(self.engine, statement)
        self.engine.rows(
            f"CREATE OR REPLACE TEMP TABLE {self._last_pivot} AS FROM (\n{statement}\n)"
        )
        return Relation(self.engine, f"FROM {self._last_pivot}")

    def _reply(self, statement: str) -> Relation | None:
        outcome = self.engine.execute(statement)
        names = [column[0] for column in outcome.description]
        types = [str(column[1]) for column in outcome.description]
        rows = outcome.fetchall()
        asked_for_rows = re.search(r"(?i)\b(execute|returning)\b", statement)
        if not names or (names in (["Count"], ["Success"]) and not asked_for_rows):
            return None
        if names[-1] == "explain_value":
            lines = [(line,) for row in rows for line in row[-1].splitlines()]
            return Relation.of_rows(self.engine, {"plan": "VARCHAR"}, lines)
        return Relation.of_rows(
            self.engine, dict(zip(unique_names(names), types, strict=True)), rows
        )

    def _is_list(self, result: Relation) -> bool:
        """Whether it looks like a list of the sort that is attached: by its key, or as pairs."""
        keys = {table.source.schema.key for table in self.tables if table.source.schema.is_list}
        names = list(result.types()) if keys else []
        return len(names) == 2 or not keys.isdisjoint(names)
