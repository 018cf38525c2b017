"""JSON as a format. DuckDB judges what is valid, and Python only finds the lines."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from typing import BinaryIO, Self

from sqltopn.errors import InputError
from sqltopn.input.faults import Damage, Fault, FaultLog
from sqltopn.input.formats.base import Locator, by_rising_number, cell_name, named_columns
from sqltopn.input.formats.json import fields, records
from sqltopn.input.formats.json.fields import LONGEST_RECORD, JsonField, Shape
from sqltopn.input.formats.json.records import BrokenJson, Layout
from sqltopn.input.formats.plain_text import PlainText
from sqltopn.input.formats.span import Span, after
from sqltopn.input.formats.spanned import Spanned
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.base import File
from sqltopn.input.values.stored import Sort, sort_of_types
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import piped
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import render

_START = 2**16
_MOST_COLUMNS = 10_000


class LongNumbers(Enum):
    """Whether a file has any that a double would round. Searching takes as long as a scan."""

    UNKNOWN = auto()  # A scan fails on any fraction.
    LEFT_TO_SURVEY = auto()  # Meanwhile a scan takes it that there are none.
    NONE = auto()
    SOME = auto()


@dataclass(frozen=True, kw_only=True)
class Json(PlainText):
    """A mended part has one record a line, and lacks the `bad_records` of its original."""

    is_sparse = is_read_in_parallel = True

    layout: Layout = Layout.LINES
    fields: tuple[JsonField, ...] = ()
    has_twins: bool = False
    long_numbers: LongNumbers = LongNumbers.UNKNOWN
    bad_records: frozenset[int] = frozenset()
    # If so, its bad records are still there, and are read as empty ones.
    is_sample: bool = False

    @staticmethod
    def recognises(file: File, options: ReadOptions) -> bool:
        return not options.delimiter and bool(_layout(TextFile.of(file, options.encoding), options))

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        """With the columns of its first records."""
        text = TextFile.of(file, options.encoding)._replace(longest_line=None)
        part = replace(cls.of(text, schema, options), layout=_layout(text, options) or Layout.LINES)
        shape, is_whole = part._first_shape()
        names = {schema.column_called(found.name) for found in shape.fields()}
        if is_whole and names:
            return part._with_fields(shape, schema, options)
        if names.issuperset(schema.required) and names and not options.columns:
            return replace(part._with_fields(shape, schema, options), may_have_more_columns=True)
        return part.with_all_columns(engine, schema, options)

    def _first_shape(self) -> tuple[Shape, bool]:
        """That of the first records, and whether those are all."""
        start, shape, found = self._start(_START), Shape(), []
        is_whole = len(start) < _START
        try:
            for _, record in records.records([start], self.layout):
                found.append(record)
        except BrokenJson:
            is_whole = False
        # The last may be cut short.
        values = records.valid_values(found[:-1]) + records.valid_values(found[-1:])
        for value in values:
            shape.add_record(value)
        return shape, is_whole and len(values) == len(found)

    def _start(self, size: int) -> bytes:
        with self.text._replace(errors="replace").open() as stream:
            return stream.read(self.skipped_bytes + size).encode()[self.skipped_bytes :]

    def with_all_columns(self, engine: Engine, schema: Schema, options: ReadOptions) -> Self:
        part, (shape, _) = self.unpacked(engine), self._first_shape()
        try:
            part._add_structures(engine, shape)
        except duckdb.InvalidInputException:
            # If some records are good, the scan will come to the others.
            log = FaultLog(self.file.name, bool(shape.children), engine.scratch)
            part.well_formed(engine, log)._add_structures(engine, shape)
        return replace(self._with_fields(shape, schema, options), may_have_more_columns=False)

    def _add_structures(self, engine: Engine, shape: Shape) -> None:
        with self.opened() as path:
            sql = render("read/json_structures", file=fields.options([path], self.layout))
            for (structure,) in Relation(engine, sql).stream():
                shape.add_structure(structure)

    def _with_fields(self, shape: Shape, schema: Schema, options: ReadOptions) -> Self:
        found = fields.columns_of(shape)
        if len(found) > _MOST_COLUMNS:
            raise InputError(f"{self.file.name}: it has over {_MOST_COLUMNS:,} different fields")
        names = [field.name for field in found]
        columns = named_columns(self.file, names, schema, options) if names else ()
        return replace(self, fields=found, columns=columns, has_twins=shape.has_twins)

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        part = parts[0]
        files = fields.options(paths, part.layout) + ", ignore_errors = true" * part.is_sample
        return fields.select_cells(files, part.fields, bool(part.original), part._in_any_case)

    def finished_cell(self, position: int) -> str:
        if self.may_round:
            return fields.unless_rounded(cell_name(position))
        is_number = self.fields[position].is_number
        return fields.without_zero(cell_name(position)) if is_number else cell_name(position)

    @property
    def _in_any_case(self) -> bool:
        return self.may_have_more_columns and not self.has_twins

    @property
    def scan_key(self) -> Hashable:
        return (
            self.layout,
            bool(self.original),
            self._in_any_case,
            self.may_round,
            self.long_numbers is LongNumbers.SOME,
            tuple((f.paths, f.is_number) for f in self.fields),
        )

    def stored_sort(self, position: int) -> Sort | None:
        return sort_of_types(self.fields[position].types)

    @property
    def advice_on_columns(self) -> str:
        return "If the rows lie inside one object, take them out first, as with jq -c '.data[]'."

    def row_end(self, stream: BinaryIO, rest: Span, offset: int) -> int:
        return after(stream, b"\n", offset, rest.end)

    def cut(self, offsets: Sequence[int]) -> list[Self]:
        return super().cut(offsets) if self.layout is Layout.LINES else [self]

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        if self.layout is Layout.LINES:
            return super().sample(engine, positions, rows)
        start = self.holding(engine, [self._start(64 * rows * len(positions))])
        return start.well_formed(engine, FaultLog.of_sample(engine))

    def expecting(self, columns: Collection[str]) -> Self:
        named = zip(self.columns, self.fields, strict=True)
        if self.may_round and any(name in columns and float in f.types for name, f in named):
            return replace(self, long_numbers=LongNumbers.LEFT_TO_SURVEY)
        return self

    def surveyed(self, engine: Engine, log: FaultLog) -> Self:
        """DuckDB misses that an array is cut short after a comma."""
        ending = self.span.file.read(max(self.span.end - _START, 0), self.span.end)
        if self.layout is Layout.ARRAY and not ending.rstrip().endswith(b"]"):
            return self.mended(engine, log)
        return self._searched() if self.long_numbers is LongNumbers.LEFT_TO_SURVEY else self

    @property
    def may_round(self) -> bool:
        return self.long_numbers is LongNumbers.UNKNOWN

    def exact(self, engine: Engine) -> Self:
        return self._searched() if self.may_round else self

    def _searched(self) -> Self:
        may_have = records.may_have_long_numbers(self.span.chunks())
        blocks = records.cut_after(b"}", self.span.chunks())
        has_some = may_have and any(map(records.has_long_numbers, blocks))
        return replace(self, long_numbers=LongNumbers.SOME if has_some else LongNumbers.NONE)

    @property
    def path(self) -> str | None:
        return None if self.long_numbers is LongNumbers.SOME else super().path

    def rewritten(self) -> Iterator[bytes] | None:
        if self.long_numbers is not LongNumbers.SOME:
            return None
        return map(records.with_exact_numbers, records.cut_after(b"}", self.span.chunks()))

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        """Its long numbers are put in quotes before any copy is scanned."""
        return replace(super().holding(engine, rows), long_numbers=LongNumbers.NONE)

    def lasting(self, engine: Engine) -> Self:
        return self if self.path else Spanned.lasting(self.exact(engine), engine)

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        reasons = {} if log.is_sample else self._faults(engine, log)
        first_line = self.span.line_at(self.span.start) if reasons else 0

        def good_records() -> Iterator[tuple[int, bytes]]:
            for number, (above, record) in enumerate(self._records(log), 1):
                if reason := reasons.get(number):
                    text = record.decode(errors="replace")
                    log.add(Fault(Damage.ROW, reason), first_line + above, text)
                else:
                    yield above, record

        copy = self.holding(engine, map(records.with_exact_numbers, _as_lines(good_records())))
        mended = replace(copy, layout=Layout.LINES, bad_records=frozenset(reasons), original=self)
        return replace(mended, is_sample=log.is_sample)

    def _faults(self, engine: Engine, log: FaultLog) -> dict[int, str]:
        """What is wrong with each bad record, by its number."""
        with Engine(parent=engine) as helper, piped(_as_lines(self._records(log))) as path:
            judged = render("read/json_faults", file=fields.options([path], Layout.LINES))
            return dict(helper.rows(judged))

    def _records(self, log: FaultLog) -> Iterator[tuple[int, bytes]]:
        try:
            for above, record in records.records(self.span.chunks(), self.layout):
                if len(record) >= LONGEST_RECORD:
                    line = self.span.line_at(self.span.start) + above
                    raise InputError(
                        f"{self.file.name}:{line}: a record is over 16 MiB, which is the limit.\n"
                        "If it holds a list of the rows, take that out, as with jq -c '.data[]'."
                    )
                yield above, record
        except BrokenJson as broken:
            fault = Fault(Damage.FILE, f"the JSON is broken or cut short: {broken.reason}")
            log.add(fault, self.span.line_at(self.span.start) + broken.line - 1, broken.text)

    def locator(self, engine: Engine) -> Locator:
        part = self.original or self
        first_line = part.span.line_at(part.span.start)
        numbered = enumerate(part._records(FaultLog.of_sample(engine)), 1)
        good = by_rising_number(
            record for number, record in numbered if number not in self.bad_records
        )

        def locate(row: int, cells: str) -> tuple[int, str]:
            above, record = good(row)
            return first_line + above, record.decode(errors="replace")

        return locate


def _layout(text: TextFile, options: ReadOptions) -> Layout | None:
    start = text.start.decode(text.encoding, "replace")
    if "{" not in start and "[" not in start and not options.skip_lines:
        return None
    with text._replace(errors="replace").open() as stream:
        for _ in islice(stream, options.skip_lines):
            pass
        return records.layout_of(stream.read(_START))


def _as_lines(found: Iterator[tuple[int, bytes]]) -> Iterator[bytes]:
    while batch := [record for _, record in islice(found, 2**10)]:
        yield b"\n".join(batch) + b"\n"
