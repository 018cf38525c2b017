"""Tell from a file's numbers which decimal mark it uses.

The census sorts numbers into "number with ." or "number with ,", which only that decimal mark can
read, and "number two ways ." or "number two ways ,", such as 1.422 and 1,422.
"""

from collections.abc import Sequence

from sqltopn.values.amounts import OTHER_MARK
from sqltopn.values.base import Notation, Profile, Tally, cells_of, filled_cells
from sqltopn.values.census import Profiles
from sqltopn.values.numbers import units_in

# Where these are money, a comma groups thousands.
_POINT_CURRENCIES = {"$", "US$", "USD", "£", "GBP", "¥", "￥"}


def notation_shown(profile: Profile) -> Notation | None:
    """Return the mark of most numbers that only one mark can read, or None on a tie."""
    points, commas = (profile.get(f"number with {mark}", Tally()).cells for mark in ".,")
    return None if points == commas else Notation("." if points > commas else ",", sure=True)


def notation_of_file(profile: Profile, usual: str) -> Notation | None:
    """Return the notation that a file's numbers or currencies show, or None if they do not.

    `usual` is the mark that goes with the file's delimiter. The other one needs more evidence.
    """
    shown, units = notation_shown(profile), set(units_in(profile))
    with_usual = cells_of(profile, f"number two ways {usual}")
    if shown and shown.mark != usual:
        # One stray 1,5 must not turn many values like 1.125 into thousands.
        return shown if cells_of(profile, f"number with {shown.mark}") >= with_usual else None
    if not shown and usual == "." and units and units <= _POINT_CURRENCIES and not with_usual:
        return Notation(".", sure=True)
    return shown


def notation_of_neighbours(profiles: Profiles, file: str, usual_mark: str) -> Notation | None:
    """Take a file's notation from its other columns of numbers, if its separator agrees.

    On their own they can mislead: "8,10" may be a list of sizes, and 1.2 a version.
    """
    shown = {
        notation_shown(found)
        for (name, _), found in profiles.items()
        if name == file and cells_of(found, "number") == filled_cells(found)
    }
    usual = Notation(usual_mark, sure=True)
    return usual if shown - {None} == {usual} else None


def mix_of_floats(files: Sequence[Profile]) -> bool:
    """Tell whether one file writes a column's whole numbers as 7.0 throughout, and another as 7."""
    floats = (0 < cells_of(found, "+point zero") == filled_cells(found) for found in files)
    wholes = (0 < cells_of(found, "+whole") == cells_of(found, "number") for found in files)
    return any(floats) and any(wholes)


def read_in(notation: Notation, profile: Profile) -> Profile:
    """Sort the numbers in one file's profile anew, now that its notation is known.

    They become "number", "number in other notation" or, if the mark is not sure, "number unclear".
    """
    found, mark, other = dict(profile), notation.mark, OTHER_MARK[notation.mark]
    two_ways = "number" if notation.sure else "number unclear"
    for category, renamed in {
        f"number with {mark}": "number",
        f"number with {other}": "number in other notation",
        f"number two ways {mark}": two_ways,
        f"number two ways {other}": two_ways,
    }.items():
        if tally := found.pop(category, None):
            scale = tally.scale
            if category == f"number two ways {other}":
                # The three digits are thousands. Only a percentage then needs decimal places.
                scale = 2 if "+unit %" in found else 0
            found[renamed] = found.get(renamed, Tally()) | tally._replace(scale=scale)
    return found
