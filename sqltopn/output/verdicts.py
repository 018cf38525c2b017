"""What a comparison says about its strategies, in every format for people."""

from collections.abc import Iterator
from typing import NamedTuple

from sqltopn.model.jobs import ONE_SPLIT, ComparisonResult, Verdict
from sqltopn.model.numbers import plural
from sqltopn.output import captions
from sqltopn.output.captions import key_label
from sqltopn.output.columns import Columns
from sqltopn.runtime.engine import Row

MARKS = {
    "missing": "-",
    "intruding": "+",
    "repeated": "*",
    "misplaced": "~",
    "undercounted": "<",
    "overcounted": ">",
}
COSTS = ["strategy", "right", "recall", "rounds", "records sent", "bytes sent", "seconds"]
BUDGETS = ["strategy", "--keep", "records sent", "bytes sent"]
BUDGETS_TITLE = "Not exact in general, but right on this data with these budgets"
TRUTH = "The true ranking"
_MOST_REASONS, _MOST_RIGHT_ONES = 25, 2


class Reason(NamedTuple):
    """A sentence about some keys: the `text` follows them."""

    fault: str
    keys: str
    text: str


class RankedKey(NamedTuple):
    """A key as a strategy ranked it. A missing one has no `row`, and an intruder no `truth`."""

    key: Row
    row: Row | None
    truth: Row | None
    fault: str

    def is_short(self, value_at: int) -> bool:
        """Whether a true leader lacks its true value."""
        return bool(self.truth and (not self.row or self.row[value_at] != self.truth[value_at]))


def all_rows(comparison: ComparisonResult) -> list[Row]:
    return [*comparison.exact, *(row for verdict in comparison.verdicts for row in verdict.rows)]


def columns_of(comparison: ComparisonResult) -> Columns:
    columns = Columns.named(comparison.facts, list(comparison.types))
    return columns.with_even_places(all_rows(comparison))


def entries(comparison: ComparisonResult, verdict: Verdict | None) -> list[RankedKey]:
    """A strategy's rows, then the keys that it misses. With no verdict, the exact ranking's."""
    keys = slice(1, len(comparison.question.keys) + 1)
    truth = {row[keys]: row for row in comparison.exact}
    rows, differences = (verdict.rows, verdict.differences) if verdict else (comparison.exact, [])
    faults = {difference.row: difference.fault for difference in differences}
    ranked = [
        RankedKey(row[keys], row, truth.get(row[keys]), faults.get(at, ""))
        for at, row in enumerate(rows)
    ]
    return ranked + [
        RankedKey(d.key, None, truth[d.key], d.fault) for d in differences if d.row is None
    ]


def worth_showing(comparison: ComparisonResult) -> list[Verdict]:
    """One that is right only repeats the exact ranking, so those are shown only if all are."""
    verdicts = comparison.verdicts
    inexact = [verdict for verdict in verdicts if not verdict.strategy.exact]
    return [v for v in verdicts if not v.matches] or (inexact or verdicts)[:_MOST_RIGHT_ONES]


def faults_in(comparison: ComparisonResult) -> list[str]:
    found = {d.fault for verdict in comparison.verdicts for d in verdict.differences}
    return [fault for fault in MARKS if fault in found]


def side_name(verdict: Verdict) -> str:
    right = "right" if verdict.strategy.exact else "right here only"
    return f"{verdict.strategy}: {right if verdict.matches else 'wrong'}"


def headline(comparison: ComparisonResult) -> str:
    wrong = [outcome(comparison, verdict) for verdict in comparison.verdicts if not verdict.matches]
    if not wrong:
        return "Every strategy that was run gives the exact ranking."
    if len(wrong) > 2:
        names = [verdict.strategy for verdict in comparison.verdicts if not verdict.matches]
        count = f"{len(wrong)} of {len(comparison.verdicts)} strategies"
        return f"{count} give a wrong ranking: {', '.join(names)}."
    return f"The partial ranking is wrong: {', and '.join(wrong)}."


