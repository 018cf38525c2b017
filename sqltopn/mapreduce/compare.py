"""Run several strategies and the exact query, and compare their answers.

An inexact strategy is then run at other budgets, to find one that is right and to see what recall
costs. All runs share the same mapped splits.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from sqltopn.errors import InputError, UsageError
from sqltopn.mapreduce.differences import Judge
from sqltopn.mapreduce.exact import exact_leaders
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_ranks import find_leader_ranks
from sqltopn.mapreduce.mapping import Mapper
from sqltopn.mapreduce.method import Refusal, overrequest
from sqltopn.mapreduce.strategies import (
    METHODS,
    obstacle,
    open_runner,
    refused,
    require_applicable,
    run_strategy,
    with_budget_of,
)
from sqltopn.model.jobs import (
    ComparisonResult,
    Counters,
    Verdict,
    describe_splits,
    on_too_few_splits,
)
from sqltopn.model.options import JobOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.reader.growth import grown_parts
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine

# The exact strategies whose cost is drawn beside the curves of the others.
_REFERENCES = Strategy.TPUT, Strategy.COMBINE
# A curve has at most so many steps, each of which multiplies the budget by at least so much.
_MOST_STEPS, _SMALLEST_STEP = 5, 2.5


def compare(
    engine: Engine,
    source: Source,
    question: Question,
    options: JobOptions,
    named: Sequence[Strategy] = (),
    is_check: bool = False,
    with_curves: bool = True,
) -> ComparisonResult:
    """Judge the `named` strategies, or else the usual ones that apply.

    Curves of recall against cost take more runs. A check refuses input that is only one split.
    """
    strategies, left_out = _chosen(engine, source, question, named)
    require_applicable(engine, strategies, source, question, options)
    with open_runner(engine, options) as runner:
        # Rounding could hide a difference, so it comes last.
        mapper = Mapper(engine, runner, source, replace(question, round=None), options)
        job = mapper.start_job(any(METHODS[strategy].needs_records for strategy in strategies))
        filled = sum(report.whole.records > 0 for report in job.reports)
        if (split_warning := on_too_few_splits(filled, options)) and is_check:
            raise UsageError(f"--check has nothing to check: {split_warning}")
        leaders = exact_leaders(job, mapper)
        exact = job.ranking(leaders)
        is_bounded = not obstacle(engine, Strategy.LOCAL_TOP, source, question)
        ranks = find_leader_ranks(job, leaders) if is_bounded else None
        judge = Judge(job.plan.question, exact.relation.rows(), ranks)

        verdicts = []
        for strategy in strategies:
            try:
                verdict = _verdict(with_budget_of(strategy, job), judge, strategy)
            except Refusal as reason:
                if strategy in named:
                    raise refused(strategy, str(reason)) from None
                left_out[strategy] = str(reason)
                continue
            if is_check and verdict.counters.splits == 1:  # A job of its own cuts only some files.
                raise UsageError(f"--check has nothing to check: {strategy} has only one split")
            verdicts.append(_with_trials(verdict, job, judge, with_curves))
        references = _references(job, verdicts) if with_curves else {}
    comparison = ComparisonResult(
        facts=exact.facts,
        types=exact.relation.types(),
        exact=judge.exact,
        verdicts=verdicts,
        # The ranks say when the values are right, but not when the columns of --with are.
        smallest_keep=ranks.smallest_keep if ranks and not question.with_ else None,
        splits=describe_splits(len(job.reports), exact.files, options),
        account=exact.account,
        split_warning=split_warning,
        left_out=left_out,
        references=references,
    )
    return comparison.rounded(question.round)


def _chosen(
    engine: Engine, source: Source, question: Question, named: Sequence[Strategy]
) -> tuple[list[Strategy], dict[Strategy, str]]:
    """Return the strategies to run and, if all were asked for, why the others cannot."""
    if not named:
        usual = (strategy for strategy, method in METHODS.items() if method.by_default)
        return [s for s in usual if not obstacle(engine, s, source, question)], {}
    if Strategy.ALL not in named:
        return list(dict.fromkeys(named)), {}
    reasons = {s: obstacle(engine, s, source, question) for s in METHODS if s not in named}
    left_out = {strategy: reason for strategy, reason in reasons.items() if reason}
    return [strategy for strategy in METHODS if strategy not in left_out], left_out


def _verdict(job: Job, judge: Judge, strategy: Strategy) -> Verdict:
    """Run the strategy at the job's budget, and judge it."""
    if not (own_map := METHODS[strategy].own_map):
        return judge.verdict(job, run_strategy(job, strategy))
    try:
        own_job = own_map(job.engine, job.runner, job.source, job.plan.question.limit, job.options)
        result = run_strategy(own_job, strategy)
    except InputError as failure:  # Failing on a header is one of such a job's faults.
        grown_parts(job.dataset.parts)  # It stops if a file has changed.
        return judge.failed(strategy, str(failure))
    return judge.verdict(job, result)


def _with_trials(verdict: Verdict, job: Job, judge: Judge, for_curve: bool) -> Verdict:
    """Run the strategy at other budgets, if it takes any, until one is right.

    Every trial is a real run, so a budget that is reported is right when given as --keep.
    """
    budgets = METHODS[verdict.strategy].budgets
    if not (budgets and verdict.keep and judge.ranks):
        return verdict
    trials = {verdict.keep: verdict}

    def trial(keep: int) -> Verdict:
        if keep not in trials:
            trials[keep] = _verdict(replace(job, keep=keep), judge, verdict.strategy)
        return trials[keep]

    if verdict.strategy is Strategy.LOCAL_TOP and judge.question.n != "all":
        verdict = replace(verdict, elasticsearch=trial(overrequest(job.n)))
    for keep in budgets(job, judge.ranks):
        has_smaller = any(trials[tried].matches for tried in trials if tried <= keep)
        if has_smaller or trial(keep).matches:
            break
    if for_curve:
        for keep in _between(min(trials), max(trials)):
            trial(keep)
    return replace(verdict, trials=[trials[keep] for keep in sorted(trials)])


def _between(low: int, high: int) -> list[int]:
    """Return a few budgets that lie evenly on a log scale, rounded to two digits."""
    steps = min(int(math.log(high / low, _SMALLEST_STEP)), _MOST_STEPS)
    budgets = (low * (high / low) ** (step / steps) for step in range(1, steps))
    return [int(float(f"{budget:.2g}")) for budget in budgets]


def _references(job: Job, verdicts: Sequence[Verdict]) -> dict[Strategy, Counters]:
    """Find what an exact answer costs, if there is an inexact one to hold against that."""
    known = {verdict.strategy: verdict.counters for verdict in verdicts}
    if all(strategy.exact for strategy in known):
        return {}
    return {s: known.get(s) or run_strategy(job, s).counters for s in _REFERENCES}
