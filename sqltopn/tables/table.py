"""An external table: files read where they lie, and checked only as closely as they need."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from sqltopn.errors import BadValueError
from sqltopn.model.options import Kind
from sqltopn.model.results import Account
from sqltopn.runtime.engine import Engine
from sqltopn.tables.audit import FAN_OUT, REFUSALS, Audit, Auditor, batches
from sqltopn.tables.careful import Tally
from sqltopn.tables.column_starts import unclear_number
from sqltopn.tables.column_types import Types, merge_types
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.files import is_packed, unpack
from sqltopn.tables.guard import LOOK_CLOSER, guard
from sqltopn.tables.names import KEY
from sqltopn.tables.numbers import MOST_DIGITS
from sqltopn.tables.pieces import Piece, cut_evenly, opened
from sqltopn.tables.scan import Field, Form, select
from sqltopn.tables.survey import survey, total_row_start

Outcome = TypeVar("Outcome")

_PART_SIZE, _MOST_PARTS = 30_000_000, 100


class Table:
    """With `spread`, a large file is cut so that every thread has a part.

    DuckDB's own parallel scan loses rows near a bad or blank line, so each part gets a serial one.
    The parts go through pipes, so a view, which is read many times, cannot be spread.
    """

    def __init__(self, engine: Engine, dataset: Dataset, spread: bool = False) -> None:
        self.engine, self.dataset, self.tally = engine, dataset, Tally()
        self._surveyed = self._settled = False
        self.dataset.check_unchanged()
        pieces: Sequence[Piece] = dataset.pieces
        if any(is_packed(piece.file, dataset.options) for piece in pieces):
            pieces = engine.each("Unpacking", self._unpacked, pieces)
        self.pieces = self._spread(pieces) if spread else list(pieces)

    def _unpacked(self, _: Engine, piece: Piece) -> Piece:
        if not is_packed(piece.file, self.dataset.options):
            return piece
        return replace(piece, path=unpack(self.engine, piece.file, self.dataset.options))

    def _spread(self, pieces: Sequence[Piece]) -> list[Piece]:
        total, parts = sum(piece.size for piece in pieces), []
        # DuckDB keeps what it has read from a pipe until that ends, so the parts are small.
        part_size = max(_PART_SIZE, total // _MOST_PARTS)
        for piece in pieces:
            crowding = piece.size > max(1.2 * total / self.engine.threads, part_size)
            if crowding and can_cut(self.dataset, piece):
                parts += cut_evenly(piece, piece.size // part_size + 1)
            else:
                parts.append(piece)
        return parts

    def survey(self, for_keys: bool = False) -> None:
        """Look over the bytes, once. With `for_keys`, also learn how little cleaning they need."""

        def look(helper: Engine, piece: Piece) -> Piece:
            piece = survey(helper, piece, for_keys)
            if piece.layout.skip is None or _ends_in_total(self.dataset, piece):
                return replace(piece, suspect=True)
            return piece

        if not self._surveyed:
            self.pieces, self._surveyed = self.engine.each("Reading", look, self.pieces), True

    def run(self, work: Callable[[], Outcome]) -> Outcome:
        """Do work that scans the table. If a scan meets a fault, settle and do it again."""
        if self.dataset.inferred and not self.dataset.measured:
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
        self.survey(for_keys=True)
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
        if pieces is None:
            self.survey(for_keys=any(field.form is Form.TEXT for field in fields.values()))
            if any(piece.suspect for piece in self.pieces):
                self.settle()
            pieces = self.pieces
        with opened(pieces) as paths:
            yield select(self.dataset, pieces, paths, fields)

    def check_groups(self, groups: str, fields: dict[str, Field]) -> None:
        """Finish a scan with GROUPED fields, which the table `groups` has under the same names."""
        key = Field(KEY.get(self.dataset.kind, ""), Form.GROUPED)
        cells = [name for name, field in fields.items() if field == key]
        if cells and not self._settled:
            has_data = guard(self.dataset.kind, self.pieces, cells, LOOK_CLOSER)
            self.engine.rows(f"SELECT count(*) FROM {groups} WHERE {has_data}")

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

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
                f"{types[column].scale} after it; the limit is {MOST_DIGITS} in all.\n"
                "Noise such as 5.551115123125783e-17 can cause this. If so, round the column."
            )
    return replace(dataset, types=types, measured=True)


def unclear_columns(dataset: Dataset) -> dict[str, str]:
    """Why each column that would be a number with --decimal cannot be used."""
    unclear = (column for column in dataset.inferred if dataset.types[column].unclear)
    return {column: unclear_number(column, "1,234, 1.234 or 12,50") for column in unclear}
