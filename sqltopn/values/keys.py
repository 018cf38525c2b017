"""One key for equal values, where some file stores a column as dates or as numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import BadValueError
from sqltopn.values.base import TextType, ValueType
from sqltopn.values.columns import Column
from sqltopn.values.fields import Form, Use
from sqltopn.values.numbers import NumberType
from sqltopn.values.stored import Category, Storage
from sqltopn.values.trouble import Cause, Trouble


class Holder(NamedTuple):
    """A file, or the name of a folder, that has some column."""

    file: str
    format: str
    storage: Storage


def spelled_as(holders: Sequence[Holder]) -> Category | None:
    """Tell what some file stores a column as, if other cells may spell equal values otherwise."""
    storages = {holder.storage for holder in holders}
    is_typed = all(storage.sql_type for storage in storages)
    if is_typed and len({storage.categories for storage in storages}) < 2:
        return None
    stored = {category for storage in storages for category in storage.categories}
    if Category.DATE in stored:
        return Category.DATE
    # Within one workbook, 1.10 was typed as text in order to differ from 1.1.
    if is_typed or len({holder.format for holder in holders}) > 1:
        return next((c for c in (Category.BOOLEAN, Category.NUMBER) if c in stored), None)
    return None


def by_value(column: Column, text: TextType) -> TextType:
    """Choose a type that spells equal dates or numbers alike, and leaves other keys as written."""
    if column.spelled_as not in (Category.DATE, Category.NUMBER):
        return text
    if column.declared_by_user and column.declared is Form.TEXT:
        return replace(text, spelled_as=None)
    if not column.settled:  # No cell is a bad key, so no scan would prove a guess.
        raise Trouble(Cause.DOUBTFUL_TYPE, [column.name])
    return replace(text, values=_values_of(column))


def _values_of(column: Column) -> ValueType | None:
    if column.spelled_as is Category.DATE:
        return column.type_for(Form.DATE, Use.TEXT_EXPORT) if column.holds_dates else None
    numbers = NumberType.for_keys(column.name, column.profile or {})
    if numbers.problem:
        raise BadValueError(numbers.problem, column.name)
    return numbers
