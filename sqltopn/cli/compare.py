"""sqltopn compare"""

from functools import partial
from typing import Annotated

import typer

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import JobError
from sqltopn.model.options import Files, JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination
from sqltopn.output.writers import WRITERS
from sqltopn.output.writers.people import TableWriter
from sqltopn.runtime.engine import Limits

DIFFERENCE_FOUND = 3
Strategies = Annotated[
    list[Strategy] | None,
    typer.Option(
        metavar="NAME",
        help=f"One of {', '.join(Strategy)}; repeatable. "
        "By default, those of plain, combine, tput, local-top and article that apply.",
    ),
]


@partial(groups.with_groups, without=groups.ONLY_FOR_TOP)
def compare(
    *,
    strategy: Strategies = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with status 3 if any strategy differs.")
    ] = False,
    job: JobOptions,
    question: Question,
    files: Files,
    output: Destination,
    limits: Limits,
    cache: groups.Cache = None,
) -> None:
    """Show map-reduce strategies beside the exact ranking.

    \b
    Examples:
      sqltopn compare orders exports/
      sqltopn compare orders exports/ --strategy local-top --keep 50 --check
      sqltopn compare flights.csv --by tailnum --splits 8 --strategy all -o report.html
    """
    # Only pages and the like plot recall against cost, which takes further runs.
    with_curves = WRITERS[output.format].for_people and output.format != TableWriter.name
    comparison = run(
        limits,
        output,
        lambda work: work.compare(files, question, job, strategy or (), check, with_curves),
        cache,
    )
    for verdict in comparison.verdicts:
        if verdict.strategy.exact and not verdict.matches:
            raise JobError(f"{verdict.strategy} must be exact but differs; please report this")
    if check and not comparison.matches:
        raise typer.Exit(DIFFERENCE_FOUND)
