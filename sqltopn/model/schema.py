"""What each kind of file means, as data."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache

from sqltopn.runtime.sql import unique_names


class Kind(StrEnum):
    ORDERS = "orders"
    WORDS = "words"
    TABLE = "table"
    TEXT = "text"
    LINES = "lines"


class Unit(StrEnum):
    """What is counted in a file: the rows of a table, or the words or lines of plain text."""

    ROW = "row"
    WORD = "word"
    LINE = "line"


@dataclass(frozen=True)
class Schema:
    """With no `columns`, the files' headers name them, and their values give them types."""

    kind: Kind
    columns: tuple[str, ...] = ()
    # Other names that a header may give the columns, as `loose` spells them.
    translations: Mapping[str, str] = field(default_factory=dict)
    # What is ranked by default. A row without it is a bad row.
    key: str | None = None
    # The one column of numbers. All others are text.
    number: str | None = None
    # Whether each row is a key and its count, so that the default question adds up `number`.
    is_list: bool = False
    unit: Unit = Unit.ROW

    @property
    def is_plain_text(self) -> bool:
        """If so, there are no headers, and each key is just what the format makes it."""
        return self.unit is not Unit.ROW

    @property
    def rows_have_digits(self) -> bool:
        """As orders do, in their ids if nowhere else."""
        return bool(self.key and self.number) and not self.is_list

    @property
    def spellings(self) -> dict[str, str]:
        return {name: name for name in self.columns} | dict(self.translations)

    @property
    def required(self) -> list[str]:
        """The columns that every row must fill."""
        return [name for name in (self.key, self.number if self.is_list else None) if name]

    def column_called(self, name: str) -> str:
        return self.spellings.get(loose(name), name)

    def named_by(self, cells: Sequence[str]) -> list[str] | None:
        """If the cells name every column: those columns, with "" for any other cells."""
        if not self.columns or len(cells) < len(self.columns) or any(map(str.isdigit, cells)):
            return None
        spellings = self.spellings
        names = [spellings.get(loose(cell), "") for cell in cells]
        return names if sorted(filter(None, names)) == sorted(self.columns) else None


ORDERS = Schema(
    Kind.ORDERS,
    columns=("orderid", "userid", "payment", "productid"),
    translations={
        "订单id": "orderid",
        "用户id": "userid",
        "金额": "payment",
        "商品id": "productid",
    },
    key="productid",
    number="payment",
)
WORDS = Schema(Kind.WORDS, columns=("word", "count"), key="word", number="count", is_list=True)
TABLE = Schema(Kind.TABLE)
TEXT = Schema(Kind.TEXT, columns=("word",), key="word", unit=Unit.WORD)
LINES = Schema(Kind.LINES, columns=("line",), key="line", unit=Unit.LINE)
SCHEMAS = {schema.kind: schema for schema in (ORDERS, WORDS, TABLE, TEXT, LINES)}


def loose(name: str) -> str:
    """A column name without its case, spaces and underscores."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFC", name)).lower()


def tidy_names(cells: Sequence[str]) -> tuple[str, ...]:
    """Distinct names that SQL and terminals can show. A column with none is called by position."""
    return _tidy_names(tuple(cells))


@lru_cache(maxsize=16)  # Thousands of files may have one header.
def _tidy_names(cells: tuple[str, ...]) -> tuple[str, ...]:
    visible = ("".join(c if c.isprintable() else " " for c in cell) for cell in cells)
    names = (" ".join(unicodedata.normalize("NFC", name).split()) for name in visible)
    return tuple(unique_names(name or f"c{position}" for position, name in enumerate(names, 1)))
