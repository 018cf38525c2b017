"""A ranking's columns, and how people are shown their cells."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any, NamedTuple, Self

from sqltopn.model.numbers import percent, places_in, plain_number, rounded
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking, RankingFacts, Role
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import has_fractions

_AVERAGE_PLACES, _MOST_PLACES = 4, 38
_AMOUNTS = (Role.NUMBER, Role.AVERAGE, Role.CHANGE)


def show_cell(cell: Any, role: Role, places: int | None) -> str | None:
    """`places` are those of --round."""
    if cell is None:
        return "new" if role is Role.EARLIER_RANK else None
    if role in (Role.TEXT, Role.RANK, Role.EARLIER_RANK):
        return str(cell)
    if role is Role.SHARE:
        return percent(cell)
    if role is Role.CHANGE and cell:
        return f"{'▲ +' if cell > 0 else '▼ '}{show_cell(cell, Role.NUMBER, places)}"
    if isinstance(cell, int) or not math.isfinite(cell):
        return f"{cell:,}"
    if places is not None:
        return f"{rounded(cell, places):,f}"
    if role is Role.AVERAGE and cell:
        cell = rounded(cell, _readable_places(cell))
    return f"{cell:,}" if isinstance(cell, float) else plain_number(cell, ",")


def _show_column(cells: Sequence[Any], role: Role, places: int | None) -> Sequence[str | None]:
    """Texts and counts are most of a long ranking, and need no look at each cell."""
    types = set(map(type, cells))
    if types == {str}:
        return cells
    if types == {int} and role in (Role.RANK, Role.NUMBER):
        return list(map(format, cells, repeat("," * (role is Role.NUMBER))))
    shown = {cell: show_cell(cell, role, places) for cell in set(cells)}
    return list(map(shown.get, cells))


def _readable_places(number: Decimal | float) -> int:
    """Four significant digits of a small number, and four places of any other."""
    return max(_AVERAGE_PLACES, _AVERAGE_PLACES - 1 - Decimal(number).adjusted())


class Columns(NamedTuple):
    """A column whose `places` are None shows each number with as many as it needs."""

    question: Question
    names: Sequence[str]
    roles: Sequence[Role]
    places: Sequence[int | None]

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        return cls.named(ranking, list(ranking.relation.types()))

    @classmethod
    def named(cls, ranking: RankingFacts, names: Sequence[str]) -> Self:
        bounds = [Role.NUMBER] * (len(names) - len(ranking.roles))  # A job may add them.
        question = ranking.question
        return cls(question, names, [*ranking.roles, *bounds], [question.round] * len(names))

    def with_even_places(self, rows: Iterable[Row], brief: bool = False) -> Self:
        """The same places for a whole column, since only a terminal can pad with spaces.

        If `brief`, every long fraction is rounded as an average is.
        """
        needed = {at: 0 for at, role in enumerate(self.roles) if role in _AMOUNTS}
        for row in rows:
            for at, so_far in needed.items():
                if isinstance(cell := row[at], Decimal | float) and math.isfinite(cell):
                    places = self._places_for(cell, brief or self.roles[at] is Role.AVERAGE)
                    needed[at] = max(so_far, places)
        if previous_at := self.previous_at:  # A value, the earlier one and the change look alike.
            alike = (self.value_at, previous_at, previous_at + 1)
            needed |= dict.fromkeys(alike, max(needed[at] for at in alike))
        even = {at: places for at, places in needed.items() if places <= _MOST_PLACES}
        return self._replace(places=[even.get(at) for at in range(len(self.names))])

    def even_for(self, relation: Relation) -> Self:
        """The same for all of a relation's rows. Whole numbers need no look at them."""
        needs_a_look = any(map(has_fractions, relation.types().values()))
        return self.with_even_places(relation.stream() if needs_a_look else ())

    def _places_for(self, number: Decimal | float, is_rounded: bool) -> int:
        if self.question.round is not None:
            return self.question.round
        if isinstance(number, float) and "e" in repr(number):  # It reads best with its exponent.
            return _MOST_PLACES + 1
        places = places_in(number)
        if is_rounded:
            places = min(places, _readable_places(number))
        # Money that is stored with cents keeps both of their places.
        return 2 if places == 1 and len(str(number).partition(".")[2]) > 1 else places

    @property
    def value_at(self) -> int:
        return len(self.question.keys) + 1

    @property
    def ranked_at(self) -> int:
        return self.roles.index(Role.CHANGE) if self.question.movers else self.value_at

    @property
    def previous_at(self) -> int | None:
        return self.roles.index(Role.CHANGE) - 1 if self.question.against else None

    @property
    def has_bars(self) -> bool:
        """A date has no length."""
        return self.roles[self.value_at] is not Role.TEXT

    @property
    def barred(self) -> list[int]:
        """The ranked column and, beside a value, the earlier one."""
        earlier = [self.previous_at] if self.previous_at and not self.question.movers else []
        return [self.ranked_at, *earlier] if self.has_bars else []

    def group(self, row: Row) -> Row:
        return row[1 : len(self.question.per) + 1]

    def key(self, row: Row) -> Row:
        return row[len(self.question.per) + 1 : self.value_at]

    def cell(self, row: Row, at: int) -> str | None:
        return show_cell(row[at], self.roles[at], self.places[at])

    def texts(self, rows: Sequence[Row]) -> list[Sequence[str | None]]:
        """The cells of each column."""
        shown = list(map(_show_column, zip(*rows, strict=True), self.roles, self.places))
        if self.question.against:  # A key with too few rows for a rank was there all the same.
            ranks = zip(rows, shown[-1], strict=True)
            shown[-1] = ["-" if row[-3] and not row[-1] else rank for row, rank in ranks]
        return shown
