"""A ranking for people, with bars and a footer, or in the layout of the original Hadoop jobs."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain

from sqltopn.model.options import Kind
from sqltopn.model.question import Measure, Question
from sqltopn.model.results import EXACT, Number, Ranking, Relation, Row, plain_number, plural
from sqltopn.output.destination import Destination, send, send_text
from sqltopn.output.formats import Format, TextWriter, batches
from sqltopn.output.grid import GAP, Grid
from sqltopn.output.text import CYAN, DIM, Screen
from sqltopn.runtime.sql import identifier

_LONGEST_BAR, _SHORTEST_BAR = 30, 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_AVERAGE_PLACES = 4


def send_ranking(
    ranking: Ranking, destination: Destination, label: str = "", relation: Relation | None = None
) -> list[str]:
    """`relation` may add columns to the ranking's own. `label` is one more line of the footer."""
    relation = relation or ranking.relation
    if destination.format is Format.TABLE:
        chunks = _table(ranking, relation, destination.screen, label)
    elif destination.format is Format.HADOOP:
        chunks = _hadoop(ranking)
    else:
        return send(relation, destination, plain_quotes=ranking.kind is Kind.WORDS)
    send_text(relation.engine, chunks, destination)
    return []


def _hadoop(ranking: Ranking) -> Iterator[str]:
    question, relation = ranking.question, ranking.relation
    *keys, value = map(identifier, question.columns[1 : len(question.keys) + 2])
    words = ranking.kind is Kind.WORDS
    columns = ", ".join([value, *keys] if words else [*keys, value])
    rows = Relation(relation.engine, f"SELECT {columns} FROM (\n{relation.sql}\n)")
    title = "" if words else f"热销商品排行Top{question.n}\t\n商品ID\t销售数量\n"
    return chain([title], TextWriter(rows).chunks(Format.HADOOP))


def show_value(question: Question, value: Number | None) -> str | None:
    if value is None:
        return None
    if question.measure is Measure.AVG and value:
        # Keep four significant digits of a small average, and four places of any other.
        places = max(_AVERAGE_PLACES, _AVERAGE_PLACES - 1 - Decimal(value).adjusted())
        value = Decimal(format(value, f".{places}f"))
    return plain_number(value, ",")


def _percent(fraction: float) -> str:
    text = f"{fraction:.1%}"
    # Rounding must not make a part look like nothing, or like everything.
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < fraction < 1 else text


def _table(ranking: Ranking, relation: Relation, screen: Screen, label: str) -> Iterator[str]:
    question, names = ranking.question, list(relation.types())
    value_at = len(question.keys) + 1
    grid = Grid(names, [not 0 < at < value_at for at in range(len(names))], screen)
    value = identifier(names[value_at])
    (largest,) = relation.engine.row(f"SELECT max(abs({value})) FROM (\n{relation.sql}\n)")

    def cells(row: Row) -> Sequence[str | None]:
        measures = (
            _percent(cell) if isinstance(cell, float) else show_value(question, cell)
            for cell in row[value_at:]
        )
        return [str(row[0]), *row[1:value_at], *measures]

    started = False
    for batch in batches(relation, "*"):
        texts = list(map(cells, batch))
        grid.measure(texts, reserve=len(GAP) + _SHORTEST_BAR)
        room = min(_LONGEST_BAR, (screen.width or 10**6) - grid.width - len(GAP))
        lines = [] if started else list(grid.heading())
        for row, text in zip(batch, texts, strict=True):
            bar = screen.paint(_bar(row[value_at], largest, room), CYAN)
            lines.append((grid.line(text) + GAP + bar).rstrip())
        yield "\n".join(lines) + "\n"
        started = True
    footer = [line for line in (*_footer(ranking), label) if line]
    lines = [
        *([] if started else grid.heading()),
        "",
        *(screen.paint(line, DIM) for line in footer),
    ]
    yield "\n".join(lines) + "\n"


def _bar(value: Number | None, largest: Number | None, room: int) -> str:
    if not value or not largest or room < 1:
        return ""
    full, eighths = divmod(max(1, round(abs(float(value) / float(largest)) * room * 8)), 8)
    return "░" * max(full, 1) if value < 0 else "█" * full + _EIGHTHS[eighths].strip()


def _footer(ranking: Ranking) -> Iterator[str]:
    question = ranking.question
    read = f"{plural(ranking.rows_read, 'row')} read from {plural(ranking.files, 'file')}"
    yield read + ("." if question.where is None else f"; {ranking.rows_matched:,} match --where.")
    leaders = f"the {'bottom' if question.bottom else 'top'} {question.n:,}"
    leaders += " of each group" if question.per else ""
    if ranking.total is not None:
        total = ranking.total
        outside = EXACT.subtract(total, ranking.shown or 0)
        share = (
            f" ({_percent(float(outside) / float(total))})" if 0 <= outside <= total != 0 else ""
        )
        part = f"{plain_number(outside, ',')} of {plain_number(total, ',')}"
        yield f"Outside {leaders}: {part}{share}."
    elif ranking.rows_shown:
        outside_rows = ranking.rows_matched - ranking.rows_shown
        share = _percent(outside_rows / ranking.rows_matched)
        part = f"{outside_rows:,} of {plural(ranking.rows_matched, 'row')}"
        yield f"Outside {leaders}: {part} ({share})."
    if question.measure is Measure.AVG and ranking.rows_shown:
        yield "Averages are rounded here; other formats give more places."
