"""What a column's values have in common, and the SQL type that holds them all exactly."""

from dataclasses import dataclass
from enum import IntFlag

from sqltopn.tables.numbers import MOST_DIGITS

BIGINT_DIGITS = 19


def decimal_type(digits: int, scale: int) -> str:
    """Wide, but not the widest: DuckDB rounds when it mixes full-width decimals of two scales."""
    return f"DECIMAL({min(max(digits, BIGINT_DIGITS) + scale, MOST_DIGITS)}, {scale})"


class Seen(IntFlag):
    """The sorts of value in a column. queries/read/classify.sql returns these numbers."""

    NUMBER = 1
    DATE = 2
    TIMESTAMP = 4
    ZONED_TIMESTAMP = 8
    UNCLEAR_NUMBER = 16
    TEXT = 32


@dataclass(frozen=True)
class ColumnType:
    """`digits` come before the decimal mark and `scale` after it. `stored` is Parquet's type."""

    seen: int = 0
    digits: int = 0
    scale: int = 0
    stored: str | None = None

    def __or__(self, other: "ColumnType") -> "ColumnType":
        return ColumnType(
            self.seen | other.seen,
            max(self.digits, other.digits),
            max(self.scale, other.scale),
            self.stored,
        )

    @property
    def numeric(self) -> bool:
        return self.seen == Seen.NUMBER and max(self.digits, 1) + self.scale <= MOST_DIGITS

    @property
    def unclear(self) -> bool:
        """Whether it would be a number if --decimal were given."""
        return self.seen | Seen.NUMBER == Seen.NUMBER | Seen.UNCLEAR_NUMBER

    @property
    def sql(self) -> str:
        if self.stored:
            return self.stored
        if self.numeric:
            small = not self.scale and self.digits < BIGINT_DIGITS
            return "BIGINT" if small else decimal_type(self.digits, self.scale)
        times: dict[int, str] = {
            0: '"NULL"',  # With no values, it can be compared with anything.
            Seen.DATE: "DATE",
            Seen.TIMESTAMP: "TIMESTAMP",
            Seen.DATE | Seen.TIMESTAMP: "TIMESTAMP",
            Seen.ZONED_TIMESTAMP: "TIMESTAMPTZ",
        }
        return times.get(self.seen, "VARCHAR")


Types = dict[str, ColumnType]


def merge_types(*several: Types) -> Types:
    merged: Types = {}
    for types in several:
        for column, found in types.items():
            merged[column] = merged[column] | found if column in merged else found
    return merged
