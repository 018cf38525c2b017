"""A ranking for people: its numbers, bars and footer."""

import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from sqltopn.model.numbers import EXACT, Number, percent, plain_number, plural, rounded
from sqltopn.model.results import Ranking, Role
from sqltopn.output.grid import GAP, Grid
from sqltopn.output.text import CYAN, DIM, Screen
from sqltopn.runtime.engine import Row
from sqltopn.runtime.sql import identifier

_LONGEST_BAR, _SHORTEST_BAR = 30, 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_AVERAGE_PLACES = 4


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
    if places is not None:
        return f"{rounded(cell, places):,f}" if isinstance(cell, Decimal | float) else f"{cell:,}"
    if role is Role.AVERAGE and cell:
        # Keep four significant digits of a small average, and four places of any other.
        cell = rounded(cell, max(_AVERAGE_PLACES, _AVERAGE_PLACES - 1 - Decimal(cell).adjusted()))
    return f"{cell:,}" if isinstance(cell, float) else plain_number(cell, ",")


def ranking_chunks(ranking: Ranking, screen: Screen) -> Iterator[str]:
    relation, roles, question = ranking.relation, list(ranking.roles), ranking.question
    names = list(relation.types())
    ranked_at = roles.index(Role.CHANGE) if question.movers else len(question.keys) + 1
    roles += [Role.NUMBER] * (len(names) - len(roles))  # A job may add its bounds.
    grid = Grid(names, [role is not Role.TEXT for role in roles], screen)
    largest = None
    if roles[ranked_at] is not Role.TEXT:
        ((largest,),) = relation.select(f"max(abs({identifier(names[ranked_at])}))").rows()

    def cells(row: Row) -> Sequence[str | None]:
        shown = [show_cell(c, role, question.round) for c, role in zip(row, roles, strict=True)]
        # A key with too few rows for a rank was there all the same.
        return [*shown[:-1], "-"] if question.against and row[-3] and not row[-1] else shown

    def bar(row: Row) -> str:
        room = min(_LONGEST_BAR, (screen.width or 10**6) - grid.width - len(GAP))
        return GAP + screen.paint(_bar(row[ranked_at], largest, room), CYAN)

    yield from grid.chunks(relation.batches(), cells, bar, reserve=len(GAP) + _SHORTEST_BAR)
    lines = (line for text in _footer(ranking) for line in textwrap.wrap(text, screen.width or 999))
    yield "\n" + "".join(screen.paint(line, DIM) + "\n" for line in lines)


def _bar(value: Number | None, largest: Number | None, room: int) -> str:
    if not value or not largest or room < _SHORTEST_BAR // 2:
        return ""
    full, eighths = divmod(max(1, round(abs(float(value) / float(largest)) * room * 8)), 8)
    return "░" * max(full, 1) if value < 0 else "█" * full + _EIGHTHS[eighths].strip()


def _footer(ranking: Ranking) -> Iterator[str]:
    question, whole, earlier = ranking.question, ranking.whole, ranking.earlier
    read = f"{plural(whole.rows, 'row')} read from {plural(ranking.files, 'file')}"
    read += f", against {plural(earlier.rows, 'earlier row')}" if earlier else ""
    matches = f"{whole.matched:,}" + (f" and {earlier.matched:,}" if earlier else "")
    yield read + (f"; {matches} match --where." if question.conditions else ".")
    yield from _coverage(ranking)
    if Role.AVERAGE in ranking.roles and ranking.shown.records:
        yield "Averages are rounded here; --round sets the places."
    if ranking.caveat:
        yield ranking.caveat


def _coverage(ranking: Ranking) -> Iterator[str]:
    """How the ranked keys stand to all keys, where that has a meaning."""
    question, whole, shown = ranking.question, ranking.whole, ranking.shown

    def amount(number: Number | None, role: Role = Role.NUMBER) -> str | None:
        return show_cell(number or 0, role, question.round if question.of else None)

    leaders = f"the {'bottom' if question.bottom else 'top'} {question.limit:,}"
    leaders += " of each group" if question.per else ""
    outside_records = whole.records - shown.records
    if ranking.earlier:
        change = amount(EXACT.subtract(whole.total or 0, ranking.earlier.total or 0), Role.CHANGE)
        yield f"All keys: {amount(whole.total)}, from {amount(ranking.earlier.total)} ({change})."
    elif (total := whole.total) is not None:
        outside = EXACT.subtract(total, shown.total or 0)
        if not outside_records:
            yield f"Total: {amount(total)}."
        elif question.n != "all" and 0 < outside <= total:
            share = percent(float(outside) / float(total))
            yield f"Outside {leaders}: {amount(outside)} of {amount(total)} ({share})."
        else:  # With negative values, a part can be larger than the whole.
            subtotal = amount(shown.total)
            yield f"The keys shown add up to {subtotal}, and all keys to {amount(total)}."
    elif shown.records and outside_records > 0:
        part = (
            f"{outside_records:,} of {plural(whole.records, 'item' if question.split else 'row')}"
        )
        place = "Not shown" if question.n == "all" or question.min_rows else f"Outside {leaders}"
        yield f"{place}: {part} ({percent(outside_records / whole.records)})."
