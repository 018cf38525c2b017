"""Check pieces and measure their columns. Only blocks that DuckDB refuses are read in Python."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import BinaryIO

import duckdb

from sqltopn.model.options import Kind
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, render
from sqltopn.tables.careful import CarefulReader, Tally
from sqltopn.tables.column_types import ColumnType, Types, merge_types
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.layout import Layout
from sqltopn.tables.names import KEY
from sqltopn.tables.pieces import Piece, cut_evenly, opened
from sqltopn.tables.records import WHITESPACE, Dialect, Record
from sqltopn.tables.scan import Field, Form, select
from sqltopn.tables.survey import survey, total_row_start

# How DuckDB says that it cannot take a row: by its own rules, or by those in the scan.
REFUSALS = (duckdb.InvalidInputException, duckdb.ConversionException)
FAN_OUT = 12
_PYTHON_BLOCK = 2**17


@dataclass
class Audit:
    """Checked pieces that stand for the given ones, their columns' types, and what was left out."""

    pieces: list[Piece] = field(default_factory=list)
    types: Types = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    @classmethod
    def joined(cls, audits: Sequence["Audit"]) -> "Audit":
        return cls(
            [piece for found in audits for piece in found.pieces],
            merge_types(*(found.types for found in audits)),
            sum((found.tally for found in audits), Tally()),
        )


