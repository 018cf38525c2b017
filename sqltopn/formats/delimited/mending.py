"""One pass over text that DuckDB cannot read as it is. Only its odd lines are read in Python."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from sqltopn.formats.delimited.layout import SEPARATOR_LINE, Layout
from sqltopn.formats.delimited.records import LINE, Dialect, Record, fits, records
from sqltopn.formats.delimited.tidy import TidyRows, tidy_rows
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.span import Span, count_lines
from sqltopn.formats.text_file import LONGEST_LINE
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.values.labels import is_labelled

_BLOCK = 2**16
_WINDOW = 4 * LONGEST_LINE
ROOM_FOR_TITLES = 2048
_PAD_ROWS = "Several rows are short. If their last cells are empty, add --pad-rows."


class Stretch(NamedTuple):
    """Tidy rows or else one odd `record`, and the number of the span's lines above."""

    lines_above: int
    data: bytes
    record: Record | None = None
    is_title: bool = False
    # The number of its tidy rows, if the test for those gave it.
    rows: int = 0


@dataclass
class Mender:
    engine: Engine
    span: Span
    layout: Layout
    # If so, a short row with a total's label is padded, and its number goes to `short_totals`.
    may_have_totals: bool = False
    short_totals: list[int] = field(default_factory=list)
    # The good rows so far.
    row_count: int = 0

    @cached_property
    def _tidy(self) -> TidyRows:
        layout = self.layout
        return tidy_rows(layout.dialect, layout.width, layout.ruled, layout.padded)

    @cached_property
    def _first_line(self) -> int:
        return self.span.line_at(self.span.start)

    @property
    def mended_layout(self) -> Layout:
        dialect = self.layout.dialect._replace(backslashes=False)
        if dialect.spaced and dialect.quoted:
            dialect = Dialect(",", quoted=True)
        return replace(self.layout, dialect=dialect, newline="\n", start=0, skip=0)

    def good_rows_if_changed(self, log: FaultLog) -> Iterator[bytes] | None:
        """The well-formed rows, in the `mended_layout`. The others go to the log.

        None if DuckDB can read the span as it is.
        """
        stretches, position = self._stretches(), self.span.start
        for stretch in stretches:
            if stretch.record or not self._tidy.is_ready(stretch.data, self.layout.newline):
                before = self.span.between(self.span.start, position).chunks()
                rest = (self._kept(later, log) for later in chain([stretch], stretches))
                return chain((chunk.replace(b"\r", b"\n") for chunk in before), rest)
            position += len(stretch.data)
            self.row_count += self._count(stretch)
        return None

    def _count(self, tidy: Stretch) -> int:
        return tidy.rows or self._tidy.count(tidy.data)

    def locator(self) -> Callable[[int], tuple[int, str]]:
        """From rising numbers of good rows to their lines and texts."""
        wanted = 0

        def wanted_rows() -> Iterator[tuple[int, int, str]]:
            passed = 0
            for stretch in self._stretches():
                lines_above, data, record, is_title, _ = stretch
                if record:
                    if not is_title and self._is_row(record) and not self._fault(record):
                        passed += 1
                        yield passed, lines_above, record.text
                elif passed + (count := self._count(stretch)) < wanted:
                    passed += count
                else:
                    position = 0
                    for row in self._tidy.rows(data):
                        lines_above += count_lines(data[position : row.start()])
                        passed, position = passed + 1, row.start()
                        yield passed, lines_above, row[0].decode()

        rows = wanted_rows()

        def locate(number: int) -> tuple[int, str]:
            nonlocal wanted
            wanted = number
            _, lines_above, text = next(row for row in rows if row[0] == number)
            return self._first_line + lines_above, text

        return locate

    def _kept(self, stretch: Stretch, log: FaultLog) -> bytes:
        if not (record := stretch.record):
            self.row_count += self._count(stretch)
            return self._tidy.for_duckdb(stretch.data)
        if stretch.is_title:
            self._note_title(record, log)
        elif self._is_row(record):
            if not (fault := self._fault(record)):
                self.row_count += 1
                cells, width = record.cells or [], self.layout.width
                if not self.layout.fits(cells):
                    self.short_totals.append(self.row_count)
                return _written([*cells, *[""] * width][:width], self.mended_layout)
            if not log.skipping and self._is_short(record) and self._has_several_short_rows():
                fault = fault._replace(advice=_PAD_ROWS)
            line = self._first_line + stretch.lines_above
            title = "If it is a title, use --skip-lines." if line == 1 else ""
            log.add(fault._replace(hint=fault.hint or title), line, record.text)
        return b""

    def _note_title(self, title: Record, log: FaultLog) -> None:
        """Account for a title above a repeated header. A new one may head a different table."""
        if tuple(title.filled) in self.layout.titles or SEPARATOR_LINE.fullmatch(title.text):
            log.repeated_headers += 1
            return
        what = "above a repeated header, and counted the rows below as the same table"
        example = ", ".join(filter(None, title.filled))[:60]
        log.skips.append(Skip(log.file, "other titles", what, 1, example))

    def _is_short(self, record: Record) -> bool:
        """A line with no separator may be anything, and an order needs its last cell."""
        return 1 < len(record.cells or []) < self.layout.width and not self.layout.rows_have_digits

    def _has_several_short_rows(self) -> bool:
        odd = (s.record for s in self._stretches() if s.record and not s.is_title)
        return len(list(islice(filter(self._is_short, odd), 2))) == 2

    def _is_row(self, record: Record) -> bool:
        # In a table of one column, "" is how a missing value differs from a blank line.
        blank = record.blank and not (self.layout.width == 1 and '"' in record.text)
        is_rule = record.is_rule and (self.layout.ruled or self._fault(record) is not None)
        return not blank and not is_rule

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

    def _stretches(self) -> Iterator[Stretch]:
        """The whole span, through a window that always has room for the longest row ahead."""
        offset, lines = self.span.start, 0
        while offset < self.span.end:
            window = self.span.file.read(offset, min(offset + _WINDOW, self.span.end))
            is_last = offset + len(window) == self.span.end
            position, limit = 0, len(window) - (0 if is_last else LONGEST_LINE + _BLOCK)
            if is_last and not window.endswith((b"\r", b"\n")):
                window += self.layout.newline.encode()
            while position < limit:
                self.engine.check()
                for stretch in self._block(window, position):
                    yield stretch._replace(lines_above=lines)
                    lines += count_lines(stretch.data)
                    position += len(stretch.data)
            offset += position

    def _block(self, window: bytes, position: int) -> Iterator[Stretch]:
        last_line = LINE.match(window, min(position + _BLOCK, len(window) - 1))
        end = last_line.end() if last_line else len(window)
        titles_from = self._titles_from(window, position, end)
        if titles_from >= end and (rows := self._tidy.all_of(block := window[position:end])):
            yield Stretch(0, block, rows=rows)
            return
        while position < end:
            run_end = self._tidy.end_of_run(window, position, max(position, min(end, titles_from)))
            if run_end > position:
                # The run's limit may fall between a CR and its LF.
                run_end += window[run_end - 1 : run_end + 1] == b"\r\n"
                yield Stretch(0, window[position:run_end])
                position = run_end
                continue
            ahead = records(window, self.layout.dialect, self.layout.width, position)
            record = next(ahead)
            is_title = self._is_title(record, ahead, near_header=position >= titles_from)
            yield Stretch(0, window[position : record.end], record, is_title)
            position = record.end
            if position > titles_from:
                titles_from = self._titles_from(window, position, end)

    def _titles_from(self, window: bytes, start: int, end: int) -> int:
        """Where lines begin that may be titles, since the header comes again soon after them."""
        header = self.layout.header_line if self.layout.titles else b""
        found = window.find(header, start, end + ROOM_FOR_TITLES + len(header)) if header else -1
        return len(window) if found < 0 else found - ROOM_FOR_TITLES

    def _is_title(self, record: Record, below: Iterator[Record], near_header: bool) -> bool:
        """Whether the lines from here are shaped like the file's last titles, above its header."""
        shapes = [len(title) for title in self.layout.titles]
        if SEPARATOR_LINE.fullmatch(record.text):
            nearby = (tuple(line.filled) for line in islice(below, 3 * len(shapes) + 1))
            return bool(self.layout.header) and self.layout.header in nearby
        if not near_header or len(record.filled) not in shapes:
            return False
        lines = [record.filled, *(r.filled for r in islice(below, 3 * len(shapes)) if not r.blank)]
        return any(
            tuple(line) == self.layout.header and list(map(len, lines[:count])) == shapes[-count:]
            for count, line in enumerate(lines[1 : len(shapes) + 1], 1)
        )


def _written(cells: list[str], layout: Layout) -> bytes:
    delimiter = layout.dialect.delimiter
    if layout.dialect.quoted:
        cells = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return (delimiter.join(cells) + "\n").encode(errors="surrogateescape")
