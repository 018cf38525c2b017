"""Describe how files store their columns, and spell equal values alike where files differ."""

import datetime
import re
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from sqltopn.runtime.sql import case, has_places, is_numeric

FLOATING = "FLOAT", "DOUBLE"
MOMENT = "TIMESTAMP WITH TIME ZONE"


class Category(StrEnum):
    """What a value is, whatever its exact type or spelling."""

    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    BOOLEAN = auto()
    LIST = auto()
    OTHER = auto()


_CATEGORY_OF_PYTHON_TYPE = {
    float: Category.NUMBER,
    int: Category.NUMBER,
    datetime.date: Category.DATE,
    datetime.datetime: Category.DATE,
    bool: Category.BOOLEAN,
    list: Category.LIST,
}
_POINT_ZERO = re.compile(r"-?[0-9]+\.0+")


class Storage(NamedTuple):
    """How a file stores one column. With no `sql_type`, its cells are read as text."""

    sql_type: str = ""
    # The categories that the format itself gives to any of the cells, and their decimal mark.
    categories: frozenset[Category] = frozenset()
    mark: str = "."
    # The possible answers to whether it writes whole numbers as 7.0 throughout. If its first
    # cells are all empty, both are possible.
    point_zero: frozenset[bool] = frozenset([False])
    # The time zone that gives its timestamps their clock times.
    zone: str = "UTC"
    # Why it cannot be read right, if so.
    unreadable: str = ""
    # Whether a cell may hold several values side by side, so that 80,443 is no number.
    joins_values: bool = False

    @staticmethod
    def of_type(sql_type: str, zone: str = "UTC") -> "Storage":
        """Describe a column that its file stores with a type, as Parquet does."""
        point_zero = frozenset([has_places(sql_type)])
        return Storage(sql_type, frozenset([category_of(sql_type)]), ".", point_zero, zone)

    @staticmethod
    def of_texts(first_cells: Sequence[str]) -> "Storage":
        """Describe a column of text, from its first cells."""
        if not any(first_cells):
            return Storage(point_zero=frozenset([True, False] if first_cells else []))
        is_float = all(map(_POINT_ZERO.fullmatch, filter(None, first_cells)))
        return Storage(point_zero=frozenset([is_float]))


class Holder(NamedTuple):
    """A file, or the name of a folder, that has some column."""

    file: str
    format: str
    storage: Storage


def spelled_as(holders: Sequence[Holder]) -> Category | None:
    """Tell what some file stores a column as, if other cells may spell equal values otherwise."""
    storages = {holder.storage for holder in holders}
    is_typed = all(storage.sql_type for storage in storages)
    if is_typed and len({storage.categories for storage in storages}) < 2:
        return None
    stored = {category for storage in storages for category in storage.categories}
    if Category.DATE in stored:
        return Category.DATE
    # Within one workbook, 1.10 was typed as text in order to differ from 1.1.
    if is_typed or len({holder.format for holder in holders}) > 1:
        return next((c for c in (Category.BOOLEAN, Category.NUMBER) if c in stored), None)
    return None


def is_temporal(sql_type: str) -> bool:
    """Tell whether the type is a date or any sort of timestamp."""
    return re.fullmatch(r"DATE|TIMESTAMP[A-Z_ ]*", sql_type) is not None


@cache
def category_of(sql_type: str) -> Category:
    if is_numeric(sql_type):
        return Category.NUMBER
    if is_temporal(sql_type):
        return Category.DATE
    others = {"VARCHAR": Category.TEXT, "BOOLEAN": Category.BOOLEAN}
    return Category.LIST if sql_type.endswith("]") else others.get(sql_type, Category.OTHER)


def categories_of(python_types: Iterable[type]) -> frozenset[Category]:
    """Return the categories of cells that a reader gave as Python values. Text has none."""
    return frozenset(
        _CATEGORY_OF_PYTHON_TYPE[kind]
        for kind in set(python_types)
        if kind in _CATEGORY_OF_PYTHON_TYPE
    )


def text_without_nan(text: str) -> str:
    """Return SQL that makes NULL of the text of a stored NaN, which is missing in a question."""
    return f"if({text} IN ('nan', '-nan'), NULL, {text})"


def in_one_spelling(text: str, category: Category) -> str:
    """Return SQL that gives equal values of a category one text, and leaves other texts.

    Each format spells values in its own way. 7.50 becomes 7.5, True becomes true, and
    2026-01-31T00:00:00.000 becomes 2026-01-31.
    """
    if category is Category.NUMBER:
        zeros = r"^(-?(?:0|[1-9][0-9]*))(?:\.0*|(\.[0-9]*[1-9])0+)$"
        return rf"regexp_replace({text}, '{zeros}', '\1\2')"
    if category is Category.BOOLEAN:
        return f"if(lower({text}) IN ('true', 'false'), lower({text}), {text})"
    iso = "[0-9]{4}-[-0-9]{5}[T ][0-9:.]+"
    moment = "CAST(TRY_CAST(iso AS TIMESTAMP_NS) AS VARCHAR)"
    in_utc = "CAST(timezone('UTC', TRY_CAST(iso AS TIMESTAMPTZ)) AS VARCHAR) || '+00'"
    spellings = {
        f"regexp_full_match(iso, '{iso}')": f"regexp_replace({moment}, ' 00:00:00$', '')",
        f"regexp_full_match(iso, '{iso}(Z|[-+][0-9:]+)')": in_utc,
    }
    # A lambda names the text, whose SQL is long, so that it is computed only once.
    return f"list_transform([{text}], lambda iso: coalesce({case(spellings)}, iso))[1]"


def as_text(cell: str, own_type: str, all_types: Collection[str]) -> str:
    """Return SQL for a stored value as text.

    `all_types` are those in which the files store the column. Equal values get equal texts
    whichever of them their file has: the double 7.0 is "7" if another file has integers.
    """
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
    if differ and all(map(is_temporal, all_types)) and own_type in ("DATE", MOMENT):
        moment = f"timezone('UTC', {cell})" if own_type == MOMENT else f"CAST({cell} AS TIMESTAMP)"
        return f"CAST({moment} AS VARCHAR)"
    return text
