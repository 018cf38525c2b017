"""Advise users whose column has many values in a notation that we do not read, such as 1.5k.

The usual advice, to skip bad values, would then give a wrong ranking.
"""

import re
from functools import reduce
from operator import or_

from sqltopn.errors import shell_word
from sqltopn.runtime.sql import in_expression, literal
from sqltopn.values import dates
from sqltopn.values.base import Profile, Tally, ValueType, filled_cells
from sqltopn.values.census import UNREAD_DIGITS
from sqltopn.values.columns import Column
from sqltopn.values.numbers import NumberType

_SURELY_MANY = 10
_EXPONENTS = {"k": "e3", "m": "e6", "b": "e9"}
# One number between two texts, neither of which could be a sign or a part of that number.
_AFFIXES = r"([^-\u2212(.,#0-9]*)#([^-\u2212).,#0-9]*)"
_TIME_OF_DAY = r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?(\.[0-9]+)?( ?[AaPp][Mm])?"
# The formats of dates that are numbers, each with the numbers that it takes from 1973 to 2033.
_NUMERIC_FORMATS = {
    "excel": r"[2-4][0-9]{4}(\.[0-9]+)?",
    "epoch": r"1?[0-9]{9}(\.[0-9]+)?",
    "epoch-ms": r"1?[0-9]{12}(\.[0-9]+)?",
}
# Three numbers between marks, or else a number beside a year or the name of a month.
_HAS_A_DATE = (
    r"(?i)[0-9]+[^0-9:][0-9]+[^0-9:][0-9]|(19|20)[0-9][0-9][^0-9]{0,2}[0-9]|[0-9]\W(19|20)[0-9][0-9]"
    r"|(?=.*[0-9]).*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)


def on_unread_notation(column: Column, kind: ValueType, text: str) -> str:
    """Say how to read the column's bad values, such as the text, or "" if they are few or words."""
    if column.date_format:  # Such a column has no census.
        return _on_numeric_dates(column, text)
    profile, is_number = column.profile or {}, isinstance(kind, NumberType)
    other = "number in other notation" if is_number else "number"
    unread = _commonest_if_many(profile, UNREAD_DIGITS, other)
    if not unread or (not is_number and _is_no_real_day(unread.example)):
        return ""
    advise = _on_numbers if is_number else _on_dates
    found = f"{column.name} has {unread.cells:,} values like {unread.example[:60]}."
    return f"{found} {advise(column, unread.example)}"


def _is_no_real_day(text: str) -> bool:
    """Tell whether an unread text is spelled as a date, as 0000-00-00 and 20260231 are."""
    return dates.is_date(text) or re.fullmatch("[0-9]{8}", text) is not None


def _commonest_if_many(profile: Profile, *categories: str) -> Tally | None:
    """Return the largest of these tallies, if it has ten cells or over a fifth of the column."""
    most = max((profile.get(name, Tally()) for name in categories), key=lambda tally: tally.cells)
    filled = filled_cells(profile)
    return most if most.cells and most.cells >= min(_SURELY_MANY, 1 + filled / 5, filled) else None


def _on_numbers(column: Column, example: str) -> str:
    """Offer an expression that reads the column, if all of its cells have one notation.

    Of two notations, such as 5 CR and 5 DR, only the user knows how they relate.
    """
    template, text = (
        reduce(or_, (column.profile or {}).values()).template,
        in_expression(column.name),
    )
    offer = "In place of the column, use this expression:\n  "
    if template in ("#:00", "#:00:00"):  # The result counts the last unit, so 1:30 is 90.
        unit = " / 60" if template == "#:00" else ""
        return offer + shell_word(f"epoch(CAST({text} AS INTERVAL)){unit}")
    if not (affixes := re.fullmatch(_AFFIXES, template)):
        return "Its cells have no one clear notation, so write them as plain numbers first."
    for affix in filter(None, affixes.groups()):
        text = f"replace({text}, {literal(affix)}, '')"
    if re.search("[0-9][kKMB]$", example):
        text = f"lower({text})"
        for letter, exponent in _EXPONENTS.items():
            text = f"replace({text}, '{letter}', '{exponent}')"
    return offer + shell_word(f"CAST({text} AS DECIMAL(28, 8))")


def _on_dates(column: Column, example: str) -> str:
    """Say which format or expression reads cells like the example, if any could."""
    if clock := re.fullmatch(_TIME_OF_DAY, example):
        time = f"{in_expression(column.name)}::time"
        if clock[3]:  # DuckDB's cast knows no AM and PM.
            time = f"strptime({in_expression(column.name)}, ['%I:%M %p', '%I:%M:%S %p'])"
        return (
            f"Those are times without a date. For their hour, write {shell_word(f'hour({time})')}"
        )
    option = shell_word(f"{column.name}=date:FORMAT")
    by_format = f"Name their format with --type {option}, in strptime's codes, such as %d.%m.%Y."
    otherwise = by_format if re.search(_HAS_A_DATE, example) else "Those are no dates."
    return _on_numeric_dates(column, example) or otherwise


def _on_numeric_dates(column: Column, example: str) -> str:
    """Name the format that makes a likely date of a number, if there is one."""
    for name, numbers in _NUMERIC_FORMATS.items():
        if re.fullmatch(numbers, example):
            option = shell_word(f"{column.name}=date:{name}")
            return f"If such numbers are dates, read them with --type {option}"
    return ""
