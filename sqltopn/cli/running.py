"""Give a command an engine, show its progress, and clean up however it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer

from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits, explained_errors

Outcome = TypeVar("Outcome")


@contextmanager
def open_engine(limits: Limits) -> Iterator[Engine]:
    """The connection is left open: closing it would wait for a query that is slow to stop."""
    engine = Engine(limits)
    try:
        with explained_errors():
            engine.warm_up()
        yield engine
    except BrokenPipeError:
        raise typer.Exit from None  # The reader has all that it wants.
    finally:
        engine.remove_files()


def run(limits: Limits, work: Callable[[Engine], Outcome]) -> Outcome:
    with open_engine(limits) as engine:
        return status.watch(engine, lambda: work(engine))
