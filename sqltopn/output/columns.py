"""Describe a ranking's columns, and spell their cells for people."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from sqltopn.model.numbers import percent, plain_number, rounded
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking, RankingFacts, Role, fraction_of
from sqltopn.output.document import BLANK, DASH
from sqltopn.output.places import places_for
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import case, has_places, identifier, literal, unique_names

_AMOUNTS = (Role.NUMBER, Role.AVERAGE, Role.CHANGE)
_GROWTH = "change %"


def for_people(ranking: Ranking, exact_keys: bool = False) -> tuple[Ranking, "Columns"]:
    """Return the ranking with its change in percent, and its columns with their places.

    Unless a format needs `exact_keys`, the key of an incomplete period says how much it covers.
    """
    ranking = _with_growth(ranking if exact_keys else _with_periods_marked(ranking))
    relation, types = ranking.relation, ranking.relation.types()
    names = list(types)

    def cells(at: int) -> Iterable[Any]:
        """Yield a column's cells, unless its type has no fractions and so needs no places."""
        if has_places(types[name := names[at]]):
            yield from map(itemgetter(0), relation.select(identifier(name)).stream())

    return ranking, columns_of(ranking, names, cells)


def columns_of(
    facts: RankingFacts, names: Sequence[str], cells: Callable[[int], Iterable[Any]]
) -> "Columns":
    """Describe a ranking's columns, each with the places that suit its `cells`.

    The value shares its places with the previous value, the change and the footer's totals.
    """
    bounds = [Role.NUMBER] * (len(names) - len(facts.roles))  # A job may add them.
    columns = Columns(facts, names, [*facts.roles, *bounds], places=[None] * len(names))
    alike = [columns.value_at]
    if columns.previous_at:
        alike += [columns.previous_at, columns.change_at]
    totals = [side.total for side in (facts.whole, facts.earlier) if side]
    shared = _places(chain(*map(cells, alike), totals), columns.roles[alike[0]], facts.question)
    for at, role in enumerate(columns.roles):
        if at in alike:
            columns.places[at] = shared
        elif role in _AMOUNTS:
            columns.places[at] = _places(cells(at), role, facts.question)
    return columns


def _places(cells: Iterable[Any], role: Role, question: Question) -> int | None:
    """Choose a column's places: those of --round, or else those that its cells need."""
    if question.round is None:
        return places_for(cells, are_quotients=role is Role.AVERAGE)
    has_fraction = any(isinstance(cell, Decimal | float) for cell in cells)
    return question.round if has_fraction else 0


def _with_periods_marked(ranking: Ranking) -> Ranking:
    """Add to the key of each incomplete period how much of it the rows cover."""
    if not ranking.period_column:
        return ranking
    key = identifier(ranking.period_column)
    marks = {
        f"upper({key}) = {literal(period.first_key)}": f"{key} || {literal(f' ({period.part})')}"
        for period in ranking.incomplete
        if not period.is_of_earlier_files
    }
    marked = ranking.relation.select(f"* REPLACE ({case(marks, key)} AS {key})")
    return replace(ranking, relation=marked)


def _with_growth(ranking: Ranking) -> Ranking:
    """Add the column "change %" after the change, if that is one of numbers."""
    roles, rows = ranking.roles, ranking.relation
    if Role.CHANGE not in roles or roles[(at := roles.index(Role.CHANGE)) - 1] is Role.TEXT:
        return ranking
    *selected, name = unique_names([*rows.types(), _GROWTH])
    selected = list(map(identifier, selected))
    growth = fraction_of(change=selected[at], previous=selected[at - 1])
    if ranking.growth is not None:  # The rows may be only the first of those that it is for.
        exact = Relation.of_rows(rows.engine, {name: "DOUBLE"}, list(zip(ranking.growth)))
        joined = f"FROM ({rows.sql}) POSITIONAL JOIN ({exact.sql}) WHERE {selected[0]} IS NOT NULL"
        rows, growth = Relation(rows.engine, joined), identifier(name)
    selected.insert(at + 1, f"{growth} AS {identifier(name)}")
    return replace(
        ranking,
        roles=(*roles[: at + 1], Role.GROWTH, *roles[at + 1 :]),
        relation=rows.select(", ".join(selected)),
    )


