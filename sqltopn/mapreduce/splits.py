"""Cut the input into splits."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqltopn.errors import UsageError
from sqltopn.input.formats.base import Part
from sqltopn.runtime.engine import Engine

SomePart = TypeVar("SomePart", bound=Part)

MOST_SPLITS = 100_000


def split_parts(
    engine: Engine,
    parts: Sequence[SomePart],
    size: int,
    stays_whole: Callable[[Part], bool] = lambda _: False,
) -> list[SomePart]:
    if sum(part.file.size // size for part in parts) > MOST_SPLITS:
        raise UsageError(f"--split-size {size} would make over {MOST_SPLITS:,} splits; raise it")
    splits = []
    for part in parts:
        engine.check()
        small = 10 * part.file.size <= 11 * size
        splits += [part] if small or stays_whole(part) else part.splits(engine, size)
    return splits
