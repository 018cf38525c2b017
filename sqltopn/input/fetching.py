"""Bring the bytes of remote parts to this machine before they are scanned."""

from collections.abc import Sequence

from sqltopn.input.formats.base import Part
from sqltopn.input.formats.spanned import Spanned
from sqltopn.runtime.engine import Engine


def fetch(engine: Engine, parts: Sequence[Part]) -> None:
    """All are asked for at once, and each byte travels once however many passes follow."""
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
    """Of Parquet and of an archive, only some bytes are needed. They come as they are read."""
    if not isinstance(part, Spanned) or part.file.container:
        return range(0)
    return range(part.file.size) if part.is_whole else range(part.span.start, part.span.end)
