"""What a comparison says about its strategies, in every format for people."""

from operator import itemgetter

from sqltopn.model.jobs import ComparisonResult, Verdict
from sqltopn.output import captions
from sqltopn.output.columns import Columns, columns_of
from sqltopn.output.document import Paragraph
from sqltopn.runtime.engine import Row

# The columns of the table of verdicts, each with Python's format for its cells. The most needed
# come first, since a narrow terminal drops the last. Only a workbook has the last two.
COLUMNS = {
    "strategy": "",
    "budget": ",",
    "right": "",
    "bytes sent": ",",
    "right at": ",",
    "bytes then": ",",
    "rounds": ",",
    "seconds": ".2f",
    "records sent": ",",
    "recall": ".0%",
}
_INTRODUCTION = (
    "Large data is counted in parts, called splits, and each sends its results to be added up. "
    "A strategy is a rule for what to send, and its budget limits how much."
)
_HOW_TO_READ = (
    '"right at" is the smallest budget found to be right on this data, and "bytes then" is what '
    "that sends. Other data may need more; --keep sets it"
)


def table_row(verdict: Verdict) -> Row:
    """Return a strategy's cells under `COLUMNS`. Those that do not apply are None."""
    right = "always" if verdict.strategy.exact else "yes"
    sent, budget = verdict.counters, verdict.budget
    return (
        str(verdict.strategy),
        verdict.keep,
        right if verdict.matches else "NO",
        sent.shuffled_bytes,
        budget.keep if budget else None,
        budget.counters.shuffled_bytes if budget else None,
        sent.rounds,
        verdict.seconds,
        sent.shuffled_records,
        verdict.recall,
    )


def remarks(comparison: ComparisonResult, for_file: bool) -> list[str]:
    """Say what the table of verdicts cannot: how to read it, and more about single strategies."""
    found = [_HOW_TO_READ] if any(verdict.keep for verdict in comparison.verdicts) else []
    for verdict in comparison.verdicts:
        own = [note.removeprefix(f"{verdict.strategy} ") for note in verdict.notes]
        if verdict.bounds:
            own.append(str(verdict.bounds))
        if trial := verdict.elasticsearch:
            default = f"with Elasticsearch's default budget of {trial.keep:,}"
            own.append(f"{default}, it is {'right' if trial.matches else 'wrong'} on this data")
        if verdict.trials and not verdict.budget:
            own.append("no budget that was tried makes it right")
        outcomes = [trial.matches for trial in verdict.trials]
        if outcomes != sorted(outcomes):
            own.append('it is wrong again above "right at", so leave a wide margin')
        found += [f"{verdict.strategy}: {remark}" for remark in own]
    return [f"{captions.without_advice(text) if for_file else text}." for text in found]


def columns(comparison: ComparisonResult) -> Columns:
    """Return the rankings' columns, with the same decimal places for all strategies."""
    rows = [*comparison.exact, *(row for verdict in comparison.verdicts for row in verdict.rows)]
    return columns_of(
        comparison.facts, list(comparison.types), lambda at: map(itemgetter(at), rows)
    )


def wrong_ones(comparison: ComparisonResult) -> list[Verdict]:
    """Return the verdicts whose rankings are shown. A right one would only repeat the truth."""
    return [verdict for verdict in comparison.verdicts if not verdict.matches]


def header(comparison: ComparisonResult, for_file: bool) -> list[Paragraph]:
    """Say how the rows were divided, on which every verdict depends.

    A file is read away from the run, so it starts with the question and the outcome.
    """
    warning = comparison.split_warning
    if for_file:
        warning = captions.without_advice(warning)
    splits = [Paragraph(f"Compared on {comparison.splits}.")]
    if warning:
        splits.append(Paragraph(captions.sentence(warning), "caveat"))
    if not for_file:
        return splits
    outcome = Paragraph(_outcome(comparison), "right" if comparison.matches else "wrong")
    return [*captions.header(comparison.facts), outcome, Paragraph(_INTRODUCTION, "quiet"), *splits]


def _outcome(comparison: ComparisonResult) -> str:
    """Sum up all verdicts in one sentence."""
    wrong = wrong_ones(comparison)
    if not wrong:
        return "Every strategy that was run gives the exact ranking."
    if len(wrong) == 1:
        return f"{wrong[0].strategy} gives a wrong ranking."
    return f"{len(wrong)} of {len(comparison.verdicts)} strategies give a wrong ranking."


def account(comparison: ComparisonResult) -> list[str]:
    """Return the footer of a file: the account of the rows, and the notices."""
    return [*captions.account(columns(comparison)), *captions.notes(comparison.omissions)]
