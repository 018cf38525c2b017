"""Give a command a workspace, show its progress, and clean up however it ends."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.runtime.explain import explained_errors

if TYPE_CHECKING:
    from sqltopn.workspace import Workspace

Outcome = TypeVar("Outcome")


@contextmanager
def open_workspace(limits: Limits, output: Destination) -> Iterator["Workspace"]:
    """The connection is left open: closing it would wait for a query that is slow to stop."""
    engine = Engine(limits)
    try:
        with explained_errors():
            engine.warm_up()
        from sqltopn.workspace import Workspace  # Loaded while DuckDB starts on another core.

        gc.freeze()
        gc.set_threshold(100_000)  # Rows and parts hold no cycles, so looking often finds nothing.
        gc.enable()
        yield Workspace(engine, status.note, output)
    except BrokenPipeError:
        raise typer.Exit from None  # The reader has all that it wants.
    finally:
        engine.scratch.remove()


def run(limits: Limits, output: Destination, work: Callable[["Workspace"], Outcome]) -> Outcome:
    with open_workspace(limits, output) as workspace:
        return status.watch(workspace.engine, lambda: work(workspace))
