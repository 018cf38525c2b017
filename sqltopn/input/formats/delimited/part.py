"""Delimited text as a format."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from sqltopn.input.faults import FaultLog
from sqltopn.input.formats.base import Locator
from sqltopn.input.formats.delimited.ambiguities import refuse_second_table
from sqltopn.input.formats.delimited.ending import read_ending
from sqltopn.input.formats.delimited.layout import Layout, Opening, read_opening
from sqltopn.input.formats.delimited.mending import ROOM_FOR_TITLES, Mender
from sqltopn.input.formats.delimited.quotes import row_end
from sqltopn.input.formats.delimited.statements import select_cells
from sqltopn.input.formats.delimited.survey import cleaning_for, survey
from sqltopn.input.formats.span import BOM, Span
from sqltopn.input.formats.spanned import Spanned
from sqltopn.input.formats.text_file import LONGEST_LINE, TextFile
from sqltopn.input.stores.base import File
from sqltopn.input.values.stored import float_hint
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine

_WORTH_A_PASS = 2**16
_LARGEST_JOINED = 2**16


@dataclass(frozen=True, kw_only=True)
class Delimited(Spanned):
    layout: Layout
    has_quotes: bool = True
    starts_with_quotes: bool = False
    is_ascii: bool = False
    float_hints: tuple[frozenset[bool], ...] = ()
    # No row is longer than the limit, so a quote that stays open that long is just a bad line.
    reach: int = LONGEST_LINE

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        text = TextFile.of(file, options.encoding)
        opening = read_opening(text, schema, options)
        cells = ([row[at] for row in opening.rows] for at in range(len(opening.columns)))
        part = cls(
            file=file,
            columns=opening.columns,
            text=text,
            layout=opening.layout,
            span=Span(file, 0 if text.packed else opening.layout.start, file.size),
            edge_rows=tuple(opening.rows[:1]),
            skipped_at_top=_skipped_at_top(file.name, opening),
            header_may_be_data=opening.header_may_be_data,
            diagnosis=opening.diagnosis,
            starts_with_quotes=opening.has_quotes,
            float_hints=tuple(map(float_hint, cells)),
        )
        return part if text.packed else part._without_ending()

    def _without_ending(self) -> Self:
        end, footers, last_row = read_ending(self.span, self.layout)
        what = footers and f"{plural(len(footers), 'footer line')} ({footers[0][:60]})"
        return replace(
            self,
            span=self.span.between(self.span.start, end),
            edge_rows=(*self.edge_rows, last_row),
            skipped_at_end=(Skip(self.file.name, "footers", what),) if what else (),
        )

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        has_quotes = any(part.has_quotes for part in parts)
        # We read unpacked copies. Only the SQL for plain DuckDB names an archive.
        return select_cells(engine, parts[0]._as_read, paths, has_quotes, parts[0]._compression)

    @property
    def _as_read(self) -> Layout:
        """A pipe starts at the first row."""
        return self.layout if self.path else replace(self.layout, skip=0)

    @property
    def _compression(self) -> str | None:
        return self.text.compression if self.packed else None

    @property
    def advice_on_columns(self) -> str:
        return "If that is not the header, see --skip-lines, --delimiter and --no-header."

    @property
    def first_row(self) -> int:
        return self.layout.start

    @property
    def scan_key(self) -> Hashable:
        return self._as_read, self._compression

    @property
    def header(self) -> tuple[str, ...]:
        return self.layout.header

    @property
    def has_titles_among_rows(self) -> bool:
        return bool(self.layout.titles) and not self.original

    @property
    def value_positions(self) -> tuple[int, ...]:
        return () if self.original else self.layout.value_positions

    def float_hint(self, position: int) -> frozenset[bool]:
        return self.float_hints[position]

    @property
    def usual_mark(self) -> str:
        return "," if self.layout.dialect.delimiter == ";" else "."

    def row_end(self, stream: BinaryIO, rest: Span, offset: int) -> int:
        return row_end(stream, rest, offset, self.layout.dialect, self.reach)

    def cut(self, offsets: Sequence[int]) -> list[Self]:
        # With backslashes, the quotes near a line's end do not show whether it ends a row.
        if not offsets or self.layout.dialect.backslashes:
            return [self]
        *spans, last = self.span.cut(list(map(self._below_titles, offsets)), self.row_end)
        inner = replace(self, edge_rows=(), skipped_at_end=())
        return [
            *(replace(inner, span=span) for span in spans),
            replace(self, span=last, edge_rows=()),
        ]

    def _below_titles(self, offset: int) -> int:
        """A repeated title is known only by the header below it, so they must stay together."""
        header = self.layout.header_line if self.layout.titles else b""
        ahead = (
            self.span.file.read(offset, offset + ROOM_FOR_TITLES + len(header)) if header else b""
        )
        return min(offset + max(ahead.find(header), 0), self.span.end)

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """Its blocks are cut in haste."""
        return Spanned.sample(replace(self, reach=2**16), engine, positions, rows)

    def unpacked(self, engine: Engine) -> Self:
        return super().unpacked(engine)._without_ending() if self.packed else self

    @property
    def may_need_less_cleaning(self) -> bool:
        return not self.starts_with_quotes and self.size > _WORTH_A_PASS

    def with_cleaning(self, engine: Engine) -> Self:
        if self.has_quotes or self.is_ascii:
            return self
        return replace(self, cleaning=cleaning_for(engine, self.span, self.layout.dialect))

    def surveyed(self, engine: Engine, log: FaultLog) -> Self:
        has_quotes, suspect, is_ascii, cleaning = survey(engine, self.span, self.layout)
        part = replace(self, has_quotes=has_quotes, is_ascii=is_ascii, cleaning=cleaning)
        return part.mended(engine, log) if suspect else part

    def mended(self, engine: Engine, log: FaultLog) -> Self:
        if self.original or not self.columns:
            return self
        refuse_second_table(engine, self.span, self.layout)
        return self.well_formed(engine, log)

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        mender = Mender(engine, self.span, self.layout)
        if (rows := mender.good_rows_if_changed(log)) is None:
            return replace(self, original=self)
        copy = replace(self, layout=mender.mended_layout).holding(engine, rows)
        return replace(copy, has_quotes=copy.layout.dialect.quoted, original=self)

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        return replace(super().holding(engine, rows), layout=replace(self.layout, start=0, skip=0))

    @property
    def can_be_joined(self) -> bool:
        return self.size < _LARGEST_JOINED and bool(self.columns)

    @classmethod
    def joined(cls, engine: Engine, parts: Sequence[Self]) -> Self:
        newline = parts[0].layout.newline.encode()
        contents = (part.span.file.read(*part.span[1:]).removeprefix(BOM) for part in parts)
        ended = (rows if rows.endswith(newline) else rows + newline for rows in contents)
        return replace(
            parts[0].holding(engine, ended),
            has_quotes=any(part.has_quotes for part in parts),
            cleaning=max(part.cleaning for part in parts),
        )

    def in_users_file(self) -> Self | None:
        unchanged = not self.original or self.original.span == self.span
        if self.file.temporary or not self.path or not unchanged:
            return None
        if self.text.is_utf8 and self.text.compression in (None, "gzip"):
            return replace(self, span=self.span._replace(file=self.file))
        return None

    @property
    def path(self) -> str | None:
        return None if self.layout.skip is None else super().path

    def locator(self, engine: Engine) -> Locator:
        part = self.original or self
        locate = Mender(engine, part.span, part.layout).locator()
        return lambda row, _: locate(row)


def _skipped_at_top(name: str, opening: Opening) -> tuple[Skip, ...]:
    skips = []
    if titles := opening.titles:
        lines = plural(len(titles), "title line")
        skips.append(Skip(name, "titles", f"{lines} ({titles[0][0][:60]}) above the header"))
    if opening.heading.guessed:
        skips.append(Skip(name, "header", f"the header ({', '.join(opening.layout.header)[:60]})"))
    return tuple(skips)
