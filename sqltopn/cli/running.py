"""Give a command a workspace, show its progress, and clean up however it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from sqltopn.model.options import cache_folder
from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits, Outcome
from sqltopn.runtime.explain import explained_errors
from sqltopn.runtime.tasks import in_background

if TYPE_CHECKING:
    from sqltopn.workspace import Workspace


# Engines are kept here so that they are never closed, not even by garbage collection. The process
# is about to end, and closing would take time and wait for any slow query.
_LEFT_OPEN: list[Engine] = []


@contextmanager
def open_workspace(limits: Limits, output: Destination, cache: str | None) -> Iterator["Workspace"]:
    """Yield a workspace on a new engine, and remove its scratch files afterwards."""
    engine = Engine(limits)
    _LEFT_OPEN.append(engine)
    try:
        with explained_errors():
            # Make the scratch folder now, or the next thread might do so after it is removed.
            engine.scratch.new_path()
        in_background(lambda: engine.connection)  # If that fails, so will the first query.
        from sqltopn.workspace import Workspace  # Loaded while DuckDB starts on another core.

        yield Workspace(engine, status.note, output, cache=cache_folder(cache))
    except BrokenPipeError:
        raise typer.Exit from None  # A program such as head has all the lines that it wants.
    finally:
        engine.scratch.remove()


def run(
    limits: Limits,
    output: Destination,
    work: Callable[["Workspace"], Outcome],
    cache: str | None = None,
) -> Outcome:
    """Do the work in a new workspace, showing progress until it ends or is interrupted."""
    with open_workspace(limits, output, cache) as workspace:
        return status.watch(workspace.engine, lambda: work(workspace))
