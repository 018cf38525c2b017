"""A ranking for people: its numbers, bars and footer."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from sqltopn.model.numbers import EXACT, Number, percent, plain_number, plural
from sqltopn.model.results import Ranking
from sqltopn.output.grid import GAP, Grid
from sqltopn.output.text import CYAN, DIM, Screen
from sqltopn.runtime.engine import Row
from sqltopn.runtime.sql import identifier

_LONGEST_BAR, _SHORTEST_BAR = 30, 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_AVERAGE_PLACES = 4


def show_value(value: Number | float | None, is_rounded: bool) -> str | None:
    if value is None:
        return None
    if isinstance(value, float):
        return f"{value:,}"
    if is_rounded and value:
        # Keep four significant digits of a small average, and four places of any other.
        places = max(_AVERAGE_PLACES, _AVERAGE_PLACES - 1 - Decimal(value).adjusted())
        value = Decimal(format(value, f".{places}f"))
    return plain_number(value, ",")


def ranking_chunks(ranking: Ranking, screen: Screen) -> Iterator[str]:
    relation, value_at = ranking.relation, len(ranking.question.keys) + 1
    names = list(relation.types())
    grid = Grid(names, [not 0 < at < value_at for at in range(len(names))], screen)
    ((largest,),) = relation.select(f"max(abs({identifier(names[value_at])}))").rows()

    shares = (1, 2) if ranking.question.share else ()

    def cells(row: Row) -> Sequence[str | None]:
        measures = (
            percent(cell)
            if at in shares and cell is not None
            else show_value(cell, ranking.is_rounded)
            for at, cell in enumerate(row[value_at:])
        )
        return [str(row[0]), *row[1:value_at], *measures]

    def bar(row: Row) -> str:
        room = min(_LONGEST_BAR, (screen.width or 10**6) - grid.width - len(GAP))
        return GAP + screen.paint(_bar(row[value_at], largest, room), CYAN)

    yield from grid.chunks(relation.batches(), cells, bar, reserve=len(GAP) + _SHORTEST_BAR)
    yield "\n" + "".join(screen.paint(line, DIM) + "\n" for line in _footer(ranking))


def _bar(value: Number | None, largest: Number | None, room: int) -> str:
    if not value or not largest or room < 1:
        return ""
    full, eighths = divmod(max(1, round(abs(float(value) / float(largest)) * room * 8)), 8)
    return "░" * max(full, 1) if value < 0 else "█" * full + _EIGHTHS[eighths].strip()


def _footer(ranking: Ranking) -> Iterator[str]:
    question, whole, shown = ranking.question, ranking.whole, ranking.shown
    read = f"{plural(whole.rows, 'row')} read from {plural(ranking.files, 'file')}"
    yield read + ("." if question.where is None else f"; {whole.matched:,} match --where.")
    leaders = f"the {'bottom' if question.bottom else 'top'} {question.n:,}"
    leaders += " of each group" if question.per else ""
    if (total := whole.total) is not None:
        outside = EXACT.subtract(total, shown.total or 0)
        is_part = 0 <= outside <= total != 0
        share = f" ({percent(float(outside) / float(total))})" if is_part else ""
        part = f"{plain_number(outside, ',')} of {plain_number(total, ',')}"
        yield f"Outside {leaders}: {part}{share}."
    elif shown.rows:
        outside_rows = whole.matched - shown.rows
        part = f"{outside_rows:,} of {plural(whole.matched, 'row')}"
        yield f"Outside {leaders}: {part} ({percent(outside_rows / whole.matched)})."
    if ranking.is_rounded and shown.rows:
        yield "Averages are rounded here; other formats give more places."
    if ranking.caveat:
        yield ranking.caveat
