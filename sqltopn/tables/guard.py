"""SQL that notices a blank row, an empty key or a repeated header."""

from collections.abc import Sequence

from sqltopn.model.options import Kind
from sqltopn.runtime.sql import literal, render
from sqltopn.tables.names import SPELLINGS, loose
from sqltopn.tables.pieces import Cleaning, Piece
from sqltopn.tables.records import SQL_WHITESPACE

LOOK_CLOSER = "error('a row needs a closer look')"
PADDING = f"[{SQL_WHITESPACE}]*"


def guard(kind: Kind, pieces: Sequence[Piece], cells: Sequence[str], fail: str) -> str:
    """True if one of the cells, from a row of these pieces, surely holds data; else `fail`."""
    # A header of words is caught by its count.
    layouts = {p.layout for p in pieces if kind is not Kind.WORDS and not p.file.parquet}
    names = sorted(
        {name for layout in layouts for name in (*SPELLINGS[kind], *layout.header) if name}
    )
    patterns = map(_escape, names)
    if kind is Kind.ORDERS:
        patterns = map(_any_spacing, names)
    no_data = literal(f"(?i){PADDING}(?:{'|'.join(dict.fromkeys(patterns))})?{PADDING}")

    # Comparing is far cheaper than matching, and most ids sort before every column name.
    first, below = cells[0], min([name[0].upper()[0] for name in names] + ["~"])
    tests = [f"{first} >= '{pad}0' AND {first} < {literal(pad + below)}" for pad in (" ", "")]
    if all(piece.cleaning is Cleaning.NONE for piece in pieces):
        tests = [f"{first} < {literal(below)}" if names else f"{first} IS NOT NULL"]
    tests += [f"NOT regexp_full_match({cell}, {no_data})" for cell in cells]
    return render("read/guard", has_data=" THEN true\n    WHEN ".join(tests), fail=fail)


def _escape(text: str) -> str:
    """A pattern for DuckDB that matches just this text."""
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def _any_spacing(name: str) -> str:
    return r"[\s\xa0_]*".join(["", *map(_escape, loose(name)), ""])
