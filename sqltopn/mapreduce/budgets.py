"""Run a strategy at other budgets: to find one that is right, and to see what recall costs."""

from dataclasses import replace

from sqltopn.mapreduce.differences import Judge
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.standings import Standings
from sqltopn.mapreduce.strategies import METHODS, run_strategy
from sqltopn.model.jobs import Trial, Verdict

_MOST_STEPS, _SMALLEST_STEP = 5, 2.5
_LUCK = "a sketch may be right at one --keep and wrong at the next, so leave a margin"


def with_trials(
    verdict: Verdict, job: Job, judge: Judge, standings: Standings, for_curve: bool
) -> Verdict:
    """Every trial is a real run, so a budget that is reported is right when given as --keep."""
    if not (budgets := METHODS[verdict.strategy].budgets):
        return verdict
    trials = {job.keep: Trial.of(verdict, job.keep)}

    def is_right(keep: int) -> bool:
        if keep not in trials:
            other = replace(job, options=replace(job.options, keep=keep))
            trials[keep] = Trial.of(judge.verdict(run_strategy(other, verdict.strategy)), keep)
        return trials[keep].matches

    for keep in budgets(job, standings):
        if (verdict.matches and keep >= job.keep) or is_right(keep):
            break
    for keep in _between(min(trials), max(trials)) if for_curve else ():
        is_right(keep)
    notes = (*verdict.notes, *[_LUCK] * METHODS[verdict.strategy].has_luck)
    return replace(verdict, trials=[trials[keep] for keep in sorted(trials)], notes=notes)


def _between(low: int, high: int) -> list[int]:
    """A few budgets that lie evenly on a log scale."""
    steps = sum(low * _SMALLEST_STEP**count <= high for count in range(1, _MOST_STEPS + 1))
    return [int(float(f"{low * (high / low) ** (at / steps):.2g}")) for at in range(1, steps)]
