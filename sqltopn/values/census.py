"""Take a census of columns: count their cells by category and trait, in one scan.

The counts of a column are its profile, from which `columns.py` chooses its type.
"""

from collections.abc import Iterable, Sequence

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import case, literal, render
from sqltopn.values import amounts, dates, numbers
from sqltopn.values.base import MISSING, Cell, Profile, Tally
from sqltopn.values.text import clean_text

# The profile for each file and column.
Profiles = dict[tuple[str, str], Profile]
# The trait of a cell that has digits, but is neither a number nor a date.
UNREAD_DIGITS = "+unread digits"

# Digits with letters, a version or an address, and a telephone number. 1.5k is no code.
_CODE = (
    r"(?:\pL[-_/.\pL]*[0-9]|[0-9][-_/0-9]*\pL)[-_/.\pL0-9]*"
    r"|[0-9]+(?:\.[0-9]+){2,}[-+.\pL0-9]*"
    r"|\+?(?:\(?[0-9]\)?[-. ]?){7,}"
)
# The next four patterns find texts that `_shape` may simplify. A number may have only one point,
# since with a second it could be a date or an address, whose digits matter.
_ONE_POINT = "[^0-9A-Za-z]*[0-9,]+[.]?[0-9,]*[^0-9A-Za-z]*"
# Two sorts of ids that cannot be dates: ORD-12345, and hashes or UUIDs.
_SERIAL = "[A-Za-z]+[-_]?[0-9]{5,}"
_HEX_ID = "(?i)[0-9a-f][-0-9a-f]*[0-9][a-df][-0-9a-f]*[0-9][-0-9a-f]*"
_MINUTES = ":[0-9][0-9](?:([.][0-9])[0-9]*)?"
_PLAIN_NUMBER = "-?[0-9]+(?:[.](?:[0-9]{4,}|[0-9][0-9]?))?(?:[kKMB]$)?"
# Two columns of the census query: a cell's shape, and only its digits and marks if it is an amount.
_CELL, _CORE = Cell.that_is_clean("cell"), Cell.that_is_clean("core")


def take_census(engine: Engine, cells: str, columns: Sequence[str]) -> Profiles:
    """Profile the columns in each file.

    `cells` is a SELECT of `file`, and of each column's text under its position as a name.
    """
    return census_of_counts(engine, render("read/count_texts", cells=cells), columns)


def census_of_counts(engine: Engine, counts: str, columns: Sequence[str]) -> Profiles:
    """Profile the columns in each file, from texts that are already counted.

    `counts` is a SELECT of `file`, `position`, `text`, and the number of such `cells`. The patterns
    for amounts and dates are slow to compile, so a first query asks whether any text needs them.
    """
    texts = engine.store(
        render(
            "read/census_texts", counts=counts, clean=clean_text("text"), shape=_shape("example")
        )
    )
    is_bare = "regexp_full_match(cell, '-?[0-9]+([.][0-9]+)?')"
    may_be_date = f"regexp_matches(cell, '{dates.SIGN_OF_A_DATE}')"
    others, may_have_dates = engine.row(
        f"SELECT count(*), bool_or({may_be_date}) FROM {texts} WHERE NOT {is_bare}"
    )
    core, other_category = {is_bare: "ltrim(cell, '-')"}, "NULL"
    if others:
        core[_CELL.matches(amounts.any_amount())] = numbers.core_of("cell")
        word = case({_CELL.matches(MISSING): "'missing'", _CELL.matches(_CODE): "'code'"}, "'word'")
        other_category = f"coalesce({dates.category(_CELL)}, {word})" if may_have_dates else word
    census = render(
        "read/census",
        texts=texts,
        core=case(core),
        number_category=case(
            {test: literal(category) for category, test in numbers.categories(_CORE).items()}
        ),
        other_category=other_category,
        unit=f"regexp_extract(cell, {literal(amounts.UNIT)})" if others else "''",
        template=_template("cell"),
        number_traits=_traits_passed(numbers.TRAITS),
        date_traits=_traits_passed(dates.TRAITS if may_have_dates else {}),
        other_traits=_traits_passed({UNREAD_DIGITS: "(?s).*[0-9].*"}),
        with_point=numbers.plain_digits("core", "."),
        with_comma=numbers.plain_digits("core", ","),
    )
    profiles: dict[tuple[str, str], dict[str, Tally]] = {}
    for file, position, names, *facts in engine.rows(census):
        profile = profiles.setdefault((file, columns[int(position)]), {})
        for name in filter(None, names):
            profile[name] = profile.get(name, Tally()) | Tally(*facts)._replace(file=file)
    engine.drop(texts)
    return dict(profiles)


def _shape(text: str) -> str:
    """Return SQL for a simpler text with the same category and traits: 12.50 becomes 99.90.

    Many cells share one shape, so the slow patterns run on far fewer texts.
    """
    shapes = {
        f"contains({text}, ':')": rf"regexp_replace({text}, '{_MINUTES}', ':00\1', 'g')",
        f"strlen({text}) < 20 AND regexp_full_match({text}, '{_ONE_POINT}|{_SERIAL}')": (
            f"regexp_replace({text}, '[1-8]', '9', 'g')"
        ),
        f"strlen({text}) >= 20 AND regexp_full_match({text}, '{_HEX_ID}')": "'9a9'",
    }
    return case(shapes, text)


def _template(text: str) -> str:
    """Return SQL for a short text with # in place of its number, as in "# kg" for "12.5 kg".

    The k, M or B of 1.5k belongs to the number. A mark that may group thousands does not.
    """
    return f"if(strlen({text}) < 40, regexp_replace({text}, '{_PLAIN_NUMBER}', '#'), '')"


def _traits_passed(traits: dict[str, str]) -> str:
    """Return SQL for a list with the name of each trait that the cell has, and else NULL."""
    names = (case({_CELL.matches(pattern): literal(name)}) for name, pattern in traits.items())
    return f"[{', '.join(names)}]"


def merged(several: Iterable[Profile]) -> Profile:
    """Add up profiles, such as those of one column in several files."""
    total: dict[str, Tally] = {}
    for profile in several:
        for name, tally in profile.items():
            total[name] = total.get(name, Tally()) | tally
    return total
