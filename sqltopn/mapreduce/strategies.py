"""Run one strategy as a job. Here is the registry of all, and the check that one applies."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqltopn.errors import JobError, UsageError, missing_extra
from sqltopn.mapreduce.article.job import ARTICLE
from sqltopn.mapreduce.count_min import COUNT_MIN
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_top import LOCAL_TOP
from sqltopn.mapreduce.mapping import Mapper
from sqltopn.mapreduce.method import Method, Refusal
from sqltopn.mapreduce.refine import REFINE
from sqltopn.mapreduce.runner import LocalRunner, Runner
from sqltopn.mapreduce.space_saving import SPACE_SAVING
from sqltopn.mapreduce.tput import TPUT
from sqltopn.model.jobs import JobResult
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine

METHODS = {
    Strategy.PLAIN: Method(
        "every row", lambda job: job.shuffle(combined=False), needs_records=True
    ),
    Strategy.COMBINE: Method("a subtotal for every key", lambda job: job.shuffle(combined=True)),
    Strategy.TPUT: TPUT,
    Strategy.LOCAL_TOP: LOCAL_TOP,
    Strategy.REFINE: REFINE,
    Strategy.SPACE_SAVING: SPACE_SAVING,
    Strategy.COUNT_MIN: COUNT_MIN,
    Strategy.ARTICLE: ARTICLE,
}


def obstacle(engine: Engine, strategy: Strategy, source: Source, question: Question) -> str | None:
    """Return why the strategy cannot answer the question, or None if it can."""
    return METHODS[strategy].obstacle(engine, source, question.with_defaults(source.schema))


def refused(strategy: Strategy, reason: str) -> UsageError:
    return UsageError(f"{strategy} cannot answer this: {reason}.\nThe strategy combine can.")


def require_applicable(
    engine: Engine,
    strategies: Sequence[Strategy],
    source: Source,
    question: Question,
    options: JobOptions,
) -> None:
    """Refuse, before any work is done, a question or an option that the strategies cannot take."""
    if question.against:
        raise UsageError("--against is for top; a job ranks one set of files")
    if question.last:
        raise UsageError("--last is for top; a job's splits cannot know the latest date")
    for strategy in strategies:
        if reason := obstacle(engine, strategy, source, question):
            raise refused(strategy, reason)
    with_budget = [strategy for strategy, method in METHODS.items() if method.budgets]
    if options.keep and set(strategies).isdisjoint(with_budget):
        *others, last = with_budget
        raise UsageError(f"--keep is for --strategy {', '.join(others)} or {last}")


def with_budget_of(strategy: Strategy, job: Job) -> Job:
    """Give the job the --keep that was asked for, or else the strategy's default."""
    return replace(job, keep=job.options.keep or METHODS[strategy].default_keep(job.n))


def run_strategy(job: Job, strategy: Strategy) -> JobResult:
    """Take the mapped splits through the strategy's rounds, with the job's budget."""
    started, method = time.perf_counter(), METHODS[strategy]
    outcome = method.run(job)
    seconds = job.map_seconds + time.perf_counter() - started
    ranking = job.ranking(outcome.leaders)
    weakness = outcome.bounds or method.weakness.format(keep=job.keep)
    return JobResult(
        ranking,
        "" if strategy.exact else f"{strategy} is not exact in general; {weakness}",
        outcome.sent,
        strategy=strategy,
        counters=job.counters(outcome, ranking),
        seconds=seconds,
        notes=outcome.notes,
        bounds=outcome.bounds,
    )


def map_reduce(
    engine: Engine,
    source: Source,
    question: Question,
    options: JobOptions,
    strategy: Strategy | None,
) -> JobResult:
    """Answer the question by one strategy. If none is named, take an exact one."""
    if strategy is Strategy.ALL:
        raise UsageError("a job runs one strategy; --strategy all is for compare")
    if strategy is None:
        sends_all = question.n == "all" or obstacle(engine, Strategy.TPUT, source, question)
        strategy = Strategy.COMBINE if sends_all or options.reducers else Strategy.TPUT
    if options.reducers and strategy not in (Strategy.PLAIN, Strategy.COMBINE):
        raise UsageError(f"--reducers is for --strategy plain or combine; {strategy} has one")
    require_applicable(engine, [strategy], source, question, options)
    method = METHODS[strategy]
    with open_runner(engine, options) as runner:
        if method.own_map:
            job = method.own_map(engine, runner, source, question.limit, options)
        else:
            job = Mapper(engine, runner, source, question, options).start_job(method.needs_records)
        try:
            return run_strategy(with_budget_of(strategy, job), strategy)
        except Refusal as reason:
            raise refused(strategy, str(reason)) from None


@contextmanager
def open_runner(engine: Engine, options: JobOptions) -> Iterator[Runner]:
    """Open a pool of threads, or the cluster that the options name."""
    if options.is_local:
        with LocalRunner(engine) as threads:
            yield threads
        return
    try:
        from sqltopn.mapreduce.cluster import open_cluster
    except ImportError as error:
        raise JobError(missing_extra("A cluster", f"Dask ({error})", "cluster")) from None
    with open_cluster(engine, options) as runner:
        yield runner
