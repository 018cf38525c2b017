"""Where tasks run. A task is a top-level function of an engine of its own and plain data."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.tasks import Pool, fulfil

Returned = TypeVar("Returned")


# A task's outcome, which stays where it was made until it is gathered. On a cluster it is a future
# of Dask's, so only its runner may look inside.
Handle = Future


class Runner(Protocol):
    """Run tasks, in this process or on a cluster. It never decides what they compute."""

    @property
    def slots(self) -> int:
        """Return how many tasks can run at once."""

    def submit(self, task: Callable[..., Returned], *arguments: Any) -> Handle[Returned]:
        """Start a task. Handles in the arguments, even in lists, arrive as their outcomes."""

    def item(self, handle: Handle[Any], index: int) -> Handle[Any]:
        """Pick one item of a task's outcome, so that the others need not travel with it."""

    def gather(self, stage: str, handles: Sequence[Handle[Returned]]) -> list[Returned]:
        """Wait for the outcomes. Of several failures, raise the first in order."""


class LocalRunner(Pool):
    """Run tasks in threads, whose engines share one database and so one memory limit."""

    def submit(self, task: Callable[..., Returned], *arguments: Any) -> Handle[Returned]:
        def run(engine: Engine) -> Returned:
            # Tasks start in the order submitted, so those that this one waits for have started.
            return task(engine, *map(_resolved, arguments))

        return super().submit(run)

    def item(self, handle: Handle[Any], index: int) -> Handle[Any]:
        item: Handle[Any] = Future()
        handle.add_done_callback(lambda _: fulfil(item, lambda: handle.result()[index]))
        return item

    def gather(self, stage: str, handles: Sequence[Handle[Returned]]) -> list[Returned]:
        return self._client.gather(stage, [handle.result for handle in handles])


def _resolved(argument: Any) -> Any:
    """Replace handles by their outcomes, also within lists."""
    if isinstance(argument, list):
        return [_resolved(item) for item in argument]
    return argument.result() if isinstance(argument, Future) else argument
