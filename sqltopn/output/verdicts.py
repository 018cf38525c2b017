"""What a comparison says about its strategies, in every format for people."""

from typing import NamedTuple

from sqltopn.model.jobs import ONE_SPLIT, ComparisonResult, Verdict
from sqltopn.model.numbers import plural
from sqltopn.output import captions
from sqltopn.output.columns import Columns
from sqltopn.runtime.engine import Row

TRUTH = "The true ranking"
# The columns of the table of verdicts, each with Python's format for its cells. The most needed
# come first, since a narrow terminal drops the last.
COLUMNS = {
    "strategy": "",
    "--keep": ",",
    "right": "",
    "bytes sent": ",",
    "right at": ",",
    "bytes then": ",",
    "rounds": ",",
    "seconds": ".2f",
    "records sent": ",",
    "recall": ".0%",
}
_HOW_TO_READ = (
    '"right at" is the smallest --keep found to be right on this data, and "bytes then" is what '
    "that sends. Other data may need more."
)


class RankedKey(NamedTuple):
    """A key as a strategy ranked it. A missing one has no `row`, and an intruder no `truth`."""

    key: Row
    row: Row | None
    truth: Row | None
    fault: str

    def is_short(self, value_at: int) -> bool:
        """Tell whether it is a true leader that lacks its true value."""
        return bool(self.truth and (not self.row or self.row[value_at] != self.truth[value_at]))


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


def remarks(comparison: ComparisonResult) -> list[str]:
    """Say what the table of verdicts cannot: how to read it, and more about single strategies."""
    found = [_HOW_TO_READ] if any(verdict.keep for verdict in comparison.verdicts) else []
    for verdict in comparison.verdicts:
        own = [note.removeprefix(f"{verdict.strategy} ") for note in verdict.notes]
        if verdict.bounds:
            own.append(str(verdict.bounds))
        if trial := verdict.elasticsearch:
            default = f"with Elasticsearch's default, --keep {trial.keep:,}"
            own.append(f"{default}, it is {'right' if trial.matches else 'wrong'} on this data")
        if verdict.trials and not verdict.budget:
            own.append("no --keep that was tried makes it right")
        found += [f"{verdict.strategy}: {remark}." for remark in own]
    return found


def columns_of(comparison: ComparisonResult) -> Columns:
    """Return the rankings' columns, with the same decimal places for all strategies."""
    rows = [*comparison.exact, *(row for verdict in comparison.verdicts for row in verdict.rows)]
    return Columns.named(comparison.facts, list(comparison.types)).with_even_places(rows)


def ranked_keys(comparison: ComparisonResult, verdict: Verdict | None) -> list[RankedKey]:
    """List a strategy's rows and then the keys that it misses or, with no verdict, the truth."""
    keys = comparison.question.layout.keys
    truth = {row[keys]: row for row in comparison.exact}
    rows, differences = (verdict.rows, verdict.differences) if verdict else (comparison.exact, [])
    faults = {difference.row: difference.fault for difference in differences}
    ranked = [
        RankedKey(row[keys], row, truth.get(row[keys]), faults.get(at, ""))
        for at, row in enumerate(rows)
    ]
    missing = [RankedKey(d.key, None, truth[d.key], d.fault) for d in differences if d.row is None]
    return ranked + missing


def wrong_ones(comparison: ComparisonResult) -> list[Verdict]:
    """Return the verdicts whose rankings are shown. A right one would only repeat the truth."""
    return [verdict for verdict in comparison.verdicts if not verdict.matches]


def headline(comparison: ComparisonResult) -> str:
    """Sum up all verdicts in one sentence."""
    wrong = wrong_ones(comparison)
    if not wrong:
        return "Every strategy that was run gives the exact ranking."
    if len(wrong) == 1:
        return f"{wrong[0].strategy} gives a wrong ranking."
    return f"{len(wrong)} of {len(comparison.verdicts)} strategies give a wrong ranking."


def splits(comparison: ComparisonResult) -> str:
    """Say how the rows were divided, on which every verdict depends."""
    facts = comparison.facts
    return f"{plural(facts.whole.rows, facts.unit)} in {comparison.splits}."


def caveat(comparison: ComparisonResult) -> str:
    """Say what a reader must know before trusting any verdict, if there is anything."""
    return f"{ONE_SPLIT[0].upper()}{ONE_SPLIT[1:]}." if comparison.has_one_split else ""


def account(comparison: ComparisonResult) -> list[str]:
    """Return the footer of a file: the account of the rows, and the notices."""
    return [*captions.account(columns_of(comparison)), *captions.notes(comparison.omissions)]