def caveat(comparison: ComparisonResult) -> str:
    """What a reader must know before trusting any verdict. It is empty if there is nothing."""
    return f"{ONE_SPLIT[0].upper()}{ONE_SPLIT[1:]}." if comparison.has_one_split else ""


def warning(comparison: ComparisonResult) -> str:
    """The headline if it is bad news, and the caveat."""
    return f"{'' if comparison.matches else headline(comparison)} {caveat(comparison)}".strip()


def account(comparison: ComparisonResult) -> list[str]:
    return [*captions.account(columns_of(comparison)), *captions.notes(comparison.omissions)]


def agreement(comparison: ComparisonResult) -> Iterator[str]:
    if same := [verdict.strategy for verdict in comparison.verdicts if verdict.matches]:
        yield f"Same as the exact ranking: {', '.join(same)}."


def outcome(comparison: ComparisonResult, verdict: Verdict) -> str:
    """Such as "local-top misses 2 of the 3 true leaders"."""
    missing = sum(difference.fault == "missing" for difference in verdict.differences)
    leaders = plural(len(comparison.exact), "true leader")
    if verdict.matches:
        found = "gives the exact ranking"
    elif not missing:
        found = "finds the true leaders, but gets values or order wrong"
    elif missing < len(comparison.exact):
        found = f"misses {missing:,} of the {leaders}"
    else:
        found = f"misses all {leaders}" if missing > 1 else "misses the true leader"
    return f"{verdict.strategy} {found}"


def reasons(verdict: Verdict) -> tuple[list[Reason], list[str]]:
    """Why its keys differ, and the remarks that follow."""
    keys: dict[tuple[str, str], list[str]] = {}
    for difference in verdict.differences:
        keys.setdefault((difference.fault, difference.reason), []).append(key_label(difference.key))
    found = [
        Reason(fault, label, text)
        for (fault, text), labels in keys.items()
        for label in ([_listed(labels)] if fault == "intruding" else labels)
    ]
    left_out = len(found) - _MOST_REASONS
    more = [f"and {left_out:,} more, listed by -f json"] if left_out > 0 else []
    return found[:_MOST_REASONS], more + remarks(verdict)


def remarks(verdict: Verdict) -> list[str]:
    return [*verdict.notes, *([str(verdict.bounds)] if verdict.bounds else [])]


def _listed(labels: list[str]) -> str:
    more = len(labels) - _MOST_REASONS
    return ", ".join(labels[:_MOST_REASONS]) + (f" and {more:,} more" if more > 0 else "")


def costs(verdict: Verdict) -> Row:
    """The values under COSTS."""
    sent = verdict.counters
    return (
        str(verdict.strategy),
        "yes" if verdict.matches else "NO",
        verdict.recall,
        sent.rounds,
        sent.shuffled_records,
        sent.shuffled_bytes,
        verdict.seconds,
    )


def shown_costs(verdict: Verdict) -> list[str]:
    return list(map(format, costs(verdict), ["", "", ".0%", "", ",", ",", ".2f"]))


def shown_budgets(comparison: ComparisonResult) -> list[list[str]]:
    """The rows under BUDGETS."""
    return [
        [
            verdict.strategy,
            f"{budget.keep:,}",
            f"{budget.counters.shuffled_records:,}",
            f"{budget.counters.shuffled_bytes:,}",
        ]
        for verdict in comparison.verdicts
        if (budget := verdict.budget)
    ]


def advice(comparison: ComparisonResult) -> Iterator[str]:
    for verdict in comparison.verdicts:
        if not (verdict.strategy.exact or verdict.budget):
            why = "no --keep that was tried makes it right" if verdict.trials else "has no --keep"
            yield f"{verdict.strategy} is not exact, and {why}."
    if comparison.smallest_keep is not None:
        yield f"The smallest --keep at which local-top is right: {comparison.smallest_keep:,}."
