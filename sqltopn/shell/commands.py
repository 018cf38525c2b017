"""The dot commands. One registry runs them, completes them and writes .help."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqltopn.adhoc.reports import list_reports
from sqltopn.adhoc.statements import all_statements
from sqltopn.errors import UsageError
from sqltopn.input.dataset import Source
from sqltopn.model.numbers import plural
from sqltopn.model.options import Files, ReadOptions
from sqltopn.model.results import Rows
from sqltopn.model.schema import SCHEMAS
from sqltopn.output.destination import Destination
from sqltopn.output.writers import WRITERS, choose_format
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, render
from sqltopn.shell.state import Shell
from sqltopn.workspace import Workspace

Action = Callable[[Shell, list[str]], None]
MODES = [name for name, writer in WRITERS.items() if not writer.needs_file]


@dataclass(frozen=True)
class DotCommand:
    """`counts` are the numbers of arguments that it takes; None leaves that to its options."""

    name: str
    usage: str
    counts: tuple[int, ...] | None
    action: Action

    def run(self, shell: Shell, arguments: list[str]) -> None:
        if self.counts is not None and len(arguments) not in self.counts:
            raise UsageError(f"usage: .{self.name} {self.usage}".rstrip())
        self.action(shell, arguments)


REGISTRY: dict[str, DotCommand] = {}


def command(
    name: str, usage: str = "", counts: tuple[int, ...] | None = (0,)
) -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        REGISTRY[name] = DotCommand(name, usage, counts, action)
        return action

    return register


def columns_by_table(shell: Shell) -> dict[str, dict[str, str]]:
    tables: dict[str, dict[str, str]] = {}
    for table, column, kind in shell.session.engine.rows(render("shell/catalog")):
        tables.setdefault(table, {})[column] = kind
    return tables


@command("tables")
def list_tables(shell: Shell, _: list[str]) -> None:
    """List the tables."""
    files = {a.name: plural(len(a.source.files), "file") for a in shell.session.tables}
    rows = [
        (name, files.get(name, ""), ", ".join(columns))
        for name, columns in columns_by_table(shell).items()
    ]
    _print_rows(shell, ["table", "source", "columns"], rows)


@command("schema", "[TABLE]", (0, 1))
def _schema(shell: Shell, arguments: list[str]) -> None:
    """List the columns and their types."""
    shell.session.prepare_for(None)
    tables = columns_by_table(shell)
    chosen = [name for name in tables if not arguments or name.lower() == arguments[0].lower()]
    if not chosen:
        raise UsageError(f"no table is called {arguments[0]}; the tables are {', '.join(tables)}")
    rows = [(name, column, kind) for name in chosen for column, kind in tables[name].items()]
    _print_rows(shell, ["table", "column", "type"], rows)


def _print_rows(shell: Shell, names: list[str], rows: list[tuple[str, str, str]]) -> None:
    listing = Relation.of_rows(shell.session.engine, dict.fromkeys(names, "VARCHAR"), rows)
    shell.workspace(shell.output).write(Rows(listing))


@command("attach", "KIND [NAME=]PATH...", None)
def _attach(shell: Shell, arguments: list[str]) -> None:
    """Attach more files."""
    if not (given := shell.parse_options("attach", arguments)):
        return
    kind, (first, *others), reading = given["kind"], given["paths"], given["reading"]
    name, _, path = first.partition("=")
    if not path or Path(first).exists():
        stem = re.sub(r"\W+", "_", Path(first).name.partition(".")[0])
        name, path = str(kind) if SCHEMAS[kind].columns else stem, first
    if "-" in (path, *others):
        raise UsageError("standard input is the shell's own")
    files = Files(kind, [path, *others], shell.reading if reading == ReadOptions() else reading)
    shell.workspace(None).attach(shell.session, {name: files}, reading)
    count = len(shell.session.table(name).source.files)
    shell.say(f"Attached {identifier(name)}: {plural(count, 'file')}")


@command("top", "TABLE [OPTIONS]", None)
def _top(shell: Shell, arguments: list[str]) -> None:
    """Rank a table; see .top --help."""
    if not (given := shell.parse_options("top", _in_mode(shell, arguments))):
        return
    with _apart(shell, given) as (workspace, source):
        if given["show_sql"]:
            workspace.top_sql(source, given["question"])
            return
        _, count = shell.keep(workspace.top(source, given["question"]).rows)
    if not given["output"].path and (cut_off := shell.cut_off(count)):
        shell.say(cut_off)


@command("compare", "TABLE [OPTIONS]", None)
def _compare(shell: Shell, arguments: list[str]) -> None:
    """Compare strategies; see .compare --help."""
    if not (given := shell.parse_options("compare", _in_mode(shell, arguments))):
        return
    with _apart(shell, given) as (workspace, source):
        strategies = given["strategy"] or ()
        comparison = workspace.compare(source, given["question"], given["job"], strategies)
        shell.keep(Rows(comparison.as_relation(workspace.engine)))


@contextmanager
def _apart(shell: Shell, given: dict[str, Any]) -> Iterator[tuple[Workspace, Source]]:
    """A database of its own, since the user's settings and macros must not change a ranking."""
    shell.session.refresh()
    source, asked = shell.session.table(given["table"]).source, given["output"]
    output = replace(asked, raw=asked.raw or shell.output.raw, row_limit=shell.output.row_limit)
    with Engine(parent=shell.session.engine, separate=True) as engine:
        yield shell.workspace(output, engine), source


