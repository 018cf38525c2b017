"""Tell what a quoted text in an expression stands for: a number, a date or just a text."""

import re

from sqltopn.errors import UsageError
from sqltopn.ranking.expressions import Node
from sqltopn.runtime.sql import literal
from sqltopn.values import amounts, dates
from sqltopn.values.stored import Category

_PLAIN_NUMBER = re.compile(r" *[-+]?([0-9]+|[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?) *")
_ZONE = re.compile(f" ?(?:{dates.ZONE})$")
CLOCK_TIME = re.compile("[0-9]+:[0-5][0-9](:[0-5][0-9])?")


def quoted_text(node: Node) -> str | None:
    """Return the text of a constant in single quotes, or None for any other node."""
    is_text = node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING"
    return str(node["literal"].get("text", "")) if is_text else None


def category_of_text(text: str) -> Category:
    if _PLAIN_NUMBER.fullmatch(text):
        return Category.NUMBER
    return Category.DATE if re.fullmatch(dates.LOOSE_ISO, text) else Category.TEXT


def is_word(text: str) -> bool:
    """Tell whether it is neither a number nor an attempt at a date, such as 3/5/2026."""
    is_dated = dates.is_date(text) or re.fullmatch("[0-9]{4}[-/][0-9][0-9]?", text)
    return category_of_text(text) is Category.TEXT and not is_dated


def constant(text: str, category: Category) -> str:
    """Return SQL for the number, date or time that a quoted text spells."""
    if category is Category.NUMBER:
        return text
    if ":" not in text:
        return f"CAST({literal(text)} AS DATE)"
    if not (zone := _ZONE.search(text)):
        return f"CAST({literal(text)} AS TIMESTAMP)"
    clock = f"CAST(CAST({literal(text[: zone.start()])} AS TIMESTAMP) AS VARCHAR)"
    return f"CAST({clock} || {dates.offset_in(literal(zone[0]))} AS TIMESTAMPTZ)"


def require_plain(option: str, text: str, target: Category, is_equality: bool) -> None:
    """Refuse a date or an amount in another notation, which would be ordered as text."""
    if target is not Category.TEXT and category_of_text(text) is target:
        return
    if is_equality and target is not Category.DATE:
        return
    if dates.is_date(text) or target is Category.DATE:
        raise UsageError(
            f"{option}: write {text!r} as a whole date, year first, as in '2026-01-31'"
        )
    if amounts.is_amount(text) and not text.isdigit():
        raise UsageError(f"{option}: write {text!r} as a plain number, as in 1204.50")
