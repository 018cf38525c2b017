"""A database in which files are attached as views, and users' statements run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from sqltopn.adhoc.reports import find_report
from sqltopn.adhoc.statements import fetches_extension
from sqltopn.adhoc.views import View, build_view
from sqltopn.errors import InputError, QueryError, UsageError
from sqltopn.model.options import Kind, ReadOptions
from sqltopn.model.results import Account, Relation
from sqltopn.runtime.engine import NO_EXTENSIONS, Engine
from sqltopn.runtime.sql import file_pattern, identifier, literal, literals, render, unique_names
from sqltopn.tables.dataset import Source


@dataclass(frozen=True)
class Attachment:
    name: str
    paths: tuple[str, ...]
    source: Source
    view: View


class Session:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._attachments: dict[str, Attachment] = {}
        settings = engine.rows(
            "SELECT name FROM duckdb_settings() WHERE name NOT ILIKE '%extension%'"
        )
        free = {name for (name,) in settings} - {"lock_configuration", "allowed_configs"}
        engine.rows(render("read/lock_extensions", free=literals(sorted(free))))
        engine.rows("CREATE SCHEMA with_file")
        self._update_rejects()

    @property
    def attachments(self) -> list[Attachment]:
        return list(self._attachments.values())

    @property
    def input_paths(self) -> list[str]:
        return [path for attachment in self.attachments for path in attachment.source.paths]

    def attachment(self, name: str) -> Attachment:
        if name.lower() not in self._attachments:
            names = ", ".join(attachment.name for attachment in self.attachments) or "none"
            raise UsageError(f"no files are attached as {name}; attached: {names}")
        return self._attachments[name.lower()]

    def attach(
        self, name: str, kind: Kind, paths: Sequence[str], options: ReadOptions
    ) -> Sequence[str]:
        """Make the files a table, or add them to the table of that name. Returns notices."""
        if not name or name.lower() == "rejects":
            raise UsageError(f"{name!r} cannot be the name of a table")
        if earlier := self._attachments.get(name.lower()):
            if earlier.source.kind is not kind:
                raise UsageError(f"{name} is already attached as {earlier.source.kind}")
            paths = [*earlier.paths, *paths]
        return self._attach(name, tuple(paths), Source.find(self.engine, kind, paths, options))

    def _attach(self, name: str, paths: tuple[str, ...], source: Source) -> Sequence[str]:
        view = build_view(self.engine, source)
        self.engine.rows(f"CREATE OR REPLACE VIEW {identifier(name)} AS\n{view.sql}")
        self.engine.rows(
            f"CREATE OR REPLACE VIEW with_file.{identifier(name)} AS\n{view.with_file}"
        )
        self._attachments[name.lower()] = Attachment(name, paths, source, view)
        self._update_rejects()
        return view.account.notices

    def _update_rejects(self) -> None:
        lists = [a.view.account.rejects.sql for a in self.attachments if a.view.account.rejects]
        union = "\nUNION ALL\n".join(lists or [render("read/no_rejects")])
        self.engine.rows(f"CREATE OR REPLACE VIEW rejects AS\n{union}")

    @property
    def account(self) -> Account:
        accounts = [attachment.view.account for attachment in self.attachments]
        return Account(
            sum(account.bad_rows for account in accounts),
            sum(account.bad_values for account in accounts),
            rejects=Relation(self.engine, "FROM rejects"),
        )

    def refresh(self) -> list[str]:
        """Attach again the tables whose files have changed; a view trusts its last check."""
        notices = []
        for old in self.attachments:
            try:
                old.view.dataset.check_unchanged()
            except InputError:
                notices += self._reattach(old)
        return notices

    def _reattach(self, old: Attachment) -> list[str]:
        try:
            notices = self.attach(old.name, old.source.kind, [], old.source.options)
        except InputError as failure:
            del self._attachments[old.name.lower()]
            for schema in ("main", "with_file"):
                self.engine.rows(f"DROP VIEW IF EXISTS {schema}.{identifier(old.name)}")
            self._update_rejects()
            return [f"{old.name} is no longer attached: {failure}"]
        return [f"the files of {old.name} have changed, and were read again", *notices]

    def report(self, name: str) -> str:
        report = find_report(name)
        if report.table not in self._attachments:
            raise UsageError(
                f"the report {name} reads {report.table}; give it files with --{report.table}, "
                f"or in the shell with .attach {report.table}"
            )
        return report.sql

    def run(self, statement: str) -> Relation | None:
        """A query runs only when its result is read. Any other statement runs now."""
        if fetches_extension(statement):
            raise QueryError(NO_EXTENSIONS)
        engine = self.engine
        engine.begin("Running")
        if self._is_query(statement):
            return Relation(engine, statement)
        outcome = engine.execute(statement)
        names = [column[0] for column in outcome.description]
        types = [str(column[1]) for column in outcome.description]
        rows = outcome.fetchall()
        asked_for_rows = re.search(r"(?i)\b(execute|returning)\b", statement)
        if not names or (names in (["Count"], ["Success"]) and not asked_for_rows):
            return None
        if names[-1] == "explain_value":
            lines = [(line,) for row in rows for line in row[-1].splitlines()]
            return Relation.of_rows(engine, "sqltopn_reply", {"plan": "VARCHAR"}, lines)
        return Relation.of_rows(
            engine, "sqltopn_reply", dict(zip(unique_names(names), types, strict=True)), rows
        )

    def keep(self, result: Relation) -> tuple[Relation, int]:
        """Run a query to its end, on this engine or another, and keep and count its rows."""
        # Temporary tables belong to one connection; a file does not.
        if result.engine is not self.engine:
            path = self.engine.new_path()
            result.write_parquet(path)
            result = Relation(self.engine, f"FROM read_parquet({literal(file_pattern(str(path)))})")
        count = self.engine.store("sqltopn_result", f"FROM (\n{result.sql}\n)")
        return Relation(self.engine, "FROM sqltopn_result"), count

    def _is_query(self, statement: str) -> bool:
        parser = self.engine.connection
        parser.extract_statements(statement)
        try:
            parser.extract_statements(f"FROM (\n{statement}\n) LIMIT 0")
        except duckdb.ParserException:
            return False
        return True