def show_cell(cell: Any, role: Role, places: int | None) -> str | None:
    """Spell one cell as its column's role asks. A missing one stays None."""
    if cell is None:
        return None
    if role is Role.SHARE:
        return percent(cell)
    if role is Role.GROWTH:
        return _show_growth(cell)
    if role not in _AMOUNTS or not isinstance(cell, int | Decimal | float):
        return str(cell)
    text = _show_amount(cell, places)
    if role is Role.CHANGE and cell and not text.startswith("≈"):
        return f"{'▲ +' if cell > 0 else '▼ '}{text}"
    return text


def _show_amount(number: int | Decimal | float, places: int | None) -> str:
    """Spell a number with commas. One that is only rounded to zero is marked with ≈."""
    if isinstance(number, int) or not math.isfinite(number):
        return f"{number:,}"
    if places is None:
        return f"{number:,}" if isinstance(number, float) else plain_number(number, ",")
    shown = rounded(number, places)
    return f"{shown:,f}" if shown else f"{'≈' if number else ''}{abs(shown):f}"


def _show_growth(fraction: float) -> str:
    """Spell a change in percent, with ≈ where it is only rounded to 0% or to -100%."""
    text = f"{fraction:+,.1%}"
    if text[1:] == "0.0%":
        return "≈0.0%" if fraction else "0.0%"
    return f"≈{text}" if text == "-100.0%" and fraction != -1 else text


def _show_column(cells: Sequence[Any], role: Role, places: int | None) -> Sequence[str | None]:
    """Spell a column's cells. Texts and counts, which are most of them, take a quick path."""
    types = set(map(type, cells))
    if types == {str}:
        return cells
    if types == {int} and role in (Role.RANK, Role.NUMBER):
        return list(map(format, cells, repeat("," if role is Role.NUMBER else "")))
    return [show_cell(cell, role, places) for cell in cells]


class Columns(NamedTuple):
    """A ranking's columns, each with its name, role and decimal places.

    A column whose `places` are None shows each number with as many as it needs. A name that ends in
    `_at` is a position in a row.
    """

    facts: RankingFacts
    names: Sequence[str]
    roles: Sequence[Role]
    places: list[int | None]

    @property
    def question(self) -> Question:
        return self.facts.question

    @property
    def value_at(self) -> int:
        return self.question.layout.value

    @property
    def change_at(self) -> int:
        return self.roles.index(Role.CHANGE)

    @property
    def ranked_at(self) -> int:
        return self.change_at if self.question.movers else self.value_at

    @property
    def previous_at(self) -> int | None:
        return self.change_at - 1 if Role.CHANGE in self.roles else None

    @property
    def has_bars(self) -> bool:
        """Tell whether the values can be drawn as bars, which dates cannot."""
        return self.roles[self.value_at] is not Role.TEXT

    @property
    def barred(self) -> list[int]:
        """List the columns that get bars: the ranked one and, beside a value, the earlier one."""
        earlier = [self.previous_at] if self.previous_at and not self.question.movers else []
        return [self.ranked_at, *earlier] if self.has_bars else []

    def group(self, row: Row) -> Row:
        return row[self.question.layout.per]

    def cell(self, row: Row, at: int) -> str | None:
        return show_cell(row[at], self.roles[at], self.places[at])

    def texts(self, rows: Sequence[Row]) -> list[Sequence[str | None]]:
        """Spell the rows, and return the texts column by column."""
        shown = list(map(_show_column, zip(*rows, strict=True), self.roles, self.places))
        keys = self.question.layout.keys
        shown[keys] = [[key or BLANK for key in column] for column in shown[keys]]
        if previous_at := self.previous_at:
            rank_at = self.roles.index(Role.EARLIER_RANK)
            ranks = zip(rows, shown[rank_at], strict=True)
            shown[rank_at] = [rank or self._if_unranked(row[previous_at]) for row, rank in ranks]
            for at in range(previous_at, rank_at + 1):
                shown[at] = [text or DASH for text in shown[at]]
        return shown

    def _if_unranked(self, previous: Any) -> str:
        """Return "new" for a key with no earlier rank, unless it was just too rare to get one."""
        # With no earlier side, as in a first period, a missing value does not show a new key.
        is_new = self.facts.earlier if previous is None else not previous
        return "new" if is_new else ""
