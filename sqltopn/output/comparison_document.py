"""Make the document of a comparison: the verdicts, then the wrong rankings, then the reasons."""

from collections.abc import Sequence

from sqltopn.model.jobs import ComparisonResult, Difference, Verdict
from sqltopn.model.numbers import plural
from sqltopn.output import captions, tradeoff, verdicts
from sqltopn.output.columns import Columns
from sqltopn.output.document import (
    DASH,
    NULL,
    Block,
    Card,
    CardLine,
    Cards,
    Cells,
    Document,
    Paragraph,
    Table,
    paragraphs,
)
from sqltopn.runtime.engine import Row

_ALL_COUNTED = "All rows are counted, then ranked."
_REASONS_IN_A_TERMINAL = 3
# These faults only follow from others, so their reasons come last.
_CONSEQUENCES = "intruding", "misplaced"


def comparison_document(comparison: ComparisonResult, for_page: bool) -> Document:
    """Make the document. A page has room for every reason, and for the plot."""
    title, wrong = captions.title(comparison.question), verdicts.wrong_ones(comparison)
    header = verdicts.header(comparison, for_page)
    sections: list[Sequence[Block]] = [
        [_verdict_table(comparison, for_page)],
        paragraphs(verdicts.remarks(comparison, for_page), "quiet"),
        [ranking_cards(comparison) if comparison.exact else Paragraph(captions.NO_KEYS)],
        *(_reasons(comparison, verdict, for_page) for verdict in wrong),
    ]
    if not for_page:
        return Document(title, header, sections, list(captions.reuse(comparison.facts)))
    return Document(
        title, header, [*sections, tradeoff.section(comparison)], verdicts.account(comparison)
    )


def _verdict_table(comparison: ComparisonResult, for_page: bool) -> Table:
    """Make the table that one decides from. In a terminal it must fit 80 columns."""
    names = list(verdicts.COLUMNS)[:-2]
    rows = list(map(verdicts.table_row, comparison.verdicts))

    def texts(batch: list[Row]) -> list[Cells]:
        return [
            [DASH if row[at] is None else format(row[at], verdicts.COLUMNS[name]) for row in batch]
            for at, name in enumerate(names)
        ]

    cost = names.index("bytes sent")
    return Table(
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


def ranking_cards(comparison: ComparisonResult) -> Cards:
    """Make a card of the true ranking, and then one of each wrong one."""
    columns = verdicts.columns(comparison)
    truth = _lines(comparison.exact, [], comparison.exact, columns)
    cards = [Card("The true ranking", "exact", detail=_ALL_COUNTED, lines=truth)]
    for verdict in verdicts.wrong_ones(comparison):
        lines = _lines(verdict.rows, verdict.differences, comparison.exact, columns)
        rule = f"Each split sends {verdict.sends}."
        cards.append(Card(verdict.strategy, "wrong", detail=rule, lines=lines))
    names = ["#", " / ".join(comparison.question.keys), columns.names[columns.value_at], "fault"]
    return Cards(cards, "beside", names, has_bars=columns.has_bars)


def _lines(
    rows: list[Row], differences: list[Difference], exact: list[Row], columns: Columns
) -> list[CardLine]:
    """List a ranking's keys and then those that it misses. A wrong value has the truth too."""
    keys, at = columns.question.layout.keys, columns.value_at
    true_rows = {row[keys]: row for row in exact}

    def line(key: Row, row: Row | None, fault: str) -> CardLine:
        shown = CardLine(captions.key_label(key), fault=fault)
        if row:
            text = columns.cell(row, at) or NULL
            shown = shown._replace(rank=row[0], text=text, value=row[at])
        if (truth := true_rows.get(key)) and not (row and row[at] == truth[at]):
            shown = shown._replace(true_text=columns.cell(truth, at) or NULL, beside=truth[at])
        return shown

    faults = {difference.row: difference.fault for difference in differences}
    ranked = [line(row[keys], row, faults.get(index, "")) for index, row in enumerate(rows)]
    return ranked + [line(d.key, None, d.fault) for d in differences if d.row is None]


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
