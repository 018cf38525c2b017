"""Define the dot commands. One registry runs them, completes them and writes .help.

A command's docstring is its line in .help. Where it takes options, `given` holds their values, by
the names that cli/shell.py declares.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqltopn.adhoc.reports import list_reports
from sqltopn.adhoc.statements import all_statements
from sqltopn.errors import UsageError, without_credentials
from sqltopn.looking.spelling import for_the_shell
from sqltopn.model.jobs import ComparisonResult
from sqltopn.model.look import LookResult
from sqltopn.model.lookups import Lookup
from sqltopn.model.numbers import plural
from sqltopn.model.options import Files, Input, ReadOptions, cache_folder
from sqltopn.model.question import Question
from sqltopn.model.results import Rows
from sqltopn.model.schema import SCHEMAS, TABLE
from sqltopn.output.destination import Destination
from sqltopn.output.writers import WRITERS, choose_format
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import pack
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, render
from sqltopn.shell.state import Shell
from sqltopn.stores.disk import scratch_file
from sqltopn.workspace import Workspace

# An action gets its arguments as a list of words or, if it takes options, as their parsed values.
Action = Callable[[Shell, Any], None]
MODES = [name for name, writer in WRITERS.items() if not writer.needs_file]


@dataclass(frozen=True)
class DotCommand:
    """A dot command, with the numbers of arguments that it takes, or None if it has options."""

    name: str
    usage: str
    argument_counts: tuple[int, ...] | None
    action: Action

    def run(self, shell: Shell, arguments: list[str]) -> None:
        """Check or parse the arguments, and run the action unless they only ask for --help."""
        if self.argument_counts is None:
            if given := shell.parse_options(self.name, arguments, shell.output.format):
                self.action(shell, given)
        elif len(arguments) in self.argument_counts:
            self.action(shell, arguments)
        else:
            raise UsageError(f"usage: .{self.name} {self.usage}".rstrip())


REGISTRY: dict[str, DotCommand] = {}


def command(
    name: str, usage: str = "", argument_counts: tuple[int, ...] | None = (0,)
) -> Callable[[Action], Action]:
    """Register the decorated function as the dot command of this name."""

    def register(action: Action) -> Action:
        REGISTRY[name] = DotCommand(name, usage, argument_counts, action)
        return action

    return register


def columns_by_table(shell: Shell) -> dict[str, dict[str, str]]:
    """Map each table and view that the user can see to its columns and their types."""
    tables: dict[str, dict[str, str]] = {}
    for table, column, kind in shell.session.engine.rows(render("shell/catalog")):
        tables.setdefault(table, {})[column] = kind
    return tables


@command("tables")
def list_tables(shell: Shell, _: list[str]) -> None:
    """List the tables."""
    files = {table.name: plural(len(table.source.files), "file") for table in shell.session.tables}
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
    """Print rows of text under these column names, in the shell's current format."""
    listing = Relation.of_rows(shell.session.engine, dict.fromkeys(names, "VARCHAR"), rows)
    shell.workspace(shell.output).write(Rows(listing))


@command("attach", "[KIND] [NAME=]PATH...", None)
def _attach(shell: Shell, given: dict[str, Any]) -> None:
    """Attach more files."""
    kind, (first, *others), reading = given["files"]
    name, _, path = first.partition("=")
    # Without NAME=, the table is called after its kind, or else after its first file.
    if not path or "://" in name or Path(first).exists():
        stem = re.sub(r"\W+", "_", Path(without_credentials(first)).name.partition(".")[0])
        name, path = str(kind) if SCHEMAS[kind].columns else stem, first
    if "-" in (path, *others):
        raise UsageError("standard input is the shell's own")
    files = Files(kind, [path, *others], shell.reading if reading == ReadOptions() else reading)
    shell.workspace(None).attach(shell.session, {name: files}, reading)
    count = len(shell.session.table(name).source.files)
    shell.say(f"Attached {identifier(name)}: {plural(count, 'file')}")


@command("look", "TABLE [OPTIONS]", None)
def _look(shell: Shell, given: dict[str, Any]) -> None:
    """Show what is in a table; see .look --help."""
    with _separate_workspace(shell, given) as (workspace, source, _):
        shell.last = workspace.look(source, given["options"], for_the_shell(given["table"]))


@command("top", "TABLE [OPTIONS]", None)
def _top(shell: Shell, given: dict[str, Any]) -> None:
    """Rank a table; see .top --help."""
    with _separate_workspace(shell, given) as (workspace, source, question):
        if given["show_sql"]:
            workspace.top_sql(source, question)
            return
        _, count = shell.keep(workspace.top(source, question))
    if not given["output"].path and (cut_off := shell.cut_off(count)):
        shell.say(cut_off)


