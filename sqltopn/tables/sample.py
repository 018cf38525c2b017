"""Small blocks of rows from all over a table."""

from collections.abc import Sequence
from dataclasses import replace

from sqltopn.runtime.engine import Engine
from sqltopn.tables.pieces import Cleaning, Piece, count_lines, cut

_BLOCKS, _ROWS = 16, 2**15


def sample_blocks(engine: Engine, pieces: Sequence[Piece]) -> list[Piece]:
    """Each block has its number as its file's name.

    They are cut and cleaned in haste, so their keys may be a little off, and a scan may fail.
    """
    if parquet := [piece for piece in pieces if piece.file.parquet]:
        return [parquet[0].part(parquet[0].start, parquet[0].start + _ROWS)]
    blocks: list[Piece] = []
    step = sum(piece.size for piece in pieces) // _BLOCKS + 1
    offset = step // 2
    for piece in pieces:
        while offset < piece.size:
            blocks.append(_block(engine, piece, piece.start + offset, str(len(blocks))))
            offset += step
        offset -= piece.size
    return blocks


def _block(engine: Engine, piece: Piece, start: int, name: str) -> Piece:
    opening = piece.part(piece.start, min(piece.start + 4096, piece.stop))
    size = _ROWS // _BLOCKS * min(opening.size // (count_lines(opening) + 1) + 1, 256)
    rows = cut(piece, [start, start + size], reach=4096)[1] if piece.size > size else piece
    # DuckDB sets aside a large buffer for every pipe, so a small copy is quicker.
    path = engine.new_path()
    path.write_bytes(b"".join(rows.chunks()))
    layout, file = replace(piece.layout, start=0, skip=0), replace(piece.file, name=name)
    return Piece(file, layout, str(path), 0, cleaning=Cleaning.SPACES, checked=True)
