"""Cut large parts into shares, so that every thread has one to scan."""

from collections.abc import Sequence
from enum import Enum, auto

from sqltopn.input import totals
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import Part
from sqltopn.runtime.pipes import most_pipes

_SHARE_SIZE, _SMALL_SHARE, _LEAST_SHARE = 30_000_000, 8_000_000, 3_000_000
# A pipe costs a little, but DuckDB keeps all that it has read of a file until that ends.
_MOST_IN_PLACE = 100_000_000


class Flow(Enum):
    """How the rows are wanted. If `STREAMED`, parts wait in memory, so all must be small."""

    ANY_ORDER = auto()
    IN_ORDER = auto()
    STREAMED = auto()


def for_scanning(dataset: Dataset, parts: Sequence[Part], threads: int, flow: Flow) -> list[Part]:
    """A file that is not very large stays whole, unless that would leave threads idle."""
    for_each_thread = sum(part.size for part in parts) // threads + 1
    largest, in_place = _SHARE_SIZE, min(_MOST_IN_PLACE, 1.2 * for_each_thread)
    if flow is Flow.STREAMED:
        largest, in_place = _SMALL_SHARE, 0
    size = _share_size(parts, min(largest, max(for_each_thread, _LEAST_SHARE)))
    shares = []
    for part in parts:
        stays_whole = part.path and (part.is_read_in_parallel or part.size <= in_place)
        shares += [part] if stays_whole else _cut(dataset, part, size)
    return shares


def for_mending(dataset: Dataset, parts: Sequence[Part]) -> list[Part]:
    """Small ones, so that few rows share one with a bad line."""
    size = _share_size(parts, _SMALL_SHARE)
    return [share for part in parts for share in _cut(dataset, part, size)]


def _share_size(parts: Sequence[Part], wanted: int) -> int:
    """Each share needs a pipe, and each part that is cut may have a short share too."""
    pipes = max(most_pipes() - len(parts), most_pipes() // 2)
    return max(wanted, sum(part.size for part in parts) // pipes)


def _cut(dataset: Dataset, part: Part, size: int) -> list[Part]:
    if part.size <= 1.2 * size or totals.may_hold_totals(dataset, part):
        return [part]
    return part.shares(part.size // size + 1)
