"""Delimited text as a format."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from sqltopn.formats.base import Cells, Expectation, Locator, Rows, Table, cell_name
from sqltopn.formats.delimited.ending import read_ending
from sqltopn.formats.delimited.layout import Layout, Opening, read_opening
from sqltopn.formats.delimited.mending import ROOM_FOR_TITLES, Mender
from sqltopn.formats.delimited.quotes import row_end
from sqltopn.formats.delimited.survey import survey
from sqltopn.formats.delimited.tables import picked_table, refuse_second_table
from sqltopn.formats.faults import FaultLog
from sqltopn.formats.span import BOM, Span
from sqltopn.formats.text_file import LONGEST_LINE, TextFile
from sqltopn.formats.text_part import TextPart
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, literal, render
from sqltopn.runtime.tuning import trace
from sqltopn.stores.base import File
from sqltopn.values import defused
from sqltopn.values.labels import EDGE_ROWS, shows_totals
from sqltopn.values.stored import Storage
from sqltopn.values.text import SQL_WHITESPACE, Cleaning
from sqltopn.values.trouble import Cause, fail

_AMPLE_MEMORY = 500_000_000


@dataclass(frozen=True, kw_only=True)
class Delimited(TextPart):
    layout: Layout
    has_quotes: bool = True
    has_defused: bool = False
    # What stood below the rows. Of the parts of a file, the last has it.
    footer: Skip | None = None
    # No row is longer than the limit, so a quote that stays open that long is just a bad line.
    reach: int = LONGEST_LINE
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
        text = TextFile.of(file, expected.options.encoding)
        opening = read_opening(text, expected.schema, expected.options, rows_end)
        part = cls.of_text(
            text,
            _table_of(cls.__name__, file.name, opening),
            opening.layout.start,
            layout=opening.layout,
            cleaning=Cleaning.UNICODE if opening.has_quotes else None,
            edges=opening.rows[:EDGE_ROWS],
            rows_end=rows_end,
        )
        return part if part.is_packed else part._without_ending()

    def _without_ending(self) -> Self:
        rows = self.span.between(self.span.start, self.rows_end or self.span.end)
        end, footers, last_rows = read_ending(rows, self.layout)
        what = footers and f"{plural(len(footers), 'footer line')} ({footers[0][:60]})"
        return replace(
            self,
            span=self.span.between(self.span.start, end),
            edges=[*self.edges, *last_rows],
            footer=Skip(self.file.name, "footers", what) if what else None,
        )

    def unpack(self, engine: Engine) -> Self:
        return super().unpack(engine)._without_ending()

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        return [shows_totals(part.edges) or (throughout and part.has_label()) for part in parts]

    def row_end(self, stream: BinaryIO, rest: Span, offset: int) -> int:
        return row_end(stream, rest, offset, self.layout.dialect, self.reach)

    def cut_at(self, offsets: Sequence[int]) -> list[Self]:
        # With backslashes, the quotes near a line's end do not show whether it ends a row.
        if self.layout.dialect.backslashes:
            return [self]
        *parts, last = super().cut_at(list(map(self._below_titles, offsets)))
        return [*(replace(part, footer=None) for part in parts), last]

    def _below_titles(self, offset: int) -> int:
        """A repeated title is known only by the header below it, so they must stay together."""
        header = self.layout.header_line if self.layout.titles else b""
        ahead = (
            self.span.file.read(offset, offset + ROOM_FOR_TITLES + len(header)) if header else b""
        )
        return min(offset + max(ahead.find(header), 0), self.span.end)

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """It does not look far for the end of a quoted field."""
        return TextPart.sample(replace(self, reach=2**16), engine, positions, rows)

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        has_quotes, is_suspect, cleaning, has_defused = survey(engine, self.span, self.layout)
        log.skips += [self.footer] if self.footer else []
        part = replace(self, has_quotes=has_quotes, cleaning=cleaning, has_defused=has_defused)
        return part.mend(engine, log) if is_suspect else part

    def mend(self, engine: Engine, log: FaultLog) -> Self:
        if self.original or not self.table.columns:
            return self
        refuse_second_table(engine, self.span, self.layout)
        return self.well_formed(engine, log)

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        mender = Mender(engine, self.span, self.layout, bool(self.may_have_totals))
        if (rows := mender.good_rows_if_changed(log)) is None:
            return replace(self, original=self, row_count=mender.row_count)
        if not log.is_sample:
            trace("copy the good rows")
        copy = replace(self, layout=mender.mended_layout).holding(engine, rows)
        has_quotes = copy.layout.dialect.quoted
        mended = replace(copy, has_quotes=has_quotes, original=self, row_count=mender.row_count)
        return replace(mended, left_out=tuple(mender.short_totals))

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        return replace(super().holding(engine, rows), layout=replace(self.layout, start=0, skip=0))

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        has_quotes = any(part.has_quotes for part in parts)
        cells = _select_cells(engine, parts[0], paths, has_quotes)
        return Cells(defused.restored_cells(cells) if parts[0].has_defused else cells)

    def locator(self, engine: Engine) -> Locator:
        part = self.original or self
        locate = Mender(engine, part.span, part.layout, bool(part.may_have_totals)).locator()
        return lambda row, _: locate(row)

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
        return self.layout_as_read, self.is_packed, self.has_defused

    @property
    def layout_as_read(self) -> Layout:
        """A pipe starts at the first row."""
        return self.layout if self.path else replace(self.layout, skip=0)


def joined(engine: Engine, parts: Sequence[Delimited]) -> Delimited:
    """The rows of parts that could share a scan, as if all were in the first."""
    newline = parts[0].layout.newline.encode()
    contents = (part.span.file.read(*part.span[1:]).removeprefix(BOM) for part in parts)
    ended = (rows if rows.endswith(newline) else rows + newline for rows in contents)
    return replace(
        parts[0].holding(engine, ended),
        has_quotes=any(part.has_quotes for part in parts),
        cleaning=Cleaning.for_all(part.cleaning for part in parts),
    )


def _table_of(format_name: str, name: str, opening: Opening) -> Table:
    layout, skips = opening.layout, []
    if titles := opening.titles:
        lines = plural(len(titles), "title line")
        skips.append(Skip(name, "titles", f"{lines} ({titles[0][0][:60]}) above the header"))
    if opening.heading.guessed:
        skips.append(Skip(name, "header", f"the header ({', '.join(layout.header)[:60]})"))
    cells = ([row[at] for row in opening.rows] for at in range(len(opening.columns)))
    return Table(
        format_name,
        tuple(map(defused.restored, opening.columns)),
        tuple(map(Storage.of_texts, cells)),
        header=layout.header and tuple(map(defused.restored, layout.header)),
        header_may_be_data=opening.header_may_be_data,
        value_positions=layout.value_positions,
        usual_mark="," if layout.dialect.delimiter == ";" else ".",
        skips=tuple(skips),
        diagnosis=opening.diagnosis,
        advice="If that is not the header, see --skip-lines, --delimiter and --no-header.",
    )


def _select_cells(engine: Engine, part: Delimited, paths: Sequence[str], has_quotes: bool) -> str:
    layout = part.layout_as_read
    dialect, names = layout.dialect, list(map(cell_name, range(layout.width)))
    read = ["line"] if dialect.spaced else names
    first = read[0]
    if layout.newline == "\r\n":  # A blank line at a buffer's edge leaves its LF in the next cell.
        without_lf = f"nullif(ltrim({first}, chr(10)), '')"
        first = f"CASE WHEN {first} < ' ' AND {first} <> '' THEN {without_lf} ELSE {first} END"
    cells = render(
        "read/csv",
        cells=", ".join([f"{first} AS {read[0]}", *read[1:]]),
        paths=file_list(paths),
        columns=", ".join(f"{name}: 'VARCHAR'" for name in read),
        delimiter=literal("\x1f" if dialect.spaced else dialect.delimiter),
        quote=literal('"' if dialect.quoted and has_quotes else ""),
        newline=literal(layout.newline.encode("unicode_escape").decode()),
        # We read unpacked copies. Only the SQL for plain DuckDB names a compressed file.
        compression=literal((part.is_packed and part.text.compression) or "none"),
        skip=layout.skip,
        # With one column, a blank line is NULL, and must differ from "".
        quoted_nulls=len(read) > 1,
        padded=layout.padded,
        longest=2**21,
        buffer=2**22 if engine.memory < _AMPLE_MEMORY else 2**25,
    )
    if len(read) == 1:
        cells = f"FROM ({cells}) WHERE {read[0]} IS NOT NULL"
    return _split_at_spaces(cells, layout, names) if dialect.spaced else cells


def _split_at_spaces(lines: str, layout: Layout, names: list[str]) -> str:
    count_at = layout.dialect.count_at
    if count_at is None:
        split = f"regexp_extract_all(line, '[^ ]*[^{SQL_WHITESPACE}][^ ]*')"
        cells = [f"split[{at}]" for at in range(1, layout.width + 1)]
        fits = f"len(split) {'<=' if layout.padded else '='} {layout.width}"
    else:  # The count is split off, and the word is the rest.
        trimmed, word = "ltrim(line)", "substr(ltrim(line), length(split) + 2)"
        if count_at:
            trimmed, word = "rtrim(line)", "left(rtrim(line), -length(split) - 1)"
        split = f"string_split({trimmed}, ' ')[{-1 if count_at else 1}]"
        cells = [word, "split"] if count_at else ["split", word]
        filled = " AND ".join(f"({name} >= '!' OR trim({name}) <> '')" for name in names)
        fits = f"{filled} AND NOT contains(line, chr(9))"
    named = ", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))
    return render(
        "read/spaced",
        lines=lines,
        split=split,
        cells=named,
        fits=fits,
        refuse=fail(Cause.MALFORMED_LINE),
    )
