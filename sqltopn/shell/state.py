"""What the shell remembers between statements, and how it shows a result."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from sqltopn.adhoc.session import Session
from sqltopn.model.options import ReadOptions
from sqltopn.model.results import Relation, plural
from sqltopn.output.destination import Destination, send, send_text
from sqltopn.output.status import status

# Turns a dot command's arguments into values, by the options of the command of that name.
OptionParser = Callable[[str, list[str]], dict[str, Any] | None]


@dataclass
class Shell:
    """`reading` is for .attach without options. A script has no `row_limit`."""

    session: Session
    reading: ReadOptions
    output: Destination
    parse_options: OptionParser
    row_limit: int | None = None
    timer: bool = False
    finished: bool = False
    last: Relation | None = None
    scripts: list[str] = field(default_factory=list)

    def print(self, text: str) -> None:
        send_text(self.session.engine, [text + "\n"], Destination())

    def run_statement(self, statement: str) -> None:
        status.note(self.session.refresh())
        if not (result := self.session.run(statement)):
            return
        # The whole result is kept for .export, so that the query never runs twice.
        self.last, count = self.session.keep(result)
        status.note(send(self.limited(self.last), self.output))
        self.say_count(count)

    def limited(self, rows: Relation) -> Relation:
        if self.row_limit is None:
            return rows
        return replace(rows, sql=f"FROM (\n{rows.sql}\n) LIMIT {self.row_limit}")

    def say_count(self, count: int, always: bool = True) -> None:
        if self.row_limit is not None and count > self.row_limit:
            status.say(
                f"{self.row_limit:,} of {count:,} rows; .rows N shows more, .export FILE all."
            )
        elif self.row_limit is not None and always:
            status.say(plural(count, "row"))
