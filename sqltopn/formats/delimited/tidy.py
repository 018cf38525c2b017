"""Patterns for tidy rows: those that DuckDB reads just as the careful reader does.

They let `mending` pass over such rows at the speed of C, and stop only at the odd ones.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from sqltopn.formats.delimited.quotes import has_odd_quotes, quoted_field
from sqltopn.formats.delimited.records import RULE, Dialect
from sqltopn.formats.span import BOM

# A CR in a field is not tidy, so that every CR in tidy rows can become an LF.
_QUOTED_REST = rb'[^"\r]*+(?:""[^"\r]*+)*+"'
# Between spaces: a word that starts with no byte that white space can start with.
_WORD = rb"[!-~\xc3-\xe0\xe4-\xee\xf0-\xf4][^ \t\r\n]*+"


class TidyRows:
    def __init__(self, dialect: Dialect, width: int, ruled: bool, padded: bool = False) -> None:
        self._dialect, mark = dialect, dialect.delimiter.encode()
        self._has_quick_test = not (dialect.spaced or dialect.backslashes or ruled)
        more = b"{%d,%d}" % (0 if padded else width - 1, width - 1)
        row = _spaced_row(dialect, more) if dialect.spaced else _separated_row(dialect, more)
        if ruled:
            row = rb"(?!%b[\r\n])%b" % (RULE.encode(), row)
        self._row = row
        self._quoted = quoted_field(dialect.delimiter, inside=rb'[^"\r]')
        self._commas = mark * (width - 1)
        kept = mark + (b'\r\n"' if dialect.quoted else b"\r\n")
        self._content = bytes(byte for byte in range(256) if byte not in kept)

    @cached_property
    def _run(self) -> re.Pattern[bytes]:
        return re.compile(rb"[\r\n]*+(?:%b[\r\n]++)*+" % self._row)

    @cached_property
    def _padded(self) -> re.Pattern[bytes]:
        edge, padding = (
            re.escape(self._dialect.delimiter.encode()) + rb"\r\n",
            self._dialect.padding,
        )
        return re.compile(rb'(?<![^%b])%b("%b)%b' % (edge, padding, _QUOTED_REST, padding))

    def all_of(self, lines: bytes) -> int:
        """Their number if all are tidy, and else 0.

        It is a quick test, which some tidy lines fail: only the right separators are left of them.
        """
        if not self._has_quick_test:
            return 0
        if self._dialect.quoted and b'"' in lines:
            lines = self._quoted.sub(b"q", lines)
        if not (separators := lines.translate(None, self._content)):
            return 0
        row = self._commas + (b"\r\n" if separators.endswith(b"\r\n") else separators[-1:])
        count = len(separators) // len(row)
        # A lone CR in a line would leave separators that look just like a CRLF.
        paired = not row.endswith(b"\r\n") or lines.count(b"\r\n") == count
        return count if separators == row * count and paired else 0

    def end_of_run(self, data: bytes, start: int, end: int) -> int:
        """Where the tidy rows from `start` end."""
        run = self._run.match(data, start, end)
        return run.end() if run else start

    def rows(self, run: bytes) -> Iterator[re.Match[bytes]]:
        return re.finditer(rb"(?![\r\n])%b(?=[\r\n])" % self._row, run)

    def count(self, run: bytes) -> int:
        if self._dialect.quoted and b'"' in run:
            run = self._padded.sub(b"q", run)
        lines = run.splitlines()
        return len(lines) - lines.count(b"")

    def is_ready(self, run: bytes, newline: str) -> bool:
        """Whether DuckDB, expecting these line ends, can read the run as it is."""
        ends = self._quoted.sub(b"", run) if self._dialect.quoted and newline != "\n" else run
        others = ends.replace(b"\r\n", b"") if newline == "\r\n" else ends
        foreign = any(end.encode() in others for end in "\r\n" if end != newline)
        return not foreign and not _is_long_gap(run) and not self._is_padded(run)

    def for_duckdb(self, run: bytes) -> bytes:
        """With LF for line ends, and no padding that DuckDB would take for text."""
        if _is_long_gap(run):
            return b""
        return (self._padded.sub(rb"\1", run) if self._is_padded(run) else run).replace(
            b"\r", b"\n"
        )

    def _is_padded(self, run: bytes) -> bool:
        return self._dialect.quoted and has_odd_quotes(run, self._dialect.delimiter)


tidy_rows = cache(TidyRows)


def _is_long_gap(run: bytes) -> bool:
    """DuckDB counts blank lines toward the length of the next row, and refuses it."""
    return len(run) > 4096 and not run.strip(b"\r\n")


def _separated_row(dialect: Dialect, more: bytes) -> bytes:
    """`more` says how many fields follow the first."""
    mark = re.escape(dialect.delimiter.encode())
    field = rb"[^%b\r\n]*+" % mark
    if dialect.quoted:
        pad = dialect.padding
        rest = rb'[^"\r\\]*+"' if dialect.backslashes else _QUOTED_REST
        field = rb'(?:%b"%b%b|(?!%b(?:%b%b)*+")%b)' % (pad, rest, pad, pad, BOM, pad, field)
    return rb"%b(?:%b%b)%b%b*+" % (field, mark, field, more, mark)


def _spaced_row(dialect: Dialect, more: bytes) -> bytes:
    if dialect.quoted:
        return rb"(?!)"  # DuckDB cannot split these, so each must be written anew.
    more = more if dialect.count_at is None else b"++"
    return rb" *+%b(?: ++%b)%b *+" % (_WORD, _WORD, more)
