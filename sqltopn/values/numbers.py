"""Classify numbers for a census, and write the SQL that reads them exactly.

DuckDB's casts round 1.5 and accept 0x10, so each cast is guarded by a pattern. The core of an
amount is its digits and marks, without sign or unit: 1,200.50 in ($1,200.50).
"""

import re
from dataclasses import dataclass, replace

from sqltopn.errors import shell_word
from sqltopn.runtime.sql import case, literal
from sqltopn.values import amounts
from sqltopn.values.amounts import CORE, OTHER_MARK, PERCENT
from sqltopn.values.base import (
    Cell,
    Profile,
    Tally,
    ValueType,
    cells_of,
    without_point_zero,
)
from sqltopn.values.text import pattern_of, quoted_pattern

MOST_DIGITS = 38
BIGINT_DIGITS = 19
# Spare digits in a sum, since a map-reduce job may multiply it by the number of its splits.
_DIGITS_FOR_JOBS = 6
# A type that needs more digits than this is chosen only after a census.
_MOST_GUESSED_DIGITS = 35
# Codes that would read as numbers: with a leading zero, or a telephone number's plus.
_CODE = r"(?:[-+] ?)?0[0-9].*|\+[0-9 ]{8,}"
# An IP address, a telephone number, 12E3 and 2019- are codes, if the other numbers are only digits.
_OCTET = "(?:1[0-9][0-9]|2[0-4][0-9]|25[0-5])"
_LOOKALIKE = (
    rf"(?:{_OCTET}|[0-9][0-9]?)(?:\.{_OCTET}){{3}}|[0-9]{{3}} [0-9]{{3}} [0-9]{{3}}"
    "|[0-9]+[eE][0-9]+|[0-9]+ ?-"
)
TRAITS = {
    "+code": _CODE,
    "+lookalike": _LOOKALIKE,
    "+point zero": r"-?[0-9]+\.0+",
    "+whole": "-?[0-9]+",
    "+exponent": ".*[0-9.][eE][-+]?[0-9].*",
}


def decimal_type(digits: int, scale: int) -> str:
    """Return a DECIMAL type with room for these digits, and at least for any BIGINT.

    It is not always the widest, since DuckDB rounds when it mixes full-width decimals of two
    scales.
    """
    return f"DECIMAL({min(max(digits, BIGINT_DIGITS) + scale, MOST_DIGITS)}, {scale})"


def core_of(text: str) -> str:
    """Return SQL for an amount's digits and marks, without its sign or unit."""
    return f"regexp_extract({text}, {quoted_pattern(CORE)})"


def plain_digits(core: str, mark: str) -> str:
    """Return SQL that drops the grouping from an amount's core, and makes its mark a point."""
    return f"replace(regexp_replace({core}, '[^-+0-9eE{mark}]', '', 'g'), ',', '.')"


def _signed_digits(amount: str, mark: str) -> str:
    """Return SQL that spells an amount as a cast can read it: ($1,200.50) becomes -1200.50."""
    sign = f"if(regexp_matches({amount}, {literal(amounts.NEGATIVE)}), '-', '')"
    return f"{sign} || {plain_digits(core_of(amount), mark)}"


def roughly(cell: Cell, mark: str) -> str:
    """Return SQL that reads any amount as a DOUBLE, ignoring its unit, and else gives NULL."""
    number = amounts.unsigned(mark)
    is_amount = cell.matches(f"{amounts.amount(number)}|{amounts.percentage(number)}")
    is_plain = cell.matches(r"-?[0-9]+(?:\.[0-9]+)?" if mark == "." else "-?[0-9]+")
    digits = case({is_plain: cell.text, is_amount: _signed_digits(cell.text, mark)})
    return f"TRY_CAST({digits} AS DOUBLE)"


def categories(core: Cell) -> dict[str, str]:
    """Map each category of number to its SQL test. A core gets the first that it passes."""
    point, comma = (core.matches(amounts.unsigned(mark)) for mark in ".,")
    return {
        "number two ways .": core.matches(amounts.two_ways(".")),
        "number two ways ,": core.matches(amounts.two_ways(",")),
        "number": f"{point} AND {comma}",
        "number with .": point,
        "number with ,": comma,
    }


def has_codes(profile: Profile) -> bool:
    """Tell whether some of the numbers are really codes, such as 007 or a telephone number."""
    return "+code" in profile or ("+lookalike" in profile and not _has_marked_numbers(profile))


def has_long_ids(profile: Profile) -> bool:
    """Tell whether some whole numbers are too long for any exact type, as only ids are."""
    return profile.get("+whole", Tally()).digits > MOST_DIGITS


def _has_marked_numbers(profile: Profile) -> bool:
    """Tell whether some cell is clearly a quantity, by a decimal mark, grouping or a unit."""
    return cells_of(profile, "number") > cells_of(profile, "+whole", "+lookalike")


def units_in(profile: Profile) -> tuple[str, ...]:
    """List the currencies and the percent sign, as far as the column's amounts have them."""
    return tuple(name.removeprefix("+unit ") for name in profile if name.startswith("+unit "))


