"""Cut the input into splits."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqltopn.errors import UsageError
from sqltopn.input.formats.base import Part
from sqltopn.runtime.engine import Engine

SomePart = TypeVar("SomePart", bound=Part)

MOST_SPLITS = 100_000


def refuse_tiny_splits(parts: Sequence[Part], size: int) -> None:
    if sum(part.file.size // size for part in parts) > MOST_SPLITS:
        raise UsageError(f"--split-size {size} would make over {MOST_SPLITS:,} splits; raise it")


def split_parts(
    engine: Engine,
    parts: Sequence[SomePart],
    size: int,
    stays_whole: Callable[[Part], bool] = lambda _: False,
) -> list[SomePart]:
    refuse_tiny_splits(parts, size)
    splits = []
    for part in parts:
        engine.check()
        is_whole = fits_one_split(part.file.size, size) or stays_whole(part)
        splits += [part] if is_whole else part.splits(engine, size)
    return splits


def fits_one_split(file_size: int, size: int) -> bool:
    return 10 * file_size <= 11 * size
