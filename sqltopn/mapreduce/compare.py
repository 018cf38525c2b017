"""Run several strategies and the exact query, and compare their answers."""

from collections.abc import Sequence
from dataclasses import replace

from sqltopn.errors import InputError
from sqltopn.input.sources import Source
from sqltopn.mapreduce.article.job import article
from sqltopn.mapreduce.differences import Judge
from sqltopn.mapreduce.exact import exact_leaders
from sqltopn.mapreduce.job import Outcome, start_job
from sqltopn.mapreduce.mapping import Mapper
from sqltopn.mapreduce.standings import find_standings
from sqltopn.mapreduce.strategies import need_records, obstacle, open_runner, require, run_strategy
from sqltopn.mapreduce.traffic import Traffic
from sqltopn.model.jobs import Comparison
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.ranking.plan import can_be_bounded
from sqltopn.runtime.engine import Engine


def compare(
    engine: Engine,
    source: Source,
    question: Question,
    options: JobOptions,
    strategies: Sequence[Strategy] = (),
) -> Comparison:
    """With no strategies, all that can answer the question."""
    strategies = list(dict.fromkeys(strategies)) or [
        s for s in Strategy if not obstacle(engine, s, source, question)
    ]
    require(engine, strategies, source, question, options)
    # Rounding could hide a difference.
    mapper = Mapper(engine, source, replace(question, round=None))
    with open_runner(engine, options) as runner:
        job = start_job(mapper, runner, options, need_records(strategies))
        leaders = exact_leaders(job)
        exact = job.finish(Strategy.COMBINE, Outcome(leaders, Traffic()), 0).ranking
        types, rows = exact.relation.types(), exact.relation.rows()
        standings = find_standings(job, leaders) if can_be_bounded(question) else None
        judge = Judge(
            source.schema, exact.question, rows, standings.of if standings else {}, job.keep
        )

        verdicts = []
        for strategy in strategies:
            if strategy is not Strategy.ARTICLE:
                verdicts.append(judge.verdict(run_strategy(job, strategy)))
                continue
            try:
                verdicts.append(
                    judge.verdict(article(engine, runner, source, question.limit, options))
                )
            except InputError as failure:  # Failing on a header is one of the job's faults.
                mapper.dataset.check_unchanged()
                verdicts.append(judge.failed(strategy, str(failure)))
    # The standings say when the values are right, but not when the columns of --with are.
    smallest_keep = standings.smallest_keep if standings and not question.with_ else None
    comparison = Comparison(
        exact.facts, types, rows, verdicts, smallest_keep, job.keep, exact.account
    )
    return comparison.rounded(question.round)
