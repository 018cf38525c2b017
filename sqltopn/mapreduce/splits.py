"""Cut the input into splits, by Hadoop's rules."""

from collections.abc import Iterator
from dataclasses import replace

from sqltopn.errors import UsageError
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_pattern, literal, render
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.files import is_packed
from sqltopn.tables.pieces import Piece, cut
from sqltopn.tables.table import can_cut

MOST_SPLITS = 100_000


def split_dataset(engine: Engine, dataset: Dataset, size: int) -> list[Dataset]:
    """Each split is a dataset of one piece, which a task can read on its own."""
    if sum(file.size // size for file in dataset.files) > MOST_SPLITS:
        raise UsageError(f"--split-size {size} would make over {MOST_SPLITS:,} splits; raise it")
    pieces: list[Piece] = []
    for piece in dataset.pieces:
        engine.check()
        offsets = _offsets(piece.file.size, size)
        if offsets and piece.file.parquet:
            pieces += _row_groups(engine, piece, size)
        elif offsets and not is_packed(piece.file, dataset.options) and can_cut(dataset, piece):
            pieces += cut(piece, offsets)
        else:
            pieces.append(piece)
    return [replace(dataset, pieces=(piece,)) for piece in pieces]


def _offsets(length: int, size: int) -> list[int]:
    """A file is cut while more than 1.1 splits remain."""
    return [offset for offset in range(size, length, size) if 10 * (length - offset) > size]


def _row_groups(engine: Engine, piece: Piece, size: int) -> Iterator[Piece]:
    groups = engine.rows(render("mapreduce/row_groups", path=literal(file_pattern(piece.path))))
    start = end = filled = 0
    for rows, length in groups:
        if filled and filled + length > size:
            yield piece.part(start, end)
            start, filled = end, 0
        end, filled = end + rows, filled + length
    yield piece.part(start, end)
