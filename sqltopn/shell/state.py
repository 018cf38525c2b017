"""Hold what the shell remembers between statements, and show their results."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sqltopn.adhoc.session import Session
from sqltopn.errors import UsageError
from sqltopn.model.jobs import ComparisonResult
from sqltopn.model.look import LookResult
from sqltopn.model.numbers import plural
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Destination, Sink
from sqltopn.output.status import status
from sqltopn.output.writers import WRITERS
from sqltopn.runtime.partitions import pack, unpack
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import new_name
from sqltopn.workspace import Workspace

MODES = [name for name, writer in WRITERS.items() if not writer.needs_file]
Kept = TypeVar("Kept", Rows, Ranking)


def require_mode(name: str) -> str:
    """Return the name of a format, and refuse one in which results cannot be printed."""
    if name not in MODES:
        raise UsageError(f"the shell prints {', '.join(MODES)}, but not {name!r}")
    return name


@dataclass
class Shell:
    """The state of one shell.

    `output` has a row limit only at the prompt, unless a script sets one.
    """

    session: Session
    # It has the cache, and remembers all that was read, so that no output can replace that.
    first_workspace: Workspace
    output: Destination
    # Runs the dot command of some name, with its arguments.
    run_command: Callable[["Shell", str, list[str]], None]
    timer: bool = False
    finished: bool = False
    # The latest result, for .export.
    last: Rows | Ranking | ComparisonResult | LookResult | None = None
    # The files that .read is running now, so that none can read itself.
    scripts: list[str] = field(default_factory=list)
    # The table that holds the rows of the latest query or ranking.
    _kept: str = field(default_factory=new_name)

    def workspace(self, output: Destination | None) -> Workspace:
        """Make a workspace whose outputs cannot replace anything that the shell has read."""
        sources = [table.source for table in self.session.tables.values()]
        return replace(self.first_workspace, output=output, protected=sources)

    def print(self, text: str) -> None:
        Sink(self.session.engine, Destination()).text([text + "\n"])

    def say(self, text: str) -> None:
        """Say something on standard error, unless the shell runs a script."""
        if self.output.row_limit is not None:
            status.say(text)

    def run_statement(self, statement: str) -> None:
        """Run a statement of SQL, and show its rows, if any, and their number."""
        self.session.refresh()
        self.first_workspace.protected_sql.append(statement)
        if result := self.session.run(statement):
            kept, count = self.keep(result)
            self.workspace(self.output).write(kept)
            self.say(self.cut_off(count) or plural(count, "row"))

    def keep(self, result: Kept) -> tuple[Kept, int]:
        """Store a result's rows for .export, so that its query never runs twice.

        Return the result that reads the stored rows, and their number.
        """
        engine, rows = self.session.engine, result.relation.select("*")
        if rows.engine is not engine:  # A ranking comes from a database of its own.
            rows = Relation(engine, f"FROM {unpack(engine, [pack(rows.engine, rows.sql)])}")
        (count,) = engine.row(f"CREATE OR REPLACE TEMP TABLE {self._kept} AS\n{rows.sql}")
        self.last = kept = replace(result, relation=Relation(engine, f"FROM {self._kept}"))
        return kept, count

    def cut_off(self, count: int) -> str | None:
        """Return a hint on how to see the rest, if a result has more rows than are shown."""
        limit = self.output.row_limit
        if limit is None or count <= limit:
            return None
        return f"{limit:,} of {count:,} rows; .rows N shows more, .export FILE all."
