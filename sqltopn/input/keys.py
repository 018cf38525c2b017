"""One key for equal values, where some file stores a column as dates or as numbers."""

from dataclasses import replace

from sqltopn.errors import BadValueError
from sqltopn.input.columns import Column
from sqltopn.input.fields import Form, Use
from sqltopn.input.trouble import Cause, Trouble
from sqltopn.input.values.base import TextType, ValueType
from sqltopn.input.values.numbers import NumberType
from sqltopn.input.values.stored import Category


def by_value(column: Column, text: TextType) -> TextType:
    """The type of its keys. Those that are no such values stay as they are written."""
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
