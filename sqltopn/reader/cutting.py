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
from sqltopn.values.labels import summed_positions


class Flow(Enum):
    """How the rows are wanted."""

    ANY_ORDER = auto()
    IN_ORDER = auto()
    STREAMED = auto()  # In order, and parts wait in memory, so all must be small.
    UNCUT = auto()  # In order, on one thread for each file.


def ready_to_scan(engine: Engine, dataset: Dataset, flow: Flow) -> tuple[Part, ...]:
    """DuckDB's parallel scan loses rows near a bad line, so each part gets a serial one."""
    parts = list(dataset.parts)
    fetch(engine, parts)
    if any(part.is_packed for part in parts):
        parts = each(
            engine, "Unpacking", lambda _, p: p.unpack(engine) if p.is_packed else p, parts
        )
    parts = _with_reports_marked(engine, dataset, parts)
    return tuple(parts if flow is Flow.UNCUT else _for_threads(engine, dataset, parts, flow))


def _for_threads(engine: Engine, dataset: Dataset, parts: list[Part], flow: Flow) -> list[Part]:
    """A file that is not very large stays whole, unless that would leave threads idle."""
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
        if is_fine or part.size <= 1.2 * size or _stays_whole(dataset, part):
            smaller.append(part)
        else:
            trace("cut")
            smaller += part.cut(engine, part.size // (part.size // size + 1) + 1)
    return smaller


def _stays_whole(dataset: Dataset, part: Part) -> bool:
    """Totals are judged against all the rows of their file, and cells are filled from above."""
    return bool(part.summed or dataset.options.fill_down)


def _with_reports_marked(engine: Engine, dataset: Dataset, parts: Sequence[Part]) -> list[Part]:
    """Those that may have totals learn which of their columns are `summed`."""
    marked, number = list(parts), dataset.schema.number
    by_format: dict[type[Part], list[int]] = {}
    for at, part in enumerate(() if dataset.options.keep_totals else parts):
        if part.summed is None and not part.is_packed and part.table.columns:
            by_format.setdefault(type(part), []).append(at)
    for form, places in by_format.items():
        edges = form.edge_rows(engine, [parts[at] for at in places])
        for at, rows in zip(places, edges, strict=True):
            columns, summed = parts[at].table.columns, summed_positions(rows)
            if summed and number in columns:
                summed = (columns.index(number),)
            marked[at] = replace(parts[at], summed=summed)
    return marked


def splits_of(engine: Engine, dataset: Dataset, size: int) -> list[Part]:
    refuse_tiny_splits(dataset.parts, size)
    splits = []
    for part in _with_reports_marked(engine, dataset, dataset.parts):
        engine.check()
        is_whole = fits_one_part(part.file.size, size) or _stays_whole(dataset, part)
        splits += [part] if is_whole else part.cut(engine, size)
    return splits


def refuse_tiny_splits(parts: Sequence[Part], size: int) -> None:
    if sum(part.file.size // size for part in parts) > MOST_SPLITS:
        raise UsageError(f"--split-size {size} would make over {MOST_SPLITS:,} splits; raise it")


def fetch(engine: Engine, parts: Sequence[Part]) -> None:
    """Remote bytes are asked for all at once, and each travels once however many passes follow."""
    stores = ((part.file.outermost.store, part) for part in parts)
    waits = [store.fetch(engine, _read_in_full(part)) for store, part in stores if store.is_remote]
    if not waits:
        return
    interrupted = engine.progress
    engine.begin("Downloading", len(waits))
    for wait in waits:
        wait()
        engine.progress.done += 1
    engine.progress = interrupted


def _read_in_full(part: Part) -> range:
    """Of other formats and archives, only some bytes are needed. They come as they are read."""
    if not isinstance(part, TextPart) or part.file.container:
        return range(0)
    return range(part.file.size) if part.is_whole else range(part.span.start, part.span.end)
