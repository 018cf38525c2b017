"""Write SQL for exact arithmetic. It uses 128-bit integers, because DuckDB divides as DOUBLE.

Sums and differences are exact. Quotients and products are rounded to 18 places, half away from
zero, unless an operand has more. What is computed from those is rounded once more, to hide their
errors: or else 2/3 - 1/3 would not tie with 1/3.
"""

import re
from decimal import Decimal
from typing import NamedTuple

from sqltopn.runtime.sql import case

PLACES = 18
_MOST_DIGITS, _UNSURE_PLACES = 37, 3
_MICROSECONDS_A_DAY = 86_400 * 10**6


class Exact(NamedTuple):
    """A number, as SQL for how many `units` of its last decimal place it has."""

    units: str
    places: int = 0
    is_rounded: bool = False
    # Whether the errors of rounding may have grown past half of its last place.
    is_unsure: bool = False

    @classmethod
    def of_decimal(cls, sql: str, places: int = 0) -> "Exact":
        """Turn SQL for a decimal with so many places into a whole number of units."""
        digits = f"replace(CAST(CAST({sql} AS DECIMAL(38, {places})) AS VARCHAR), '.', '')"
        return cls(f"CAST({digits if places else sql} AS HUGEINT)", places)

    @classmethod
    def of_constant(cls, number: Decimal) -> "Exact":
        whole, _, fraction = f"{number:f}".partition(".")
        return cls(f"{int(whole + fraction)}::HUGEINT", len(fraction))

    @classmethod
    def of_date(cls, sql: str, has_time: bool) -> "Exact":
        """Turn a date into its number of days since 1970."""
        moment, day = cls.of_decimal(f"epoch_us({sql})"), cls(f"{_MICROSECONDS_A_DAY}::HUGEINT")
        return moment.divided(day) if has_time else cls(f"({moment.units} // {day.units})")

    @property
    def decimal(self) -> str:
        """Return SQL for the number as a DECIMAL, or as an integer if it has no places."""
        if not self.places:
            return self.units
        last_place = f"CAST('0.{'1'.zfill(self.places)}' AS DECIMAL(38, {self.places}))"
        return f"(CAST({self.units} AS DECIMAL(38, 0)) * {last_place})"

    def combined(self, operator: str, other: "Exact") -> "Exact":
        """Apply +, -, * or /, and keep track of how far rounding may have moved the result."""
        if operator in "*/":
            found = self._times(other) if operator == "*" else self.divided(other)
            errors_grow = self.is_rounded or other.is_rounded
        else:
            found, errors_grow = self._plus(operator, other), self.is_rounded and other.is_rounded
        return found._replace(
            is_rounded=found.is_rounded or self.is_rounded or other.is_rounded,
            is_unsure=errors_grow or self.is_unsure or other.is_unsure,
        )

    @property
    def settled(self) -> "Exact":
        """Round away the places that are unsure."""
        if not self.is_unsure or self.places < 2 * _UNSURE_PLACES:
            return self
        units = _signed("(a + b // 2) // b", self.units, _power(_UNSURE_PLACES))
        return Exact(units, self.places - _UNSURE_PLACES, is_rounded=True)

    def divided(self, divisor: "Exact", places: int = PLACES) -> "Exact":
        """Divide, and give a missing value if the divisor is 0."""
        places = max(places, self.places - divisor.places)
        shift = places + divisor.places - self.places
        # Long division, a digit at a time, with one more digit to round by.
        step = "{digits: so_far.digits * 10 + so_far.rest * 10 // b, rest: so_far.rest * 10 % b}"
        start = "{digits: a // b, rest: a % b}"
        units = (
            f"(list_reduce(range({shift + 1}), lambda so_far, _: {step}, {start}).digits + 5) // 10"
        )
        if shift < _MOST_DIGITS:  # All digits at once, where the remainder has room for them.
            at_once = f"a // b * {_power(shift)} + {_rounded(f'a % b * {_power(shift)}', 'b')}"
            units = case({f"b >= {_power(_MOST_DIGITS - shift)}": units}, at_once)
        return Exact(_signed(units, self.units, f"nullif({divisor.units}, 0)"), places, True)

    def _plus(self, operator: str, other: "Exact") -> "Exact":
        """Add or subtract, after bringing both numbers to the same places."""
        places = max(self.places, other.places)
        left, right = (f"{x.units} * {_power(places - x.places)}" for x in (self, other))
        return Exact(f"({left} {operator} {right})", places)

    def _times(self, other: "Exact") -> "Exact":
        """Multiply, and round if the product has more places than are kept."""
        all_places = self.places + other.places
        places = min(all_places, max(PLACES, self.places, other.places))
        if places == all_places:
            return Exact(f"({self.units} * {other.units})", places)
        # The whole product might overflow, so each factor is cut where the digits to drop begin.
        cut = _power(all_places - places)
        dropped = _rounded(f"(a % {cut}) * (b % {cut})", cut)
        units = f"(a // {cut}) * b + (a % {cut}) * (b // {cut}) + {dropped}"
        return Exact(_signed(units, self.units, other.units), places, True)


def _power(exponent: int) -> str:
    return f"{10**exponent}::HUGEINT"


def _rounded(dividend: str, divisor: str) -> str:
    """Return SQL for the quotient of two positive integers, with a half rounded up."""
    return f"({dividend} * 2 + {divisor}) // (2 * {divisor})"


def _signed(magnitude: str, left: str, right: str) -> str:
    """Return SQL for `magnitude`, with the sign of the product of the two operands.

    `magnitude` is SQL over a and b, which are the operands without their signs. A lambda gives them
    those names, so that nested formulas do not repeat their SQL.
    """
    body = re.sub(r"\b[ab]\b", r"abs(pair.\g<0>)", magnitude)
    signs = "sign(pair.a) * sign(pair.b)"
    return f"list_transform([{{a: {left}, b: {right}}}], lambda pair: {signs} * ({body}))[1]"