def batches(pieces: Sequence[Piece], count: int) -> list[Sequence[Piece]]:
    size = max(1, -(-len(pieces) // count))
    return [pieces[start : start + size] for start in range(0, len(pieces), size)]


@dataclass
class Auditor:
    """Queries run on `engine`. Copies go to the scratch folder of `keeper`, which outlives it."""

    engine: Engine
    keeper: Engine
    dataset: Dataset

    def audit(self, pieces: Sequence[Piece]) -> Audit:
        if not any(piece.suspect for piece in pieces):
            try:
                return Audit([replace(p, checked=True) for p in pieces], self._measure(pieces))
            except REFUSALS:
                pass
        if len(pieces) > 1:
            return Audit.joined([self.audit(batch) for batch in batches(pieces, FAN_OUT)])
        (piece,) = pieces
        reader = CarefulReader(self.dataset, piece, self.keeper.new_path())
        mended = (
            self._judge_parquet(piece, reader) if piece.file.parquet else self._mend(piece, reader)
        )
        measured = self.dataset.numbers or self.dataset.inferred
        return Audit([mended], self._measure([mended]) if measured else {}, reader.tally)

    def _measure(self, pieces: Sequence[Piece]) -> Types:
        """Scan the pieces, which raises if an unchecked one has a fault."""
        dataset = self.dataset
        columns = [*dataset.numbers, *dataset.inferred]
        # Naming every column of a table lets the scan tell a sparse row from a blank one.
        watched = dataset.columns if dataset.kind is Kind.TABLE else [KEY[dataset.kind]]
        fields = {f"raw_{at}": Field(name, Form.RAW) for at, name in enumerate(watched or [""])}
        measures = ["count(*)"]
        for at, column in enumerate(columns):
            fields[f"digits_{at}"] = Field(column, Form.DIGITS)
            seen = "0"
            if column in dataset.inferred:
                fields[f"seen_{at}"], seen = Field(column, Form.SEEN), f"seen_{at}"
            measures.append(render("read/measure", digits=f"digits_{at}", seen=seen))
        with opened(pieces) as paths:
            cells = select(dataset, pieces, paths, fields)
            _, *found = self.engine.row(
                chain(cells=cells, _=f"SELECT {', '.join(measures)} FROM cells")
            )
        return {column: ColumnType(*facts) for column, facts in zip(columns, found, strict=True)}

    def _mend(self, piece: Piece, reader: CarefulReader) -> Piece:
        """Write a private copy that has only the good rows."""
        layout = replace(piece.layout, start=0, skip=0)
        if layout.dialect.spaced and layout.dialect.quoted:
            layout = replace(layout, dialect=Dialect(",", quoted=True))
        if not piece.has_quotes:
            layout = replace(layout, newline="\n")
        path = self.keeper.new_path()
        copy = replace(
            piece,
            layout=layout,
            path=str(path),
            start=0,
            end=None,
            has_quotes=True,
            suspect=False,
            checked=True,
            mended=True,
        )
        total_at = (
            total_row_start(piece) if self.dataset.kind is Kind.WORDS and piece.whole else None
        )
        with path.open("wb") as target:
            body = piece.part(piece.start, total_at or piece.stop)
            self._copy_good_rows(body, reader, layout, target)
            if total_at:
                target.flush()
                last = reader.read(piece.part(total_at, piece.stop), self._sum_of_counts(copy))
                target.write(_encode(last, layout))
        return copy

    def _copy_good_rows(
        self, piece: Piece, reader: CarefulReader, layout: Layout, target: BinaryIO
    ) -> None:
        parts = cut_evenly(piece, min(FAN_OUT, piece.size // _PYTHON_BLOCK + 1))
        if len(parts) == 1:
            self.engine.check()
            target.write(_encode(reader.read(piece), layout))
            return
        for part in parts:
            # Without quotes every CR ends a line, so mixed line ends need no careful reading.
            as_copied = replace(part, layout=layout, cr_as_lf=not part.has_quotes)
            if layout.dialect == part.layout.dialect and self._is_clean(as_copied):
                target.writelines(as_copied.chunks())
            else:
                self._copy_good_rows(part, reader, layout, target)

    def _is_clean(self, part: Piece) -> bool:
        if part.suspect and survey(self.engine, part).suspect:
            return False
        try:
            self._measure([part])
        except REFUSALS:
            return False
        return True

    def _sum_of_counts(self, copy: Piece) -> Decimal | None:
        dataset = replace(
            self.dataset, types=merge_types(self.dataset.types, self._measure([copy]))
        )
        counts = select(dataset, [copy], [copy.path], {"count": Field("count", Form.TYPED)})
        total: Decimal | None = self.engine.row(f"SELECT sum(count) FROM ({counts})")[0]
        return total

    def _judge_parquet(self, piece: Piece, reader: CarefulReader) -> Piece:
        """List the faults by row number. No copy is needed: a checked scan passes over them."""
        checked = replace(piece, checked=True)
        cells = {
            f"cell_{at}": Field(name, Form.RAW) for at, name in enumerate(piece.layout.columns)
        }
        faults = ["false"]
        fields = {**cells, "position": Field("", Form.POSITION)}
        for at, column in enumerate(piece.layout.columns):
            if column == KEY.get(self.dataset.kind):
                fields["key"] = Field(column, Form.TEXT)
                faults.append("key IS NULL")
            if column in self.dataset.numbers:
                fields[f"digits_{at}"] = Field(column, Form.DIGITS)
                faults.append(f"digits_{at} IS NULL")
        # As a plain table, so that the scan leaves nothing out.
        every_row = select(replace(self.dataset, kind=Kind.TABLE), [checked], [piece.path], fields)
        found = self.engine.execute(
            f"SELECT position, {', '.join(cells)} FROM ({every_row}) WHERE {' OR '.join(faults)}"
        )
        while rows := found.fetchmany(2048):
            for position, *row in rows:
                texts = [(cell or "").strip(WHITESPACE) for cell in row]
                reader.judge(Record(texts, ",".join(texts), 1), position)
            reader.flush()
        return checked


def _encode(rows: Iterable[list[str]], layout: Layout) -> bytes:
    delimiter, newline = layout.dialect.delimiter, layout.newline
    if not layout.dialect.quoted:
        return "".join(delimiter.join(row) + newline for row in rows).encode()
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=csv.QUOTE_ALL).writerows(
        rows
    )
    return text.getvalue().encode()
