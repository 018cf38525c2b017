"""The labels by which a report marks its totals, and when a file deserves a closer look."""

import re
from collections.abc import Sequence

from sqltopn.values.amounts import is_amount
from sqltopn.values.base import is_missing

# So many rows at each end of a file are searched for a label.
EDGE_ROWS = 20

_TOTAL = "(?:totals?|totale|totaal|sum|summe|gesamt)"
_OPEN, _CLOSE = r"[\[(<*_]*", r"[\])>*_.:：]*"
_QUALIFIED = f"(?:grand|sub|sous|zwischen|gesamt|all|overall|report)[- ]?{_TOTAL}"
# Nothing but a total is called that.
SURE_LABEL = (
    rf"(?i:(?:.* )?{_OPEN}(?:{_QUALIFIED}|gesamtergebnis){_CLOSE}(?:[ :：].*)?"
    rf"|{_TOTAL}(?: for .*|: .*| g[eé]n[eé]ral)|(?:.*[ :：])?[合总總小][计計][:：]?)"
)
GROUP_LABEL = "(?i)sub|sous|zwischen| for |小"
# Total is also a brand, and a word.
BARE_LABEL = rf"(?i:{_OPEN}{_TOTAL}{_CLOSE})"
# Paste Total is a product, and north Total is not.
SUFFIXED_LABEL = f".* {BARE_LABEL}"
# All is the margin of pandas.
LABEL = rf"{SURE_LABEL}|(?:.* )?{BARE_LABEL}(?:[ :：].*)?|.*(?:[合总總小][计計]|汇总).*|All|Overall"
# In lower case, every label has one of these.
_SIGNS = "tota", "sum", "gesamt", "all", "计", "計", "总"
SIGN_OF_LABEL = "|".join(_SIGNS)
# The likes of 2:15:00, 3.8k and 1h 5m are neither text nor amounts that we can add up.
FIGURE = "[0-9]+(?::[0-9][0-9]){1,2}|(?:[0-9][0-9.,]* ?[a-zA-Z]{1,2} ?)+"
# A summary or two may follow the last total.
LAST_ROWS = 5

Row = Sequence[str]


def is_label(text: str) -> bool:
    return len(text) < 100 and may_have_label(text) and bool(re.fullmatch(LABEL, text))


def may_have_label(text: str) -> bool:
    """Most text shows at once that it has none."""
    lower = text.lower()
    return any(sign in lower for sign in _SIGNS)


def is_labelled(row: Row) -> bool:
    return any(map(is_label, row)) and any(map(_is_figure, row))


def summed_positions(edges: Sequence[Row]) -> tuple[int, ...]:
    """The columns of numbers, if these first and last rows of a file suggest that it has totals."""
    if len(edges) < 2 or not (_has_label(edges) or _has_bare_sum(edges)):
        return ()
    return tuple(sorted({at for row in edges for at, cell in enumerate(row) if _is_figure(cell)}))


def _has_label(edges: Sequence[Row]) -> bool:
    """One among a row's other texts is mostly a product's, unless it is at an end of the file."""
    if not may_have_label(" ".join(map(" ".join, edges))):
        return False
    labelled = [row for row in edges if is_labelled(row)]
    # In a short file, the first and last rows are the same.
    is_alone = len(set(map(tuple, labelled))) == 1
    at_ends = [edges[0], *edges[-LAST_ROWS if is_alone else -1 :]]
    return any(
        row in at_ends or _texts_in(row) == 1 or any(re.fullmatch(SURE_LABEL, c) for c in row)
        for row in labelled
    )


def _has_bare_sum(edges: Sequence[Row]) -> bool:
    """AutoSum leaves a row that has numbers, but nothing where the others start with a text."""
    ends = (edges[0], edges[-1]), (edges[-1], edges[0])
    return any(
        row and other and other[0] and not row[0] and not _texts_in(row) for row, other in ends
    )


def _is_figure(cell: str) -> bool:
    return is_amount(cell) or bool(re.fullmatch(FIGURE, cell))


def _texts_in(row: Row) -> int:
    return sum(not is_missing(cell) and not _is_figure(cell) for cell in row)
