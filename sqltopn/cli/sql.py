"""sqltopn sql"""

import inspect
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sqltopn.adhoc.reports import list_reports, report_sql
from sqltopn.adhoc.statements import all_statements, script_lines
from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import ReadOptions
from sqltopn.output.destination import Destination
from sqltopn.runtime.engine import Limits

if TYPE_CHECKING:
    from sqltopn.workspace import Workspace


def refuse_piped_tables(tables: groups.Tables) -> None:
    """Refuse "-" as a table's path, when standard input is to hold the SQL."""
    if any("-" in files.paths for files in tables.values()):
        raise UsageError("standard input cannot hold both the SQL and a table")


@groups.with_groups
def sql(
    query: Annotated[
        str | None,
        Argument(metavar="[QUERY]", help="SQL statements; read from standard input if absent."),
    ] = None,
    *,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Run the statements in this file.")
    ] = None,
    report: Annotated[
        str | None, Option(metavar="NAME", help="Run one of the reports listed above.")
    ] = None,
    tables: groups.Tables,
    reading: ReadOptions,
    output: Destination,
    limits: Limits,
    cache: groups.Cache = None,
) -> None:
    """Run SQL over files.

    Every result is printed; -o gets the last. Skipped rows are in the table `rejects`, and
    with_file.NAME is the table NAME with each row's file.

    \b
    Examples:
      sqltopn sql 'select count(*), sum(payment) from orders' --orders exports/
      sqltopn sql --file query.sql --table sales.csv -o answer.parquet
      sqltopn sql --report top-spenders --orders exports/

    \b
    Reports:
    """
    if sum(given is not None for given in (query, file, report)) > 1:
        raise UsageError("give only one of a query, --file and --report")
    if query in (None, "-") and not (file or report):
        if os.isatty(0) and query is None:
            raise UsageError("give a query, --file or --report; `sqltopn shell` is for typing SQL")
        refuse_piped_tables(tables)

    def work(workspace: "Workspace") -> None:
        script = report_sql(report, tables) if report else query
        if script is None or script == "-":
            script = "".join(script_lines(file))
        if file:
            workspace.inputs.append(str(file))
        if not (statements := all_statements(script)):
            raise UsageError("there is no SQL to run")
        workspace.sql(tables, reading, statements)

    run(limits, output, work, cache)


# The help ends with the list of reports.
sql.__doc__ = f"{inspect.cleandoc(sql.__doc__ or '')}\n{list_reports()}"
