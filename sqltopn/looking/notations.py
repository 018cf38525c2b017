"""Say in a few words how a column's values are written."""

from sqltopn.model.numbers import plural
from sqltopn.reader.dataset import Dataset
from sqltopn.values.base import Profile, Tally, ValueType, cells_of
from sqltopn.values.columns import Column
from sqltopn.values.dates import DateType
from sqltopn.values.numbers import NumberType

_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def notation_of(dataset: Dataset, name: str, kind: ValueType | None) -> str:
    """Describe a column's notation. With no `kind`, it is text or cannot be read."""
    column = dataset[name]
    profile = column.profile or {}
    if column.stored_type.endswith(("INT", "INTEGER")):
        return "whole numbers"
    if column.stored_type not in ("", "VARCHAR"):
        return f"stored as {column.stored_type}"
    if column.date_format:
        return f"read as {column.date_format}"
    if isinstance(kind, NumberType):
        marks = {own[name].mark for own in dataset.notations.values() if name in own}
        return _of_numbers(profile, kind, marks)
    if isinstance(kind, DateType):
        orders = [_ORDERS[order] for spelling, order in kind.spellings if not spelling.order]
        return ", ".join(filter(None, [_like(profile, "date", "number"), *orders[:1]]))
    return _of_text(column, profile)


def _of_numbers(profile: Profile, kind: NumberType, marks: set[str]) -> str:
    """Give the places of numbers, or an example, and say if their decimal `marks` are commas."""
    places = f"up to {plural(kind.scale, 'decimal place')}" if kind.scale else "whole numbers"
    if kind.units or (not kind.scale and "+point zero" in profile):
        places = _like(profile, "+unit" if kind.units else "+point zero")
    if "," not in marks or not kind.scale:
        return places
    return f"{places}; decimal comma" + (" in some files" if "." in marks else "")


def _of_text(column: Column, profile: Profile) -> str:
    """Say why a column that is mostly digits is text. Other text needs no words."""
    if column.holds_lists:
        return "lists"
    digits, others = cells_of(profile, "number", "code"), cells_of(profile, "word", "date")
    example = _like(profile, "+code", "code", "+lookalike")
    return f"codes, {example}" if example and digits > others and not column.declared else ""


def _like(profile: Profile, *prefixes: str) -> str:
    """Give an example of the commonest category of cell with a prefix, trying each in turn."""
    for prefix in prefixes:
        tallies = (tally for name, tally in profile.items() if name.startswith(prefix))
        if example := max(tallies, key=lambda tally: tally.cells, default=Tally()).example:
            return f"like {example[:60]}"
    return ""
