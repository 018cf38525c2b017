"""One pass over text that DuckDB cannot read as it is. Only its odd lines are read in Python."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from sqltopn.formats.base import Locator
from sqltopn.formats.delimited.describing.tables import refuse_second_table
from sqltopn.formats.delimited.layout import SEPARATOR_LINE, Layout
from sqltopn.formats.delimited.quotes import ROOM_FOR_TITLES, row_blocks
from sqltopn.formats.delimited.records import Dialect, Record, fits, is_rule, records
from sqltopn.formats.delimited.tidy import TidyRows, tidy_rows
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.span import ByteSpan, count_lines
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.values.labels import is_labelled

_BLOCK = 2**16
# A title and the blank lines around it take at most so many records.
_RECORDS_FOR_A_TITLE = 3
_PAD_ROWS = "Several rows are short. If their last cells are empty, add --pad-rows."


class Stretch(NamedTuple):
    """Some `data` of the span, which is tidy rows or one odd line, and what DuckDB gets of it."""

    data: bytes
    copy: bytes = b""
    # The good rows in the copy.
    rows: int = 0
    # If it is an odd row, good or bad, or a title.
    record: Record | None = None
    is_title: bool = False


@dataclass
class Mender:
    """A walk through a span, which copies its good rows or finds their lines."""

    engine: Engine
    span: ByteSpan
    layout: Layout
    # If so, a short row with a total's label is padded, and its number goes to `short_totals`.
    may_have_totals: bool = False
    short_totals: list[int] = field(default_factory=list)
    # The good rows so far.
    row_count: int = 0

    def good_rows_if_changed(self, log: FaultLog) -> Iterator[bytes] | None:
        """Give the well-formed rows as DuckDB can read them, and log the others.

        It gives None if DuckDB can read the span as it is.
        """
        stretches, position = self._stretches(), self.span.start
        for lines_above, stretch in stretches:
            if (kept := self._kept(lines_above, stretch, log)) != stretch.data:
                before = self.span.between(self.span.start, position).chunks()
                return chain(before, [kept], (self._kept(*later, log) for later in stretches))
            position += len(stretch.data)
        return None

    def locator(self) -> Locator:
        """Give a function from rising numbers of good rows to their lines and texts."""
        stretches, passed, last_rows = self._stretches(), 0, list[tuple[int, str]]()

        def locate(number: int, _: str) -> tuple[int, str]:
            nonlocal passed, last_rows
            while passed < number:  # Only the stretch that holds the row is split into rows.
                lines_above, stretch = next(stretches)
                passed += stretch.rows
                if passed >= number:
                    last_rows = list(self._rows_in(stretch, self._first_line + lines_above))
            return last_rows[number - passed - 1]

        return locate

    def _rows_in(self, stretch: Stretch, line: int) -> Iterator[tuple[int, str]]:
        """Yield the line and text of each row in a stretch that starts on this line."""
        for record in records(stretch.data, self.layout.dialect, self.layout.width):
            text = record.text.rstrip("\r\n")
            if text.strip(self._tidy.blank.decode()):
                yield line, text
            line += count_lines(record.text.encode(errors="surrogateescape"))

    @cached_property
    def _tidy(self) -> TidyRows:
        layout = self.layout
        return tidy_rows(layout.dialect, layout.width, layout.ruled, layout.padded)

    @cached_property
    def _first_line(self) -> int:
        return self.span.line_at(self.span.start)

    # What becomes of each stretch

    def _kept(self, lines_above: int, stretch: Stretch, log: FaultLog) -> bytes:
        """Give the bytes that stand for a stretch in the copy, and account for the rest."""
        self.row_count += stretch.rows
        if not (record := stretch.record):
            return stretch.copy
        if stretch.is_title:
            self._log_title(record, log)
        elif fault := self._fault(record):
            if not log.skipping and self._is_short(record) and self._has_several_short_rows():
                fault = fault._replace(advice=_PAD_ROWS)
            line = self._first_line + lines_above
            if line == 1 and not fault.hint and not log.diagnosis:
                fault = fault._replace(hint="If it is a title, use --skip-lines.")
            log.add(fault, line, record.text)
        elif not self.layout.fits(record.cells or []):
            self.short_totals.append(self.row_count)
        return stretch.copy

    def _log_title(self, title: Record, log: FaultLog) -> None:
        """Account for a title above a repeated header. A new one may head a different table."""
        if tuple(title.filled) in self.layout.titles or SEPARATOR_LINE.fullmatch(title.text):
            log.repeated_headers += 1
            return
        what = "above a repeated header, and counted the rows below as the same table"
        example = ", ".join(filter(None, title.filled))[:60]
        log.skips.append(Skip(log.file, "other titles", what, 1, example))

    def _is_short(self, record: Record) -> bool:
        """Tell whether --pad-rows would mend a record.

        A line with no separator may be anything, and an order needs its last cell.
        """
        return 1 < len(record.cells or []) < self.layout.width and not self.layout.rows_have_digits

    def _has_several_short_rows(self) -> bool:
        odd = (own.record for _, own in self._stretches() if own.record and not own.is_title)
        return len(list(islice(filter(self._is_short, odd), 2))) == 2

    def _is_row(self, record: Record) -> bool:
        """Tell a good or bad row from a blank line or a rule."""
        if record.is_blank:  # In a table of one column, "" is a missing value.
            return self.layout.width == 1 and '"' in record.text
        return not is_rule(record.text) or not (self.layout.ruled or self._fault(record))

    def _fault(self, record: Record) -> Fault | None:
        width, dialect = self.layout.width, self.layout.dialect
        if record.cells is not None and self.layout.fits(record.cells):
            return None
        if self.may_have_totals and len(record.cells or []) < width and is_labelled(record.filled):
            return None
        reason = "a quote is not closed where its field ends"
        if record.cells is not None:
            reason = f"expected {plural(width, 'field')}, found {len(record.cells)}"
        if not dialect.quoted or '"' not in record.text:
            return Fault(Damage.ROW, reason)

        def fits_as(other: Dialect) -> bool:
            line = record.text.encode(errors="surrogateescape")
            return fits(next(records(line, other)).cells or [], width)

        if '\\"' in record.text and fits_as(dialect._replace(backslashes=True)):
            return Fault(Damage.FILE, reason, "If quotes are written as \\\", add --escape '\\'.")
        advice = "If the file's quotes are ordinary characters, add --no-quotes."
        return Fault(Damage.ROW, reason, advice if fits_as(dialect._replace(quoted=False)) else "")

    # The walk

    def _stretches(self) -> Iterator[tuple[int, Stretch]]:
        """Yield all of the span in stretches, each after the number of the lines above it."""
        layout, lines_above = self.layout, 0
        blocks = row_blocks(self.engine, self.span, layout.dialect, _BLOCK, layout.titled_header)
        for start, block in blocks:
            if not block.endswith((b"\r", b"\n")):
                block += layout.newline.encode()
            for stretch in self._split(start, block):
                yield lines_above, stretch
                lines_above += count_lines(stretch.data)

    def _split(self, start: int, block: bytes) -> Iterator[Stretch]:
        """Split a block into stretches. Titles may look tidy, so their lines are read in Python."""
        titles_from, newline = self._titles_from(block, 0), self.layout.newline.encode()
        if titles_from == len(block) and (rows := self._tidy.count_if_plain(block, newline)):
            yield Stretch(block, block, rows)
            return
        refuse_second_table(self.engine, self.span.file, start, block, self.layout)
        position, follows_gap = 0, False
        while position < len(block):
            end = self._tidy.end_of_run(block, position, max(position, titles_from))
            if end > position:
                yield self._stretch_of(block[position:end])
                follows_gap = False
            else:
                below = records(block, self.layout.dialect, self.layout.width, position)
                record = next(below)
                is_title = self._is_title(record, below, position >= titles_from, follows_gap)
                follows_gap = record.is_blank or (follows_gap and is_title)
                end = record.end
                is_tidy = not is_title and self._tidy.end_of_run(block, position, end) == end
                yield self._stretch_of(block[position:end], None if is_tidy else record, is_title)
            position = end
            if position > titles_from:
                titles_from = self._titles_from(block, position)

    def _stretch_of(
        self, data: bytes, odd: Record | None = None, is_title: bool = False
    ) -> Stretch:
        """Work out what DuckDB is to get of some tidy rows, or else of an `odd` record."""
        if not odd:
            return Stretch(data, *self._tidy.for_duckdb(data, self.layout.newline.encode()))
        if not is_title and not self._is_row(odd):
            return Stretch(data)
        if is_title or self._fault(odd):
            return Stretch(data, record=odd, is_title=is_title)
        return Stretch(data, _written(odd.cells or [], self.layout), 1, odd)

    def _titles_from(self, block: bytes, start: int) -> int:
        """Find where the lines begin that may be titles, since they stand above the next header."""
        header = self.layout.titled_header
        if not header or (found := block.find(header, start)) < 0:
            return len(block)
        # There may be one title more than at the top, and a title may have several lines.
        breaks = sum("".join(title).count("\n") for title in self.layout.titles)
        most = _RECORDS_FOR_A_TITLE * (len(self.layout.titles) + 1) + breaks + 1
        lines = block[max(start, found - ROOM_FOR_TITLES) : found].splitlines(keepends=True)
        if found - ROOM_FOR_TITLES > start:
            del lines[0]  # It may be only the end of a line.
        return found - sum(map(len, lines[-most:]))

    def _is_title(
        self, record: Record, below: Iterator[Record], is_near_header: bool, follows_gap: bool
    ) -> bool:
        """Tell whether a record is a title above a repeated header.

        The lines from it to the header must be as wide as the last titles at the file's top or,
        after a blank line, have one cell each.
        """
        layout, is_declaration = self.layout, SEPARATOR_LINE.fullmatch(record.text)
        widths = [len(title) for title in layout.titles]
        may_be_new = follows_gap and layout.ends_at_a_gap and len(record.filled) == 1
        if not is_declaration and not (
            is_near_header and (may_be_new or len(record.filled) in widths)
        ):
            return False
        found = [len(record.filled)]
        for line in islice(below, _RECORDS_FOR_A_TITLE * (len(widths) + 1)):
            if layout.header and tuple(line.filled) == layout.header:
                is_new = may_be_new and max(found) == 1
                return bool(is_declaration) or is_new or found == widths[-len(found) :]
            if not line.is_blank:
                found.append(len(line.filled))
        return False


def _written(cells: list[str], layout: Layout) -> bytes:
    """Write cells as a tidy row of the table's width."""
    dialect, cells = layout.dialect, [*cells, *[""] * layout.width][: layout.width]
    if dialect.backslashes:
        cells = ['"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"' for cell in cells]
    elif dialect.quoted:
        cells = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return (dialect.delimiter.join(cells) + layout.newline).encode(errors="surrogateescape")
