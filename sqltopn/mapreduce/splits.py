"""Cut the input into splits, and share those out among tasks."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqltopn.errors import UsageError
from sqltopn.input.formats.base import Part
from sqltopn.runtime.engine import Engine

SomePart = TypeVar("SomePart", bound=Part)

MOST_SPLITS = 100_000
# Planning a query takes as long as scanning a few MB, so small splits share one. With many keys,
# each further split slows the grouping, so a task gets fewer bytes.
_TASK_BYTES_WITH_FEW_KEYS, _TASK_BYTES, _MOST_SPLITS_IN_A_TASK = 2**26, 2**22, 64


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


def in_tasks(splits: Sequence[Part], slots: int, has_few_keys: bool) -> list[list[Part]]:
    """Runs of splits, each of another file, and enough of them to keep all `slots` busy."""
    for_each_slot = sum(split.size for split in splits) // slots
    most_bytes = min(_TASK_BYTES_WITH_FEW_KEYS if has_few_keys else _TASK_BYTES, for_each_slot)
    tasks: list[list[Part]] = []
    names, size = set[str](), 0
    for split in splits:
        has_room = 0 < len(names) < _MOST_SPLITS_IN_A_TASK and size + split.size <= most_bytes
        if not has_room or split.file.name in names:
            tasks.append([])
            names, size = set(), 0
        tasks[-1].append(split)
        names.add(split.file.name)
        size += split.size
    return tasks


def fits_one_split(file_size: int, size: int) -> bool:
    return 10 * file_size <= 11 * size
