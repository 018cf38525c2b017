"""Choose a strategy and run it."""

import time
from collections.abc import Callable, Sequence

from sqltopn.errors import UsageError
from sqltopn.mapreduce.article import article, article_obstacle
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.local_top import local_top
from sqltopn.mapreduce.runner import open_runner
from sqltopn.mapreduce.tput import tput
from sqltopn.model.jobs import JobResult
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.ranking.prepare import prepare
from sqltopn.ranking.query import Query
from sqltopn.runtime.engine import Engine
from sqltopn.tables.dataset import Source

_AFTER_THE_MAP: dict[Strategy, Callable[[Job], Outcome]] = {
    Strategy.PLAIN: lambda job: job.shuffle(combined=False),
    Strategy.COMBINE: lambda job: job.shuffle(combined=True),
    Strategy.TPUT: tput,
    Strategy.LOCAL_TOP: local_top,
}


def obstacle(strategy: Strategy, source: Source, question: Question) -> str | None:
    """Why the strategy cannot answer the question, if it cannot."""
    if strategy is Strategy.ARTICLE:
        return article_obstacle(source, question)
    if strategy in (Strategy.TPUT, Strategy.LOCAL_TOP) and not Query(question).boundable:
        return "it finds only the largest counts and sums, without --per or --bottom"
    return None


def require(
    strategies: Sequence[Strategy], source: Source, question: Question, options: JobOptions
) -> None:
    for strategy in strategies:
        if reason := obstacle(strategy, source, question):
            raise UsageError(f"{strategy} cannot answer this: {reason}. Try --strategy combine.")
    if options.keep and Strategy.LOCAL_TOP not in strategies:
        raise UsageError("--keep is for --strategy local-top")


def run_strategy(job: Job, strategy: Strategy) -> JobResult:
    started = time.perf_counter()
    outcome = _AFTER_THE_MAP[strategy](job)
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
        strategy = Strategy.COMBINE if obstacle(Strategy.TPUT, source, question) else Strategy.TPUT
    require([strategy], source, question, options)
    if strategy is Strategy.ARTICLE:
        with open_runner(engine, options) as runner:
            return article(engine, runner, source, question.n, options)
    dataset, query = prepare(engine, source, question)
    with open_runner(engine, options) as runner:
        job = Job(engine, runner, options, dataset, query)
        job.map(keep_records=strategy is Strategy.PLAIN)
        return run_strategy(job, strategy)
