"""Which column names the keys of a chart, so that a bar has more than a code."""

import re
from collections.abc import Sequence

from sqltopn.output.columns import Columns
from sqltopn.runtime.engine import Row

# The words that a date or a number may have beside its digits.
_NOTATION = re.compile(
    r"(?i)jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|st|nd|rd|th|[ap]m|utc|gmt|[tzqwe年月日元円]|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|kr|zł"
)


def name_column(columns: Columns, rows: Sequence[Row]) -> int | None:
    """The first column of --with that holds mostly names, and does not just repeat a key."""
    for at in columns.question.layout.extras:
        names = [_is_name(row[at]) for row in rows if row[at]]
        if sum(names) * 2 > len(names) and any(row[at] not in columns.key(row) for row in rows):
            return at
    return None


def _is_name(cell: object) -> bool:
    """A commonest value is always text, even that of a column of dates or numbers."""
    if not isinstance(cell, str):
        return False
    words = re.findall(r"[^\W\d_]+", cell)
    return not all(map(_NOTATION.fullmatch, words)) if re.search(r"\d", cell) else bool(words)
