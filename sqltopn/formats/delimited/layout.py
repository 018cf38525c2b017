"""What is known of how one file is written."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sqltopn.formats.delimited.records import Dialect, fits

# Excel's first line that names the separator, as in sep=;
SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=(.)"?\1*\s*')


class Layout(NamedTuple):
    """How to read one file. The rows begin `start` bytes in.

    DuckDB gets there by skipping `skip` lines; if that is None, DuckDB would miscount them.
    """

    width: int
    dialect: Dialect
    newline: str = "\n"
    start: int = 0
    skip: int | None = 0
    # The cells and the bytes of the header's last row.
    header: tuple[str, ...] = ()
    header_line: bytes = b""
    # The cells of the lines above that row, with any `sep=` line.
    titles: tuple[tuple[str, ...], ...] = ()
    # Whether a row may have too few fields.
    padded: bool = False
    # Whether a line of dashes borders the header.
    ruled: bool = False
    # Whether its quotes may be ditto marks, since the user has not said.
    quotes_in_doubt: bool = False

    # The rest serves to tell a second table from more rows.
    ends_at_a_gap: bool = False
    # The columns of numbers or dates, the surest first.
    value_positions: tuple[int, ...] = ()
    # If so, the scan tells another header by its lack of a digit.
    rows_have_digits: bool = False
    # Whether its first rows have numbers such as 2025.
    has_years: bool = False

    @property
    def scan_key(self) -> Hashable:
        """What files must have in common to share a scan, beside the lines that DuckDB skips."""
        return self.width, self.dialect, self.newline, self.header, self.padded

    @property
    def titled_header(self) -> bytes:
        """The header's line, if a repeat of it may have titles above."""
        return self.header_line if self.titles or self.ends_at_a_gap else b""

    def fits(self, cells: Sequence[str]) -> bool:
        return fits(cells, self.width) or (self.padded and len(cells) < self.width)
