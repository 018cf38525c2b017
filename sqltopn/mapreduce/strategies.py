"""Choose a strategy and a runner, and run the job."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import JobError, UsageError, missing_extra
from sqltopn.input.sources import Source
from sqltopn.mapreduce.article.job import article, article_obstacle
from sqltopn.mapreduce.job import Job, Outcome, start_job
from sqltopn.mapreduce.local_top import local_top
from sqltopn.mapreduce.mapping import Mapper
from sqltopn.mapreduce.runner import LocalRunner, Runner
from sqltopn.mapreduce.tput import tput
from sqltopn.model.jobs import JobResult
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.model.results import Reuse
from sqltopn.ranking.plan import can_be_bounded
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.tasks import Pool


class Method(NamedTuple):
    """What a strategy does with the mapped splits, and what it needs of them and the question."""

    run: Callable[[Job], Outcome]
    needs_records: bool = False
    needs_bounds: bool = False


# `article` has none, since it maps raw lines by rules of its own.
METHODS = {
    Strategy.PLAIN: Method(lambda job: job.shuffle(combined=False), needs_records=True),
    Strategy.COMBINE: Method(lambda job: job.shuffle(combined=True)),
    Strategy.TPUT: Method(tput, needs_bounds=True),
    Strategy.LOCAL_TOP: Method(local_top, needs_bounds=True),
}


def need_records(strategies: Sequence[Strategy]) -> bool:
    return any(METHODS[strategy].needs_records for strategy in strategies if strategy in METHODS)


def obstacle(engine: Engine, strategy: Strategy, source: Source, question: Question) -> str | None:
    """Why the strategy cannot answer the question, if it cannot."""
    if strategy is Strategy.ARTICLE:
        return article_obstacle(engine, source, question)
    if METHODS[strategy].needs_bounds and not can_be_bounded(question):
        return "it finds only the largest counts and sums, without --per, --bottom or --min-rows"
    return None


def require(
    engine: Engine,
    strategies: Sequence[Strategy],
    source: Source,
    question: Question,
    options: JobOptions,
) -> None:
    if question.against:
        raise UsageError("--against is for top; a job ranks one set of files")
    if question.last:
        raise UsageError("--last is for top; in a job, write --where \"date >= '2026-01-01'\"")
    for strategy in strategies:
        if reason := obstacle(engine, strategy, source, question):
            raise UsageError(f"{strategy} cannot answer this: {reason}. Try --strategy combine.")
    if options.keep and Strategy.LOCAL_TOP not in strategies:
        raise UsageError("--keep is for --strategy local-top")


def run_strategy(job: Job, strategy: Strategy) -> JobResult:
    started = time.perf_counter()
    outcome = METHODS[strategy].run(job)
    return job.finish(strategy, outcome, time.perf_counter() - started)


def map_reduce(
    engine: Engine,
    source: Source,
    question: Question,
    options: JobOptions,
    strategy: Strategy | None,
) -> JobResult:
    """With no strategy, the answer is exact."""
    if strategy is None:
        strategy = (
            Strategy.TPUT if can_be_bounded(question) and question.n != "all" else Strategy.COMBINE
        )
    require(engine, [strategy], source, question, options)
    if strategy is Strategy.ARTICLE:
        with open_runner(engine, options) as runner:
            result = article(engine, runner, source, question.limit, options)
        # It reads raw lines by rules of its own, so it has no checked rows to keep.
        reuse = Reuse(len(source.files), 0, len(source.files)) if source.cache else None
        return replace(result, ranking=replace(result.ranking, reuse=reuse))
    mapper = Mapper(engine, source, question)
    with open_runner(engine, options) as runner:
        job = start_job(mapper, runner, options, need_records([strategy]))
        return run_strategy(job, strategy)


@contextmanager
def open_runner(engine: Engine, options: JobOptions) -> Iterator[Runner]:
    if options.is_local:
        with Pool(engine) as pool:
            yield LocalRunner(pool)
        return
    try:
        from sqltopn.mapreduce.cluster import open_cluster
    except ImportError as error:
        raise JobError(missing_extra("A cluster", f"Dask ({error})", "cluster")) from None
    with open_cluster(engine, options) as runner:
        yield runner
