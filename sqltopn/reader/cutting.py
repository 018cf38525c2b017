"""Bring parts to this machine, and cut them: for the threads of a scan, or the tasks of a job."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from sqltopn.errors import UsageError
from sqltopn.formats.base import Part
from sqltopn.formats.text_part import TextPart, fits_one_part
from sqltopn.model.options import MOST_SPLITS
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import most_pipes
from sqltopn.runtime.tasks import each
from sqltopn.runtime.tuning import TUNING, trace


class Flow(Enum):
    """How the rows are wanted."""

    ANY_ORDER = auto()
    IN_ORDER = auto()
    STREAMED = auto()  # In order, and parts wait in memory, so all must be small.
    UNCUT = auto()  # In order, on one thread for each file.


def ready_to_scan(engine: Engine, dataset: Dataset, flow: Flow) -> tuple[Part, ...]:
    """Fetch and unpack the parts, and cut them so that each thread has some.

    DuckDB's own parallel scan loses rows near a bad line, so each part gets a serial one.
    """
    parts = list(dataset.parts)
    fetch(engine, parts)
    if any(part.is_packed for part in parts):
        parts = each(
            engine, "Unpacking", lambda _, p: p.unpack(engine) if p.is_packed else p, parts
        )
    return tuple(parts if flow is Flow.UNCUT else _for_threads(engine, dataset, parts, flow))


def _for_threads(engine: Engine, dataset: Dataset, parts: list[Part], flow: Flow) -> list[Part]:
    """Cut very large files, and others if they would leave threads idle."""
    total = sum(part.size for part in parts)
    for_each_thread = total // engine.threads + 1
    # A pipe costs a little, but DuckDB keeps all that it has read of a file until that ends.
    largest, in_place = TUNING.part_size, min(3.3 * TUNING.part_size, 1.2 * for_each_thread)
    if flow is Flow.STREAMED:
        largest, in_place = TUNING.part_size // 4, 0
    # Each part needs a pipe, and each file that is cut may have a short part too.
    pipes = max(most_pipes() - len(parts), most_pipes() // 2)
    size = max(min(largest, max(for_each_thread, TUNING.least_part_size)), total // pipes)
    smaller = []
    for part in parts:
        is_fine = part.path and (part.is_read_in_parallel or part.size <= in_place)
        if is_fine or part.size <= 1.2 * size:
            smaller.append(part)
        else:
            smaller += _cut(engine, dataset, part, part.size // (part.size // size + 1) + 1)
    return smaller


def _cut(engine: Engine, dataset: Dataset, part: Part, size: int) -> list[Part]:
    """Cut a file, unless it may have totals or is filled down. Both need all its rows at once."""
    (part,) = with_reports_marked(engine, dataset, [part])
    if part.may_have_totals or dataset.options.fill_down:
        return [part]
    trace("cut")
    return part.cut(engine, size)


def with_reports_marked(engine: Engine, dataset: Dataset, parts: Sequence[Part]) -> list[Part]:
    """Find out which files `may_have_totals`, of those that are unpacked and not known yet."""
    marked = list(parts)
    if dataset.options.keep_totals:
        return marked
    by_format: dict[type[Part], list[int]] = {}
    for at, part in enumerate(parts):
        if part.may_have_totals is None and not part.is_packed and part.table.columns:
            by_format.setdefault(type(part), []).append(at)
    throughout = not dataset.schema.is_list  # In a list of words, a total stands at an end.
    for form, places in by_format.items():
        found = form.find_reports(engine, [parts[at] for at in places], throughout)
        for at, is_report in zip(places, found, strict=True):
            marked[at] = replace(parts[at], may_have_totals=is_report)
    return marked


def splits_of(engine: Engine, dataset: Dataset, size: int) -> list[Part]:
    """Cut the files into the splits of a job, which have about `size` bytes."""
    refuse_tiny_splits(dataset.parts, size)
    splits = []
    for part in dataset.parts:
        engine.check()
        is_whole = fits_one_part(part.file.size, size)
        splits += [part] if is_whole else _cut(engine, dataset, part, size)
    return splits


def refuse_tiny_splits(parts: Sequence[Part], size: int) -> None:
    if sum(part.file.size // size for part in parts) > MOST_SPLITS:
        raise UsageError(f"--split-size {size} would make over {MOST_SPLITS:,} splits; raise it")


def fetch(engine: Engine, parts: Sequence[Part]) -> None:
    """Download remote parts all at once, so that they travel once however many passes follow."""
    stores = ((part.file.outermost.store, part) for part in parts)
    waits = [store.fetch(engine, _read_in_full(part)) for store, part in stores if store.is_remote]
    engine.gather("Downloading", waits)


def _read_in_full(part: Part) -> range:
    """Return the bytes of a text file that a scan needs. Others come as they are read."""
    if not isinstance(part, TextPart) or part.file.container:
        return range(0)
    return range(part.file.size) if part.is_whole else range(part.span.start, part.span.end)
