"""What the shell remembers between statements, and how it shows a result."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from sqltopn.adhoc.session import Session
from sqltopn.model.jobs import ComparisonResult
from sqltopn.model.look import LookResult
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Destination, Sink
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.partitions import pack, unpack
from sqltopn.runtime.relation import Relation
from sqltopn.workspace import Workspace

# Turns a dot command's arguments into values, by the options of the command of that name.
OptionParser = Callable[[str, list[str], str], dict[str, Any] | None]
Kept = TypeVar("Kept", Rows, Ranking)


@dataclass
class Shell:
    """`reading` is for .attach without options. A script's `output` has no row limit."""

    session: Session
    reading: ReadOptions
    output: Destination
    parse_options: OptionParser
    cache: Path | None = None
    timer: bool = False
    finished: bool = False
    last: Rows | Ranking | ComparisonResult | LookResult | None = None
    scripts: list[str] = field(default_factory=list)
    # The files that questions have read, which no output may replace.
    inputs: list[str] = field(default_factory=list)
    _kept: Stored | None = None

    def workspace(self, output: Destination | None, engine: Engine | None = None) -> Workspace:
        session = self.session
        sources = [table.source for table in session.tables]
        return Workspace(
            engine or session.engine, status.note, output, sources, session.statements, self.inputs
        )

    def print(self, text: str) -> None:
        Sink(self.session.engine, Destination()).text([text + "\n"])

    def say(self, text: str) -> None:
        """Say something on standard error, unless the shell runs a script."""
        if self.output.row_limit is not None:
            status.say(text)

    def run_statement(self, statement: str) -> None:
        self.session.refresh()
        if result := self.session.run(statement):
            kept, count = self.keep(result)
            self.workspace(self.output).write(kept)
            self.say(self.cut_off(count) or plural(count, "row"))

    def keep(self, result: Kept) -> tuple[Kept, int]:
        """Run a query to its end and keep its rows for .export, so that it never runs twice."""
        engine, rows = self.session.engine, result.relation.select("*")
        if rows.engine is not engine:
            rows = Relation(engine, f"FROM {unpack(engine, [pack(rows.engine, rows.sql)])}")
        earlier, self._kept = self._kept, engine.store(rows.sql)
        if earlier:
            engine.drop(earlier)
        self.last = kept = replace(result, relation=Relation(engine, f"FROM {self._kept}"))
        return kept, self._kept.count

    def cut_off(self, count: int) -> str | None:
        limit = self.output.row_limit
        if limit is None or count <= limit:
            return None
        return f"{limit:,} of {count:,} rows; .rows N shows more, .export FILE all."
