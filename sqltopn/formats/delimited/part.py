"""Delimited text as a format."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, BinaryIO, Self

from sqltopn.formats.base import Cells, Expectation, Locator, Rows, cell_name
from sqltopn.formats.delimited import defused
from sqltopn.formats.delimited.describing.ending import read_ending
from sqltopn.formats.delimited.describing.opening import read_opening
from sqltopn.formats.delimited.describing.tables import picked_table
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.quotes import row_end
from sqltopn.formats.delimited.records import Dialect
from sqltopn.formats.delimited.repairing.survey import survey
from sqltopn.formats.faults import FaultLog
from sqltopn.formats.span import BOM, ByteSpan
from sqltopn.formats.text_file import TextFile
from sqltopn.formats.text_part import TextPart
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, literal, render
from sqltopn.runtime.tuning import trace
from sqltopn.stores.base import File
from sqltopn.values.labels import EDGE_ROWS, shows_totals
from sqltopn.values.text import SQL_WHITESPACE, Cleaning
from sqltopn.values.trouble import Cause, fail

if TYPE_CHECKING:
    from sqltopn.formats.delimited.repairing.mending import Mender

_AMPLE_MEMORY = 500_000_000


@dataclass(frozen=True, kw_only=True)
class Delimited(TextPart):
    """Rows of delimited text. DuckDB reads every cell as text, with the `layout` stated."""

    layout: Layout
    # Whether some cell may start with the ' that keeps spreadsheets from running it.
    has_defused: bool = False
    # What stood below the rows. Of the parts of a file, the last has it.
    footer: Skip | None = None
    # How far a cut looks back to tell whether it is inside a quoted field.
    reach: int = sys.maxsize
    # The cells of its first rows and, once it is unpacked, of its last.
    edges: Rows = ()
    # Where its table ends, if another follows.
    rows_end: int | None = None

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        if file.pick is None:
            return cls.of_file(file, expected)
        lines_above, end = picked_table(engine, file, expected)
        options = replace(expected.options, skip_lines=lines_above + expected.options.skip_lines)
        return cls.of_file(file, expected._replace(options=options), end)

    @classmethod
    def of_file(cls, file: File, expected: Expectation, rows_end: int | None = None) -> Self:
        """Describe a file's first table, or the one that the lines to skip lead to."""
        text = TextFile.of(file, expected.options.encoding)
        table, layout, rows, data = read_opening(text, cls.__name__, expected, rows_end)
        part = cls.of_text(
            text,
            table,
            layout.start,
            layout=layout,
            # What the start shows need not wait for the survey, which would cost a scan.
            cleaning=Cleaning.UNICODE if layout.dialect.quoted and b'"' in data else None,
            has_defused=defused.may_be_in(data, layout.dialect.delimiter),
            edges=rows[:EDGE_ROWS],
            rows_end=rows_end,
        )
        return part if part.is_packed else part._without_ending()

    def _without_ending(self) -> Self:
        rows = self.span.between(self.span.start, self.rows_end or self.span.end)
        (end, footers, last_rows), footer = read_ending(rows, self.layout), None
        if footers:
            what = f"{plural(len(footers), 'footer line')} ({footers[0][:60]})"
            footer = Skip(self.file.name, "footers", what)
        span = rows.between(rows.start, end)
        return replace(self, span=span, edges=[*self.edges, *last_rows], footer=footer)

    def unpack(self, engine: Engine) -> Self:
        return super().unpack(engine)._without_ending()

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        return [shows_totals(part.edges) or (throughout and part.has_label()) for part in parts]

    def row_end(self, stream: BinaryIO, rest: ByteSpan, offset: int) -> int:
        within_reach = rest.between(max(rest.start, offset - self.reach), rest.end)
        return row_end(stream, within_reach, offset, self.layout.dialect, self.layout.titled_header)

    def cut_at(self, offsets: Sequence[int]) -> list[Self]:
        *parts, last = super().cut_at(offsets)
        return [*(replace(part, footer=None) for part in parts), last]

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """Take a sample, without looking for other tables.

        A block may start inside a quoted field. Mending then drops its first lines as bad rows.
        """
        layout = self.layout._replace(ends_at_a_gap=False)
        return TextPart.sample(replace(self, reach=2**12, layout=layout), engine, positions, rows)

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        found = survey(engine, self.span, self.layout)
        if self.footer:
            log.skips.append(self.footer)
        has_defused = self.has_defused or found.has_defused
        part = replace(self, cleaning=found.cleaning, has_defused=has_defused)
        return part.mend(engine, log) if found.needs_mending else part

    def mend(self, engine: Engine, log: FaultLog) -> Self:
        trace("check the rows")
        return super().mend(engine, log) if self.table.columns else self

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        mender, mended = self._mender(engine), self
        if rows := mender.good_rows_if_changed(log):
            if not log.is_sample:
                trace("copy the good rows")
            mended = self.holding(engine, rows)
        left_out = tuple(mender.short_totals)
        return replace(mended, original=self, row_count=mender.row_count, left_out=left_out)

    def locator(self, engine: Engine) -> Locator:
        return (self.original or self)._mender(engine).locator()

    def _mender(self, engine: Engine) -> "Mender":
        from sqltopn.formats.delimited.repairing.mending import Mender

        return Mender(engine, self.span, self.layout, bool(self.may_have_totals))

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        return replace(super().holding(engine, rows), layout=self.layout._replace(start=0, skip=0))

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        part, layout = parts[0], parts[0].layout
        if layout.dialect.spaced and not layout.dialect.quoted:
            lines = part._select(engine, paths, ["line"], Dialect("\x1f", quoted=False))
            return Cells(_split_at_spaces(lines, layout))
        names = list(map(cell_name, range(layout.width)))
        cells = part._select(engine, paths, names, layout.dialect)
        return Cells(defused.restored_cells(cells) if part.has_defused else cells)

    def _select(
        self, engine: Engine, paths: Sequence[str], names: list[str], dialect: Dialect
    ) -> str:
        """Give SQL that reads files like this one into columns of these names."""
        first, newline = names[0], self.layout.newline
        if newline == "\r\n":  # A blank line at a buffer's edge leaves its LF in the next cell.
            without_lf = f"nullif(ltrim({first}, chr(10)), '')"
            first = f"CASE WHEN {first} < ' ' AND {first} <> '' THEN {without_lf} ELSE {first} END"
        quote = '"' if dialect.quoted else ""
        rows = render(
            "read/csv",
            cells=", ".join([f"{first} AS {names[0]}", *names[1:]]),
            paths=file_list(paths),
            columns=", ".join(f"{name}: 'VARCHAR'" for name in names),
            delimiter=literal(dialect.delimiter),
            quote=literal(quote),
            escape=literal("\\" if quote and dialect.backslashes else quote),
            newline=literal(newline.encode("unicode_escape").decode()),
            # We read unpacked copies. Only the SQL for plain DuckDB names a compressed file.
            compression=literal((self.is_packed and self.text.compression) or "none"),
            skip=self._lines_to_skip,
            # With one column, a blank line is NULL, and must differ from "".
            quoted_nulls=len(names) > 1,
            padded=self.layout.padded,
            longest=2**21,
            buffer=2**22 if engine.memory < _AMPLE_MEMORY else 2**25,
        )
        return rows if len(names) > 1 else f"FROM ({rows}) WHERE {names[0]} IS NOT NULL"

    def in_place(self) -> Self | None:
        is_unchanged = not self.original or self.original.span == self.span
        is_readable = self.text.is_utf8 and self.text.compression in (None, "gzip")
        if self.file.temporary or not (self.path and is_unchanged and is_readable):
            return None
        return replace(self, span=self.span._replace(file=self.file), is_packed=self.text.is_packed)

    @property
    def path(self) -> str | None:
        can_skip = self.layout.skip is not None
        return self.span.file.local_path if can_skip and self.is_whole else None

    @property
    def scan_key(self) -> Hashable:
        return self.layout.scan_key, self._lines_to_skip, self.is_packed, self.has_defused

    @property
    def _lines_to_skip(self) -> int | None:
        return self.layout.skip if self.path else 0  # A pipe starts at the first row.


