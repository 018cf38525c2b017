"""What must be known of a sheet before calamine loads it, as far as its XML tells."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Calamine takes 32 bytes for each cell of a sheet's rectangle, filled or not.
_CELLS_ALWAYS_ALLOWED, _CELLS_PER_FILLED = 12_000_000, 10
_MOST_CHUNKS_IN_A_ROW = 64


class Outline(NamedTuple):
    """A rectangle from A1 that holds all `filled` cells."""

    height: int = 0
    width: int = 0
    filled: int = 0
    # A cell whose formula has no saved result.
    uncomputed: str | None = None

    @property
    def is_too_sparse(self) -> bool:
        return self.height * self.width > _CELLS_ALWAYS_ALLOWED + _CELLS_PER_FILLED * self.filled


def column_letters(number: int) -> str:
    """A is 1."""
    above, last = divmod(number - 1, 26)
    return (column_letters(above) if above else "") + chr(ord("A") + last)


def whole_rows(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same XML in blocks that cut no row of a sane size, whatever prefix its tags have."""
    waiting: list[bytes] = []
    for chunk in chunks:
        if (end := chunk.rfind(b"row>")) >= 0 and b"</" in chunk[chunk.rfind(b"<", 0, end) : end]:
            yield b"".join([*waiting, chunk[: end + 4]])
            waiting, chunk = [], chunk[end + 4 :]
        elif len(waiting) > _MOST_CHUNKS_IN_A_ROW:
            yield b"".join(waiting)
            waiting = []
        waiting.append(chunk)
    yield b"".join(waiting)
