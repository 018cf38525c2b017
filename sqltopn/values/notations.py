"""Tell from a file's numbers how it writes them."""

from collections.abc import Sequence

from sqltopn.values.amounts import OTHER_MARK
from sqltopn.values.base import Notation, Profile, Tally, cells_of, filled_cells
from sqltopn.values.numbers import units_in

# Where these are money, a comma groups thousands.
_POINT_CURRENCIES = {"$", "US$", "USD", "£", "GBP", "¥", "￥"}


def notation_shown(profile: Profile) -> Notation | None:
    """Among the values that only one decimal mark can read, the mark of the majority."""
    points, commas = (profile.get(f"number with {mark}", Tally()).cells for mark in ".,")
    return None if points == commas else Notation("." if points > commas else ",", sure=True)


def notation_of_file(profile: Profile, usual: str) -> Notation | None:
    """The same, but it takes more evidence to depart from the `usual` mark for the separator."""
    shown, units = notation_shown(profile), set(units_in(profile))
    with_usual = cells_of(profile, f"number two ways {usual}")
    if shown and shown.mark != usual:
        # One stray 1,5 must not turn many values like 1.125 into thousands.
        return shown if cells_of(profile, f"number with {shown.mark}") >= with_usual else None
    if not shown and usual == "." and units and units <= _POINT_CURRENCIES and not with_usual:
        return Notation(".", sure=True)
    return shown


def mix_of_floats(files: Sequence[Profile]) -> bool:
    """Whether one file writes a column's whole numbers as 7.0 throughout, and another as 7."""
    floats = (0 < cells_of(found, "+point zero") == filled_cells(found) for found in files)
    wholes = (0 < cells_of(found, "+whole") == cells_of(found, "number") for found in files)
    return any(floats) and any(wholes)


def read_in(notation: Notation, profile: Profile) -> Profile:
    """One file's profile, with its numbers sorted into those that the notation reads and others."""
    found, mark, other = dict(profile), notation.mark, OTHER_MARK[notation.mark]
    two_ways = "number" if notation.sure else "number unclear"
    for category, renamed in {
        f"number with {mark}": "number",
        f"number with {other}": "number in other notation",
        f"number two ways {mark}": two_ways,
        f"number two ways {other}": two_ways,
    }.items():
        if tally := found.pop(category, None):
            has_thousands = category == f"number two ways {other}"
            scale = 2 * ("+unit %" in found) if has_thousands else tally.scale
            found[renamed] = found.get(renamed, Tally()) | tally._replace(scale=scale)
    return found
