"""Delimited text as a format."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Self

from sqltopn.input.faults import FaultLog
from sqltopn.input.formats.base import Locator, Part
from sqltopn.input.formats.delimited.ambiguities import refuse_second_table
from sqltopn.input.formats.delimited.ending import read_ending
from sqltopn.input.formats.delimited.layout import Layout, Opening, read_opening
from sqltopn.input.formats.delimited.mending import ROOM_FOR_TITLES, Mender
from sqltopn.input.formats.delimited.span import Span
from sqltopn.input.formats.delimited.statements import select_cells
from sqltopn.input.formats.delimited.survey import survey
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.base import File
from sqltopn.input.stores.disk import private_copy
from sqltopn.model.account import Skip
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine

_POINT_ZERO = re.compile(r"-?[0-9]+\.0+")
_MOST_SAMPLED = 2**22


@dataclass(frozen=True, kw_only=True)
class Delimited(Part):
    """The rows are the `span`, which is in the file or in a private copy."""

    text: TextFile
    layout: Layout
    span: Span
    has_quotes: bool = True
    float_hints: tuple[frozenset[bool], ...] = ()
    # Once the part is mended: the part before that, whose lines are those of the file.
    original: "Delimited | None" = None

    @staticmethod
    def recognises(start: bytes) -> bool:
        return True

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        text = TextFile.of(file, options.encoding)
        opening = read_opening(text, schema, options)
        cells = ([row[at] for row in opening.rows] for at in range(len(opening.columns)))
        part = replace(
            cls.laid_out(text, opening.columns, opening.layout),
            edge_rows=tuple(opening.rows[:1]),
            skipped_at_top=_skipped_at_top(file.name, opening),
            header_may_be_data=opening.header_may_be_data,
            diagnosis=opening.diagnosis,
            float_hints=tuple(map(_float_hint, cells)),
        )
        return part if text.packed else part._without_ending()

    @classmethod
    def laid_out(cls, text: TextFile, columns: tuple[str, ...], layout: Layout) -> Self:
        span = Span(text.file, 0 if text.packed else layout.start, text.file.size)
        return cls(file=text.file, columns=columns, text=text, layout=layout, span=span)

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
    def packed(self) -> bool:
        """Whether the span is still a whole archive, or in another encoding."""
        return self.text.packed and self.span.file == self.file

    @property
    def _compression(self) -> str | None:
        return self.text.compression if self.packed else None

    @property
    def size(self) -> int:
        return self.span.size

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

    @property
    def _is_whole(self) -> bool:
        span = self.span
        return self.packed or (span.start, span.end) == (self.layout.start, span.file.size)

    def count_lines(self, engine: Engine) -> int:
        span = (self.original or self).span
        is_open = span.size > 0 and span.file.read(span.end - 1, span.end) not in b"\r\n"
        return span.count_lines() + is_open

    def splits(self, engine: Engine, size: int) -> list[Self]:
        """By Hadoop's rule, a file is cut while more than 1.1 splits remain."""
        length = self.file.size
        offsets = [at for at in range(size, length, size) if 10 * (length - at) > size]
        return [self] if self.packed else self._cut(offsets)

    def shares(self, count: int) -> list[Self]:
        offsets = [self.span.start + self.size * index // count for index in range(1, count)]
        return [part for part in self._cut(offsets) if part.size or part.skipped_at_end] or [self]

    def _cut(self, offsets: Sequence[int]) -> list[Self]:
        # With backslashes, the quotes near a line's end do not show whether it ends a row.
        if not offsets or self.layout.dialect.backslashes:
            return [self]
        *spans, last = self.span.cut(list(map(self._below_titles, offsets)), self.layout.dialect)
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
        span, log = self.span, FaultLog("", True, engine.scratch.new_path(), is_sample=True)
        if self.packed:
            with self.text.open() as text:
                size = min(self.layout.start + 64 * rows * len(positions), _MOST_SAMPLED)
                blocks = [(text.read(size) + text.readline(size)).encode()[self.layout.start :]]
        else:
            blocks = span.blocks(positions, rows, self.layout.dialect)
        # The survey has not seen these bytes. It will report any that do not decode.
        rows_of_text = (block.decode(errors="replace").encode() for block in blocks)
        return self._copy(engine, rows_of_text, self.layout)._well_formed(engine, log)

    def unpacked(self, engine: Engine) -> Self:
        if not self.packed:
            return self
        copy = self.text.unpacked(engine)
        return replace(self, span=Span(copy, self.layout.start, copy.size))._without_ending()

    def surveyed(self, engine: Engine, log: FaultLog, for_keys: bool) -> Self:
        cleaning, has_quotes, suspect = survey(engine, self.span, self.layout, for_keys)
        part = replace(self, cleaning=cleaning, has_quotes=has_quotes)
        return part.mended(engine, log) if suspect else part

    def mended(self, engine: Engine, log: FaultLog) -> Self:
        if self.original or not self.columns:
            return self
        refuse_second_table(engine, self.span, self.layout)
        return self._well_formed(engine, log)

    def _well_formed(self, engine: Engine, log: FaultLog) -> Self:
        mender = Mender(engine, self.span, self.layout)
        if (rows := mender.good_rows_if_changed(log)) is None:
            return replace(self, original=self)
        copy = self._copy(engine, rows, mender.mended_layout)
        return replace(copy, has_quotes=True, original=self)

    def lasting(self, engine: Engine) -> Self:
        if self.path:
            return self
        copy = self._copy(engine, self.span.chunks(), self.layout)
        return replace(copy, original=self.original or self)

    def _copy(self, engine: Engine, rows: Iterable[bytes], layout: Layout) -> Self:
        copy = private_copy(engine, self.file.name, rows)
        layout = replace(layout, start=0, skip=0)
        return replace(self, layout=layout, span=Span(copy, 0, copy.size))

    def in_users_file(self) -> Self | None:
        unchanged = not self.original or self.original.span == self.span
        if self.file.temporary or not self.path or not unchanged:
            return None
        if self.text.is_utf8 and self.text.compression in (None, "gzip"):
            return replace(self, span=self.span._replace(file=self.file))
        return None

    @property
    def path(self) -> str | None:
        in_place = self._is_whole and self.layout.skip is not None
        return self.span.file.local_path if in_place else None

    @contextmanager
    def opened(self) -> Iterator[str]:
        with nullcontext(self.path) if self.path else self.span.piped() as path:
            yield path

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


def _float_hint(cells: list[str]) -> frozenset[bool]:
    if not any(cells):
        return frozenset([True, False] if cells else [])
    return frozenset([all(map(_POINT_ZERO.fullmatch, filter(None, cells)))])
