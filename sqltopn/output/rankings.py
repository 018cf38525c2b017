"""A ranking in a terminal: its table, bars and footer."""

import textwrap
from collections.abc import Iterator

from sqltopn.model.numbers import Number
from sqltopn.model.results import Ranking, Role
from sqltopn.output.captions import footer
from sqltopn.output.columns import for_people
from sqltopn.output.grid import GAP, Grid
from sqltopn.output.text import CYAN, DIM, Screen, block_bar
from sqltopn.runtime.engine import Row
from sqltopn.runtime.sql import identifier

_LONGEST_BAR, _SHORTEST_BAR = 30, 8


def ranking_chunks(ranking: Ranking, screen: Screen) -> Iterator[str]:
    ranking, columns = for_people(ranking)
    relation, numeric = ranking.relation, [role is not Role.TEXT for role in columns.roles]
    short = {at: "was" for at, role in enumerate(columns.roles) if role is Role.EARLIER_RANK}
    grid = Grid(columns.names, numeric, screen, short)
    largest = None
    if columns.has_bars:
        ranked = identifier(columns.names[columns.ranked_at])
        ((largest,),) = relation.select(f"max(abs({ranked}))").rows()

    def bars(rows: list[Row]) -> Iterator[str]:
        room = min(_LONGEST_BAR, (screen.width or 10**6) - grid.width - len(GAP))
        values = [row[columns.ranked_at] for row in rows]
        drawn = {
            value: GAP + screen.paint(_bar(value, largest, room), CYAN) for value in set(values)
        }
        return map(drawn.__getitem__, values)

    yield from grid.chunks(relation.batches(), columns.texts, bars, len(GAP) + _SHORTEST_BAR)
    texts = [*footer(columns), ranking.caveat]
    lines = (line for text in texts for line in textwrap.wrap(text, screen.width or 999))
    yield "\n" + "".join(screen.paint(line, DIM) + "\n" for line in lines)


def _bar(value: Number | None, largest: Number | None, room: int) -> str:
    if not value or not largest or room < _SHORTEST_BAR // 2:
        return ""
    eighths = max(1, round(abs(float(value) / float(largest)) * room * 8))
    return "░" * max(eighths // 8, 1) if value < 0 else block_bar(eighths)
