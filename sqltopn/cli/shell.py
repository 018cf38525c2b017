"""sqltopn shell"""

import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

from sqltopn.adhoc.statements import script_lines
from sqltopn.cli import groups
from sqltopn.cli.app import new_app
from sqltopn.cli.command import Command
from sqltopn.cli.compare import Strategies
from sqltopn.cli.look import LookOptions
from sqltopn.cli.running import open_workspace
from sqltopn.cli.sql import read_as, refuse_piped_tables
from sqltopn.errors import UsageError
from sqltopn.model.options import JobOptions, ReadOptions
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.output.writers import choose_format
from sqltopn.runtime.engine import Limits
from sqltopn.shell.interpreter import run_lines
from sqltopn.shell.state import Shell

TableName = Annotated[str, typer.Argument(metavar="TABLE", help="Any table or view.")]

# The next four functions declare the options and the help of dot commands, and only return the
# parsed values. The commands themselves are in shell/commands.py, which may not import Typer.


@groups.with_groups
def _look(
    table: TableName, options: LookOptions, output: Destination, cache: groups.Cache = None
) -> dict[str, Any]:
    """Show what is in a table, as `sqltopn look` does."""
    return locals()


@groups.with_groups
def _top(
    table: TableName,
    question: Question,
    output: Destination,
    cache: groups.Cache = None,
    show_sql: groups.ShowSql = False,
) -> dict[str, Any]:
    """Rank a table, as `sqltopn top` does."""
    return locals()


@groups.with_groups
def _compare(
    table: TableName,
    *,
    strategy: Strategies = None,
    job: JobOptions,
    question: Question,
    output: Destination,
    cache: groups.Cache = None,
) -> dict[str, Any]:
    """Compare strategies on a table, as `sqltopn compare` does."""
    return locals()


@groups.with_groups
def _attach(
    inputs: groups.Inputs,
    reading: ReadOptions,
) -> dict[str, Any]:
    """Attach more files. NAME=PATH names the table."""
    return {"files": groups.files_of(inputs, reading)}


def parse_options(name: str, arguments: list[str], mode: str) -> dict[str, Any] | None:
    """Parse a dot command's arguments into its values by name, or return None after --help.

    The format is the shell's `mode`, unless the arguments name another or a file.
    """
    parsers: dict[str, Callable[..., Any]] = {
        "look": _look,
        "top": _top,
        "compare": _compare,
        "attach": _attach,
    }
    app = new_app()
    app.command(cls=Command)(parsers[name])
    to_file = any(argument.startswith(("-o", "--output")) for argument in arguments)
    defaults = {} if to_file else {"form": mode}
    try:
        values = app(arguments, prog_name=f".{name}", standalone_mode=False, default_map=defaults)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        raise UsageError(f"{message}\nSee .{name} --help.") from None
    return values if isinstance(values, dict) else None


@groups.with_groups
def shell(
    tables: groups.Tables,
    reading: ReadOptions,
    limits: Limits,
    form: groups.FormatOption = None,
    force: groups.Force = False,
    raw: groups.Raw = False,
    cache: groups.Cache = None,
) -> None:
    """Explore files in an SQL shell.

    With piped input, it runs the statements and dot commands and stops at the first error.

    \b
    Examples:
      sqltopn shell --orders exports/ --table products=products.csv
      sqltopn shell --words lists/ < script.sql
    """
    refuse_piped_tables(tables)
    output = Destination(choose_format(form, None), None, force, raw)
    with open_workspace(limits, output, cache) as workspace:
        engine, attached = workspace.engine, read_as(reading, tables)
        session = status.watch(engine, lambda: workspace.open_session(attached, reading))
        state = Shell(session, reading, output, parse_options, workspace.cache)
        if os.isatty(0):
            from sqltopn.shell.prompt import converse

            converse(state)
        else:
            status.watch(engine, lambda: run_lines(state, script_lines(None), "stdin"))
