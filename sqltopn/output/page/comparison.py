"""A comparison for a reader who has never heard of map-reduce: what is wrong, and why."""

from collections.abc import Iterator
from functools import partial

from sqltopn.model.jobs import ComparisonResult, Verdict
from sqltopn.model.numbers import plural
from sqltopn.model.options import Strategy
from sqltopn.output import captions, tradeoff, verdicts
from sqltopn.output.columns import Columns
from sqltopn.output.page import markup
from sqltopn.output.page.markup import TABLE_END, paragraphs, table_start, tag, text
from sqltopn.output.scales import BLUE, Scale, length_of
from sqltopn.output.verdicts import RankedKey

_EXACT = "All rows are counted, then ranked."
_INTRODUCTION = (
    "Large data is counted in parts, called splits, and each sends its results to be added up. "
    "A strategy is a rule for what to send."
)


def comparison_html(comparison: ComparisonResult) -> Iterator[str]:
    question, shown = comparison.question, verdicts.worth_showing(comparison)
    heading = tag("h1", text(captions.title(question))) + "\n"
    heading += paragraphs([captions.subtitle(comparison.facts)], "quiet")
    heading += paragraphs(
        [verdicts.headline(comparison)], f"headline {'right' if comparison.matches else 'wrong'}"
    )
    heading += paragraphs([verdicts.caveat(comparison)], "caveat")
    yield tag("header", heading) + "\n" + (_explanation(comparison) or paragraphs([_INTRODUCTION]))
    yield _sides(comparison, shown) if comparison.exact else paragraphs([captions.NO_KEYS])
    yield paragraphs(verdicts.agreement(comparison))
    yield from map(
        partial(_reasons, comparison), sorted(comparison.verdicts, key=lambda v: v.matches)
    )
    yield _tradeoff(comparison) + _budgets(comparison) + _costs(comparison)
    yield tag("footer", paragraphs(verdicts.account(comparison))) + "\n"


def _sides(comparison: ComparisonResult, shown: list[Verdict]) -> str:
    columns = verdicts.columns_of(comparison)
    exact = _side(verdicts.TRUTH, _EXACT, verdicts.entries(comparison, None), columns)
    sides = [tag("section", exact, "side")]
    for verdict in shown:
        name = verdicts.side_name(verdict)
        rule = f"Each split sends {verdict.sends}."
        side = _side(name, rule, verdicts.entries(comparison, verdict), columns)
        sides.append(tag("section", side, "side" if verdict.matches else "side differs"))
    meanings = {"counted": "counted", "lost": "lost on the way", "previous": "not a true leader"}
    legend = "" if comparison.matches else markup.legend(meanings)
    return legend + tag("div", "\n".join(sides), "sides") + "\n"


def _side(name: str, rule: str, entries: list[RankedKey], columns: Columns) -> str:
    """Its scale is that of the true values, unless its own are larger. So it dwarfs no other."""
    value_at, scale = columns.value_at, Scale()
    if columns.has_bars:
        rows = (row for entry in entries for row in (entry.row, entry.truth) if row)
        scale.include(length_of(row[value_at]) for row in rows)
    headings = [
        tag("th", "#", "number"),
        tag("th", text(" / ".join(columns.question.keys))),
        tag("th", text(columns.names[value_at]), "number"),
    ]
    lines = []
    for entry in entries:
        key = tag("span", text(captions.key_label(entry.key)), "key")
        key += f" {_mark(entry.fault)}" if entry.fault else ""
        rank, value = (
            text(columns.cell(entry.row, at)) if entry.row else "" for at in (0, value_at)
        )
        if entry.truth and entry.is_short(value_at):
            key += " " + tag("small", f"really {text(columns.cell(entry.truth, value_at))}")
        cells = tag("td", rank, "number") + tag("td", key, "long") + tag("td", value, "number")
        # The bar has a row of its own, so that it has the same room in every table.
        track = _track(entry, value_at, scale) if columns.has_bars else ""
        lines.append(tag("tr", cells, "entry") + f'<tr><td colspan="3">{track}</td></tr>\n')
    table = table_start(headings) + "".join(lines) + TABLE_END
    return tag("h2", text(name)) + paragraphs([rule], "quiet") + table


def _track(entry: RankedKey, value_at: int, scale: Scale) -> str:
    """What was counted, and after it the rest of the true value."""
    counted = length_of(entry.row[value_at]) if entry.row else 0
    bars = markup.bar(counted, scale, "intruding" if entry.fault == "intruding" else "")
    truth = length_of(entry.truth[value_at]) if entry.truth else 0
    if truth > counted > 0:
        bars += markup.bar(truth - counted, Scale(0, scale.span), "lost")
    elif truth and not counted:
        bars = markup.bar(truth, scale, "lost")
    return tag("span", bars, "track")


def _mark(fault: str) -> str:
    return tag("span", text(f"{verdicts.MARKS[fault]} {fault}"), "mark")


