"""Give a function of the API a workspace, and collect its notices."""

import os
from collections.abc import Callable
from pathlib import Path

from sqltopn.model.options import cache_folder
from sqltopn.output.destination import Destination
from sqltopn.output.writers import choose_format
from sqltopn.runtime.engine import Engine, Limits, Outcome
from sqltopn.runtime.tasks import supervise
from sqltopn.workspace import Workspace

PathLike = str | os.PathLike[str]

USE_FORCE = "pass force=True to replace it"


def run(
    limits: Limits,
    work: Callable[[Workspace], Outcome],
    output: Destination | None = None,
    cache: PathLike | None = None,
) -> tuple[Outcome, tuple[str, ...]]:
    """Do the work on a new engine, and return its outcome with the notices that it gave."""
    notices: list[str] = []
    with Engine(limits) as engine:
        workspace = Workspace(engine, notices.extend, output, cache=cache_folder(cache))
        outcome = supervise(engine, lambda: work(workspace))
    return outcome, tuple(notices)


def file_output(target: PathLike, force: bool, raw: bool) -> Destination:
    """Return the destination for a file, in the format of its suffix."""
    path = Path(target)
    return Destination(choose_format(None, path), path, force, raw, way_out=USE_FORCE)
