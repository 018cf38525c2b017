"""sqltopn sql"""

import inspect
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sqltopn.adhoc.reports import find_report, list_reports
from sqltopn.adhoc.session import Session
from sqltopn.adhoc.statements import all_statements, script_lines
from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import ReadOptions
from sqltopn.output.destination import Destination, check_targets, send, send_rejects
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits


def open_session(
    engine: Engine,
    tables: groups.Tables,
    reading: ReadOptions,
    output: Destination,
    *inputs: Path | None,
) -> Session:
    """Attach the tables and write --rejects. `inputs` must not be overwritten either."""
    targets = [output.path, reading.rejects]
    session = Session(engine)
    for name, (kind, paths) in tables.items():
        status.note(session.attach(name, kind, paths, reading))
    check_targets(
        targets, [*session.input_paths, *(str(path) for path in inputs if path)], output.force
    )
    status.note(send_rejects(session.account, reading.rejects, output))
    return session


def refuse_piped_tables(tables: groups.Tables) -> None:
    if any("-" in paths for _, paths in tables.values()):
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
) -> None:
    """Run SQL over files.

    Every result is printed; -o gets the last. Skipped rows are in the table `rejects`, and
    with_file.NAME is the table NAME with each row's file.

    \b
    Examples:
      sqltopn sql 'select count(*), sum(payment) from orders' --orders exports/
      sqltopn sql --file query.sql --table sales=sales.csv -o answer.parquet
      sqltopn sql --report top-spenders --orders exports/

    \b
    Reports:
    """
    if sum(given is not None for given in (query, file, report)) > 1:
        raise UsageError("give only one of a query, --file and --report")
    if report:
        find_report(report)
    elif query in (None, "-") and not file:
        if sys.stdin.isatty() and query is None:
            raise UsageError("give a query, --file or --report; `sqltopn shell` is for typing SQL")
        refuse_piped_tables(tables)

    def work(engine: Engine) -> None:
        script = (
            ""
            if report
            else query
            if query is not None and query != "-"
            else "".join(script_lines(file))
        )
        session = open_session(engine, tables, reading, output, file)
        statements = all_statements(session.report(report) if report else script)
        if not statements:
            raise UsageError("there is no SQL to run")
        for index, statement in enumerate(statements, 1):
            result = session.run(statement)
            if result and (not output.path or index == len(statements)):
                status.note(send(result, output))
            elif result:
                session.keep(result)
            elif output.path and index == len(statements):
                raise UsageError("-o needs the last statement to be a query")

    run(limits, work)


sql.__doc__ = inspect.cleandoc(sql.__doc__ or "") + "".join(
    f"\n  {report.name}\n      {report.description}" for report in list_reports()
)