def _explanation(comparison: ComparisonResult) -> str:
    """How local-top goes wrong, if it did, in the figures of this run."""
    wrong = {verdict.strategy: verdict for verdict in comparison.verdicts if not verdict.matches}
    if not (verdict := wrong.get(Strategy.LOCAL_TOP)):
        return ""
    splits, sent = verdict.counters.splits, plural(verdict.counters.shuffled_records, "record")
    steps = {
        "1. The rows are divided": f"{plural(comparison.facts.whole.rows, 'row')} lie in "
        f"{splits:,} parts, called splits. Each counts its own rows, and sees no others.",
        "2. Only local leaders are sent": f"In {verdict.strategy}, each split sends {verdict.sends}"
        f" to be added up, {sent} in all, and drops its other counts.",
        "3. So the totals have gaps": "Each total lacks the splits where it did not lead. "
        "What does well everywhere, but leads nowhere, vanishes.",
    }
    items = "".join(tag("li", tag("b", name) + text(step)) + "\n" for name, step in steps.items())
    return tag("ol", items, "steps") + "\n"


def _reasons(comparison: ComparisonResult, verdict: Verdict) -> str:
    found, remarks = verdicts.reasons(verdict)
    items = [f"{_mark(fault)} {tag('b', text(keys))} {text(why)}" for fault, keys, why in found]
    items += [tag("span", text(remark), "quiet") for remark in remarks]
    if not items:
        return ""
    heading = tag("h2", text(verdicts.outcome(comparison, verdict)))
    return heading + tag("ul", "".join(tag("li", item) + "\n" for item in items), "reasons") + "\n"


def _tradeoff(comparison: ComparisonResult) -> str:
    if not (sketch := tradeoff.of(comparison)):
        return ""
    shapes = []
    for line in sketch.lines:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in line.points)
        colour = line.colour or "currentColor"
        style = 'stroke-opacity=".2"' if line.is_faint else 'stroke-width="1.5"'
        shapes.append(f'<polyline points="{points}" fill="none" stroke="{colour}" {style}/>')
    for x, y, is_right in sketch.dots:
        fill, colour = (tradeoff.GREEN, tradeoff.GREEN) if is_right else ("#fff", BLUE)
        place = f'cx="{x:.1f}" cy="{y:.1f}" r="{tradeoff.RADIUS}"'
        shapes.append(f'<circle {place} fill="{fill}" stroke="{colour}" stroke-width="1.5"/>')
    for label in sketch.labels:
        anchor = {"left": "start", "center": "middle", "right": "end"}[label.align]
        style = 'font-weight="600"' if label.is_bold else 'opacity=".72"'
        place = f'x="{label.x:.1f}" y="{label.y:.1f}" dy=".35em" text-anchor="{anchor}"'
        shapes.append(f"<text {place} {style}>{text(label.text)}</text>")
    chart = (
        f'<div class="scroll"><svg viewBox="0 0 {tradeoff.WIDTH} {sketch.height}" role="img" '
        f'aria-label="{tradeoff.TITLE}" font-size="{tradeoff.TEXT_SIZE}" fill="currentColor" '
        'style="min-width:30rem;max-width:50rem">\n' + "\n".join(shapes) + "</svg></div>\n"
    )
    return tag("h2", tradeoff.TITLE) + paragraphs([tradeoff.HOW_TO_READ], "quiet") + chart


def _budgets(comparison: ComparisonResult) -> str:
    if not (rows := verdicts.shown_budgets(comparison)):
        return ""

    def cells(name: str, row: list[str]) -> list[str]:
        return [tag(name, cell, "number" if at else "short") for at, cell in enumerate(row)]

    body = "".join(tag("tr", "".join(cells("td", row))) + "\n" for row in rows)
    table = table_start(cells("th", verdicts.BUDGETS)) + body + TABLE_END
    return tag("h2", verdicts.BUDGETS_TITLE) + table


def _costs(comparison: ComparisonResult) -> str:
    scale = Scale()
    scale.include(verdict.counters.shuffled_records for verdict in comparison.verdicts)
    names = verdicts.COSTS[2:]
    headings = [tag("th", name) for name in verdicts.COSTS[:2]]
    headings += [tag("th", name, "number extra") for name in names]
    table = table_start([*headings, tag("th", "records sent, to scale", "bars")], "folding")
    for verdict in comparison.verdicts:
        strategy, right, *figures = verdicts.shown_costs(verdict)
        cells = tag("td", strategy, "short") + tag(
            "td", right, "right" if verdict.matches else "wrong"
        )
        for name, figure in zip(names, figures, strict=True):
            cells += markup.extra_cell(name, figure, "number")
        bar = markup.bar(verdict.counters.shuffled_records, scale)
        table += tag("tr", cells + tag("td", bar, "bars")) + "\n"
    remarks = [
        "Recall is the share of the true leaders that were found.",
        *verdicts.advice(comparison),
    ]
    return tag("h2", "What each strategy costs") + table + TABLE_END + paragraphs(remarks, "quiet")
