"""sqltopn mapreduce"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.cli.show_sql import print_sql
from sqltopn.errors import UsageError
from sqltopn.mapreduce.strategies import map_reduce
from sqltopn.model.options import JobOptions, ReadOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination, send_rejects, send_text
from sqltopn.output.formats import Format
from sqltopn.output.jobs import send_job
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.sources import find_source


@groups.with_groups
def mapreduce(
    kind: groups.KindArgument,
    paths: groups.PathsArgument,
    *,
    strategy: Annotated[
        Strategy | None,
        Option(
            metavar="NAME", help="plain, combine, tput, local-top or article. The default is exact."
        ),
    ] = None,
    counters: Annotated[
        Path | None, Option(metavar="FILE", help="Write the job's counters as JSON.")
    ] = None,
    bounds: Annotated[
        bool, Option("--bounds", help="Add local-top's upper_bound column in every format.")
    ] = False,
    job: JobOptions,
    question: Question,
    reading: ReadOptions,
    output: Destination,
    limits: Limits,
    show_sql: groups.ShowSql = False,
) -> None:
    """Answer the same question as a map-reduce job.

    \b
    Examples:
      sqltopn mapreduce orders exports/
      sqltopn mapreduce orders exports/ --strategy local-top --keep 30
      sqltopn mapreduce words big.tsv --split-size 32MiB --counters counters.json
      sqltopn mapreduce orders /shared/orders --scheduler tcp://127.0.0.1:8786
    """

    if bounds and strategy is not Strategy.LOCAL_TOP:
        raise UsageError("--bounds is for --strategy local-top")
    if show_sql and strategy and not strategy.exact:
        raise UsageError(
            f"--show-sql prints the exact ranking's SQL, which {strategy} does not run"
        )

    def work(engine: Engine) -> None:
        source = find_source(engine, kind, paths, reading, output, counters)
        if show_sql:
            return print_sql(engine, source, question)
        result = map_reduce(engine, source, question, job, strategy)
        notices = send_rejects(result.ranking.account, reading.rejects, output)
        if counters:
            document = json.dumps(asdict(result.counters), indent=2) + "\n"
            send_text(engine, [document], Destination(Format.JSON, counters, output.force))
        notices += send_job(result, output, bounds)
        return status.note([*result.ranking.notices, *notices])

    run(limits, work)
