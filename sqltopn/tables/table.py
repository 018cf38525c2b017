"""An external table: files read where they lie, and checked only as closely as they need."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from sqltopn.engine import Engine
from sqltopn.errors import BadValueError
from sqltopn.options import Kind
from sqltopn.results import Account
from sqltopn.tables.audit import FAN_OUT, REFUSALS, Audit, Auditor, batches
from sqltopn.tables.careful import Tally
from sqltopn.tables.column_types import Types, merge_types
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.files import is_packed, unpack
from sqltopn.tables.layout import unclear_number
from sqltopn.tables.numbers import MOST_DIGITS
from sqltopn.tables.pieces import Piece, cut, cut_evenly, opened
from sqltopn.tables.scan import Field, select
from sqltopn.tables.survey import survey, total_row_start

Outcome = TypeVar("Outcome")

_SMALLEST_SHARE = 2**24
_SAMPLE_BLOCKS, _SAMPLE_BLOCK_SIZE, _SAMPLE_ROWS = 16, 2**17, 2**15


class Table:
    """With `spread`, a large file is cut so that every thread has a part.

    DuckDB's own parallel scan loses rows near a bad or blank line, so each part gets a serial one.
    The parts go through pipes, so a view, which is read many times, cannot be spread.
    """

    def __init__(self, engine: Engine, dataset: Dataset, spread: bool = False) -> None:
        self.engine, self.dataset, self.tally = engine, dataset, Tally()
        self._settled = False
        self.dataset.check_unchanged()
        pieces: Sequence[Piece] = dataset.pieces
        if any(is_packed(piece.file, dataset.options) for piece in pieces):
            pieces = engine.each("Unpacking", self._unpacked, pieces)
        if spread:
            share = max(sum(piece.size for piece in pieces) // engine.threads, _SMALLEST_SHARE)
            pieces = [part for piece in pieces for part in self._spread(piece, share)]
        self.pieces = engine.each("Reading", self._surveyed, pieces)

    def _unpacked(self, _: Engine, piece: Piece) -> Piece:
        if not is_packed(piece.file, self.dataset.options):
            return piece
        return replace(piece, path=unpack(self.engine, piece.file, self.dataset.options))

    def _spread(self, piece: Piece, share: int) -> list[Piece]:
        count = round(piece.size / share + 0.3)
        return cut_evenly(piece, count) if count > 1 and can_cut(self.dataset, piece) else [piece]

    def _surveyed(self, helper: Engine, piece: Piece) -> Piece:
        piece = survey(helper, piece)
        if piece.layout.skip is None or _ends_in_total(self.dataset, piece):
            return replace(piece, suspect=True)
        return piece

    def run(self, work: Callable[[], Outcome]) -> Outcome:
        """Do work that scans the table. If a scan meets a fault, settle and do it again."""
        unmeasured = self.dataset.inferred and not self.dataset.measured
        if unmeasured or any(piece.suspect for piece in self.pieces):
            self.settle()
        try:
            outcome = work()
        except REFUSALS:
            if self._settled:
                raise
            self.settle()
            outcome = work()
        self.dataset.check_unchanged()
        return outcome

    def settle(self) -> None:
        """Account for every fault and measure the types, after which no scan can fail."""
        if self._settled:
            return
        found = Audit.joined(
            self.engine.each(
                "Checking rows",
                lambda helper, batch: Auditor(helper, self.engine, self.dataset).audit(batch),
                batches(self.pieces, max(FAN_OUT, self.engine.threads)),
            )
        )
        self.dataset = with_types(self.dataset, found.types)
        self.pieces, self.tally, self._settled = found.pieces, found.tally, True

    @contextmanager
    def scan(
        self, fields: dict[str, Field], pieces: Sequence[Piece] | None = None
    ) -> Iterator[str]:
        """A SELECT of the fields, named by the keys, for one query to use."""
        pieces = self.pieces if pieces is None else pieces
        with opened(pieces) as paths:
            yield select(self.dataset, pieces, paths, fields)

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    def sample(self) -> list[Piece]:
        """Small blocks from all over the table. Each is given its number as its file's name."""
        if parquet := [piece for piece in self.pieces if piece.file.parquet]:
            return [parquet[0].part(parquet[0].start, parquet[0].start + _SAMPLE_ROWS)]
        blocks: list[Piece] = []
        step = self.size // _SAMPLE_BLOCKS + 1
        offset = step // 2
        for piece in self.pieces:
            while offset < piece.size:
                start = piece.start + offset
                block = piece.part(piece.start, piece.stop)
                if piece.size > _SAMPLE_BLOCK_SIZE:
                    block = cut(piece, [start, start + _SAMPLE_BLOCK_SIZE])[1]
                blocks.append(replace(block, file=replace(piece.file, name=str(len(blocks)))))
                offset += step
            offset -= piece.size
        return blocks

    def account(self) -> Account:
        return self.tally.account(self.engine, self.dataset)


def _ends_in_total(dataset: Dataset, piece: Piece) -> bool:
    text_of_words = dataset.kind is Kind.WORDS and piece.whole and not piece.file.parquet
    return text_of_words and total_row_start(piece) is not None


def can_cut(dataset: Dataset, piece: Piece) -> bool:
    """A last row labelled as a total can be judged only against the whole of its file."""
    return piece.whole and not piece.file.parquet and not _ends_in_total(dataset, piece)


def with_types(dataset: Dataset, *found: Types) -> Dataset:
    """The dataset with measured types in place of guesses."""
    types = merge_types(dataset.types, *found)
    for column in dataset.numbers:
        if not types[column].numeric:
            raise BadValueError(
                f"{column} needs {types[column].digits} digits before the decimal mark and "
                f"{types[column].scale} after it; exact numbers are limited to {MOST_DIGITS} in all"
            )
    return replace(dataset, types=types, measured=True)


def unclear_columns(dataset: Dataset) -> dict[str, str]:
    """Why each column that would be a number with --decimal cannot be used."""
    unclear = (column for column in dataset.inferred if dataset.types[column].unclear)
    return {column: unclear_number(column, "1,234 or 1.234") for column in unclear}
