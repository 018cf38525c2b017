"""Build the regular expressions for numbers as files write them, with signs and units.

An amount is a number with any sign, brackets, currency or percent sign, such as ($1,200.50). A
`mark` is the decimal mark, "." or ",". A `scale` is a number of decimal places. The patterns work
both in Python and in DuckDB.
"""

import re
from collections.abc import Iterable
from functools import cache

from sqltopn.values.text import pattern_of

OTHER_MARK = {".": ",", ",": "."}
PERCENT = "%"
_SPACE = "[ \xa0\u202f]"
_SIGN, _TRAILING_MINUS = f"(?:[-+\u2212]{_SPACE}?)", f"{_SPACE}?[-\u2212]"
_OTHER_GROUPING = " '\xa0\u202f\u2019"
_CURRENCY_SIGN = "(?:[A-Z]{0,3}[$¥]|[¢£¤฿₠-₿＄￡￥元円])"
# Codes that are also words, such as TOP and PHP, are left out: "TOP 10" is no amount.
_CURRENCY_CODE = (
    "(?:AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY"
    "|KES|KRW|KWD|KZT|LKR|MXN|MYR|NGN|NOK|NZD|PKR|PLN|QAR|RMB|RON|RSD|RUB|SAR|SEK|SGD|THB|TRY|TWD"
    "|UAH|USD|VND|ZAR|kr|zł|Kč)"
)
_CURRENCY = f"(?:{_CURRENCY_SIGN}|{_CURRENCY_CODE})"
UNIT = f"{_CURRENCY}|{PERCENT}"
# How an accounting format writes no amount.
DASH = f"(?:{_CURRENCY}{_SPACE}*)?[-–—]|[-–—]{_SPACE}*{_CURRENCY}"
SAME_CURRENCY = {"€": "EUR", "£": "GBP", "￡": "GBP", "US$": "USD", "￥": "¥", "＄": "$"}
# The digits of any amount, with their marks and exponent.
CORE = f"[.,]?[0-9](?:[0-9.,{_OTHER_GROUPING}]*[0-9.])?(?:[eE][-+]?[0-9]+)?"
_NOTHING = r"[^\s\S]"
# It matches a text that has a digit, and some character that ids, dates and paths do not have.
_NEITHER_WORD_NOR_CODE = re.compile(r"(?=[^0-9]*+[0-9])[-+.:/_0-9A-Za-z]*+(?!\Z)")
# A minus or a bracket before the digits, or a minus after them. The Swiss 12.- is not negative.
NEGATIVE = "^[^0-9]*[-\u2212(]|[0-9][^0-9.]*[-\u2212][^0-9]*$"


def two_ways(marks: str) -> str:
    """Return a pattern for numbers such as 1,234, whose mark may mean thousands or decimals."""
    return f"[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}"


def unsigned(mark: str, scale: int | None = None) -> str:
    """Return a pattern for a number with no sign or unit, whose thousands may be grouped.

    Given a `scale`, it matches only numbers that surely fit a decimal type with that many places.
    """
    digits, groups = ("+", "+") if scale is None else ("{1,18}", "{1,5}")
    group = f"[{OTHER_MARK[mark]}{_OTHER_GROUPING}][0-9]{{3}}"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}" if mark == "." else ""  # India's 1,23,456.
    whole = f"(?:[0-9]{digits}|[1-9][0-9]{{0,2}}(?:{group}){groups}{lakhs})"
    if scale is not None:
        return whole + _decimal_places(mark, scale)
    fraction = f"[{mark}][0-9]+"
    return f"(?:{whole}(?:{fraction}|[.])?|{fraction})(?:[eE][-+]?[0-9]{{1,3}})?"


def _decimal_places(mark: str, scale: int) -> str:
    """Return a pattern for an optional fraction of up to `scale` places, and any further zeros."""
    return f"(?:[{mark}][0-9]{{1,{scale}}}0*)?" if scale > 0 else f"(?:[{mark}]0+)?"