def _in_mode(shell: Shell, arguments: list[str]) -> list[str]:
    """The shell's format applies unless the arguments name another, or a file."""
    to_file = any(argument.startswith(("-o", "--output")) for argument in arguments)
    return arguments if to_file else ["--format", shell.output.format, *arguments]


@command("report", "[NAME]", (0, 1))
def _report(shell: Shell, arguments: list[str]) -> None:
    """Run a ready-made report, or list them."""
    if not arguments:
        shell.print(
            "\n".join(f"{report.name}\n    {report.description}" for report in list_reports())
        )
        return
    for statement in all_statements(shell.session.report(arguments[0])):
        shell.run_statement(statement)


@command("export", "FILE [--force] [--raw]", (1, 2, 3))
def _export(shell: Shell, arguments: list[str]) -> None:
    """Write all of the last result, by FILE's suffix."""
    paths = [
        Path(argument).expanduser()
        for argument in arguments
        if argument not in ("--force", "--raw")
    ]
    if len(paths) != 1:
        raise UsageError(f"usage: .export {REGISTRY['export'].usage}")
    if not shell.last:
        raise UsageError("there is no result to export yet")
    raw = shell.output.raw or "--raw" in arguments
    output = Destination(choose_format(None, paths[0]), paths[0], "--force" in arguments, raw)
    shell.workspace(output).write(shell.last)
    shell.say(f"Wrote {plural(shell.last.relation.count(), 'row')} to {paths[0]}")


@command("mode", "[FORMAT]", (0, 1))
def _mode(shell: Shell, arguments: list[str]) -> None:
    """Show or set the format of results."""
    if not arguments:
        shell.print(shell.output.format)
    elif arguments[0] in MODES:
        shell.output = replace(shell.output, format=arguments[0])
    else:
        raise UsageError(f"the modes are {', '.join(MODES)}")


@command("rows", "N", (1,))
def _rows(shell: Shell, arguments: list[str]) -> None:
    """Show at most N rows of a result."""
    if not re.fullmatch(r"[0-9]{1,15}", arguments[0]):
        raise UsageError("usage: .rows N")
    shell.output = replace(shell.output, row_limit=int(arguments[0]))


@command("timer", "on|off", (0, 1))
def _timer(shell: Shell, arguments: list[str]) -> None:
    """Show how long each statement takes."""
    if arguments not in ([], ["on"], ["off"]):
        raise UsageError("usage: .timer on|off")
    shell.timer = arguments == ["on"] if arguments else not shell.timer


@command("help")
def _help(shell: Shell, _: list[str]) -> None:
    """Show this list."""
    lines = (f"{f'.{c.name} {c.usage}':<31}{c.action.__doc__}" for _, c in sorted(REGISTRY.items()))
    shell.print(
        "\n".join(lines)
        + "\n\nEnd SQL with a semicolon. Tab completes; Ctrl-R searches the history."
    )


@command("quit")
def _quit(shell: Shell, _: list[str]) -> None:
    """Leave, as Ctrl-D does."""
    shell.finished = True
