"""Undo the defusing of formulas in CSV cells, so that '=1+1 is read as =1+1.

CSV writers, ours among them, put a ' before a cell that a spreadsheet would run as a formula.
"""

import re

from sqltopn.runtime.sql import case, literal

# A ' and then a character that starts a formula. A text that is only quoted, such as '-', is left.
_DEFUSED = r"(?s)'[-+=@\t\r\n＋－＝＠](?:.*[^']|.*'.*')?"


def may_be_in(lines: bytes, delimiter: str) -> bool:
    """Tell quickly whether any cell in these lines of CSV may be defused.

    Files that are separated by tabs or spaces hold exact text, so theirs never are.
    """
    if delimiter.isspace() or ord("'") not in lines:
        return False
    # A ' at the start of a cell, before a formula's sign or the first bytes of a full-width one.
    start = rb"""'(?<![^%b"\r\n]')(?:[-+=@\t\r\n]|\xef\xbc)""" % re.escape(delimiter.encode())
    return bool(re.search(start, lines))


def restored(text: str) -> str:
    """Return the text without its leading ', if it was defused."""
    return text[1:] if text.startswith("'") and re.fullmatch(_DEFUSED, text) else text


def restored_cells(rows: str) -> str:
    """Wrap a SELECT so that its columns cell_1, cell_2 and so on are `restored`."""
    cell = "COLUMNS('^cell_')"
    is_defused = f"regexp_full_match({cell}, {literal(_DEFUSED)})"
    text = case({f"NOT starts_with({cell}, chr(39))": cell, is_defused: f"substr({cell}, 2)"}, cell)
    return f"SELECT COLUMNS(lambda name: name NOT LIKE 'cell%'), {text} FROM (\n{rows}\n)"