def usual(mark: str, scale: int, sure: bool, grouped: bool) -> str:
    """Return a short pattern for the commonest unsigned numbers, which is quick to match.

    If `grouped`, they may have thousands separators. Unless the mark is `sure`, the pattern leaves
    out numbers such as 1.422, which can be read in two ways.
    """
    plain, any_places = "0|[1-9][0-9]{0,11}", _decimal_places(mark, scale)
    groups = f"|[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}][0-9]{{3}}){{1,3}}" if grouped else ""
    if sure:
        return f"(?:{plain}{groups}){any_places}"
    # Exactly three places could be thousands, unless the whole part is 0 or has four digits.
    not_three = {0: "00?", 1: "[0-9]0?"}.get(scale, "[0-9][0-9]?")
    not_three += f"|[0-9]{{4,{scale}}}" if scale > 3 else ""
    with_places = f"(?:{plain}{groups})[{mark}](?:{not_three})"
    return f"(?:{plain}|{with_places}|(?:0|[1-9][0-9]{{3,11}}){any_places})"


def amount(number: str, currencies: Iterable[str] | None = None) -> str:
    """Extend the pattern `number` by an optional sign or brackets, and an optional currency.

    The currency is one of `currencies`, or by default any. It may stand before or after the number,
    and so may a minus. A code such as USD needs a space beside it, and a symbol such as $ needs
    none. The result is alternatives with no group around them.
    """
    symbols, codes = _CURRENCY_SIGN, _CURRENCY_CODE
    if currencies is not None:
        named = {unit: bool(re.fullmatch(_CURRENCY_CODE, unit)) for unit in currencies}
        symbols = _any_of(unit for unit, is_code in named.items() if not is_code)
        codes = _any_of(unit for unit, is_code in named.items() if is_code)
    before, after = (  # The currency, on either side of the number.
        f"(?:{symbols}{_SPACE}*|{codes}{_SPACE}+)",
        f"(?:{_SPACE}*{symbols}|{_SPACE}+{codes})",
    )
    lead = f"(?:{_SIGN}?{before}?|{before}{_SIGN})"  # As in -$5 and $-5.
    opening = rf"(?:{before}\(|\({before}?)"  # As in $(5) and ($5).
    brackets = rf"{opening}{number}\)|\({number}(?:{after}\)|\){after})"
    minus_last = f"{before}?{number}{_TRAILING_MINUS}"  # As in $5-, and next 5-€ and 5€-.
    minus_last += f"|{number}(?:{_TRAILING_MINUS}{after}|{after}{_TRAILING_MINUS})"
    return f"{lead}{number}|{_SIGN}?{number}{after}|{minus_last}|{brackets}"


def any_amount() -> str:
    """Return a pattern for an amount or a percentage, whatever its digits and decimal mark."""
    return f"{amount(CORE)}|{percentage(CORE)}"


def with_a_unit() -> str:
    """Return a loose pattern for amounts that have a unit. It matches a few other texts too."""
    signs = "[-+\u2212() \xa0\u202f]*"
    return f"{signs}(?:(?:{UNIT}){signs}{CORE}|{CORE}{signs}(?:{UNIT})){signs}"


def percentage(number: str) -> str:
    """Extend the pattern `number` by a percent sign, and an optional sign or brackets."""
    return rf"{_SIGN}?{number}{_SPACE}?%|\({number}(?:%\)|\)%)"


def _any_of(texts: Iterable[str]) -> str:
    """Return a pattern that matches just these texts, and nothing if there are none."""
    return f"(?:{'|'.join(map(pattern_of, texts)) or _NOTHING})"


@cache
def _number_regex(with_units: bool) -> re.Pattern[str]:
    """Compile, on first use, the pattern for a number with either decimal mark."""
    number = f"(?:{unsigned('.')}|{unsigned(',')})"
    if with_units:
        return re.compile(f"{amount(number)}|{percentage(number)}")
    return re.compile(f"(?:[-+] ?)?{number}(?:(?<=[.,][0-9][0-9])-)?")


def is_number(text: str) -> bool:
    """Tell whether the text is a number in any notation, with no unit."""
    if text.isascii() and text.isdigit():
        return True
    return text[:1] in "+-.,0123456789" and bool(_number_regex(with_units=False).fullmatch(text))


def is_amount(text: str) -> bool:
    """Tell whether the text is a number, a sum of money or a percentage."""
    if is_number(text):
        return True
    # The whole pattern is slow to compile, and most texts show at once that they are none.
    may_be = len(text) < 50 and _NEITHER_WORD_NOR_CODE.match(text)
    may_have_unit = may_be and re.search(f"{UNIT}|[(\u2212]", text)
    return bool(may_have_unit and _number_regex(with_units=True).fullmatch(text))
