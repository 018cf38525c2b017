"""Turn a ranking or a comparison into plain data that says what a picture shows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby
from typing import Any, NamedTuple

from sqltopn.errors import OutputError
from sqltopn.model.jobs import ComparisonResult
from sqltopn.model.results import Ranking, Role
from sqltopn.output import captions, tradeoff, verdicts
from sqltopn.output.columns import Columns, for_people
from sqltopn.output.comparison_document import ranking_cards
from sqltopn.output.document import CardLine
from sqltopn.output.grid import NULL
from sqltopn.output.scales import length_of
from sqltopn.runtime.engine import Row
from sqltopn.runtime.sql import identifier

_MOST_PANELS, _MOST_BARS_IN_A_PANEL, _MOST_BARS = 100, 100, 1500
# Past this rank, a curve has more points than a log axis can show apart.
_EVERY_POINT = 1000


class Bar(NamedTuple):
    """A key at its `place` in a panel, from 1. `beside` is its earlier or its true value."""

    place: int
    key: str
    value: float | None
    label: str
    beside: float | None = None
    is_wrong: bool = False


class Panel(NamedTuple):
    name: str
    bars: list[Bar]


@dataclass(frozen=True)
class Chart:
    """All that a picture shows.

    `sides` name a bar's value and what is beside it. `warning` stands out under the title.
    """

    title: str
    subtitle: str
    warning: str
    account: list[str]
    panels: list[Panel]
    value_name: str
    sides: tuple[str, str] | None
    of_dates: bool
    recall: tradeoff.Plot | None = None

    @property
    def has_curves(self) -> bool:
        """Tell whether there are too many keys to label, so that rank is drawn against value."""
        sizes = [len(panel.bars) for panel in self.panels]
        return max(sizes, default=0) > _MOST_BARS_IN_A_PANEL or sum(sizes) > _MOST_BARS


def of_ranking(ranking: Ranking) -> Chart:
    """Chart a ranking, with a panel for each group of --per."""
    ranking, columns = for_people(ranking)
    question = ranking.question
    _refuse_many_groups(ranking, columns)
    groups = {
        group: list(_thinned(rows))
        for group, rows in groupby(ranking.relation.stream(), columns.group)
    }
    labels = captions.bar_labels(question, [row for rows in groups.values() for _, row in rows])

    # Bars and curves follow what the keys are ranked by.
    of_change = question.movers and columns.has_bars
    bar = _change if of_change else _bar
    return Chart(
        captions.title(question),
        captions.subtitle(ranking),
        captions.alert(ranking),
        captions.account(columns),
        [
            Panel(captions.key_label(group), [bar(at, row, columns, labels) for at, row in rows])
            for group, rows in groups.items()
        ],
        "change" if of_change else captions.value_name(question),
        ("now", "previous") if columns.previous_at and not of_change else None,
        not columns.has_bars,
    )


def _refuse_many_groups(ranking: Ranking, columns: Columns) -> None:
    names = columns.group(tuple(map(identifier, columns.names)))
    count = ranking.relation.select(f"DISTINCT {', '.join(names)}").count() if names else 1
    if count > _MOST_PANELS:
        raise OutputError(
            f"a picture has room for {_MOST_PANELS} groups, and there are {count:,}.\n"
            "Choose some with --where, or write .html."
        )


def _thinned(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """Yield rows with their places, but fewer as the places grow.

    Past 1,000 it keeps every tenth, past 10,000 every hundredth, and always the last.
    """
    step, skipped = 1, None
    for place, row in enumerate(rows, 1):
        if place > step * _EVERY_POINT:
            step *= 10
        if place % step:
            skipped = place, row
        else:
            skipped = None
            yield place, row
    if skipped:
        yield skipped


def _bar(place: int, row: Row, columns: Columns, labels: captions.BarLabels) -> Bar:
    """Make the bar for a row's value, with any earlier value beside it."""
    key = labels.of(row)
    value, label = _position(row[columns.value_at]), columns.cell(row, columns.value_at) or NULL
    if columns.previous_at is None or row[columns.previous_at] is None:
        return Bar(place, key, value, label)
    label += f", from {columns.cell(row, columns.previous_at)}"
    if change := _changes(row, columns):
        label += f" ({change})"
    return Bar(place, key, value, label, _position(row[columns.previous_at]))


def _change(place: int, row: Row, columns: Columns, labels: captions.BarLabels) -> Bar:
    """Make the bar for a row's change, as --movers ranks by it."""
    at = columns.change_at
    before, now = (columns.cell(row, side) or NULL for side in (at - 1, columns.value_at))
    label = f"{_changes(row, columns) or NULL} ({before} → {now})"
    return _bar(place, row, columns, labels)._replace(
        value=_position(row[at]), label=label, beside=None
    )


def _changes(row: Row, columns: Columns) -> str:
    """Spell a row's change, such as "▲ +50, +12.5%"."""
    changes = (at for at, role in enumerate(columns.roles) if role in (Role.CHANGE, Role.GROWTH))
    return ", ".join(filter(None, (columns.cell(row, at) for at in changes)))


def _position(value: Any) -> float | None:
    """Return where a value lies along its axis: a number as it is, and a date or time in seconds.

    A date beyond Python's range comes as text, and has no position.
    """
    match value:
        case None | str():
            return None
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
        case date():
            return _position(datetime.combine(value, time.min))
        case time():
            return _position(datetime.combine(date.min, value))
    return length_of(value)


def of_comparison(comparison: ComparisonResult) -> Chart:
    """Chart the true ranking and each wrong one, as the page's cards have them."""
    question, rankings = comparison.question, ranking_cards(comparison)
    budgets = {
        v.strategy.value: f" at a budget of {v.keep:,}" for v in comparison.verdicts if v.keep
    }
    panels = []
    for card in rankings.cards:
        verdict = f": wrong{budgets.get(card.title, '')}" if card.kind == "wrong" else ""
        bars = [_judged_bar(place, line) for place, line in enumerate(card.lines, 1)]
        panels.append(Panel(card.title + verdict, bars))
    headline = verdicts.headline(comparison)
    good_news, bad_news = (headline, "") if comparison.matches else ("", headline)
    return Chart(
        captions.title(question),
        captions.subtitle(comparison.facts),
        f"{bad_news} {verdicts.caveat(comparison, for_file=True)}".strip(),
        [f"{verdicts.splits(comparison)} {good_news}".strip(), *verdicts.account(comparison)],
        panels if comparison.exact else [],
        captions.value_name(question),
        None if comparison.matches else ("counted", "true value"),
        not rankings.has_bars,
        tradeoff.plot_of(comparison),
    )


def _judged_bar(place: int, line: CardLine) -> Bar:
    """Make the bar for a key of a strategy's ranking, with what is wrong about it."""
    remark = f"{line.fault}, really {line.true_text}" if line.true_text else line.fault
    label, truth = f"{line.text}  {remark}".strip(), _position(line.true_value)
    return Bar(place, line.label, _position(line.value), label, truth, bool(line.fault))
