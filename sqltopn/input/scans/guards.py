"""SQL that tells a row of data from a blank row or a repeated header."""

import re
from collections.abc import Sequence

from sqltopn.input.dataset import Dataset
from sqltopn.input.scans.checks import ODD_ROW
from sqltopn.input.values.base import MISSING
from sqltopn.input.values.text import PADDING, pattern_of
from sqltopn.model.schema import Schema
from sqltopn.runtime.sql import case, literal, literals

_SPACING = r"[\s\xa0_]"
# In a wider table, the first columns are enough to tell a header.
_MOST_NAMES = 64


def header_names(dataset: Dataset) -> list[str]:
    """What a cell of a repeated header could hold, without its spacing."""
    headers = dict.fromkeys(part.header or () for part in dataset.parts if len(part.columns) > 1)
    names = [*dataset.schema.spellings, *(n for header in headers for n in header[:_MOST_NAMES])]
    return sorted({re.sub(_SPACING, "", name) for name in names} - {""})


def signs_of_data(cell: str, names: Sequence[str], plain: bool = False) -> list[str]:
    """Tests, the cheapest first, that each show that the cell is neither blank nor one of `names`.

    A `plain` cell is known to have no padding.
    """
    spaced = "|".join(f"{_SPACING}*".join(["", *map(pattern_of, name), ""]) for name in names)
    no_data = literal(f"(?i){PADDING}(?:{spaced})?{PADDING}")
    # Comparing is far cheaper than matching, and ids and amounts mostly sort before every name.
    below = min([name[0].upper()[0] for name in names] + ["_"]) if names else "~"
    tests = [f"{cell} >= '{pad}!' AND {cell} < {literal(pad + below)}" for pad in ("", " ")]
    if plain:
        tests = [f"{cell} < {literal(below)}"]
    return [*tests, f"NOT regexp_full_match({cell}, {no_data})"]


def signs_of_key(key: str, dataset: Dataset) -> list[str]:
    """The same for the key of a kind whose every row has a digit, in which it must show too."""
    names = header_names(dataset)
    first_is_digit = [f"{key} >= '{pad}0' AND {key} < '{pad}:'" for pad in (" ", "")]
    if min(names) < ":":
        first_is_digit = []
    return [*first_is_digit, f"regexp_matches({key}, '[0-9]') AND {signs_of_data(key, names)[-1]}"]


def is_word(cell: str) -> str:
    """Whether a cell among numbers or dates could be the name of a column."""
    no_name = literal(rf" *(?:{MISSING}|\S*[0-9]\S*) *")
    could_be = f"trim({cell}) >= 'A' AND NOT regexp_full_match({cell}, {no_name})"
    return case({f"{cell} >= '!' AND {cell} < ':'": "false"}, could_be)


def data_or_fail(signs: Sequence[str]) -> str:
    return case(dict.fromkeys(signs, "true"), f"error('{ODD_ROW}')")


def header_tests(
    cells: Sequence[str], columns: Sequence[str], header: Sequence[str], schema: Schema
) -> tuple[str, str]:
    """Whether the row has the names that could head its columns: in their order, and in any."""

    def loosely(texts: str) -> str:
        name = f"lower(regexp_replace(coalesce(text, ''), '{PADDING}{_SPACING}*', '', 'g'))"
        for other, own in schema.translations.items():
            name = f"replace({name}, {literal(other)}, {literal(own)})"
        return f"list_transform({texts}, lambda text: {name})"

    cells, columns = cells[:_MOST_NAMES], columns[:_MOST_NAMES]
    padded = [*header, *[""] * len(columns)][: len(columns)]
    possible = [
        names for names in (header and padded, schema.columns and columns) if len(names) > 1
    ]
    row, headers = loosely(f"[{', '.join(cells)}]"), [loosely(literals(n)) for n in possible]
    return (
        " OR ".join(f"{row} = {names}" for names in headers) or "false",
        " OR ".join(f"list_sort({row}) = list_sort({names})" for names in headers) or "false",
    )
