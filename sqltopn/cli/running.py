"""Give a command a workspace, show its progress, and clean up however it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from sqltopn.model.options import cache_folder
from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.runtime.explain import explained_errors

if TYPE_CHECKING:
    from sqltopn.workspace import Workspace

Outcome = TypeVar("Outcome")

# The process is about to end. Closing a connection would take time, and wait for a slow query.
_LEFT_OPEN: list[Engine] = []


@contextmanager
def open_workspace(limits: Limits, output: Destination, cache: str | None) -> Iterator["Workspace"]:
    engine = Engine(limits)
    _LEFT_OPEN.append(engine)
    try:
        with explained_errors():
            engine.warm_up()
        from sqltopn.workspace import Workspace  # Loaded while DuckDB starts on another core.

        yield Workspace(engine, status.note, output, cache=cache_folder(cache))
    except BrokenPipeError:
        raise typer.Exit from None  # The reader has all that it wants.
    finally:
        engine.scratch.remove()


def run(
    limits: Limits,
    output: Destination,
    work: Callable[["Workspace"], Outcome],
    cache: str | None = None,
) -> Outcome:
    with open_workspace(limits, output, cache) as workspace:
        return status.watch(workspace.engine, lambda: work(workspace))
