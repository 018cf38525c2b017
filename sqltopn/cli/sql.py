"""sqltopn sql"""

import inspect
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sqltopn.adhoc.reports import find_report, list_reports
from sqltopn.adhoc.statements import all_statements, script_lines
from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import Files, ReadOptions
from sqltopn.output.destination import Destination
from sqltopn.runtime.engine import Limits
from sqltopn.runtime.sql import literal

if TYPE_CHECKING:
    from sqltopn.workspace import Workspace


def read_as(reading: ReadOptions, tables: groups.Tables) -> dict[str, Files]:
    """Return the tables with these reading options."""
    return {name: files._replace(reading=reading) for name, files in tables.items()}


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
    if report:
        find_report(report)  # Refuse an unknown name before any file is read.
    elif query in (None, "-") and not file:
        if os.isatty(0) and query is None:
            raise UsageError("give a query, --file or --report; `sqltopn shell` is for typing SQL")
        refuse_piped_tables(tables)

    def work(workspace: "Workspace") -> None:
        workspace.require_format(is_ranked=False)
        script = query if query != "-" else None
        if script is None and not report:
            script = "".join(script_lines(file))
        # No output may replace a file that the script names, or the script's own file.
        protected = [script or "", *([literal(str(file))] if file else [])]
        workspace = replace(workspace, protected_sql=protected)
        session = workspace.open_session(read_as(reading, tables), reading)
        statements = all_statements(session.report(report) if report else script or "")
        if not statements:
            raise UsageError("there is no SQL to run")
        workspace.sql(session, statements)

    run(limits, output, work, cache)


# The help ends with the list of reports.
sql.__doc__ = inspect.cleandoc(sql.__doc__ or "") + "".join(
    f"\n  {report.name}\n      {report.description}" for report in list_reports()
)
