"""What to do about many values in one unread notation. Skipping them would rank wrongly."""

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
    """Empty if the column's bad values are few, or are words."""
    profile, name = column.profile or {}, column.name
    if isinstance(kind, NumberType):
        if not (unread := _many(profile, UNREAD_DIGITS, "number in other notation")):
            return ""
        expression = _reading_of(identifier(name), unread.example)
        remedy = "In place of the column, use an expression that reads them"
        remedy += f":\n  {expression}" if expression else ", as with regexp_extract."
    else:
        unread = _many(profile, UNREAD_DIGITS, "number")
        if not unread or column.date_format or _is_no_real_day(unread.example):
            return ""
        remedy = (
            f"Name their format with --type {shlex.quote(f'{name}=date:FORMAT')}:\n"
            "the codes of strptime, such as %d.%m.%Y, or one of epoch, epoch-ms and excel."
        )
    return f"{unread.cells:,} values of {name} are written like {unread.example[:60]}. {remedy}"


def _is_no_real_day(text: str) -> bool:
    """Unread, though it is spelled as a date: 0000-00-00 or 20260231."""
    return dates.is_date(text) or re.fullmatch("[0-9]{8}", text) is not None


def _many(profile: Profile, *categories: str) -> Tally | None:
    most = max((profile.get(name, Tally()) for name in categories), key=lambda tally: tally.cells)
    return most if most.cells >= min(_SURELY_MANY, 1 + filled_cells(profile) / 5) else None


def _reading_of(column: str, example: str) -> str:
    """It fails on a cell in any other notation, rather than misread it. Empty if we know none."""
    if re.fullmatch("[0-9]+(:[0-9][0-9]){1,2}", example):
        start = "'0:' || " * (example.count(":") == 1)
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
