"""JSON as a format. DuckDB judges what is valid, and Python only finds the lines."""

import io
import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, Self, cast

import stringzilla

from sqltopn.errors import InputError
from sqltopn.formats.base import (
    Cells,
    Expectation,
    Locator,
    Table,
    cell_name,
    locator_of,
    named_columns,
)
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.json import fields, records
from sqltopn.formats.json.fields import LIST_OF_OBJECTS, LONGEST_RECORD, JsonField, Structure
from sqltopn.formats.json.picking import picked_list
from sqltopn.formats.json.records import Framing
from sqltopn.formats.span import ByteSpan, after
from sqltopn.formats.text_file import TextFile
from sqltopn.formats.text_part import TextPart, opening_of
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import piped
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import literal, render
from sqltopn.runtime.tuning import TUNING, trace
from sqltopn.stores.base import CHUNK, File, changed
from sqltopn.stores.held import between, taken_out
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
        framing = records.framing_of(opening_of(text, options.skip_lines))
        if options.delimiter or not framing:
            return None
        if file.is_pinned and (file.pick or framing is not Framing.LINES):
            raise changed(file.name)
        if file.pick:
            array = taken_out(engine, file, picked_list(text, options.skip_lines))
            text, framing = TextFile(array, longest_line=None), Framing.ARRAY
        part, structure = cls.without_header(text, expected, framing=framing), Structure()
        start = opening_of(text, options.skip_lines, TUNING.json_start).encode()
        objects = list(records.first_objects(start, framing))
        structure.add_records(filter(None, objects))
        is_whole = None not in objects and len(start) < TUNING.json_start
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

    def _add_structures(self, engine: Engine, structure: Structure) -> None:
        """Add the keys and types of all its records to the structure of the first ones.

        Some thousands go first. They may show an object to be a map, whose keys then need no look.
        """
        for limit in ("LIMIT 3000", ""):
            with self.open() as path:
                arguments = fields.reader_arguments([path], self.framing)
                known = literal(structure.pattern())
                sql = render("read/json_structures", file=arguments, limit=limit, known=known)
                for (described,) in Relation(engine, sql).stream():
                    try:
                        structure.add_described(described)
                    except RecursionError:
                        raise InputError(f"{self.file.name}: {records.TOO_DEEP}") from None

    def _with_fields(self, structure: Structure, expected: Expectation, is_complete: bool) -> Self:
        found = structure.columns()
        if len(found) > _MOST_COLUMNS:
            raise InputError(f"{self.file.name}: it has over {_MOST_COLUMNS:,} different fields")
        inner = next((field.name for field in found if LIST_OF_OBJECTS in field.types), None)
        if not is_complete:
            # A field that is null so far may turn out to be an object, and DuckDB matches only the
            # letters of ASCII in any case. So a question that names such a field waits for all.
            found = tuple(field for field in found if field.types and field.name.isascii())
            # So does one that names a key of a likely map, whose many columns are slow to plan.
            sizes = Counter(field.paths[0][:-1] for field in found if len(field.paths[0]) > 1)
            found = tuple(field for field in found if sizes[field.paths[0][:-1]] < _MAY_BE_MAP)
        names = [field.name for field in found]
        table = Table(
            type(self).__name__,
            named_columns(self.file, names, expected) if names else (),
            tuple(Storage(categories=categories_of(field.types)) for field in found),
            is_complete=is_complete,
            is_sparse=True,
            advice=self._advice_to_pick(inner) if inner else "",
        )
        return replace(self, fields=found, table=table)

    def _advice_to_pick(self, name: str) -> str:
        """Suggest FILE[NAME], unless the rows are those of an array or a picked list already."""
        advice = f"If the rows are a list inside an object, name that: {as_typed(self.file, name)}."
        return "" if self.framing is Framing.ARRAY else advice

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

    @property
    def can_be_cut(self) -> bool:
        return super().can_be_cut and self.framing is Framing.LINES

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

        def good_records() -> Iterator[tuple[int, bytes]]:
            for number, (line, record) in enumerate(self._records(log), 1):
                if reason := reasons.get(number):
                    log.add(Fault(Damage.ROW, reason), line, record.decode(errors="replace"))
                else:
                    yield line, record

        copy = self.holding(engine, _as_lines(good_records()))
        mended = replace(copy, framing=Framing.LINES, bad_records=frozenset(reasons), original=self)
        return replace(mended, is_sample=log.is_sample)

    def _faults(self, engine: Engine, log: FaultLog) -> dict[int, str]:
        """Have DuckDB say what is wrong with each bad record, by its number."""
        with Engine(parent=engine) as helper, piped(_as_lines(self._records(log))) as path:
            arguments = fields.reader_arguments([path], Framing.LINES, ignore_errors=True)
            return dict(helper.rows(render("read/json_faults", file=arguments)))

    def _records(self, log: FaultLog) -> Iterator[tuple[int, bytes]]:
        """Yield each record after the number of its line, until the JSON breaks off."""
        first_line = self.span.line_at(self.span.start)
        try:
            with io.BufferedReader(cast(io.RawIOBase, between(*self.span).open()), CHUNK) as stream:
                for above, record in records.records(stream, self.framing):
                    if len(record) >= LONGEST_RECORD:
                        raise InputError(
                            f"{self.file.name}:{first_line + above}: a record is over 16 MiB, "
                            f"which is the limit.\n{self._advice_to_pick('NAME')}"
                        )
                    yield first_line + above, record
        except json.JSONDecodeError as error:
            start = error.pos - min(error.colno - 1, 60)
            text = error.doc[start : start + 200].partition("\n")[0]
            fault = Fault(Damage.FILE, records.how_broken(error))
            log.add(fault, first_line + error.lineno - 1, text)

    def locator(self, engine: Engine) -> Locator:
        found = (self.original or self)._records(FaultLog.of_sample(engine))
        return locator_of(
            (line, record.decode(errors="replace"))
            for number, (line, record) in enumerate(found, 1)
            if number not in self.bad_records
        )


def _may_have_null(block: bytes) -> bool:
    """Look for a record that is null. The bytes past a chunk belong to the next block."""
    # Counting is far quicker than the pattern, and mostly shows that each null follows a key.
    count = stringzilla.count
    has_others = count(block, b"null") > count(block, b":null") + count(block, b": null")
    found = has_others and _NULL_RECORD.search(block)
    return bool(found and found.start() < CHUNK)


def _as_lines(found: Iterator[tuple[int, bytes]]) -> Iterator[bytes]:
    """Write records as JSON Lines."""
    return (record + b"\n" for _, record in found)
