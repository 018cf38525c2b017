"""Choose questions that are worth asking of a table, and that will not stop."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from sqltopn.model.look import ColumnLook
from sqltopn.model.schema import Schema
from sqltopn.runtime.sql import identifier, in_expression

# Names of columns, in words. The first that any column has is the best to add up.
_AMOUNTS = (
    "revenue|sales|amount|total|payment|paid|spend|profit|金额|umsatz|betrag",
    "quantity|qty|units|count|clicks|views|bytes|size|数量|menge",
)
_PRICE, _QUANTITY = "price|单价|preis", "quantity|qty|units|数量|menge"
_LABELS = (
    r"\w*(user|order|[gup])id|id|no|nr|number|index|code|key|sku|zip|postcode|status|port|phone|rank"
    "|year|quarter|month|week|day|hour|date|time|timestamp|ts|at"
)
_NOT_ADDED = f"{_PRICE}|rate|ratio|percent|pct|share|age|score|rating|lat|latitude|lon|longitude"
_THINGS = "name|product|item|description|title|path|url|page"
_OTHER_SUBJECTS = "category|customer|client|user"
# The longest period of which a range of so many days holds a few.
_PERIODS = {730: "year", 45: "month", 14: "week", 1: "day"}
_FEW_GROUPS, _MOST_SUGGESTIONS, _IN_A_GROUP = 30, 3, 3
_LARGEST_SUM = 10**18


class Idea(NamedTuple):
    """A question to suggest, as the keywords that ask it, and what it is for."""

    purpose: str
    options: dict[str, str | int]


def ideas_for(schema: Schema, columns: Sequence[ColumnLook], rows: int) -> list[Idea]:
    """Choose a few questions about the table, by the names and figures of its columns."""
    # A note may tell of something that would stop a question.
    clean = [column for column in columns if (column.distinct or 0) > 1 and not column.note]
    keys = _keys(clean, rows) or list(clean)
    keys.sort(key=lambda column: column.name != schema.key)
    if not keys:
        return []
    if schema.is_plain_text or schema.is_list:
        ideas = [Idea(f"The commonest {schema.key}s", {})]
        return [*ideas, Idea("The same, with their shares of the total", {"share": True})]
    return list(_ideas(keys, clean))[:_MOST_SUGGESTIONS]


def _ideas(keys: Sequence[ColumnLook], clean: Sequence[ColumnLook]) -> Iterator[Idea]:
    """Yield questions, the best first: count the best key, add something up, and group that."""
    key = keys[0]
    # To count a column whose every value stands once would give nothing but ties.
    recurring = [column for column in keys if column.top[0].rows > 1]
    others = [column for column in recurring if column is not key]
    by: dict[str, str | int] = {"by": key.name}
    if key in recurring:
        yield Idea(f"The commonest values of {key.name}", by)
    if measure := _measure([column for column in clean if column is not key]):
        by = by | measure.options
        subject = "The same" if key in recurring else f"The top values of {key.name}"
        yield Idea(f"{subject}, by {measure.purpose}", by)
    with_few = [(c.name, c.name) for c in others if (c.distinct or 0) <= _FEW_GROUPS]
    if (measure or key in recurring) and (groupings := [*_periods(clean, key), *with_few]):
        name, term = groupings[0]
        yield Idea(f"The top {_IN_A_GROUP} for each {name}", by | {"per": term, "n": _IN_A_GROUP})
    for other in others:
        yield Idea(f"The commonest values of {other.name}", {"by": other.name})


def _keys(columns: Sequence[ColumnLook], rows: int) -> list[ColumnLook]:
    """List the columns to rank by. The best name things that recur, and are mostly filled."""

    def merit(column: ColumnLook) -> tuple[bool, ...]:
        distinct, filled = column.distinct or 0, rows - (column.missing or 0)
        return (
            distinct < filled,
            2 * filled > rows,
            column.type == "text",
            2 * distinct <= filled,
            _is_called(column, _THINGS),
            _is_called(column, _OTHER_SUBJECTS),
            not column.notation,
            distinct > 3,
        )

    labels = [c for c in columns if c.type == "text" or (c.type == "number" and _is_label(c))]
    return sorted(labels, key=merit, reverse=True)


def _measure(columns: Sequence[ColumnLook]) -> Idea | None:
    """Choose what to add up: money before quantities, and else what to average."""
    numbers = [
        column
        for column in columns
        if column.type == "number"
        and not _is_label(column)
        and -_LARGEST_SUM < column.min <= column.max < _LARGEST_SUM
    ]

    def called(names: str) -> list[str]:
        return [column.name for column in numbers if _is_called(column, names)]

    money, counts = map(called, _AMOUNTS)
    prices, quantities = called(_PRICE), called(_QUANTITY)
    if not money and prices and quantities and prices[0] != quantities[0]:
        product = f"{in_expression(quantities[0])}*{in_expression(prices[0])}"
        return Idea("revenue", {"sum": f"{product} as revenue"})
    averaged = called(_NOT_ADDED)
    if added := [name for name in (*money, *counts, *called(".*")) if name not in averaged]:
        return Idea(f"total {added[0]}", {"sum": added[0]})
    return Idea(f"average {averaged[0]}", {"avg": averaged[0]}) if averaged else None


def _periods(columns: Sequence[ColumnLook], key: ColumnLook) -> Iterator[tuple[str, str]]:
    """Yield the periods that divide each column of dates, as a name and a term for --per."""
    for column in columns:
        if column is not key and isinstance(column.min, date) and isinstance(column.max, date):
            days = column.max.toordinal() - column.min.toordinal()
            # What follows an `as` would be taken for a name.
            name = identifier(column.name) if " as " in column.name.lower() else column.name
            periods = (period for least, period in _PERIODS.items() if days >= least)
            yield from ((period, f"{name}:{period}") for period in periods)


def _is_label(column: ColumnLook) -> bool:
    """Tell whether a column's numbers are ids, times or the like, which are not added up."""
    if _is_called(column, "|".join(_AMOUNTS)) and not _is_called(column, "id|code"):
        return False
    is_far_from_zero = column.min >= 1000 and 2 * column.min > column.max
    counts_rows = column.max - column.min + 1 == column.distinct and column.top[0].rows == 1
    is_whole = column.notation == "whole numbers"
    return _is_called(column, _LABELS) or (is_whole and (is_far_from_zero or counts_rows))


def _is_called(column: ColumnLook, names: str) -> bool:
    """Tell whether a word of its name, be that unit_price or UnitPrice, is one of the `names`."""
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z0-9])", column.name)
    return any(re.fullmatch(names, word.lower()) for word in words)
