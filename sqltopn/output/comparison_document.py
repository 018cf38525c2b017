"""Make the document of a comparison: the verdicts, then the wrong rankings, then the reasons."""

from collections.abc import Sequence

from sqltopn.model.jobs import ComparisonResult, Verdict
from sqltopn.model.numbers import plural
from sqltopn.output import captions, tradeoff, verdicts
from sqltopn.output.columns import Columns
from sqltopn.output.document import (
    BarTable,
    Block,
    Card,
    CardLine,
    Cards,
    Document,
    Paragraph,
    paragraphs,
)
from sqltopn.output.grid import DASH, NULL, Cells
from sqltopn.output.scales import Scale, length_of
from sqltopn.output.verdicts import RankedKey
from sqltopn.runtime.engine import Row

_INTRODUCTION = (
    "Large data is counted in parts, called splits, and each sends its results to be added up. "
    "A strategy is a rule for what to send, and --keep is its budget."
)
_REASONS_IN_A_TERMINAL = 3
# These faults only follow from others, so their reasons come last.
_CONSEQUENCES = "intruding", "misplaced"


def comparison_document(comparison: ComparisonResult, for_page: bool) -> Document:
    """Make the document. A page has room for every reason, more figures, and the plot."""
    title, wrong = captions.title(comparison.question), verdicts.wrong_ones(comparison)
    header = [
        Paragraph(verdicts.splits(comparison)),
        Paragraph(verdicts.caveat(comparison), "caveat"),
    ]
    sections: list[Sequence[Block]] = [
        [_verdict_table(comparison, for_page)],
        paragraphs(verdicts.remarks(comparison), "quiet"),
        [_rankings(comparison) if comparison.exact else Paragraph(captions.NO_KEYS)],
        *(_reasons(comparison, verdict, for_page) for verdict in wrong),
    ]
    if not for_page:
        return Document(title, header, sections, list(captions.reuse(comparison.facts)))
    opening = [
        Paragraph(title, "title"),
        Paragraph(captions.subtitle(comparison.facts), "quiet"),
        Paragraph(verdicts.headline(comparison), "wrong" if wrong else "right"),
        Paragraph(_INTRODUCTION, "quiet"),
    ]
    if plot := tradeoff.plot_of(comparison):
        legend = Paragraph(tradeoff.HOW_TO_READ, "quiet")
        sections.append([Paragraph(tradeoff.TITLE, "heading"), legend, plot])
    return Document(title, opening + header, sections, verdicts.account(comparison))


def _verdict_table(comparison: ComparisonResult, for_page: bool) -> BarTable:
    """Make the table that one decides from. In a terminal it must fit 80 columns."""
    names = list(verdicts.COLUMNS)
    if not for_page:
        names = names[: names.index("records sent")]
    rows = list(map(verdicts.table_row, comparison.verdicts))

    def texts(batch: list[Row]) -> list[Cells]:
        return [
            [DASH if row[at] is None else format(row[at], verdicts.COLUMNS[name]) for row in batch]
            for at, name in enumerate(names)
        ]

    cost = names.index("bytes sent")
    return BarTable(
        names,
        numeric=[bool(verdicts.COLUMNS[name]) for name in names],
        batches=lambda: iter([rows]),
        texts=texts,
        bars=[cost] if for_page else [],
        bars_name="bytes sent, to scale",
        short_names={cost: "bytes"},
        may_cut=False,
        first_extra=cost,
        wrong_rows=list(map(verdicts.table_row, verdicts.wrong_ones(comparison))),
    )


def _rankings(comparison: ComparisonResult) -> Cards:
    """Make a card of the true ranking, and one of each wrong one."""
    columns = verdicts.columns_of(comparison)

    def card(title: str, kind: str, rule: str, verdict: Verdict | None) -> Card:
        lines = [_line(key, columns) for key in verdicts.ranked_keys(comparison, verdict)]
        # Each has a scale of its own, so that one with far too large values dwarfs no other.
        scale = Scale()
        scale.include(length for line in lines for length in (line.length, line.true_length))
        return Card(
            title, kind, detail=rule, lines=lines, scale=scale if columns.has_bars else None
        )

    cards = [card(verdicts.TRUTH, "exact", "All rows are counted, then ranked.", None)]
    for verdict in verdicts.wrong_ones(comparison):
        cards.append(card(verdict.strategy, "wrong", f"Each split sends {verdict.sends}.", verdict))
    key_name = " / ".join(comparison.question.keys)
    return Cards(cards, "beside", ["#", key_name, columns.names[columns.value_at], "fault"])


def _line(ranked: RankedKey, columns: Columns) -> CardLine:
    """Show a key with the value that it got and, if that is wrong, with its true one."""

    def value_in(row: Row | None) -> tuple[str, float]:
        if not row:
            return "", 0.0
        length = length_of(row[columns.value_at]) if columns.has_bars else 0.0
        return columns.cell(row, columns.value_at) or NULL, length

    truth = ranked.truth if ranked.is_short(columns.value_at) else None
    rank = str(ranked.row[0]) if ranked.row else ""
    label = captions.key_label(ranked.key)
    return CardLine(label, *value_in(ranked.row), rank, ranked.fault, *value_in(truth))


def _reasons(comparison: ComparisonResult, verdict: Verdict, for_page: bool) -> list[Paragraph]:
    """Say why a strategy's keys are wrong. Intruders with the same reason share a sentence."""
    keys_by_reason: dict[tuple[str, Row | None], list[str]] = {}
    for difference in sorted(verdict.differences, key=lambda d: d.fault in _CONSEQUENCES):
        own_key = None if difference.fault == "intruding" else difference.key
        label = captions.key_label(difference.key)
        keys_by_reason.setdefault((difference.reason, own_key), []).append(label)
    reasons = [Paragraph(why, "item", ", ".join(keys)) for (why, _), keys in keys_by_reason.items()]
    if not for_page and (more := len(reasons[_REASONS_IN_A_TERMINAL:])):
        rest = Paragraph(f"and {more:,} more, in -f json or -f html", "item")
        reasons = [*reasons[:_REASONS_IN_A_TERMINAL], rest]
    return [Paragraph(f"{verdict.strategy} {_outcome(comparison, verdict)}", "heading"), *reasons]


def _outcome(comparison: ComparisonResult, verdict: Verdict) -> str:
    """Say how wrong a strategy is, such as "misses 2 of the 3 true leaders"."""
    missing = sum(difference.fault == "missing" for difference in verdict.differences)
    leaders = plural(len(comparison.exact), "true leader")
    if not missing:
        return "finds the true leaders, but gets values or order wrong"
    if missing < len(comparison.exact):
        return f"misses {missing:,} of the {leaders}"
    return f"misses all {leaders}" if missing > 1 else "misses the true leader"
