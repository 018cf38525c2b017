"""sqltopn mapreduce"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.jobs import describe_splits
from sqltopn.model.options import Files, JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.output.writers import WRITERS
from sqltopn.runtime.engine import Limits

_NAMES = ", ".join(strategy for strategy in Strategy if strategy is not Strategy.ALL)


@partial(groups.with_groups, without=groups.ONLY_FOR_TOP)
def mapreduce(
    *,
    strategy: Annotated[
        Strategy | None,
        Option(metavar="NAME", help=f"One of {_NAMES}. The default is exact."),
    ] = None,
    counters: Annotated[
        Path | None, Option(metavar="FILE", help="Write the job's counters as JSON.")
    ] = None,
    bounds: Annotated[
        bool, Option("--bounds", help="Add local-top's upper_bound column in every format.")
    ] = False,
    job: JobOptions,
    question: Question,
    files: Files,
    output: Destination,
    limits: Limits,
    cache: groups.Cache = None,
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
    result = run(
        limits,
        output,
        lambda work: work.map_reduce(files, question, job, strategy, bounds, counters),
        cache,
    )
    if WRITERS[output.format].for_people:
        lines = (f"  {name:<24}{count:>14,}" for name, count in asdict(result.counters).items())
        # The original jobs cut files by their own rule, whatever --splits says.
        cutting = JobOptions() if result.strategy is Strategy.ARTICLE else job
        splits = describe_splits(result.counters.splits, result.ranking.files, cutting)
        status.say("\n".join([f"\nCounters of {result.strategy}, on {splits}:", *lines]))
