"""What to do about many values in one unread notation. Skipping them would rank wrongly."""

import re
import shlex
from contextlib import suppress
from datetime import datetime

from sqltopn.input.columns import Column
from sqltopn.input.values import dates
from sqltopn.input.values.base import Profile, Tally, ValueType, filled_cells
from sqltopn.input.values.census import UNREAD_DIGITS
from sqltopn.input.values.numbers import NumberType
from sqltopn.runtime.sql import identifier, literal

_SURELY_MANY = 10
_EXPONENTS = {"k": "e3", "m": "e6", "b": "e9"}
_DATE_FORMATS = {r"[0-9]{10}(\.[0-9]+)?": "epoch", "[0-9]{13}": "epoch-ms"}
_DATE_FORMATS |= {r"[0-9]{5}(\.[0-9]+)?": "excel"}
_LIKELY_FORMATS = (
    *("%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y", "%Y", "%Y%m%d%H%M%S", "%Y%m%d %H:%M:%S"),
    *("%Y%m%dT%H%M%S", "%Y_%m_%d", "%d/%b/%Y:%H:%M:%S %z", "%a %b %d %H:%M:%S %Y"),
)


def on_unread_notation(column: Column, kind: ValueType) -> str:
    """Empty if the column's bad values are few, or are words."""
    profile = column.profile or {}
    if isinstance(kind, NumberType):
        unread = _many(profile, UNREAD_DIGITS, "number in other notation")
        return _on_numbers(column.name, unread) if unread and not kind.is_count else ""
    unread = _many(profile, UNREAD_DIGITS, "number")
    # The likes of 0000-00-00 and 20260231 are spelled well, but are no days.
    if not unread or dates.is_date(unread.example) or re.fullmatch("[0-9]{8}", unread.example):
        return ""
    return "" if column.date_format else _on_dates(column.name, unread)


def _many(profile: Profile, *categories: str) -> Tally | None:
    most = max((profile.get(name, Tally()) for name in categories), key=lambda tally: tally.cells)
    return most if most.cells >= min(_SURELY_MANY, 1 + filled_cells(profile) / 5) else None


def _on_numbers(name: str, unread: Tally) -> str:
    column = name if re.fullmatch(r"[A-Za-z_]\w*", name) else identifier(name)
    expression = _reading_of(column, unread.example)
    return (
        f"{_how_many(name, unread)} Use an expression that reads them, such as\n"
        f"  --sum {_for_a_shell(expression)}"
    )


def _reading_of(column: str, example: str) -> str:
    """It fails on a cell in any other notation, rather than misread it."""
    if re.fullmatch("[0-9]+(:[0-9][0-9]){1,2}", example):
        start = "'0:' || " * (example.count(":") == 1)
        return f"epoch(CAST({start}trim({column}) AS INTERVAL))"
    affixes = re.fullmatch(r"([^0-9]*?)-?[0-9.,]+([^0-9]*)", example)
    before, after = (affix.strip() for affix in affixes.groups()) if affixes else ("", "")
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


def _for_a_shell(text: str) -> str:
    """Double quotes are easier to read around SQL, where they are safe."""
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _on_dates(name: str, unread: Tally) -> str:
    if found := _format_of(unread.example):
        remedy = f"To read them, add --type {shlex.quote(f'{name}=date:{found}')}"
    else:
        option = shlex.quote(f"{name}=date:FORMAT")
        remedy = f"To read them, add --type {option}, with a FORMAT such as %d.%m.%Y"
    return f"{_how_many(name, unread)} {remedy}"


def _format_of(example: str) -> str:
    for pattern, name in _DATE_FORMATS.items():
        if re.fullmatch(pattern, example):
            return name
    for codes in _LIKELY_FORMATS:
        with suppress(ValueError):
            datetime.strptime(example, codes)
            return codes
    return ""


def _how_many(name: str, unread: Tally) -> str:
    return f"{unread.cells:,} values of {name} are written like {unread.example[:60]}."
