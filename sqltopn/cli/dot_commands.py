"""Define the shell's dot commands. Typer parses them as it does the program's own commands.

A command's docstring is its line in .help.
"""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument

from sqltopn.adhoc.reports import list_reports, report_sql
from sqltopn.adhoc.statements import all_statements, script_lines
from sqltopn.cli import groups
from sqltopn.cli.command import HELP_OPTIONS, Command, Function, group, with_groups
from sqltopn.cli.compare import Strategies
from sqltopn.cli.look import LookOptions
from sqltopn.errors import UsageError
from sqltopn.model.numbers import plural
from sqltopn.model.options import JobOptions, ReadOptions
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Destination
from sqltopn.output.writers import choose_format
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier
from sqltopn.shell.interpreter import run_lines
from sqltopn.shell.state import Shell, require_mode
from sqltopn.shell.tables import columns_by_table, require_table, separate_workspace

Table = Annotated[str, Argument(metavar="TABLE", help="Any table or view.")]
File = Annotated[Path, Argument(metavar="FILE")]

_app = typer.Typer(rich_markup_mode=None)


def _dot_command(name: str, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Register the decorated function as a dot command, `without` some options of its groups."""
    return lambda action: _app.command(name, cls=Command)(with_groups(action, without))


@group("")
def _running_shell(context: typer.Context) -> Shell:
    """Give a dot command the shell that it was typed in."""
    return context.obj  # type: ignore[no-any-return]


def run_command(shell: Shell, name: str, arguments: list[str]) -> None:
    """Run a dot command. Its format is the shell's, unless the arguments name another or a file."""
    if not (command := DOT_COMMANDS.get(name)):
        raise UsageError(f"no command is called {name}; .help lists them")
    to_file = any(argument.startswith(("-o", "--output")) for argument in arguments)
    defaults = {} if to_file else {"form": shell.output.format}
    try:
        with suppress(typer.Exit):  # That is how --help ends.
            context = command.make_context(
                name, arguments, obj=shell, default_map=defaults, help_option_names=HELP_OPTIONS
            )
            command.invoke(context)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        raise UsageError(f"{message}\nSee {name} --help.") from None


@_dot_command(".tables")
def _tables(shell: Shell) -> None:
    """List the tables."""
    attached = shell.session.tables.values()
    files = {table.name: plural(len(table.source.files), "file") for table in attached}
    rows = [
        (name, files.get(name, ""), ", ".join(columns))
        for name, columns in columns_by_table(shell).items()
    ]
    _print_rows(shell, ["table", "source", "columns"], rows)


@_dot_command(".schema")
def _schema(shell: Shell, table: Annotated[str | None, Argument(metavar="[TABLE]")] = None) -> None:
    """List the columns and their types."""
    if table:
        require_table(shell, table)
    shell.session.prepare_for("SHOW ALL TABLES")  # That settles the type of every column.
    tables = columns_by_table(shell)
    chosen = [name for name in tables if not table or name.lower() == table.lower()]
    rows = [(name, column, kind) for name in chosen for column, kind in tables[name].items()]
    _print_rows(shell, ["table", "column", "type"], rows)


def _print_rows(shell: Shell, names: list[str], rows: list[tuple[str, str, str]]) -> None:
    """Print rows of text under these column names, in the shell's current format."""
    listing = Relation.of_rows(shell.session.engine, dict.fromkeys(names, "VARCHAR"), rows)
    shell.workspace(shell.output).write(Rows(listing))


@_dot_command(".attach")
def _attach(
    shell: Shell,
    inputs: Annotated[list[str], Argument(metavar="[KIND] [NAME=]PATH...")],
    reading: ReadOptions,
) -> None:
    """Attach more files, as one table."""
    options = shell.session.reading if reading == ReadOptions() else reading
    name, files = groups.named_table(groups.files_of(inputs, options))
    if "-" in files.paths:
        raise UsageError("standard input is the shell's own")
    table = shell.session.attach(name, files)
    shell.workspace(None).check_tables([table], reading)
    shell.say(f"Attached {identifier(name)}: {plural(len(table.source.files), 'file')}")


@_dot_command(".look")
def _look(
    shell: Shell,
    table: Table,
    options: LookOptions,
    reading: groups.GivenReading,
    output: Destination,
    cache: groups.Cache = None,
) -> None:
    """Show what is in a table."""
    from sqltopn.looking.spelling import for_the_shell

    separate = separate_workspace(shell, table, Question(), reading, output, cache)
    with separate as (workspace, source, _):
        shell.last = workspace.look(source, options, for_the_shell(table))


@_dot_command(".top")
def _top(
    shell: Shell,
    table: Table,
    question: Question,
    reading: groups.GivenReading,
    output: Destination,
    cache: groups.Cache = None,
    show_sql: groups.ShowSql = False,
) -> None:
    """Rank a table."""
    separate = separate_workspace(shell, table, question, reading, output, cache)
    with separate as (workspace, source, question):
        if show_sql:
            workspace.top_sql(source, question)
            return
        _, count = shell.keep(workspace.top(source, question))
    if not output.path and (cut_off := shell.cut_off(count)):
        shell.say(cut_off)


@_dot_command(".compare", without=groups.ONLY_FOR_TOP)
def _compare(
    shell: Shell,
    table: Table,
    *,
    strategy: Strategies = None,
    job: JobOptions,
    question: Question,
    reading: groups.GivenReading,
    output: Destination,
    cache: groups.Cache = None,
) -> None:
    """Compare strategies on a table."""
    separate = separate_workspace(shell, table, question, reading, output, cache)
    with separate as (workspace, source, question):
        shell.last = workspace.compare(source, question, job, strategy or ())


@_dot_command(".report")
def _report(shell: Shell, name: Annotated[str | None, Argument(metavar="[NAME]")] = None) -> None:
    """Run a ready-made report, or list them."""
    if not name:
        shell.print(list_reports())
        return
    for statement in all_statements(report_sql(name, columns_by_table(shell))):
        shell.run_statement(statement)


@_dot_command(".export")
def _export(
    shell: Shell,
    file: File,
    file_format: groups.FormatOption = None,
    force: groups.Force = False,
    raw: groups.Raw = False,
) -> None:
    """Write all of the last result, by FILE's suffix."""
    if not (last := shell.last):
        raise UsageError("there is no result to export yet")
    path = file.expanduser()
    output = Destination(choose_format(file_format, path), path, force, raw or shell.output.raw)
    shell.workspace(output).write(last)
    what = plural(last.relation.count(), "row") if isinstance(last, Rows | Ranking) else "it"
    shell.say(f"Wrote {what} to {path}")


@_dot_command(".read")
def _read(shell: Shell, file: File) -> None:
    """Run a file of statements and dot commands."""
    path = file.expanduser()
    if os.path.realpath(path) in shell.scripts:
        raise UsageError(f"{path} reads itself")
    shell.scripts.append(os.path.realpath(path))
    try:
        run_lines(shell, script_lines(path), str(path))
    finally:
        shell.scripts.pop()


@_dot_command(".mode")
def _mode(shell: Shell, name: Annotated[str | None, Argument(metavar="[FORMAT]")] = None) -> None:
    """Show or set the format of results."""
    if name:
        shell.output = shell.output._replace(format=require_mode(name))
    else:
        shell.print(shell.output.format)


@_dot_command(".rows")
def _rows(shell: Shell, n: Annotated[int, Argument(metavar="N", min=0, max=10**15)]) -> None:
    """Show at most N rows of a result."""
    shell.output = shell.output._replace(row_limit=n)


@_dot_command(".timer")
def _timer(
    shell: Shell, switch: Annotated[Literal["on", "off"] | None, Argument(metavar="on|off")] = None
) -> None:
    """Show how long each statement takes."""
    shell.timer = switch == "on" if switch else not shell.timer


@_dot_command(".help")
def _help(shell: Shell) -> None:
    """Show this list."""
    for name, command in sorted(DOT_COMMANDS.items()):
        arguments = [str(own.metavar) for own in command.params if own.param_type_name != "option"]
        shell.print(f"{' '.join([name, *arguments]):<33}{command.help}")
    shell.print(
        "\nAdd --help to a command for its options. End SQL with a semicolon.\n"
        "Tab completes; Ctrl-R searches the history."
    )


@_dot_command(".quit")
def _quit(shell: Shell) -> None:
    """Leave, as exit and Ctrl-D do."""
    shell.finished = True


DOT_COMMANDS = typer.main.get_group(_app).commands
