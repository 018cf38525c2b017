"""The labels by which a report marks its totals, and when a file deserves a closer look."""

import re
from collections.abc import Sequence

from sqltopn.input.values.amounts import is_amount
from sqltopn.input.values.base import is_missing

# So many rows at each end of a file are searched for a label.
EDGE_ROWS = 20

_TOTAL = "(?:totals?|totale|totaal|sum|summe|gesamt)"
_OPEN, _CLOSE = r"[\[(<*_]*", r"[\])>*_.:：]*"
# Nothing but a total is called that.
SURE_LABEL = (
    rf"(?i:{_OPEN}(?:(?:grand|sub)[- ]?{_TOTAL}|gesamtergebnis){_CLOSE}(?:[ :：].*)?"
    rf"|{_TOTAL} for .*|.* (?:grand|sub)[- ]?{_TOTAL}{_CLOSE}|(?:.*[ :：])?[合总總小][计計][:：]?)"
)
GROUP_LABEL = "(?i)sub| for |小"
# Total is also a brand, and a word.
BARE_LABEL = rf"(?i:{_OPEN}{_TOTAL}{_CLOSE})"
# Also north Total, Total: all campaigns, and the margin of pandas. So is Paste Total.
LABEL = rf"{SURE_LABEL}|(?:.* )?{BARE_LABEL}(?:[ :：].*)?|.*(?:[合总總小][计計]|汇总).*|All|Overall"

Row = Sequence[str]


def is_label(text: str) -> bool:
    return len(text) < 100 and may_have_label(text) and bool(re.fullmatch(LABEL, text))


def may_have_label(text: str) -> bool:
    """Most text shows at once that it has none."""
    return bool(re.search(r"tota|sum|gesamt|all\b|计|計|总", text.lower()))


def is_labelled(row: Row) -> bool:
    return any(map(is_label, row)) and any(map(is_amount, row))


def summed_positions(edges: Sequence[Row]) -> tuple[int, ...]:
    """The columns of numbers, if these first and last rows of a file suggest that it has totals."""
    if not edges or not (_has_label(edges) or _ends_in_bare_sum(edges)):
        return ()
    return tuple(sorted({at for row in edges for at, cell in enumerate(row) if is_amount(cell)}))


def _has_label(edges: Sequence[Row]) -> bool:
    """One among a row's other texts is mostly a product's, unless the file starts or ends there."""
    if not may_have_label(" ".join(map(" ".join, edges))):
        return False
    labelled = (row for row in edges if is_labelled(row))
    return any(row in (edges[0], edges[-1]) or _texts_in(row) == 1 for row in labelled)


def _ends_in_bare_sum(edges: Sequence[Row]) -> bool:
    """AutoSum leaves a last row that has numbers, but nothing where the first row has a text."""
    first, last = edges[0], edges[-1]
    return bool(first and last and first[0] and not last[0]) and not _texts_in(last)


def _texts_in(row: Row) -> int:
    return sum(not is_missing(cell) and not is_amount(cell) for cell in row)
