"""Run several strategies and the exact query, and compare their answers."""

from collections.abc import Sequence
from dataclasses import replace

from sqltopn.errors import InputError, UsageError
from sqltopn.mapreduce.budgets import with_trials
from sqltopn.mapreduce.differences import Judge
from sqltopn.mapreduce.exact import exact_leaders
from sqltopn.mapreduce.job import Job, Outcome, start_job
from sqltopn.mapreduce.mapping import Mapper
from sqltopn.mapreduce.method import Refusal
from sqltopn.mapreduce.standings import find_standings
from sqltopn.mapreduce.strategies import (
    METHODS,
    need_records,
    obstacle,
    open_runner,
    refused,
    require,
    run_strategy,
)
from sqltopn.mapreduce.traffic import Traffic
from sqltopn.model.jobs import ONE_SPLIT, ComparisonResult, Counters, Verdict
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine

_REFERENCES = Strategy.TPUT, Strategy.COMBINE


def compare(
    engine: Engine,
    source: Source,
    question: Question,
    options: JobOptions,
    named: Sequence[Strategy] = (),
    is_check: bool = False,
    with_curves: bool = True,
) -> ComparisonResult:
    """With none `named`, the usual strategies that apply. Curves of recall take more runs."""
    strategies, left_out = _chosen(engine, source, question, named)
    require(engine, strategies, source, question, options)
    # Rounding could hide a difference.
    mapper = Mapper(engine, source, replace(question, round=None))
    with open_runner(engine, options) as runner:
        job = start_job(mapper, runner, options, need_records(strategies, source, question))
        has_one_split = sum(report.whole.records > 0 for report in job.reports) < 2
        if has_one_split and is_check:
            raise UsageError(f"--check has nothing to check: {ONE_SPLIT}")
        leaders = exact_leaders(job)
        exact = job.finish(Strategy.COMBINE, Outcome(leaders, Traffic()), 0).ranking
        types, rows = exact.relation.types(), exact.relation.rows()
        is_bounded = not obstacle(engine, Strategy.LOCAL_TOP, source, question)
        standings = find_standings(job, leaders) if is_bounded else None
        judge = Judge(job, rows, standings.of if standings else {})

        verdicts = []
        for strategy in strategies:
            try:
                verdict = _verdict(job, judge, strategy)
            except Refusal as reason:
                if strategy in named:
                    raise refused(strategy, str(reason)) from None
                left_out[strategy] = str(reason)
                continue
            if is_check and verdict.counters.splits == 1:  # A job of its own cuts only some files.
                raise UsageError(f"--check has nothing to check: {strategy} has only one split")
            if standings:
                verdict = with_trials(verdict, job, judge, standings, with_curves)
            verdicts.append(verdict)
        references = _references(job, verdicts) if with_curves else {}
    # The standings say when the values are right, but not when the columns of --with are.
    smallest_keep = standings.smallest_keep if standings and not question.with_ else None
    comparison = ComparisonResult(
        exact.facts,
        types,
        rows,
        verdicts,
        smallest_keep,
        job.keep,
        exact.account,
        has_one_split,
        left_out,
        references,
    )
    return comparison.rounded(question.round)


def _chosen(
    engine: Engine, source: Source, question: Question, named: Sequence[Strategy]
) -> tuple[list[Strategy], dict[Strategy, str]]:
    """The strategies to run and, if all were asked for, why the others cannot."""
    if not named:
        usual = (strategy for strategy, method in METHODS.items() if method.by_default)
        return [s for s in usual if not obstacle(engine, s, source, question)], {}
    if Strategy.ALL not in named:
        return list(dict.fromkeys(named)), {}
    reasons = {s: obstacle(engine, s, source, question) for s in METHODS if s not in named}
    left_out = {strategy: reason for strategy, reason in reasons.items() if reason}
    return [strategy for strategy in METHODS if strategy not in left_out], left_out


def _verdict(job: Job, judge: Judge, strategy: Strategy) -> Verdict:
    if not (own_job := METHODS[strategy].own_job):
        return judge.verdict(run_strategy(job, strategy))
    n = job.plan.question.limit
    try:
        return judge.verdict(own_job(job.engine, job.runner, job.mapper.source, n, job.options))
    except InputError as failure:  # Failing on a header is one of such a job's faults.
        job.mapper.dataset.check_unchanged()
        return judge.failed(strategy, str(failure))


def _references(job: Job, verdicts: Sequence[Verdict]) -> dict[Strategy, Counters]:
    """What an exact answer costs, if there is an inexact one to hold against that."""
    known = {verdict.strategy: verdict.counters for verdict in verdicts}
    if all(strategy.exact for strategy in known):
        return {}
    return {s: known.get(s) or run_strategy(job, s).counters for s in _REFERENCES}
