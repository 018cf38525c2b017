"""Give a command an engine, show its progress, and clean up however it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import typer

from sqltopn.engine import Engine, Limits
from sqltopn.options import Kind, ReadOptions
from sqltopn.output.destination import Destination, check_targets, send_text
from sqltopn.output.formats import Format
from sqltopn.output.status import status
from sqltopn.question import Question
from sqltopn.tables.dataset import Source

Outcome = TypeVar("Outcome")


@contextmanager
def open_engine(limits: Limits) -> Iterator[Engine]:
    """The connection is left open: closing it would wait for a query that is slow to stop."""
    engine = Engine(limits)
    try:
        yield engine
    except BrokenPipeError:
        raise typer.Exit from None  # The reader has all that it wants.
    finally:
        engine.remove_files()


def run(limits: Limits, work: Callable[[Engine], Outcome]) -> Outcome:
    with open_engine(limits) as engine:
        return status.watch(engine, lambda: work(engine))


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


def print_sql(engine: Engine, source: Source, question: Question) -> None:
    from sqltopn.ranking.show_sql import show_sql

    send_text(engine, [show_sql(engine, source, question) + "\n"], Destination(Format.TSV))
