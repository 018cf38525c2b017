"""Choose how many decimal places people are shown. All the numbers of a column have the same."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from sqltopn.model.numbers import EXACT, places_in, rounded

_USUAL = 2
# The significant digits of a column's largest number: enough for a rate such as 1.08345, and
# fewer for a quotient, whose digits never end.
_DIGITS, _DIGITS_OF_QUOTIENT = 6, 3
# Programs that compute in binary leave noise, as in 55617.8248999999998. It starts after a
# number's 12th digit, but not before its 10th place.
_SURE_DIGITS, _SURE_PLACES = 12, 9
_LARGEST_WITHOUT_EXPONENT = 15


def places_for(cells: Iterable[Any], are_quotients: bool = False) -> int | None:
    """Choose two places, as for money, and more only for numbers that are small or close.

    The cells come in the order in which they are shown, and numbers among them have one type.
    Floats that need exponents get None.
    """
    # A number's size is the power of ten of its first digit. `sizes` has the most places that a
    # number of each size needs, and `gaps` the sizes of the differences between neighbours.
    sizes, gaps = dict[int, int](), set[int]()
    last, are_floats = Decimal(0), False
    for cell in cells:
        if isinstance(cell, float) and math.isfinite(cell):
            cell, are_floats = rounded(cell, None), True
        elif not isinstance(cell, Decimal):
            continue
        elif not sizes and (stored := len(f"{cell:f}".partition(".")[2])) <= _USUAL:
            return stored
        if cell and cell != last:
            size = cell.adjusted()
            gaps.add(EXACT.subtract(cell, last).adjusted())
            sizes[size] = max(sizes.get(size, 0), places_in(rounded(cell, _sure_places(size))))
            last = cell
    if not sizes:
        return 0

    largest, sure = max(sizes), _sure_places(max(sizes))
    is_extreme = largest > _LARGEST_WITHOUT_EXPONENT or min(sizes) < -_SURE_PLACES
    if are_floats and is_extreme:
        return None
    digits = _DIGITS_OF_QUOTIENT if are_quotients else _DIGITS
    places = max(_USUAL, digits - 1 - largest)
    # A number that would vanish gets two digits, and neighbours get one in which they differ.
    wanted = [1 - size for size in sizes if places < -size <= sure]
    wanted += [-gap for gap in gaps if -gap <= sure]
    places = max([places, *wanted])
    needed = max(need for size, need in sizes.items() if -size <= sure)
    return min(places, max(needed, _USUAL)) if needed else 0


def _sure_places(size: int) -> int:
    """Return how many places of a number of this size are surely free of binary noise."""
    return max(_SURE_PLACES, _SURE_DIGITS - 1 - size)
