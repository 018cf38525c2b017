"""JSON as a format. DuckDB judges what is valid, and Python only finds the lines."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO, Self

import stringzilla

from sqltopn.errors import InputError
from sqltopn.formats import JSON_WINDOW
from sqltopn.formats.base import (
    Cells,
    Expectation,
    Locator,
    Table,
    by_rising_number,
    cell_name,
    named_columns,
)
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.json import fields, records
from sqltopn.formats.json.fields import LONGEST_RECORD, JsonField, Structure
from sqltopn.formats.json.picking import picked_list
from sqltopn.formats.json.records import BrokenJson, Framing
from sqltopn.formats.span import ByteSpan, after
from sqltopn.formats.text_file import TextFile
from sqltopn.formats.text_part import TextPart
from sqltopn.model.options import ReadOptions
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import piped
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import literal, render
from sqltopn.runtime.tuning import TUNING, trace
from sqltopn.stores.base import CHUNK, File, changed
from sqltopn.stores.held import taken_out
from sqltopn.stores.picks import as_typed
from sqltopn.values.labels import shows_totals
from sqltopn.values.stored import Storage, categories_of

_ENDING = 2**16
_MOST_COLUMNS = 10_000
_MAY_BE_MAP = 100
# A field's null is followed by the next key or a brace that closes. A record that is null is not.
_NULL_RECORD = re.compile(rb"null[,\s]*+(?:\{|\]?\s*+\Z)")


@dataclass(frozen=True, kw_only=True)
class Json(TextPart):
    """Records of JSON. A mended copy has one a line, and lacks the original's `bad_records`."""

    is_read_in_parallel = True

    framing: Framing
    fields: tuple[JsonField, ...] = ()
    # Whether the search for its fields has met a bad record, which a scan might not.
    has_bad_records: bool = False
    bad_records: frozenset[int] = frozenset()
    # If so, its bad records are still there, and are read as empty ones.
    is_sample: bool = False

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        """Describe a file from its first records if those will do, since all take a scan."""
        schema, options, in_full = expected
        text = TextFile.of(file, options.encoding)._replace(longest_line=None)
        if options.delimiter or not (framing := _framing(text, options)):
            return None
        if file.is_pinned and (file.pick or framing is not Framing.LINES):
            raise changed(file.name)
        if file.pick:
            array = taken_out(engine, file, picked_list(text, options.skip_lines))
            text, framing = TextFile(array, longest_line=None), Framing.ARRAY
        part, structure = cls.without_header(text, expected, framing=framing), Structure()
        start = part._start(TUNING.json_start)
        values, are_all_valid = records.first_values(start, framing)
        for value in values:
            structure.add_record(value)
        is_whole = are_all_valid and len(start) < TUNING.json_start
        names = {schema.column_called(found.name) for found in structure.fields()}
        needs_all = in_full or options.columns or options.fill_down or structure.has_case_clash
        if names and (is_whole or (names.issuperset(schema.required) and not needs_all)):
            return part._with_fields(structure, expected, is_complete=is_whole)

        trace("find every field")
        unpacked = part.unpack(engine) if part.is_packed else part
        try:
            unpacked._add_structures(engine, structure)
        except duckdb.InvalidInputException:
            # The bad records are left to the survey, unless there is no good one.
            part = replace(part, has_bad_records=True)
            skipping = FaultLog(file.name, True, engine.scratch)
            unpacked.well_formed(engine, skipping)._add_structures(engine, structure)
            if not structure.children:
                unpacked.well_formed(engine, FaultLog(file.name, False, engine.scratch))
        return part._with_fields(structure, expected, is_complete=True)

    def _start(self, size: int) -> bytes:
        with self.text._replace(errors="replace").open() as stream:
            return stream.read(self.rows_start + size).encode()[self.rows_start :]

    def _add_structures(self, engine: Engine, structure: Structure) -> None:
        """Add the keys and types of all its records to the structure of the first ones."""
        with self.open() as path:
            arguments = fields.reader_arguments([path], self.framing)
            sql = render("read/json_structures", file=arguments, known=literal(structure.pattern()))
            for (described,) in Relation(engine, sql).stream():
                try:
                    structure.add_described(described)
                except RecursionError:
                    raise InputError(f"{self.file.name}: {records.TOO_DEEP}") from None

    def _with_fields(self, structure: Structure, expected: Expectation, is_complete: bool) -> Self:
        found = structure.columns()
        if len(found) > _MOST_COLUMNS:
            raise InputError(f"{self.file.name}: it has over {_MOST_COLUMNS:,} different fields")
        if not is_complete:
            # A field that is null so far may turn out to be an object, and DuckDB matches only the
            # letters of ASCII in any case. So a question that names such a field waits for all.
            found = tuple(field for field in found if field.types and field.name.isascii())
            # So does one that names a key of a likely map, whose many columns are slow to plan.
            sizes = Counter(field.paths[0][:-1] for field in found if len(field.paths[0]) > 1)
            found = tuple(field for field in found if sizes[field.paths[0][:-1]] < _MAY_BE_MAP)
        names = [field.name for field in found]
        inner = next(structure.lists_of_objects(), None)
        table = Table(
            type(self).__name__,
            named_columns(self.file, names, expected) if names else (),
            tuple(Storage(categories=categories_of(field.types)) for field in found),
            is_complete=is_complete,
            is_sparse=True,
            advice=_rows_inside(self.file, inner) if inner else "",
        )
        return replace(self, fields=found, table=table)

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        part, is_complete = parts[0], parts[0].table.is_complete
        arguments = fields.reader_arguments(paths, part.framing, ignore_errors=part.is_sample)
        texts = {
            cell_name(at): fields.as_text(cell_name(at), None if is_complete else own.categories)
            for at, own in enumerate(part.table.storage)
        }
        rows = fields.select_cells(
            arguments, part.fields, is_complete, bool(part.original), part.is_sample
        )
        return Cells(rows, last_steps=texts)

    @property
    def scan_key(self) -> Hashable:
        paths = tuple(field.paths for field in self.fields)
        return self.framing, bool(self.original), self.table.is_complete, paths

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        return [
            shows_totals(records.edge_rows(part.span, [field.paths[0] for field in part.fields]))
            or (throughout and part.has_label())
            for part in parts
        ]

    def blocks_to_search(self) -> Iterator[bytes]:
        """Give a block a second time if it has escapes, in which Chinese is often written."""
        for block in super().blocks_to_search():
            yield block
            if b"\\" in block:
                yield block.decode("raw_unicode_escape", "ignore").encode(errors="ignore")

    def row_end(self, stream: BinaryIO, rest: ByteSpan, offset: int) -> int:
        return after(stream, b"\n", offset, rest.end)

    def cut_at(self, offsets: Sequence[int]) -> list[Self]:
        return super().cut_at(offsets) if self.framing is Framing.LINES else [self]

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        if self.framing is Framing.LINES:
            return super().sample(engine, positions, rows)
        start = self.holding(engine, [self._start(64 * rows * len(positions))])
        return start.well_formed(engine, FaultLog.of_sample(engine))

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        """Look for the two faults that DuckDB misses: an array cut after a comma, and a null."""
        ending = self.span.file.read(max(self.span.end - _ENDING, 0), self.span.end)
        is_cut_short = self.framing is Framing.ARRAY and not ending.rstrip().endswith(b"]")
        is_suspect = self.has_bad_records or any(map(_may_have_null, super().blocks_to_search()))
        if is_cut_short or (is_suspect and not self._is_valid(engine)):
            return self.well_formed(engine, log)
        return self

    def mend(self, engine: Engine, log: FaultLog) -> Self:
        if not self.original and self._is_valid(engine):
            return replace(self, original=self)
        return super().mend(engine, log)

    def _is_valid(self, engine: Engine) -> bool:
        """Tell whether DuckDB finds no bad record, so that Python need not go through them."""
        try:
            with Engine(parent=engine) as helper, self.open() as path:
                arguments = fields.reader_arguments([path], self.framing)
                return not helper.rows(f"{render('read/json_faults', file=arguments)} LIMIT 1")
        except duckdb.InvalidInputException:
            return False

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

        copy = self.holding(engine, _as_lines(good_records()))
        mended = replace(copy, framing=Framing.LINES, bad_records=frozenset(reasons), original=self)
        return replace(mended, is_sample=log.is_sample)

    def _faults(self, engine: Engine, log: FaultLog) -> dict[int, str]:
        """Have DuckDB say what is wrong with each bad record, by its number."""
        with Engine(parent=engine) as helper, piped(_as_lines(self._records(log))) as path:
            arguments = fields.reader_arguments([path], Framing.LINES, ignore_errors=True)
            return dict(helper.rows(render("read/json_faults", file=arguments)))

    def _records(self, log: FaultLog) -> Iterator[tuple[int, bytes]]:
        """Yield each record after the number of the lines above it, until the JSON breaks off."""
        try:
            for above, record in records.records(self.span.chunks(), self.framing):
                if len(record) >= LONGEST_RECORD:
                    line = self.span.line_at(self.span.start) + above
                    raise InputError(
                        f"{self.file.name}:{line}: a record is over 16 MiB, which is the limit.\n"
                        + _rows_inside(self.file, "NAME")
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


def _may_have_null(block: bytes) -> bool:
    """Look for a record that is null. The bytes past a chunk belong to the next block."""
    found = stringzilla.contains(block, b"null") and _NULL_RECORD.search(block)
    return bool(found and found.start() < CHUNK)


def _rows_inside(file: File, name: str) -> str:
    """Give the advice to pick a list, unless one is picked already."""
    advice = f"If the rows are a list inside an object, name that: {as_typed(file, name)}."
    return "" if file.pick else advice


def _framing(text: TextFile, options: ReadOptions) -> Framing | None:
    with text._replace(errors="replace").open() as stream:
        for _ in islice(stream, options.skip_lines):
            pass
        return records.framing_of(stream.read(JSON_WINDOW))


def _as_lines(found: Iterator[tuple[int, bytes]]) -> Iterator[bytes]:
    """Write records as JSON Lines, in blocks."""
    while batch := [record for _, record in islice(found, 2**10)]:
        yield b"\n".join(batch) + b"\n"
