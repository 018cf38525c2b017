"""Advise users whose column has many values in a notation that we do not read, such as 1.5k.

The usual advice, to skip bad values, would then give a wrong ranking.
"""

import re
import shlex

from sqltopn.runtime.sql import identifier, literal
from sqltopn.values import dates
from sqltopn.values.base import Profile, Tally, ValueType, filled_cells
from sqltopn.values.census import UNREAD_DIGITS
from sqltopn.values.columns import Column
from sqltopn.values.numbers import NumberType

_SURELY_MANY = 10
_EXPONENTS = {"k": "e3", "m": "e6", "b": "e9"}


def on_unread_notation(column: Column, kind: ValueType) -> str:
    """Say how to read the column's bad values, or return "" if they are few or are words."""
    profile, name = column.profile or {}, column.name
    if isinstance(kind, NumberType):
        if not (unread := _commonest_if_many(profile, UNREAD_DIGITS, "number in other notation")):
            return ""
        expression = _expression_for(identifier(name), unread.example)
        remedy = "In place of the column, use an expression that reads them"
        remedy += f":\n  {expression}" if expression else ", as with regexp_extract."
    else:
        unread = _commonest_if_many(profile, UNREAD_DIGITS, "number")
        if not unread or column.date_format or _is_no_real_day(unread.example):
            return ""
        remedy = (
            f"Name their format with --type {shlex.quote(f'{name}=date:FORMAT')}:\n"
            "the codes of strptime, such as %d.%m.%Y, or one of epoch, epoch-ms and excel."
        )
    return f"{unread.cells:,} values of {name} are written like {unread.example[:60]}. {remedy}"


def _is_no_real_day(text: str) -> bool:
    """Tell whether an unread text is spelled as a date, as 0000-00-00 and 20260231 are."""
    return dates.is_date(text) or re.fullmatch("[0-9]{8}", text) is not None


def _commonest_if_many(profile: Profile, *categories: str) -> Tally | None:
    """Return the largest of these tallies, if it has ten cells or over a fifth of the column."""
    most = max((profile.get(name, Tally()) for name in categories), key=lambda tally: tally.cells)
    return most if most.cells >= min(_SURELY_MANY, 1 + filled_cells(profile) / 5) else None


def _expression_for(column: str, example: str) -> str:
    """Suggest SQL that reads cells written like the example, or return "" if we know none.

    It covers durations such as 1:30, and numbers with text around them such as 5 kg or 1.5k. The
    SQL fails on a cell in any other notation, rather than misread it.
    """
    if re.fullmatch("[0-9]+(:[0-9][0-9]){1,2}", example):
        start = "'0:' || " if example.count(":") == 1 else ""  # 1:30 is minutes and seconds.
        return f"epoch(CAST({start}trim({column}) AS INTERVAL))"
    affixes = re.fullmatch(r"([^0-9]*?)-?[0-9.,]+([^0-9]*)", example)
    if not affixes:
        return ""
    before, after = (affix.strip() for affix in affixes.groups())
    text = f"trim({column})"
    changes = dict.fromkeys(filter(None, [before, after]), "")
    if after in ("k", "K", "M", "B"):
        text = f"lower({column})"
        changes = dict.fromkeys(filter(None, [before.lower()]), "") | _EXPONENTS
    if "," in example:
        changes[","] = "" if re.search(r",[0-9]{3}(?![0-9])", example) else "."
    for old, new in changes.items():
        text = f"replace({text}, {literal(old)}, {literal(new)})"
    return f"CAST({text} AS DECIMAL(18, 4))"
