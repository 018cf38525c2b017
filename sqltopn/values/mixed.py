"""Handle mixed columns: those of numbers or dates with some words among them.

An export, or a statement that only shows such a column, keeps it as text and so loses no cell.
"""

from contextlib import suppress

from sqltopn.errors import BadValueError, shell_word
from sqltopn.values.base import TextType, cells_of, filled_cells
from sqltopn.values.columns import Column
from sqltopn.values.fields import Form


def is_mixed(column: Column) -> bool:
    """Tell whether a census has shown words among the column's numbers or dates.

    Before a census the answer is no. A word then fails the scan, which leads to a census.
    """
    if not column.settled or column.declared or column.stored_type:
        return False
    profile = column.profile or {}
    if not column.is_mostly(usual := _usual_category(column)):
        return False
    with suppress(BadValueError):
        if isinstance(column._replace(unreadable="").type_for(Form.TYPED), TextType):
            return False  # Codes make it text anyway.
    return cells_of(profile, usual) < filled_cells(profile)


def as_text(column: Column, verbatim: bool) -> TextType:
    """Return the text type for a mixed column, with a notice that quotes one of its words."""
    usual = _usual_category(column)
    others = (
        tally.example
        for category, tally in (column.profile or {}).items()
        if not category.startswith((usual, "+", "missing"))
    )
    option = shell_word(f"{column.name}={usual}")
    notice = (
        f"{column.name} is kept as text, since not all of it is {usual}s: {min(others)[:60]}; "
        f"--type {option} makes such cells bad values"
    )
    return TextType(notice=notice, verbatim=verbatim)


def _usual_category(column: Column) -> str:
    return "date" if column.is_mostly("date") else "number"
