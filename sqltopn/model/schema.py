"""Define the kinds of file, such as orders and words, and the columns that each has."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqltopn.runtime.sql import unique_names


class Kind(StrEnum):
    """The names of the kinds, as users give them before a path."""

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


class Schema(NamedTuple):
    """The columns of one kind of file, and what is ranked in it by default.

    With no `columns`, the files' headers name them, and their values give them types.
    """

    kind: Kind
    columns: tuple[str, ...] = ()
    # Other names that a header may give the columns, as `loose` spells them.
    translations: Mapping[str, str] = {}
    # What is ranked by default. A row without it is a bad row.
    key: str | None = None
    # The one column of numbers. All others are text.
    number: str | None = None
    # Whether each row is a key and its count, so that the default question adds up `number`.
    is_list: bool = False
    unit: Unit = Unit.ROW

    @property
    def is_plain_text(self) -> bool:
        """Tell whether words or lines are counted. Such files have no header and no types."""
        return self.unit is not Unit.ROW

    @property
    def rows_have_digits(self) -> bool:
        """Tell whether every row of data has a digit, so that a line without one is no row.

        That holds for orders, which have ids and payments.
        """
        return bool(self.key and self.number) and not self.is_list

    @property
    def spellings(self) -> dict[str, str]:
        """Map each `loose` name that a header may use to the column that it means."""
        return {name: name for name in self.columns} | dict(self.translations)

    @property
    def required(self) -> list[str]:
        """List the columns that every row must fill."""
        return [name for name in (self.key, self.number if self.is_list else None) if name]

    def column_called(self, name: str) -> str:
        """Return the kind's column that the name means, or else the name itself."""
        return self.spellings.get(loose(name), name)

    def named_by(self, cells: Sequence[str]) -> list[str] | None:
        """Read the cells as a header, and return the column of each, with "" for an unknown one.

        It returns None unless they name every column of the kind just once.
        """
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
    """Return a column's name without its case, spaces and underscores, for matching it."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFC", name)).lower()


def tidy_names(cells: Sequence[str]) -> tuple[str, ...]:
    """Turn a header's cells into distinct names that SQL and terminals can show.

    An empty cell is called by its position, such as c3.
    """
    visible = ("".join(c if c.isprintable() else " " for c in cell) for cell in cells)
    names = (" ".join(unicodedata.normalize("NFC", name).split()) for name in visible)
    return tuple(unique_names(name or f"c{position}" for position, name in enumerate(names, 1)))
