"""How files write numbers, with their signs and units. Python and DuckDB share these patterns."""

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
_NEITHER_WORD_NOR_CODE = re.compile(r"(?=[^0-9]*+[0-9])[-+.:/_0-9A-Za-z]*+(?!\Z)")
# The Swiss 12.- is twelve francs and no cents.
NEGATIVE = "^[^0-9]*[-\u2212(]|[0-9][^0-9.]*[-\u2212][^0-9]*$"


def two_ways(marks: str) -> str:
    """1,234 and 1.422 may have thousands or decimals."""
    return f"[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}"


def unsigned(mark: str, scale: int | None = None) -> str:
    """Any number or, given `scale`, one that surely fits a type with that many places."""
    digits, groups = ("+", "+") if scale is None else ("{1,18}", "{1,5}")
    group = f"[{OTHER_MARK[mark]}{_OTHER_GROUPING}][0-9]{{3}}"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}" if mark == "." else ""  # India's 1,23,456.
    whole = f"(?:[0-9]{digits}|[1-9][0-9]{{0,2}}(?:{group}){groups}{lakhs})"
    if scale is not None:
        return whole + places(mark, scale)
    fraction = f"[{mark}][0-9]+"
    return f"(?:{whole}(?:{fraction}|[.])?|{fraction})(?:[eE][-+]?[0-9]{{1,3}})?"


def places(mark: str, scale: int) -> str:
    return f"(?:[{mark}][0-9]{{1,{scale}}}0*)?" if scale > 0 else f"(?:[{mark}]0+)?"


def usual(mark: str, scale: int, sure: bool, grouped: bool) -> str:
    """The commonest numbers of this scale. Unless the mark is `sure`, none reads two ways."""
    plain, any_places = "0|[1-9][0-9]{0,11}", places(mark, scale)
    groups = f"|[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}][0-9]{{3}}){{1,3}}" if grouped else ""
    if sure:
        return f"(?:{plain}{groups}){any_places}"
    not_three = {0: "00?", 1: "[0-9]0?"}.get(scale, "[0-9][0-9]?")
    not_three += f"|[0-9]{{4,{scale}}}" if scale > 3 else ""
    with_places = f"(?:{plain}{groups})[{mark}](?:{not_three})"
    return f"(?:{plain}|{with_places}|(?:0|[1-9][0-9]{{3,11}}){any_places})"


def amount(number: str, currencies: Iterable[str] | None = None) -> str:
    """The number with its sign or brackets, and one of the currencies; by default, any."""
    signs, codes = _CURRENCY_SIGN, _CURRENCY_CODE
    if currencies is not None:
        named = {unit: bool(re.fullmatch(_CURRENCY_CODE, unit)) for unit in currencies}
        if not named:
            return rf"{_SIGN}?{number}|{number}{_TRAILING_MINUS}|\({number}\)"
        signs = _any_of(unit for unit, is_code in named.items() if not is_code)
        codes = _any_of(unit for unit, is_code in named.items() if is_code)
    before, after = (
        f"(?:{signs}{_SPACE}*|{codes}{_SPACE}+)",
        f"(?:{_SPACE}*{signs}|{_SPACE}+{codes})",
    )
    lead = f"(?:{_SIGN}?{before}?|{before}{_SIGN})"
    opening = rf"(?:{before}\(|\({before}?)"
    brackets = rf"{opening}{number}\)|\({number}(?:{after}\)|\){after})"
    minus_last = f"{before}?{number}{_TRAILING_MINUS}"
    minus_last += f"|{number}(?:{_TRAILING_MINUS}{after}|{after}{_TRAILING_MINUS})"
    return f"{lead}{number}|{_SIGN}?{number}{after}|{minus_last}|{brackets}"


def any_amount() -> str:
    """Whatever its digits and marks."""
    return f"{amount(CORE)}|{percentage(CORE)}"


def with_a_unit() -> str:
    """It takes all amounts that have one, and a few other texts."""
    signs = "[-+\u2212() \xa0\u202f]*"
    return f"{signs}(?:(?:{UNIT}){signs}{CORE}|{CORE}{signs}(?:{UNIT})){signs}"


def percentage(number: str) -> str:
    return rf"{_SIGN}?{number}{_SPACE}?%|\({number}(?:%\)|\)%)"


def _any_of(texts: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(pattern_of, texts)) or _NOTHING})"


@cache
def _compiled(with_units: bool) -> re.Pattern[str]:
    number = f"(?:{unsigned('.')}|{unsigned(',')})"
    if with_units:
        return re.compile(f"{amount(number)}|{percentage(number)}")
    return re.compile(f"(?:[-+] ?)?{number}(?:(?<=[.,][0-9][0-9])-)?")


def is_number(text: str) -> bool:
    """In any notation, but with no unit."""
    if text.isascii() and text.isdigit():
        return True
    return text[:1] in "+-.,0123456789" and _compiled(False).fullmatch(text) is not None


def is_amount(text: str) -> bool:
    """A number, a sum of money or a percentage."""
    if is_number(text):
        return True
    # The whole pattern is slow to compile, and most texts show at once that they are none.
    may_be = len(text) < 50 and _NEITHER_WORD_NOR_CODE.match(text)
    return bool(may_be and re.search(f"{UNIT}|[(\u2212]", text) and _compiled(True).fullmatch(text))
