"""The labels by which a report marks its totals, and the tests for files that may be reports.

The tests are quick, since every file pays for them. Python and DuckDB share the patterns.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import stringzilla

from sqltopn.values.amounts import is_amount
from sqltopn.values.base import is_missing

# A file up to this size is searched for labels throughout, and a larger one at its ends.
MOST_SEARCHED = 2**24
# So many rows make an end of a file. A summary or two may follow the last total among them.
EDGE_ROWS, _LAST_ROWS = 20, 5
LONGEST_LABEL = 100

_TOTAL = "(?:totals?|totale|totaal)"
_WORD = f"(?:{_TOTAL}|sum|summe|gesamt)"
_QUALIFIED = f"(?:(?:grand|sub|sous|zwischen|gesamt|all|overall|report)[- ]?{_WORD}|gesamtergebnis)"
_CHINESE = "[合总總小][计計]"
_OPEN, _CLOSE = r"[\[(<*_]*", r"[\])>*_.:：]*"


def _at_either_end(word: str) -> str:
    """Give a pattern for texts that start or end with a word, as in `north Total (EUR)`."""
    return rf"{_OPEN}{word}{_CLOSE}(?:[ :：,].*)?|.*[ :：]{_OPEN}{word}{_CLOSE}(?: \(.*\))?"


# Nothing but a total is called that.
_SURE_LABEL = (
    rf"(?i:{_at_either_end(_QUALIFIED)}|{_WORD}(?: for .+|: .+| g[eé]n[eé]ral)"
    rf"|{_TOTAL}(?:, .+| \(.+\))|(?:.*[ :：])?{_CHINESE}[:：]?)"
)
# Total is also a brand, and a word.
_BARE_LABEL = f"(?i:{_OPEN}{_WORD}{_CLOSE})"
# All is what pandas calls its margins.
LABEL = (
    f"(?i:{_at_either_end(f'(?:{_QUALIFIED}|{_WORD})')})"
    f"|(?:{_CHINESE}|汇总).*|.*(?:{_CHINESE}|汇总)[:：]?|All|Overall"
)
# In lower case, every label has one of these.
_SIGNS = "tota", "sum", "gesamt", "all", "计", "計", "总"
# The likes of 2:15:00, 3.8k and 1h 5m are neither text nor amounts that we can add up.
FIGURE = "[0-9]+(?::[0-9][0-9]){1,2}|(?:[0-9][0-9.,]* ?[a-zA-Z]{1,2} ?)+"

# Every label has one of these, and then what the pattern beside it matches. A search for plain
# bytes is many times as fast as any pattern, so it comes first.
_SPELLINGS = {
    b"ota": rb"(?:l[se]?|al)\b",
    b"OTA": rb"(?:L[SE]?|AL)\b",
    b"Sum": rb"(?:me)?\b",
    b"sum": rb"(?:me)?\b",
    b"SUM": rb"(?:ME)?\b",
    b"esamt": b"",
    b"ESAMT": b"",
    b"All": rb"\b",
    b"Overall": rb"\b",
}
_CHINESE_SPELLINGS = dict.fromkeys(map(str.encode, "计計总"), b"")
# Each label in English or German has one of these letters. A file of ids and numbers has none.
_LETTERS = b"lLmM"
_CELL_ENDS = b',;\t|\x01"\r\n'
_CELL = re.compile(b"[^%b]{1,%d}" % (_CELL_ENDS, 6 * LONGEST_LABEL))
# A field of JSON that is called total is no label.
_NO_KEY = rb'(?![\w ]*" *:)'

Row = Sequence[str]


def is_label(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and may_have_label(text) and bool(re.fullmatch(LABEL, text))


@lru_cache
def is_sure_label(text: str) -> bool:
    return bool(re.fullmatch(_SURE_LABEL, text))


@lru_cache
def is_bare_label(text: str) -> bool:
    return bool(re.fullmatch(_BARE_LABEL, text))


def may_have_label(text: str) -> bool:
    """Tell at a glance whether a text can have a label. Most have none."""
    lower = text.lower()
    return any(sign in lower for sign in _SIGNS)


def is_labelled(row: Row) -> bool:
    """Tell whether a row has both a label and a number."""
    return any(map(is_label, row)) and any(map(_is_figure, row))


def has_label_in(block: bytes) -> bool:
    """Tell whether some bytes of delimited text or JSON seem to have a cell that is a label."""
    for position in _signs_in(block):
        start = max(position - 3 * LONGEST_LABEL, 0)  # A character may take three bytes.
        start += stringzilla.find_last_of(block[start:position], _CELL_ENDS) + 1
        cell = _CELL.match(block, start)
        if cell and is_label(cell[0].decode(errors="replace").strip()):
            return True
    return False


def _signs_in(block: bytes) -> Iterator[int]:
    """Find the places at which a label may stand."""
    spellings = {} if block.isascii() else _CHINESE_SPELLINGS
    if stringzilla.find_first_of(block, _LETTERS) >= 0:
        spellings = spellings | _SPELLINGS
    for start, rest in spellings.items():
        if (first := stringzilla.find(block, start)) >= 0:
            pattern = re.compile(start + rest + _NO_KEY)
            yield from (found.start() for found in pattern.finditer(block, first))


def shows_totals(edges: Sequence[Row]) -> bool:
    """Tell whether the first and last rows of a file suggest that it has totals."""
    return len(edges) > 1 and (_has_telling_label(edges) or _has_bare_sum(edges))


def _has_telling_label(edges: Sequence[Row]) -> bool:
    """Look for a label, but for one among a row's other texts only at the very ends.

    Further in, that is mostly a product's name, and to judge a large file takes long.
    """
    if not may_have_label(" ".join(map(" ".join, edges))):
        return False
    labelled = [row for row in edges if is_labelled(row)]
    # In a short file, the first and last rows are the same.
    is_alone = len(set(map(tuple, labelled))) == 1
    at_ends = [edges[0], *edges[-_LAST_ROWS if is_alone else -1 :]]
    return any(
        row in at_ends or _count_texts(row) == 1 or any(map(is_sure_label, row)) for row in labelled
    )


def _has_bare_sum(edges: Sequence[Row]) -> bool:
    """Look for what AutoSum leaves: numbers, but nothing where the other rows start."""
    ends = (edges[0], edges[-1]), (edges[-1], edges[0])
    return any(
        row and other and other[0] and not row[0] and not _count_texts(row) for row, other in ends
    )


def _is_figure(cell: str) -> bool:
    return is_amount(cell) or bool(re.fullmatch(FIGURE, cell))


def _count_texts(row: Row) -> int:
    return sum(not is_missing(cell) and not _is_figure(cell) for cell in row)