@command("compare", "TABLE [OPTIONS]", None)
def _compare(shell: Shell, given: dict[str, Any]) -> None:
    """Compare strategies; see .compare --help."""
    with _separate_workspace(shell, given) as (workspace, source, question):
        shell.last = workspace.compare(source, question, given["job"], given["strategy"] or ())


@contextmanager
def _separate_workspace(
    shell: Shell, given: dict[str, Any]
) -> Iterator[tuple[Workspace, Source, Question]]:
    """Yield a workspace, the table's source and the question, for .look, .top or .compare.

    The workspace has a database of its own, since the user's settings and macros must not change a
    ranking. Names of tables in --against and --lookup are replaced by their paths.
    """
    shell.session.refresh()
    asked, question = given["output"], given.get("question", Question())
    output = asked._replace(raw=asked.raw or shell.output.raw, row_limit=shell.output.row_limit)
    with ExitStack() as cleanup, Engine(parent=shell.session.engine, separate=True) as engine:
        earlier: list[Input] = []
        for name in map(str, question.against):
            earlier += _source_of(shell, name, cleanup).paths if _is_table(shell, name) else [name]
        source = _source_of(shell, given["table"], cleanup)
        cache = cache_folder(given["cache"]) or shell.cache
        workspace = replace(shell.workspace(output, engine), cache=cache)
        lookups = [_resolve_lookup(shell, lookup, cleanup) for lookup in question.lookup]
        yield workspace, source, replace(question, against=earlier, lookup=lookups)


def _resolve_lookup(shell: Shell, lookup: Lookup, cleanup: ExitStack) -> Lookup:
    """Return the lookup with a table's files and options, if its path is that table's name."""
    (name,) = lookup.paths
    if name == "-":
        raise UsageError("standard input is the shell's own")
    if not _is_table(shell, name):
        return lookup
    source = _source_of(shell, name, cleanup)
    return Lookup(source.paths, lookup.on, name, source.options)


def _source_of(shell: Shell, name: str, cleanup: ExitStack) -> Source:
    """Return the files of an attached table, or a copy of the rows of any other table or view.

    The copy is a scratch file, which `cleanup` removes.
    """
    session = shell.session
    if name.lower() in (table.name.lower() for table in session.tables):
        return replace(session.table(name).source, cache=None)
    if not _is_table(shell, name):
        tables = ", ".join(columns_by_table(shell))
        raise UsageError(f"no table is called {name}; the tables are {tables}")
    query = f"FROM {identifier(name)}"
    session.prepare_for(query)
    copy = pack(session.engine, query).path(session.engine)
    cleanup.callback(copy.unlink)
    return Source(
        TABLE,
        (str(copy),),
        (scratch_file(name, copy),),
        ReadOptions(skip_bad=shell.reading.skipping),
    )


def _is_table(shell: Shell, name: str) -> bool:
    """Tell whether the session has a table or view of this name, in any case."""
    return name.lower() in map(str.lower, columns_by_table(shell))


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
    last = shell.last
    if isinstance(last, ComparisonResult) and not WRITERS[output.format].for_people:
        last = Rows(last.as_relation(shell.session.engine))
    shell.workspace(output).write(last)
    if isinstance(last, ComparisonResult | LookResult):
        what = "the look" if isinstance(last, LookResult) else "the comparison"
    else:
        what = plural(last.relation.count(), "row")
    shell.say(f"Wrote {what} to {paths[0]}")


@command("mode", "[FORMAT]", (0, 1))
def _mode(shell: Shell, arguments: list[str]) -> None:
    """Show or set the format of results."""
    if not arguments:
        shell.print(shell.output.format)
    elif arguments[0] in MODES:
        shell.output = shell.output._replace(format=arguments[0])
    else:
        raise UsageError(f"the modes are {', '.join(MODES)}")


@command("rows", "N", (1,))
def _rows(shell: Shell, arguments: list[str]) -> None:
    """Show at most N rows of a result."""
    if not re.fullmatch(r"[0-9]{1,15}", arguments[0]):
        raise UsageError("usage: .rows N")
    shell.output = shell.output._replace(row_limit=int(arguments[0]))


@command("timer", "on|off", (0, 1))
def _timer(shell: Shell, arguments: list[str]) -> None:
    """Show how long each statement takes."""
    if arguments not in ([], ["on"], ["off"]):
        raise UsageError("usage: .timer on|off")
    shell.timer = arguments == ["on"] if arguments else not shell.timer


@command("help")
def _help(shell: Shell, _: list[str]) -> None:
    """Show this list."""
    lines = (
        f".{name} {entry.usage}".ljust(33) + str(entry.action.__doc__)
        for name, entry in sorted(REGISTRY.items())
    )
    shell.print(
        "\n".join(lines)
        + "\n\nEnd SQL with a semicolon. Tab completes; Ctrl-R searches the history."
    )


@command("quit")
def _quit(shell: Shell, _: list[str]) -> None:
    """Leave, as exit and Ctrl-D do."""
    shell.finished = True
