"""Profile columns: count their cells by category and trait, in one scan."""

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
# With a second point, it could be a date or an address.
_ONE_POINT = "[^0-9A-Za-z]*[0-9,]+[.]?[0-9,]*[^0-9A-Za-z]*"
# Ids come by the million. Neither of these could be a date.
_SERIAL = "[A-Za-z]+[-_]?[0-9]{5,}"
_HEX_ID = "(?i)[0-9a-f][-0-9a-f]*[0-9][a-df][-0-9a-f]*[0-9][-0-9a-f]*"
_MINUTES = ":[0-9][0-9](?:([.][0-9])[0-9]*)?"
_CELL, _CORE = Cell.that_is_clean("cell"), Cell.that_is_clean("core")


def take_census(engine: Engine, cells: str, columns: Sequence[str]) -> Profiles:
    """`cells` is a SELECT of `file`, and of each column's text under its position as a name."""
    return census_of_counts(engine, render("read/count_texts", cells=cells), columns)


def census_of_counts(engine: Engine, counts: str, columns: Sequence[str]) -> Profiles:
    """`counts` is a SELECT of `file`, `position`, `text`, and the number of such `cells`.

    The patterns for amounts and dates are slow to compile, so it first asks whether it needs them.
    """
    shaping = {"clean": clean_text("text"), "shape": _shape("example")}
    texts = engine.store(render("read/census_texts", counts=counts, **shaping))
    is_bare = "regexp_full_match(cell, '-?[0-9]+([.][0-9]+)?')"
    may_be_date = f"regexp_matches(cell, '{dates.SIGN_OF_A_DATE}')"
    others, may_have_dates = engine.row(
        f"SELECT count(*), bool_or({may_be_date}) FROM {texts} WHERE NOT {is_bare}"
    )
    core, other_category, traits = {is_bare: "ltrim(cell, '-')"}, "NULL", numbers.traits(_CELL)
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
        number_traits=_traits_passed(traits),
        date_traits=_traits_passed(dates.traits(_CELL) if may_have_dates else {}),
        other_traits=_traits_passed({UNREAD_DIGITS: "regexp_matches(cell, '[0-9]')"}),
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
    """A text with the same category and traits that many cells share: 12.50 becomes 99.90."""
    shapes = {
        f"contains({text}, ':')": rf"regexp_replace({text}, '{_MINUTES}', ':00\1', 'g')",
        f"strlen({text}) < 20 AND regexp_full_match({text}, '{_ONE_POINT}|{_SERIAL}')": (
            f"regexp_replace({text}, '[1-8]', '9', 'g')"
        ),
        f"strlen({text}) >= 20 AND regexp_full_match({text}, '{_HEX_ID}')": "'9a9'",
    }
    return case(shapes, text)


def _traits_passed(tests: dict[str, str]) -> str:
    return f"[{', '.join(f'if({test}, {literal(name)}, NULL)' for name, test in tests.items())}]"


def merged(several: Iterable[Profile]) -> Profile:
    total: dict[str, Tally] = {}
    for profile in several:
        for name, tally in profile.items():
            total[name] = total.get(name, Tally()) | tally
    return total
