"""Patterns for tidy rows: those that have the table's width, and whose quotes are in order.

They let `mending` pass over such rows at the speed of C, and stop only at the odd ones.
"""

from functools import cache

import stringzilla

from sqltopn.formats.delimited import quotes
from sqltopn.formats.delimited.records import RULE, Dialect, compiled

_QUOTED = r'$padding " $duckdb_text " $padding'
# A field that does not start with a quote, even after a BOM.
_BARE = r'(?! $padding (?: \xef\xbb\xbf $padding )*+ ") [^$edge]*+'
# Most fields show that by their first byte, which is quicker to test.
_PLAINLY_BARE = r'[^$edge$blank"\xef] [^$edge]*+'
# Between spaces: a word that starts with no byte that white space can start with.
_WORD = r"[!-~\xc3-\xe0\xe4-\xee\xf0-\xf4] [^ \t\r\n]*+"
# A quoted field with its padding. The group is the text between its quotes.
_PADDED_FIELD = r'[$blank"] (?<![^$edge].) (?: (?<=") | $padding " ) ($duckdb_text) " $padding'
_LONG_GAP = 4096
# No UTF-8 text has this byte, so it can stand in for a quoted field.
_FIELD_MARK = b"\xff"


class TidyRows:
    """The tidy rows of a table. If it is `ruled`, a rule is none; if `padded`, a short row is."""

    def __init__(
        self, dialect: Dialect, width: int, ruled: bool = False, padded: bool = False
    ) -> None:
        self._dialect, self._ruled = dialect, ruled
        row = _row_template(dialect, f"{{{0 if padded else width - 1},{width - 1}}}")
        if ruled:
            row = rf"(?! {RULE} [\r\n]) {row}"
        self._run = rf"[\r\n]*+ (?: (?: {row} | $padding ) [\r\n]++ )*+"
        # A line of these bytes is blank. But DuckDB takes it for a row if one field makes a row.
        self.blank = b"" if padded or width == 1 else dialect.padding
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
        """Find where the tidy rows and blank lines from `start` end."""
        run = compiled(self._run, self._dialect).match(data, start, end)
        return run.end() if run else start

    def for_duckdb(self, run: bytes, newline: bytes) -> tuple[bytes, int]:
        """Rewrite tidy rows and blank lines as DuckDB needs them, and count the rows.

        All get this line end, and lose the padding that DuckDB would take for text.
        """
        # Line breaks in quoted fields must stay as they are. Every second piece is such a field.
        has_quotes = self._dialect.quoted and quotes.QUOTE in run
        pieces = compiled(_PADDED_FIELD, self._dialect).split(run) if has_quotes else [run]
        outside = _FIELD_MARK.join(pieces[::2]).splitlines()
        lines = [line if line.strip(self.blank) else b"" for line in outside]
        count = len(lines) - lines.count(b"")
        if not count and len(run) > _LONG_GAP:
            return b"", 0  # DuckDB counts blank lines toward the next row's length, and refuses it.
        pieces[::2] = (newline.join(lines) + newline).split(_FIELD_MARK)
        return b'"'.join(pieces), count


tidy_rows = cache(TidyRows)


def _row_template(dialect: Dialect, more: str) -> str:
    """Give the pattern for a row. `more` is the quantifier for the fields after its first."""
    if dialect.spaced and not dialect.quoted:
        more = more if dialect.count_at is None else "++"
        return f"[ ]*+ {_WORD} (?: [ ]++ {_WORD} ){more} [ ]*+"
    field = "[^$edge]*+"
    if dialect.spaced:  # DuckDB splits quoted fields only at single spaces.
        field = f'(?: {_QUOTED} | (?!") {_WORD} )'
    elif dialect.quoted:
        field = f"(?> {_PLAINLY_BARE} | {_QUOTED} | {_BARE} )"
    return f"{field} (?: $separator {field} ){more} $separator*+"
