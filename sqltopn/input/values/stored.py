"""Values that files store with a type, as text. Files may differ in the type of one column."""

import datetime
import re
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from functools import cache

from sqltopn.runtime.sql import is_numeric


class Sort(Enum):
    """What a format knows a column's cells to be, though they are read as text."""

    NUMBER = auto()
    DATE = auto()
    TRUTH = auto()
    LIST = auto()


_SORTS = {
    float: Sort.NUMBER,
    int: Sort.NUMBER,
    datetime.date: Sort.DATE,
    datetime.datetime: Sort.DATE,
    bool: Sort.TRUTH,
    list: Sort.LIST,
}
_POINT_ZERO = re.compile(r"-?[0-9]+\.0+")
_ZONED = "TIMESTAMP WITH TIME ZONE"


def has_places(sql_type: str) -> bool:
    return is_numeric(sql_type) and not re.search(r"INT|,0\)", sql_type)


def float_hint(cells: Sequence[str]) -> frozenset[bool]:
    """Whether a column of text with these cells is written as 7.0 throughout, if they tell."""
    if not any(cells):
        return frozenset([True, False] if cells else [])
    return frozenset([all(map(_POINT_ZERO.fullmatch, filter(None, cells)))])


def is_temporal(sql_type: str) -> bool:
    return re.fullmatch(r"DATE|TIMESTAMP[A-Z_ ]*", sql_type) is not None


@cache
def sort_of(sql_type: str) -> Sort | None:
    if is_numeric(sql_type):
        return Sort.NUMBER
    if is_temporal(sql_type):
        return Sort.DATE
    return Sort.LIST if sql_type.endswith("]") else Sort.TRUTH if sql_type == "BOOLEAN" else None


def sort_of_types(python_types: Iterable[type]) -> Sort | None:
    found = set(python_types)
    return next((sort for kind, sort in _SORTS.items() if kind in found), None)


def in_one_spelling(text: str, sort: Sort) -> str:
    """Each format spells a date or a truth in its own way: 2026-01-31T00:00:00.000, True."""
    if sort is Sort.TRUTH:
        return f"if(lower({text}) IN ('true', 'false'), lower({text}), {text})"
    is_iso = f"regexp_full_match({text}, '[0-9]{{4}}-[-0-9]{{5}}[T ][0-9:.]+')"
    moment = f"CAST(TRY_CAST({text} AS TIMESTAMP_NS) AS VARCHAR)"
    return f"coalesce(if({is_iso}, regexp_replace({moment}, ' 00:00:00$', ''), NULL), {text})"


def as_text(cell: str, own_type: str, all_types: Collection[str]) -> str:
    """Equal values get equal texts, whichever of `all_types` their file has."""
    text, differ = f"CAST({cell} AS VARCHAR)", len(all_types) > 1
    if own_type == "VARCHAR":
        return cell
    if own_type == "BLOB":
        return f"coalesce(try(decode({cell})), {text})"
    if sum(map(is_numeric, all_types)) > 1 and has_places(own_type):
        if own_type.startswith("DECIMAL"):
            return rf"regexp_replace({text}, '\.0*$|(\..*?)0+$', '\1')"
        whole = f"{cell} = trunc({cell}) AND abs({cell}) < 1e38"
        return f"CASE WHEN {whole} THEN CAST(CAST({cell} AS HUGEINT) AS VARCHAR) ELSE {text} END"
    if differ and all(map(is_temporal, all_types)) and own_type in ("DATE", _ZONED):
        moment = f"timezone('UTC', {cell})" if own_type == _ZONED else f"CAST({cell} AS TIMESTAMP)"
        return f"CAST({moment} AS VARCHAR)"
    return text
