"""Patterns for tidy rows: those that have the table's width, and whose quotes are in order.

They let `mending` pass over such rows at the speed of C, and stop only at the odd ones.
"""

from functools import cache

import stringzilla

from sqltopn.formats.delimited import quotes
from sqltopn.formats.delimited.records import RULE, Dialect, compiled
from sqltopn.formats.span import all_end_in, count_lines

_QUOTED = r'$padding " $duckdb_text " $padding'
# A field that does not start with a quote, even after a BOM.
_BARE = r'(?! $padding (?: \xef\xbb\xbf $padding )*+ ") [^$edge]*+'
# Between spaces: a word that starts with no byte that white space can start with.
_WORD = r"[!-~\xc3-\xe0\xe4-\xee\xf0-\xf4] [^ \t\r\n]*+"
# A quoted field with its padding. The group is the text between its quotes.
_PADDED_FIELD = r'[$blank"] (?<![^$edge].) (?: (?<=") | $padding " ) ($duckdb_text) " $padding'
_LONG_GAP = 4096


class TidyRows:
    """The tidy rows of a table. If it is `ruled`, a rule is none; if `padded`, a short row is."""

    def __init__(
        self, dialect: Dialect, width: int, ruled: bool = False, padded: bool = False
    ) -> None:
        self._dialect, self._ruled = dialect, ruled
        row = _row_template(dialect, f"{{{0 if padded else width - 1},{width - 1}}}")
        if ruled:
            row = rf"(?! {RULE} [\r\n]) {row}"
        self._run = rf"[\r\n]*+ (?: {row} [\r\n]++ )*+"
        self._separators = dialect.delimiter.encode() * (width - 1)
        kept = dialect.delimiter.encode() + (b'\r\n"' if dialect.quoted else b"\r\n")
        self._content = bytes(byte for byte in range(256) if byte not in kept)

    def count_if_plain(self, lines: bytes, newline: bytes) -> int:
        """Count the rows if a quick test shows that DuckDB reads all lines right, and else give 0.

        With all but separators and line ends deleted, each line must be the same.
        """
        may_have_rule = self._ruled and (b"---" in lines or b"===" in lines)
        if may_have_rule or self._dialect.spaced or not self._separators:
            return 0
        if self._dialect.quoted and quotes.QUOTE in lines:
            lines = compiled(quotes.QUOTED_FIELD, self._dialect).sub(b"q", lines)
        count = int(stringzilla.count(lines, newline))
        is_plain = lines.translate(None, self._content) == (self._separators + newline) * count
        return count if is_plain else 0

    def end_of_run(self, data: bytes, start: int, end: int) -> int:
        """Find where the tidy rows and empty lines from `start` end."""
        run = compiled(self._run, self._dialect).match(data, start, end)
        return run.end() if run else start

    def count(self, run: bytes) -> int:
        """Count the rows among tidy rows and empty lines."""
        outside = quotes.without_quoted_fields(run, self._dialect)
        if quotes.has_odd_quotes(outside, self._dialect):
            outside = compiled(_PADDED_FIELD, self._dialect).sub(b"q", run)
        lines = outside.splitlines()
        return len(lines) - lines.count(b"")

    def for_duckdb(self, run: bytes, newline: bytes) -> bytes:
        """Give tidy rows this line end, and drop the padding that DuckDB would take for text."""
        dialect = self._dialect
        if len(run) > _LONG_GAP and not run.strip(b"\r\n"):
            return b""  # DuckDB counts blank lines toward the next row's length, and refuses it.
        if not dialect.quoted or quotes.QUOTE not in run:
            return _with_line_ends(run, newline)
        outside = quotes.without_quoted_fields(run, dialect)
        if not quotes.has_odd_quotes(outside, dialect):
            if count_lines(outside) == count_lines(run):
                return _with_line_ends(run, newline)
            if all_end_in(newline, outside):
                return run
        # Line breaks in fields must stay as they are. Every second piece is such a field's text.
        pieces = compiled(_PADDED_FIELD, dialect).split(run)
        pieces[::2] = [_with_line_ends(piece, newline) for piece in pieces[::2]]
        return b'"'.join(pieces)


tidy_rows = cache(TidyRows)


def _with_line_ends(lines: bytes, newline: bytes) -> bytes:
    if all_end_in(newline, lines):
        return lines
    return lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", newline)


def _row_template(dialect: Dialect, more: str) -> str:
    """Give the pattern for a row. `more` is the quantifier for the fields after its first."""
    if dialect.spaced and not dialect.quoted:
        more = more if dialect.count_at is None else "++"
        return f"[ ]*+ {_WORD} (?: [ ]++ {_WORD} ){more} [ ]*+"
    field = "[^$edge]*+"
    if dialect.spaced:  # DuckDB splits quoted fields only at single spaces.
        field = f'(?: {_QUOTED} | (?!") {_WORD} )'
    elif dialect.quoted:
        field = f"(?: {_QUOTED} | {_BARE} )"
    return f"{field} (?: $separator {field} ){more} $separator*+"
