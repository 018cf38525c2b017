"""Make the document that a picture shows: a card for each panel, with a line for each bar.

The values of those lines are positions along an axis.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from itertools import groupby, islice
from typing import Any

from sqltopn.errors import OutputError
from sqltopn.model.jobs import ComparisonResult
from sqltopn.model.results import Ranking, Role
from sqltopn.output import captions, tradeoff, verdicts
from sqltopn.output.columns import Columns, for_people
from sqltopn.output.comparison_document import ranking_cards
from sqltopn.output.document import NULL, Card, CardLine, Cards, Document
from sqltopn.output.scales import length_of
from sqltopn.runtime.engine import Row

_MOST_PANELS = 100


def of_ranking(ranking: Ranking) -> Document:
    """Chart a ranking, with a panel for each group of --per."""
    ranking, columns = for_people(ranking)
    question = ranking.question
    first_groups = islice(groupby(ranking.relation.stream(), columns.group), _MOST_PANELS + 1)
    groups = {group: dict(_thinned(rows)) for group, rows in first_groups}
    if len(groups) > _MOST_PANELS:
        raise OutputError(
            f"a picture has room for {_MOST_PANELS} groups, and there are more.\n"
            "Choose some with --groups or --where, or write .html."
        )
    labels = captions.bar_labels(question, [r for rows in groups.values() for r in rows.values()])
    panels = [
        Card(
            captions.key_label(group),
            lines=[_bar(place, row, columns, labels) for place, row in rows.items()],
        )
        for group, rows in groups.items()
    ]
    cards = Cards(
        panels,
        "beside",
        names=["change" if columns.has_bars and question.movers else captions.value_name(question)],
        sides=["now", "previous"],
        has_bars=columns.has_bars,
    )
    title = captions.title(question)
    return Document(title, captions.header(ranking), [[cards]], captions.account(columns))


def _thinned(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """Yield a group's rows with their places, but no more than a log axis can show apart.

    From 1,000 on it keeps every tenth, from 10,000 every hundredth, and always the last.
    """
    for place, row in enumerate(rows, 1):
        if place < 1000 or place % 10 ** (len(str(place)) - 3) == 0:
            yield place, row
    yield place, row  # It may come twice, so the caller keeps them by their places.


def _bar(place: int, row: Row, columns: Columns, labels: captions.BarLabels) -> CardLine:
    """Make a row's bar: of the change for movers, and else of the value beside any earlier one."""
    now = columns.cell(row, columns.value_at) or NULL
    bar = CardLine(labels.of(row), now, _position(row[columns.value_at]), rank=place)
    if not columns.previous_at:
        return bar
    before = columns.cell(row, columns.previous_at)
    changes = (at for at, role in enumerate(columns.roles) if role in (Role.CHANGE, Role.GROWTH))
    change = ", ".join(filter(None, (columns.cell(row, at) for at in changes)))
    if columns.question.movers and columns.has_bars:
        text = f"{change or NULL} ({before or NULL} → {now})"
        return bar._replace(text=text, value=_position(row[columns.change_at]))
    if not before:
        return bar
    text = f"{now}, from {before}" + (f" ({change})" if change else "")
    return bar._replace(text=text, beside=_position(row[columns.previous_at]))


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


def of_comparison(comparison: ComparisonResult) -> Document:
    """Chart the true ranking and each wrong one, as the page's cards have them."""
    question, rankings = comparison.question, ranking_cards(comparison)
    budgets = {str(verdict.strategy): verdict.keep for verdict in comparison.verdicts}
    panels = []
    for card in rankings.cards:
        title = f"{card.title}: wrong" if card.kind == "wrong" else card.title
        if budget := budgets.get(card.title):
            title += f" at a budget of {budget:,}"
        bars = [_judged_bar(place, line) for place, line in enumerate(card.lines, 1)]
        panels.append(Card(title, lines=bars))
    cards = rankings._replace(
        cards=panels if comparison.exact else [],
        names=[captions.value_name(question)],
        sides=["counted", "true value"],
    )
    return Document(
        captions.title(question),
        verdicts.header(comparison, for_file=True),
        [[cards], tradeoff.section(comparison)],
        verdicts.account(comparison),
    )


def _judged_bar(place: int, line: CardLine) -> CardLine:
    """Make the bar for a key of a strategy's ranking, with what is wrong about it."""
    remark = f"{line.fault}, really {line.true_text}" if line.true_text else line.fault
    return line._replace(
        text=f"{line.text}  {remark}".strip(),
        value=_position(line.value),
        rank=place,
        beside=_position(line.beside),
    )