def joined(engine: Engine, parts: Sequence[Delimited]) -> Delimited:
    """Copy the rows of parts that could share a scan into one, which is like the first."""
    newline = parts[0].layout.newline.encode()
    spans = (part.span for part in parts)
    contents = (span.file.read(span.start, span.end).removeprefix(BOM) for span in spans)
    ended = (rows if rows.endswith(newline) else rows + newline for rows in contents)
    return replace(
        parts[0].holding(engine, ended),
        cleaning=Cleaning.for_all(part.cleaning for part in parts),
    )


def _split_at_spaces(lines: str, layout: Layout) -> str:
    """Give SQL for the cells of whole lines, which runs of spaces separate."""
    count_at, names = layout.dialect.count_at, list(map(cell_name, range(layout.width)))
    if count_at is None:
        split = f"regexp_extract_all(line, '[^ ]*[^{SQL_WHITESPACE}][^ ]*')"
        cells = [f"split[{at}]" for at in range(1, layout.width + 1)]
        fits = f"len(split) {'<=' if layout.padded else '='} {layout.width}"
    else:  # The count is split off, and the word is the rest.
        split = "string_split(ltrim(line), ' ')[1]"
        cells = ["split", "substr(ltrim(line), length(split) + 2)"]
        if count_at:
            split = "string_split(rtrim(line), ' ')[-1]"
            cells = ["left(rtrim(line), -length(split) - 1)", "split"]
        filled = " AND ".join(f"({name} >= '!' OR trim({name}) <> '')" for name in names)
        fits = f"{filled} AND NOT contains(line, chr(9))"
    return render(
        "read/spaced",
        lines=lines,
        split=split,
        cells=", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True)),
        fits=fits,
        refuse=fail(Cause.MALFORMED_LINE),
    )
