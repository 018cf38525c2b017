"""Run several strategies and the exact query, and compare their answers."""

from collections.abc import Sequence

from sqltopn.errors import InputError
from sqltopn.mapreduce.article import article
from sqltopn.mapreduce.differences import Judge
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.local_top import keep_of
from sqltopn.mapreduce.parcels import Parcel, Traffic, pack
from sqltopn.mapreduce.runner import open_runner
from sqltopn.mapreduce.standings import find_standings
from sqltopn.mapreduce.strategies import obstacle, require, run_strategy
from sqltopn.model.jobs import Comparison
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.ranking.prepare import prepare
from sqltopn.ranking.query import Query
from sqltopn.ranking.top import find_leaders
from sqltopn.runtime.engine import Engine
from sqltopn.tables.dataset import Dataset, Source
from sqltopn.tables.table import Table


def exact_leaders(engine: Engine, dataset: Dataset, query: Query) -> Parcel:
    """What `top` computes, as one task, so that a cluster's client does not read the input."""
    find_leaders(Table(engine, dataset, spread=True), query)
    return pack(engine, "FROM leaders")


def compare(
    engine: Engine,
    source: Source,
    question: Question,
    options: JobOptions,
    strategies: Sequence[Strategy] = (),
) -> Comparison:
    """With no strategies, all that can answer the question."""
    strategies = list(dict.fromkeys(strategies)) or [
        s for s in Strategy if not obstacle(s, source, question)
    ]
    require(strategies, source, question, options)
    dataset, query = prepare(engine, source, question)
    with open_runner(engine, options) as runner:
        job = Job(engine, runner, options, dataset, query)
        job.map(keep_records=Strategy.PLAIN in strategies)
        (leaders,) = runner.gather(
            "Ranking exactly", [runner.submit(exact_leaders, job.dataset, query)]
        )
        exact = job.finish(Strategy.COMBINE, Outcome([leaders], Traffic()), 0).ranking
        types, rows = exact.relation.types(), exact.relation.rows()
        standings = find_standings(job, leaders) if query.boundable else None
        judge = Judge(
            source.kind, query.question, rows, standings.of if standings else {}, keep_of(job)
        )

        verdicts = []
        for strategy in strategies:
            if strategy is not Strategy.ARTICLE:
                verdicts.append(judge.verdict(run_strategy(job, strategy)))
                continue
            try:
                verdicts.append(judge.verdict(article(engine, runner, source, question.n, options)))
            except InputError as failure:  # Failing on a header is one of the job's faults.
                dataset.check_unchanged()
                verdicts.append(judge.failed(strategy, str(failure)))
    smallest_keep = standings.smallest_keep if standings else None
    return Comparison(
        query.question, types, rows, verdicts, smallest_keep, exact.account, exact.notices
    )
