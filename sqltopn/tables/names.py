"""The columns of each kind, and the ways in which files spell them."""

import re
import unicodedata
from collections.abc import Sequence

from sqltopn.model.options import Kind
from sqltopn.runtime.sql import unique_names
from sqltopn.tables.records import extent

ORDER_COLUMNS = ("orderid", "userid", "payment", "productid")
WORD_COLUMNS = ("word", "count")
COLUMNS = {Kind.ORDERS: ORDER_COLUMNS, Kind.WORDS: WORD_COLUMNS}
# A row without this column is a bad row.
KEY = {Kind.ORDERS: "productid", Kind.WORDS: "word"}
NUMBER = {Kind.ORDERS: "payment", Kind.WORDS: "count"}
SPELLINGS = {
    Kind.ORDERS: dict(
        zip((*ORDER_COLUMNS, "订单id", "用户id", "金额", "商品id"), ORDER_COLUMNS * 2, strict=True)
    ),
    Kind.WORDS: {name: name for name in WORD_COLUMNS},
    Kind.TABLE: {},
}


def loose(name: str) -> str:
    """A column name without its case, spaces and underscores."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFC", name)).lower()


def known_names(cells: Sequence[str], kind: Kind) -> list[str] | None:
    """If the cells name every column of the kind: those columns, with "" for any others."""
    if kind is Kind.TABLE or len(cells) < len(COLUMNS[kind]) or any(map(str.isdigit, cells)):
        return None
    names = [SPELLINGS[kind].get(loose(cell), "") for cell in cells[: extent(cells)]]
    return names if sorted(filter(None, names)) == sorted(COLUMNS[kind]) else None


def tidy_names(cells: Sequence[str]) -> list[str]:
    """Distinct names that SQL and terminals can show. A column with none is called by position."""
    visible = ("".join(c if c.isprintable() else " " for c in cell) for cell in cells)
    names = (" ".join(unicodedata.normalize("NFC", name).split()) for name in visible)
    return unique_names(name or f"c{position}" for position, name in enumerate(names, 1))
