"""sqltopn shell"""

import os
from typing import Annotated

from typer import Argument, Option

from sqltopn.adhoc.statements import script_lines
from sqltopn.cli import groups
from sqltopn.cli.dot_commands import DOT_COMMANDS, run_command
from sqltopn.cli.running import open_workspace
from sqltopn.cli.sql import refuse_piped_tables
from sqltopn.model.options import ReadOptions, add_table
from sqltopn.model.schema import Kind
from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.runtime.engine import Limits
from sqltopn.shell.interpreter import run_lines
from sqltopn.shell.state import MODES, Shell, require_mode


@groups.with_groups
def shell(
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[KIND] [[NAME=]PATH...]",
            help="Attach each as a table, as --table does, or after a KIND all as one.",
        ),
    ] = None,
    *,
    tables: groups.Tables,
    reading: ReadOptions,
    limits: Limits,
    form: Annotated[
        str, Option("-f", "--format", metavar="FORMAT", help=f"One of {', '.join(MODES)}.")
    ] = "table",
    force: groups.Force = False,
    raw: groups.Raw = False,
    cache: groups.Cache = None,
) -> None:
    """Explore files in an SQL shell.

    With piped input, it runs the statements and dot commands and stops at the first error.

    \b
    Examples:
      sqltopn shell sales.csv products.csv
      sqltopn shell --orders exports/ --table p=products.csv
      sqltopn shell --words lists/ < script.sql
    """
    if paths and paths[0] in list(Kind):
        add_table(tables, *groups.named_table(groups.files_of(paths, reading)))
    else:
        groups.add_tables(tables, paths or [])
    refuse_piped_tables(tables)
    output = Destination(require_mode(form), None, force, raw)
    with open_workspace(limits, output, cache) as workspace:
        engine = workspace.engine
        session = status.watch(engine, lambda: workspace.open_session(tables, reading))
        state = Shell(session, workspace, output, run_command)
        if os.isatty(0):
            from sqltopn.shell.prompt import converse

            converse(state, {name: command.help or "" for name, command in DOT_COMMANDS.items()})
        else:
            status.watch(engine, lambda: run_lines(state, script_lines(None), "stdin"))
