"""The ' that CSV writers, ours among them, put before what a spreadsheet would run as a formula."""

import re

from sqltopn.runtime.sql import case, literal

# A text in single quotes, such as '-', is not defused. So it ends otherwise, or has more of them.
_DEFUSED = r"(?s)'[-+=@\t\r\n＋－＝＠](?:.*[^']|.*'.*')?"


def may_be_in(lines: bytes, delimiter: str) -> bool:
    """Whether a cell of CSV may start with the mark. Tabs and spaces separate exact text."""
    if delimiter.isspace() or ord("'") not in lines:
        return False
    start = rb"""'(?<![^%b"\r\n]')(?:[-+=@\t\r\n]|\xef\xbc)""" % re.escape(delimiter.encode())
    return bool(re.search(start, lines))


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and re.fullmatch(_DEFUSED, text) else text


def restored_cells(rows: str) -> str:
    """The same in SQL, for a SELECT whose cells are called cell_1 and so on."""
    cell = "COLUMNS('^cell_')"
    is_defused = f"regexp_full_match({cell}, {literal(_DEFUSED)})"
    text = case({f"NOT starts_with({cell}, chr(39))": cell, is_defused: f"substr({cell}, 2)"}, cell)
    return f"SELECT COLUMNS(lambda name: name NOT LIKE 'cell%'), {text} FROM (\n{rows}\n)"
