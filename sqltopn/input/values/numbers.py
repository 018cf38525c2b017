"""Numbers: how files write them, and the SQL that reads them exactly.

DuckDB's casts round 1.5 and accept 0x10, so a pattern comes before each.
"""

import re
from dataclasses import dataclass
from functools import cache

from sqltopn.input.values.base import Cell, Evidence, Notation, Seen, ValueType
from sqltopn.runtime.sql import case, literal

MOST_DIGITS = 38
BIGINT_DIGITS = 19
OTHER_MARK = {".": ",", ",": "."}
_OTHER_GROUPING = " '\xa0\u202f\u2019"
_TWO_WAYS = "[-+]?[1-9][0-9]{0,2}[%s][0-9]{3}"
# A leading zero marks an id, and a plus before many digits a telephone number.
_CODE = r"[-+]?0[0-9].*|\+[0-9 ]{8}.*"


def pattern(mark: str, scale: int | None = None) -> str:
    """Any number or, given `scale`, one that surely fits a type with that many places."""
    digits, groups = ("+", "+") if scale is None else ("{1,18}", "{1,5}")
    group = f"[{OTHER_MARK[mark]}{_OTHER_GROUPING}][0-9]{{3}}"
    whole = f"(?:[0-9]{digits}|[1-9][0-9]{{0,2}}(?:{group}){groups})"
    if scale is not None:
        return f"[-+]?{whole}{_places(mark, scale)}"
    fraction = f"[{mark}][0-9]+"
    return f"[-+]?(?:{whole}(?:{fraction}|[.])?|{fraction})(?:[eE][-+]?[0-9]{{1,3}})?"


def _places(mark: str, scale: int) -> str:
    return f"(?:[{mark}][0-9]{{1,{scale}}}0*)?" if scale else f"(?:[{mark}]0+)?"


@cache
def _in_any_notation() -> re.Pattern[str]:
    return re.compile(f"{pattern('.')}|{pattern(',')}")


def is_number(text: str) -> bool:
    if text.isascii() and text.isdigit():
        return True
    return text[:1] in "+-.,0123456789" and _in_any_notation().fullmatch(text) is not None


def decimal_type(digits: int, scale: int) -> str:
    """Wide, but not the widest: DuckDB rounds when it mixes full-width decimals of two scales."""
    return f"DECIMAL({min(max(digits, BIGINT_DIGITS) + scale, MOST_DIGITS)}, {scale})"


def plain_digits(text: str, mark: str) -> str:
    """SQL that spells a number as SQL does."""
    return f"replace(regexp_replace({text}, '[^-+0-9eE{mark}]', '', 'g'), ',', '.')"


def sorts(cell: Cell) -> dict[str, str]:
    """SQL that tells each sort of number, for a census. The first that holds is the cell's sort."""
    point, comma = cell.matches(pattern(".")), cell.matches(pattern(","))
    return {
        "two ways .": cell.matches(_TWO_WAYS % "."),
        "two ways ,": cell.matches(_TWO_WAYS % ","),
        "number": f"{point} AND {comma}",
        "number .": point,
        "number ,": comma,
    }


def is_code(cell: Cell) -> str:
    return cell.matches(_CODE)


def notation_shown(evidence: Evidence) -> Notation | None:
    """The mark that most of the telling values have: those that only one mark can read."""
    points, commas = (evidence.get(f"number {mark}", Seen()).cells for mark in ".,")
    return None if points == commas else Notation("." if points > commas else ",", sure=True)


def read_in(notation: Notation, evidence: Evidence) -> Evidence:
    """One file's evidence, with its numbers sorted into number, unclear and other notation."""
    found = dict(evidence)

    def move(sort: str, to: str, **changes: int) -> None:
        if seen := found.pop(sort, None):
            found[to] = found.get(to, Seen()) | seen._replace(**changes)  # type: ignore[arg-type]

    mark, other = notation.mark, OTHER_MARK[notation.mark]
    two_ways = "number" if notation.sure else "unclear"
    move(f"number {mark}", "number")
    move(f"number {other}", "other notation")
    move(f"two ways {mark}", two_ways)
    move(f"two ways {other}", two_ways, scale=0)
    return found


