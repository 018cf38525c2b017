"""Count the sorts of value in columns, and choose each column's type from that."""

from collections.abc import Iterable, Sequence

from sqltopn.input.values import dates, numbers
from sqltopn.input.values.base import Cell, EmptyType, Evidence, Seen, ValueType
from sqltopn.input.values.text import Cleaning, clean_text
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, literal, render

# The evidence for each file and column.
Findings = dict[tuple[str, str], Evidence]


def take_census(engine: Engine, cells: str, columns: Sequence[str]) -> Findings:
    """`cells` is a SELECT of `file`, and of each column's text under its position as a name."""
    cell = Cell("cell", cleaning=Cleaning.NONE)
    sorts = numbers.sorts(cell) | dates.sorts(cell)
    census = render(
        "read/census",
        cells=cells,
        clean=clean_text("text"),
        sort=case({test: literal(sort) for sort, test in sorts.items()}, "'word'"),
        is_code=numbers.is_code(cell),
        with_point=numbers.plain_digits("cell", "."),
        with_comma=numbers.plain_digits("cell", ","),
    )
    findings: dict[tuple[str, str], dict[str, Seen]] = {}
    for file, position, sort, codes, *facts in engine.rows(census):
        evidence = findings.setdefault((file, columns[int(position)]), {})
        evidence[sort] = Seen(*facts)._replace(file=file)
        if codes:
            evidence["code"] = Seen(codes)
    return dict(findings)


def merged(several: Iterable[Evidence]) -> Evidence:
    total: dict[str, Seen] = {}
    for evidence in several:
        for sort, seen in evidence.items():
            total[sort] = total.get(sort, Seen()) | seen
    return total


def infer_type(column: str, evidence: Evidence, guessed: bool) -> ValueType:
    """A number or a date if all filled cells are; else text."""
    if not evidence:
        return EmptyType(guessed=guessed)
    if set(evidence) <= {"number", "unclear"}:
        number = numbers.NumberType.of(column, evidence, guessed=guessed, inferred=True)
        return number if number.digits + number.scale <= numbers.MOST_DIGITS else ValueType()
    return dates.DateType.of(evidence, guessed) or ValueType()