@dataclass(frozen=True, kw_only=True)
class NumberType(ValueType):
    """Reads numbers with up to so many `digits` before the decimal mark, and `scale` after it.

    They may have any of the `units`. They are exact, unless they need more than 38 digits.
    """

    digits: int = 0
    scale: int = 0
    units: tuple[str, ...] = ()
    # A pattern for the cells that it refuses, though they would read as numbers.
    codes: str = ""
    # Whether a cell such as NA is bad rather than missing, as in the counts of a word list.
    is_count: bool = False
    # Whether the plain text 7.0 becomes 7, since the files write whole numbers in both ways.
    drops_point_zero: bool = False

    @classmethod
    def of(cls, column: str, profile: Profile, guessed: bool, inferred: bool) -> "NumberType":
        """Choose the type that holds all numbers of the profile, or one with a `problem`.

        It is `guessed` if the profile is of a sample, and `inferred` if nobody asked for a number,
        so that the column might yet turn out to be text.
        """
        tally, units = profile.get("number", Tally()), units_in(profile)
        codes = _CODE if _has_marked_numbers(profile) else f"{_CODE}|{_LOOKALIKE}"
        found = cls(
            guessed=guessed,
            digits=tally.digits,
            scale=tally.scale,
            units=units,
            codes=codes if inferred and guessed and not units else "",
            notice=f"{column} has percentages, so 12.5% is read as 0.125"
            if PERCENT in units
            else "",
        )
        if len({amounts.SAME_CURRENCY.get(unit, unit) for unit in units}) > 1:
            examples = (profile[f"+unit {unit}"] for unit in units[:3])
            as_text = f", or read the column as text with --type {shell_word(f'{column}=text')}"
            return replace(
                found,
                problem=f"{column} mixes units, which cannot be added or compared: "
                f"{', '.join(f'{tally.example} in {tally.file}' for tally in examples)}.\n"
                f"Convert them to one{as_text if inferred else ', with an expression'}.",
            )
        if unclear := profile.get("number unclear"):
            return replace(
                found,
                problem=f"{unclear.file}: {column} holds numbers such as {unclear.example}, and "
                "nothing in the file shows how it marks decimals.\n"
                "Say which mark it uses: --decimal . or --decimal ,",
            )
        # A scan proves a guess by a pattern, which cannot tell how many places a number with an
        # exponent needs, or whether very long ones fit. So these need a census.
        if guessed and (
            "+exponent" in profile or max(tally.digits, 18) + tally.scale > _MOST_GUESSED_DIGITS
        ):
            return replace(found, problem="not yet counted")
        return found

    @classmethod
    def for_keys(cls, column: str, profile: Profile) -> "NumberType":
        """Choose a type that spells bare numbers plainly, and refuses codes and units."""
        bare = {name: tally for name, tally in profile.items() if not name.startswith("+unit ")}
        found = cls.of(column, bare, guessed=False, inferred=True)
        return replace(found, plain=True, codes=f"{_CODE}|{_LOOKALIKE}|.*[eE].*")

    def for_sums(self, column: str, magnitude: float) -> "NumberType":
        """Return the type with only as many places as leave room for a sum of this size."""
        if self.digits > MOST_DIGITS:
            return replace(
                self, problem=f"{column} has numbers of over 38 digits, too large to add"
            )
        whole = len(f"{magnitude:.0f}")
        if whole + self.scale <= MOST_DIGITS or not self.scale:
            return self
        scale = max(0, MOST_DIGITS - whole - _DIGITS_FOR_JOBS)
        notice = f"{column} needs more than 38 digits, so its sums keep {scale} decimal places"
        return replace(self, digits=MOST_DIGITS - scale, scale=scale, notice=notice)

    @classmethod
    def stored_as(cls, stored_type: str) -> "NumberType | None":
        """Return the type for a stored SQL type, or None if only its values can tell.

        The stored type must be exact, and narrow enough to leave room for an average.
        """
        if re.fullmatch("U?(TINYINT|SMALLINT|INTEGER)|BIGINT", stored_type):
            return cls()
        if decimal := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", stored_type):
            width, scale = map(int, decimal.groups())
            return cls(digits=width - scale, scale=scale) if width - scale <= 20 else None
        return None

    @property
    def is_floating(self) -> bool:
        """Tell whether the numbers have too many digits for any exact type."""
        return max(self.digits, 1) + self.scale > MOST_DIGITS

    @property
    def sql(self) -> str:
        return "VARCHAR" if self.plain else self._number_sql

    @property
    def _number_sql(self) -> str:
        """Return the numbers' type in DuckDB, even if they are given out as plain text."""
        if self.is_floating:
            return "DOUBLE"
        small = not self.scale and self.digits < BIGINT_DIGITS and not self.lenient
        # A lenient type needs one more digit, for its `unequal` value.
        digits = self.digits + 1 if self.lenient else self.digits
        return "BIGINT" if small else decimal_type(digits, self.scale)

    @property
    def unequal(self) -> str:
        """Return SQL for a number that no cell has: NaN, or the lowest that the type holds."""
        whole = min(max(self.digits + 1, BIGINT_DIGITS), MOST_DIGITS - self.scale)
        return f"CAST('{'nan' if self.is_floating else '-' + '9' * whole}' AS {self.sql})"

    def convert(self, cell: Cell, when_bad: str, when_missing: str) -> str:
        """Return SQL for the number: a cast if this file's stored type fits, else from its text."""
        stored = self.stored_as(cell.stored_type)
        if stored and stored.scale <= self.scale and stored.digits <= max(self.digits, 18):
            return f"CAST({cell.name} AS {self.sql})"
        value = super().convert(cell, when_bad, when_bad if self.is_count else when_missing)
        return without_point_zero(value) if self.drops_point_zero else value

    def readings(self, cell: Cell, when_bad: str) -> dict[str, str]:
        """Map tests of a cell to SQL for its number, in the order in which they are tried.

        The quick ways for usual cells come first, then the cells that must be refused, and then the
        full patterns for amounts and percentages.
        """
        text, (mark, sure) = cell.text, cell.notation
        currencies = [unit for unit in self.units if unit != PERCENT]
        # A guessed type must refuse a number with more places than the sample had.
        scale = self.scale if self.guessed else None
        readings = self._read_back(cell)
        for pattern, digits in self._simple_spellings(cell).items():
            readings[f"regexp_full_match({text}, {literal(pattern)})"] = (
                f"CAST({digits} AS {self.sql})"
            )
        if not sure:
            readings[cell.matches(f"[^0-9]*{amounts.two_ways('.,')}[^0-9]*")] = when_bad
        if self.codes:
            readings[cell.matches(self.codes)] = when_bad
        digits = _signed_digits(text, mark)
        number = amounts.amount(amounts.unsigned(mark, scale), currencies)
        casts = [f"TRY_CAST({digits} AS {self.sql})"]
        if not (self.guessed or self.plain or self.is_floating):
            # DuckDB needs room for all the digits before it applies a negative exponent.
            widest = f"TRY_CAST({digits} AS DECIMAL({MOST_DIGITS}, {self.scale}))"
            casts.append(f"TRY_CAST({widest} AS {self.sql})")
        readings[cell.matches(number)] = f"coalesce({', '.join(casts)}, {when_bad})"
        if PERCENT in self.units and (scale is None or scale >= 2):
            number = amounts.percentage(amounts.unsigned(mark, scale and scale - 2))
            hundredths = f"TRY_CAST({digits} || 'e-2' AS {self._number_sql})"
            readings[cell.matches(number)] = (
                f"coalesce(CAST({hundredths} AS {self.sql}), {when_bad})"
            )
        return readings

    def _simple_spellings(self, cell: Cell) -> dict[str, str]:
        """Map patterns for the usual cells to SQL that leaves only what a cast can read.

        Those are bare numbers, and amounts with the column's currency sign before or after them.
        """
        text, (mark, sure) = cell.text, cell.notation
        bare, number = (amounts.usual(mark, self.scale, sure, grouped) for grouped in (False, True))
        with_point = "{}" if mark == "." else "replace({}, ',', '.')"
        spellings = {}
        unit = self.units[0] if self.units else ""
        if len(unit) == 1 and unit != PERCENT:
            sign = pattern_of(unit)
            digits = f"replace(replace({text}, {literal(unit)}, ''), '{OTHER_MARK[mark]}', '')"
            spellings[f"-?{sign}{number}"] = with_point.format(digits)
            spellings[f"-?{number} ?{sign}"] = with_point.format(f"rtrim({digits})")
        return spellings | {f"-?{bare}": with_point.format(text)}

    def _read_back(self, cell: Cell) -> dict[str, str]:
        """Map a test that DuckDB's own cast is exact to SQL for its value, if that suits the cells.

        A cast is exact if its result, as text, is the cell again. That is quicker than a pattern.
        """
        mark, sure = cell.notation
        suits_places = mark == "." and self.scale < (10 if sure else 3)  # 1.422 has two readings.
        if self.units or self.is_floating or (self.scale and not suits_places):
            return {}
        if self.scale:
            cast = f"TRY_CAST({cell.text} AS DECIMAL(18, {self.scale}))"
            is_exact = f"starts_with(CAST({cast} AS VARCHAR), {cell.text})"  # 2.5 becomes 2.50.
        else:
            cast = f"TRY_CAST({cell.text} AS BIGINT)"
            is_exact = f"CAST({cast} AS VARCHAR) = {cell.text}"
        return {is_exact: cell.text if self.plain else f"CAST({cast} AS {self.sql})"}

    def complaint(self, column: str, text: str) -> str:
        if amounts.is_amount(text):
            return f"{column} {text} is not written like the file's other numbers"
        return f"{column} is not a number: {text[:60]}"
