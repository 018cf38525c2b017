"""Round exact numbers, and spell numbers for messages and tables."""

from decimal import ROUND_HALF_UP, Context, Decimal

Number = int | Decimal
# Python rounds decimal arithmetic to 28 digits unless told otherwise. The largest float has 309.
EXACT = Context(prec=400)


def plural(count: int, noun: str) -> str:
    """Spell a count with its noun, as in "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ordinal(number: int) -> str:
    """Spell a position, as in "1st" and "12th"."""
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{suffix}"


def plain_number(number: Number, grouping: str = "") -> str:
    """Spell a number with every digit, no exponent and no trailing zeros.

    `grouping` is "," to separate the thousands.
    """
    text = format(Decimal(number), f"{grouping}f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def rounded(number: Number | float, places: int | None) -> Number:
    """Round to so many places, with halves away from zero. With None, only make it exact."""
    exact = Decimal(repr(number)) if isinstance(number, float) else number
    if places is None or isinstance(exact, int):
        return exact
    return exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, EXACT)


def places_in(number: Number | float) -> int:
    """Count the decimal places that the number needs."""
    return len(plain_number(rounded(number, None)).partition(".")[2])


def percent(fraction: float) -> str:
    """Spell a fraction as a percentage with one decimal place."""
    text = f"{fraction:.1%}"
    # Rounding must not make a part look like nothing, or like everything.
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < fraction < 1 else text
