"""Write the SQL that cleans text for use as a key: trimmed, in NFC, and NULL if empty.

The SQL compares texts with '!', the first visible ASCII character, as a quick test that they do not
start with a space. A text is ASCII if strlen(), its bytes, equals length(), its characters.
"""

from collections.abc import Iterable
from enum import IntEnum

from sqltopn.runtime.sql import case, literal

# The same characters twice: for str.strip, and as the inside of a class in DuckDB's patterns.
WHITESPACE = " \t\n\r\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)
SQL_WHITESPACE = r"\s\v\pZ\x85\x{200b}\x{feff}"
PADDING = f"[{SQL_WHITESPACE}]*"
# Common characters that normalising never changes or joins: Latin, Greek and Cyrillic letters,
# punctuation, and Chinese, Japanese and Korean. No white space is among them.
_STABLE = (
    r"!-~\xa1-\x{2ff}\x{3a3}-\x{482}\x{2010}-\x{2027}\x{20ac}\x{3001}-\x{3029}\x{3041}-\x{3096}"
    r"\x{30a1}-\x{30ff}\x{4e00}-\x{9fff}\x{ac00}-\x{d7a3}\x{ff01}-\x{ff5e}"
)


class Cleaning(IntEnum):
    """How much work it takes, at most, to make keys of the texts in some rows."""

    NONE = 0
    SPACES = 1
    UNICODE = 2

    @staticmethod
    def for_all(several: Iterable["Cleaning | None"]) -> "Cleaning":
        """Return the cleaning that is enough for all. None stands for rows not yet surveyed."""
        return max(Cleaning.UNICODE if own is None else own for own in several)

    @property
    def padding(self) -> str:
        """Return a pattern for the white space that may be around a value.

        It is the smallest that will do, since a large class of characters is slow to compile.
        """
        return ("", " *", PADDING)[self]


def clean_text(
    cell: str,
    cleaning: Cleaning = Cleaning.UNICODE,
    never_empty: bool = False,
    verbatim: bool = False,
) -> str:
    """Return SQL for the cell trimmed and in NFC, or NULL if nothing is left.

    It does only the `cleaning` that the rows need. No-break spaces inside the text become spaces,
    unless it is `verbatim`.
    """
    if cleaning is Cleaning.NONE:
        return cell
    if cleaning is Cleaning.SPACES:
        # trim() walks through the whole text, so it is only for what the others leave.
        trimmed = f"trim({cell})" if never_empty else f"nullif(trim({cell}), '')"
        usual = {f"{cell} >= '!'": cell, f"{cell} >= ' !'": f"substr({cell}, 2)"}
        return case({f"ends_with({cell}, ' ')": trimmed} | usual, trimmed)
    # The cheapest test comes first. trim() leaves tabs, and nfc_normalize() stops at a NUL.
    edge = rf"[^\x00{SQL_WHITESPACE}]"
    spaced = cell if verbatim else f"replace(replace({cell}, chr(160), ' '), chr(8239), ' ')"
    trimmed = f"regexp_replace({spaced}, '^[{SQL_WHITESPACE}]+|[{SQL_WHITESPACE}]+$', '', 'g')"
    starts_plain = f"strlen({cell}) = length({cell}) AND {cell} >= '!'"
    return rf"""CASE
        WHEN {starts_plain} AND {cell}[-1] >= '!' THEN {cell}
        WHEN {starts_plain} AND {cell}[-2] >= '!' AND ends_with({cell}, ' ') THEN left({cell}, -1)
        WHEN regexp_full_match({cell}, '[{_STABLE}]+( +[{_STABLE}]+)*') THEN {cell}
        WHEN regexp_full_match({cell}, ' *{edge}([^\x00]*{edge})? *')
            THEN nfc_normalize(trim({spaced}))
        WHEN contains({cell}, chr(0)) THEN {trimmed}
        ELSE nullif(nfc_normalize({trimmed}), '') END"""


def is_blank(cell: str, cleaning: Cleaning = Cleaning.UNICODE) -> str:
    """Return a SQL test of whether the cell is NULL or only white space."""
    if cleaning is Cleaning.NONE:
        return f"({cell} IS NULL)"
    # Comparing is far cheaper than matching.
    visible = f"{cell} >= '!' AND {cell} < '~'"
    padding = f"coalesce(regexp_full_match({cell}, '{cleaning.padding}'), true)"
    return f"CASE WHEN {visible} THEN false ELSE {padding} END"


def quoted_pattern(pattern: str) -> str:
    """Quote a regular expression for SQL.

    Its no-break spaces are escaped, so that it stays one literal, which DuckDB plans much sooner.
    """
    return literal(pattern.replace("\xa0", r"\xa0").replace("\u202f", r"\x{202f}"))


def pattern_of(text: str) -> str:
    """Return a regular expression for DuckDB that matches just this text."""
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def in_lower_case(text: str) -> str:
    """Return SQL for the text in lower case, with the two small Greek sigmas made one."""
    return f"replace(lower({text}), 'ς', 'σ')"
