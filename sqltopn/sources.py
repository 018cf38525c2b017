"""The first step of any work on files, from a command or the API."""

from pathlib import Path

from sqltopn.model.options import Kind, ReadOptions
from sqltopn.output.destination import Destination, check_targets
from sqltopn.runtime.engine import Engine
from sqltopn.tables.dataset import Source


def find_source(
    engine: Engine,
    kind: Kind,
    paths: list[str],
    reading: ReadOptions,
    output: Destination,
    *others: Path | None,
) -> Source:
    """Find the input, and make sure before any work that the outputs may be written."""
    source = Source.find(engine, kind, paths, reading)
    check_targets([output.path, reading.rejects, *others], source.paths, output.force)
    return source
