"""Attach files as views in a database, and run users' statements on them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from sqltopn.adhoc.paths import with_paths_as_tables
from sqltopn.adhoc.statements import fetches_extension, names_in, needs_every_column, parses
from sqltopn.adhoc.tables import AttachedTable
from sqltopn.adhoc.usage import columns_used, is_definition
from sqltopn.errors import InputError, QueryError, UsageError
from sqltopn.model.account import Account
from sqltopn.model.options import Files, ReadOptions
from sqltopn.model.results import Rows
from sqltopn.model.schema import SCHEMAS, TABLE
from sqltopn.reader.sources import Source, find_source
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
    """The tables of one run of `sql` or of one shell.

    `reading` is for the paths that statements name, as in FROM 'sales.csv'.
    """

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
        # The attached tables, by their names in lower case.
        self.tables: dict[str, AttachedTable] = {}
        # The statements that defined views and macros, through which later ones may use columns.
        self._definitions: list[str] = []
        self._last_pivot = new_name()
        # Users may change every setting but those that would let them install extensions.
        settings = engine.rows(
            "SELECT name FROM duckdb_settings() WHERE name NOT ILIKE '%extension%'"
        )
        free = {name for (name,) in settings} - {"lock_configuration", "allowed_configs"}
        engine.rows(render("shell/lock_extensions", free=literals(sorted(free))))
        engine.rows("CREATE SCHEMA with_file")
        self._create_rejects_view()

    @property
    def account(self) -> Account:
        return sum((table.checked.account for table in self.tables.values()), Account())

    def attach(self, name: str, files: Files) -> AttachedTable:
        """Make the files a table, or add them to the table of that name."""
        kind, paths, options = files
        if not name or name.lower() == "rejects":
            raise UsageError(f"{name!r} cannot be the name of a table; give another, as NAME=PATH")
        if earlier := self.tables.get(name.lower()):
            if earlier.source.schema.kind is not kind:
                raise UsageError(f"{name} is already attached as {earlier.source.schema.kind}")
            paths = [*earlier.source.paths, *paths]
        # Whoever attaches the files writes their --rejects, once.
        source = find_source(self.engine, SCHEMAS[kind], paths, options.without_rejects)
        table = AttachedTable(self.engine, name, self._with_cache(source))
        if options.skipping:  # Check every column now, so that `rejects` has all bad values.
            table.check(table.unchecked)
        if earlier:
            earlier.release()
        self.tables[name.lower()] = table
        table.create_views()
        self._create_rejects_view()
        # Words among numbers are bad only if a statement uses them, so their notices must wait.
        if not table.mixed:
            self._notify(table.new_notices())
        return table

    def _attach_path(self, path: str) -> str:
        """Attach the files of a path that a statement names, and return their table's name.

        They are found anew for each statement. A table of the user's own with that name wins.
        """
        if path not in self.path_tables:
            if any(table == path for table, *_ in self.engine.rows(render("shell/catalog"))):
                return path
            # Names of tables ignore case, so a.csv and A.csv need names that differ otherwise.
            *_, self.path_tables[path] = unique_names([*self.path_tables.values(), path])
        name = self.path_tables[path]
        paths = [] if name.lower() in self.tables else [path]
        self.attach(name, Files(TABLE.kind, paths, self.reading))
        return name

    def _create_rejects_view(self) -> None:
        rejects = self.account.rejects(self.engine).sql
        self.engine.rows(f"CREATE OR REPLACE VIEW memory.main.rejects AS\n{rejects}")

    def _detach(self, table: AttachedTable) -> None:
        del self.tables[table.name.lower()]
        table.release()
        for schema in ("main", "with_file"):
            self.engine.rows(f"DROP VIEW IF EXISTS memory.{schema}.{identifier(table.name)}")
        self._create_rejects_view()

    def refresh(self) -> None:
        """Attach again the tables whose files have changed, since their checks no longer hold."""
        for table in list(self.tables.values()):
            try:
                check_unchanged(table.source.files)
            except InputError:
                self._reattach(table)

    def _reattach(self, old: AttachedTable) -> None:
        """Read a table's files again, or detach it if that fails, and tell the user which."""
        try:
            self.attach(old.name, Files(old.source.schema.kind, [], old.source.options))
        except InputError as failure:
            self._detach(old)
            self._notify([f"{old.name} is no longer attached: {failure}"])
        else:
            self._notify([f"the files of {old.name} have changed, and were read again"])

    def prepare_for(self, statement: str) -> None:
        """Check the columns that the statement will read, and pass on any new notices."""
        # Words among numbers are rejects only once their columns have been checked as numbers.
        reads_rejects = bool(names_in(statement, ["rejects"]))
        for table in self.tables.values():
            table.require_headers(statement)
            used: Collection[str] = table.dataset.columns
            if not reads_rejects:
                used = columns_used(self.engine, [statement, *self._definitions], table.name, used)
            table.use(used)
        if waiting := [table for table in self.tables.values() if table.unchecked]:
            self._check(waiting, statement, reads_rejects)
        for table in self.tables.values():
            self._notify(table.new_notices())

    def _check(self, tables: Sequence[AttachedTable], statement: str, reads_rejects: bool) -> None:
        """Check those of the tables' unchecked columns that the statement needs.

        First a sample gives types to the columns that it names, so that DuckDB can plan it. The
        plan shows which columns it really reads, and those are checked in full.
        """
        names_all = self._names_its_columns(statement)
        for table in tables:
            known = table.dataset.columns
            with self._detached_on_failure(table):
                table.guess(names_in(statement, known) if names_all else known)
        plan = self._plan(statement)
        for table in tables:
            needs_all = reads_rejects and table.source.options.skipping
            columns = table.unchecked if needs_all or plan is None else table.columns_in(plan)
            if columns or table.checked.columns is None:
                with self._detached_on_failure(table):
                    table.check(columns)
                self._create_rejects_view()

    @contextmanager
    def _detached_on_failure(self, table: AttachedTable) -> Iterator[None]:
        """Detach the table if its files cannot be read, so that later statements can run."""
        try:
            yield
        except InputError:
            self._detach(table)
            raise

    def _names_its_columns(self, statement: str) -> bool:
        """Tell whether the statement names every column that it reads, with no * or #1."""
        (tree,) = self.engine.row(f"SELECT json_serialize_sql({literal(statement)})")
        return not re.search(r'^\{"error":true|"class":"(STAR|POSITIONAL_REFERENCE)"', tree)

    def _plan(self, statement: str) -> str | None:
        """Return DuckDB's plan as JSON, or None if no plan can say what the statement reads."""
        if needs_every_column(statement):
            return None
        (plan,) = self.engine.row(
            f"SELECT json_serialize_plan({literal(statement)}, optimize := true)"
        )
        return str(plan) if plan.startswith('{"error":false') else None

    def run(self, statement: str) -> Rows | None:
        """Run one statement, and return its rows if it has any.

        A query runs only when its rows are read. Any other statement runs now.
        """
        if fetches_extension(statement):
            raise QueryError(NO_EXTENSIONS)
        statement = with_paths_as_tables(self.engine, statement, cache(self._attach_path))
        # A syntax error is raised here, before the columns have been checked.
        parsed = self.engine.connection.extract_statements(statement)
        if is_definition(statement):
            self._definitions.append(statement)
        self.prepare_for(statement)
        self.engine.begin("Running")
        if re.fullmatch(r"(?i)\s*show\s+(all\s+)?tables\s*", statement):
            statement = f"FROM ({statement}) WHERE NOT starts_with(name, '{OWN_PREFIX}')"
        is_query = parses(self.engine, f"FROM (\n{statement}\n) LIMIT 0")
        if is_query and parsed[0].type.name == "MULTI":
            statement = self._stored_pivot(statement)
        result = Relation(self.engine, statement) if is_query else self._execute(statement)
        return Rows(result, self._is_list(result), notices=self.account.notices) if result else None

    def _stored_pivot(self, statement: str) -> str:
        """Store the rows of a PIVOT, and return a query for them.

        DuckDB makes several statements of a PIVOT, so no other query can be built on one.
        """
        table = self._last_pivot
        self.engine.rows(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM (\n{statement}\n)")
        return f"FROM {table}"

    def _execute(self, statement: str) -> Relation | None:
        """Run a statement that is no query, and return its rows, such as those of EXPLAIN.

        DuckDB's bare "Count" or "Success" is not a result.
        """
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
        """Tell whether the result should be written as a word list.

        A list must be attached, and the result must have its key column, or just two columns.
        """
        schemas = [table.source.schema for table in self.tables.values()]
        keys = {schema.key for schema in schemas if schema.is_list}
        names = list(result.types()) if keys else []
        return len(names) == 2 or not keys.isdisjoint(names)