@dataclass(frozen=True, kw_only=True)
class NumberType(ValueType):
    """`digits` come before the decimal mark and `scale` after it. If `inferred`, a code is none."""

    digits: int = 0
    scale: int = 0
    inferred: bool = False
    mostly_one_digit: bool = False

    @classmethod
    def of(cls, column: str, evidence: Evidence, **facts: bool) -> "NumberType":
        seen, problem = evidence.get("number", Seen()), ""
        if unclear := evidence.get("unclear"):
            problem = (
                f"{unclear.file}: {column} holds numbers such as {unclear.example}, and nothing in "
                "the file shows how it marks decimals.\n"
                "Say which mark it uses: --decimal . or --decimal ,"
            )
        elif max(seen.digits, 1) + seen.scale > MOST_DIGITS:
            problem = (
                f"{column} needs {seen.digits} digits before the decimal mark and {seen.scale} "
                f"after it; the limit is {MOST_DIGITS} in all.\n"
                "Noise such as 5.551115123125783e-17 can cause this. If so, round the column."
            )
        return cls(digits=seen.digits, scale=seen.scale, problem=problem, **facts)

    @classmethod
    def stored_as(cls, stored_type: str) -> "NumberType | None":
        """For a stored type that is exact, and narrow enough to leave room for an average."""
        if re.fullmatch("U?(TINYINT|SMALLINT|INTEGER)|BIGINT", stored_type):
            return cls()
        if decimal := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", stored_type):
            width, scale = map(int, decimal.groups())
            return cls(digits=width - scale, scale=scale) if width - scale <= 20 else None
        return None

    @property
    def sql(self) -> str:
        small = not self.scale and self.digits < BIGINT_DIGITS
        return "BIGINT" if small else decimal_type(self.digits, self.scale)

    @property
    def can_fail(self) -> bool:
        return True

    def quick_cast(self, cell: Cell) -> str | None:
        if not self.scale:
            return f"TRY_CAST({cell.text} AS BIGINT)"
        plain = cell.notation == Notation(".", sure=True) and self.scale < 10
        return f"TRY_CAST({cell.text} AS DECIMAL(18, {self.scale}))" if plain else None

    def convert(self, cell: Cell, when_bad: str) -> str:
        stored = self.stored_as(cell.stored_type)
        if stored and stored.scale <= self.scale and stored.digits <= max(self.digits, 18):
            return f"CAST({cell.name} AS {self.sql})"
        text, (mark, sure) = cell.text, cell.notation
        branches = {}
        if cell.quick:
            quick = f"CAST({cell.quick} AS {self.sql})"
            if self.mostly_one_digit:  # A single digit needs no further check.
                branches[f"strlen({text}) = 1 AND {cell.quick} > 0"] = quick
            # With decimal places, 2.5 reads back as 2.50.
            read_back = f"CAST({cell.quick} AS VARCHAR)"
            branches[
                f"starts_with({read_back}, {text})" if self.scale else f"{read_back} = {text}"
            ] = quick
        if not sure:
            branches[cell.matches(_TWO_WAYS % ".,")] = when_bad
        simple = literal(f"-?(?:0|[1-9][0-9]{{0,17}}){_places(mark, self.scale)}")
        with_point = text if mark == "." else f"replace({text}, ',', '.')"
        branches[f"regexp_full_match({text}, {simple})"] = f"CAST({with_point} AS {self.sql})"
        if self.inferred and self.guessed:
            branches[is_code(cell)] = when_bad
        fitting = pattern(mark, self.scale if self.guessed else None)
        branches[cell.matches(fitting)] = f"CAST({plain_digits(text, mark)} AS {self.sql})"
        branches[cell.blank] = "NULL"
        return case(branches, when_bad)

    def complaint(self, column: str, text: str) -> str:
        if is_number(text):
            return (
                f"{column} {text} is not written like the file's other numbers "
                "(--decimal names the decimal mark)"
            )
        return f"{column} is not a number: {text[:60]}"
