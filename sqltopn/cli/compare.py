"""sqltopn compare"""

from typing import Annotated

import typer

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.cli.show_sql import print_sql
from sqltopn.errors import JobError
from sqltopn.mapreduce.compare import compare as run_comparison
from sqltopn.model.options import JobOptions, ReadOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.output.comparisons import send_comparison
from sqltopn.output.destination import Destination, send_rejects
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.sources import find_source

DIFFERENCE_FOUND = 3
Strategies = Annotated[
    list[Strategy] | None,
    typer.Option(
        metavar="NAME",
        help="plain, combine, tput, local-top or article; repeatable. All that apply by default.",
    ),
]


@groups.with_groups
def compare(
    kind: groups.KindArgument,
    paths: groups.PathsArgument,
    *,
    strategy: Strategies = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with status 3 if any strategy differs.")
    ] = False,
    job: JobOptions,
    question: Question,
    reading: ReadOptions,
    output: Destination,
    limits: Limits,
    show_sql: groups.ShowSql = False,
) -> None:
    """Show map-reduce strategies beside the exact ranking.

    \b
    Examples:
      sqltopn compare orders exports/
      sqltopn compare orders exports/ --strategy local-top --keep 50 --check
      sqltopn compare words lists/ -o comparison.json
    """

    def work(engine: Engine) -> None:
        source = find_source(engine, kind, paths, reading, output)
        if show_sql:
            print_sql(engine, source, question)
            return
        comparison = run_comparison(engine, source, question, job, strategy or ())
        notices = send_rejects(comparison.account, reading.rejects, output)
        notices += send_comparison(engine, comparison, output)
        status.note([*comparison.notices, *notices])
        for verdict in comparison.verdicts:
            if verdict.strategy.exact and not verdict.matches:
                raise JobError(f"{verdict.strategy} must be exact but differs; please report this")
        if check and not comparison.matches:
            raise typer.Exit(DIFFERENCE_FOUND)

    run(limits, work)
