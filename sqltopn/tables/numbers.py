"""How a file writes numbers. Python and DuckDB check them against the same patterns."""

import re
from collections.abc import Iterable
from decimal import Decimal
from enum import Enum
from functools import cache

MOST_DIGITS = 38
TWO_WAYS = "[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_OTHER_GROUPING = " '\xa0\u202f\u2019"


class Notation(Enum):
    """UNDECIDED is for a file whose start shows no decimal mark: POINT, less the likes of 1.422."""

    POINT = "point"
    COMMA = "comma"
    UNDECIDED = "undecided"

    @property
    def mark(self) -> str:
        return "," if self is Notation.COMMA else "."

    def pattern(self, scale: int | None = None, grouped: bool = True) -> str:
        """Any number or, given `scale`, one that surely fits a type with that many places."""
        grouping = ("." if self is Notation.COMMA else ",") + _OTHER_GROUPING
        digits, groups = ("+", "+") if scale is None else ("{1,18}", "{1,5}")
        whole = f"[0-9]{digits}"
        if grouped:
            whole = f"(?:{whole}|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}}){groups})"
        if scale is not None:
            places = f"[0-9]{{1,{scale}}}0*" if scale else "0+"
            return f"[-+]?{whole}(?:[{self.mark}]{places})?"
        fraction = f"[{self.mark}][0-9]+"
        return f"[-+]?(?:{whole}(?:{fraction}|[.])?|{fraction})(?:[eE][-+]?[0-9]{{1,3}})?"

    def reads(self, text: str) -> bool:
        if self is Notation.UNDECIDED and re.fullmatch(TWO_WAYS, text):
            return False
        return _compiled(self).fullmatch(text) is not None

    def parse(self, text: str) -> Decimal:
        return Decimal(re.sub(f"[^-+0-9eE{self.mark}]", "", text).replace(",", "."))


@cache
def _compiled(notation: Notation) -> re.Pattern[str]:
    return re.compile(notation.pattern())


def is_number(text: str) -> bool:
    """Whether some notation reads it."""
    if text.isascii() and text.isdigit():
        return True
    return text[:1] in "+-.,0123456789" and (
        Notation.POINT.reads(text) or Notation.COMMA.reads(text)
    )


def choose_notation(values: Iterable[str]) -> Notation:
    """The notation that most of the telling values have: those that only one of them reads."""
    lead = 0
    for value in values:
        if "." in value or "," in value:
            lead += Notation.POINT.reads(value) - Notation.COMMA.reads(value)
    return Notation.POINT if lead > 0 else Notation.COMMA if lead < 0 else Notation.UNDECIDED


def places(values: Iterable[str], notation: Notation) -> int:
    """The most decimal places among the values: a first guess at the column's scale."""
    fractions = (v.partition(notation.mark)[2] for v in values if notation.mark in v)
    return max((len(f.rstrip("0")) for f in fractions if f.isdigit() and len(f) <= 20), default=0)
