"""Where tasks run. A task is a top-level function of an engine of its own and plain data."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from sqltopn.errors import JobError
from sqltopn.model.options import JobOptions
from sqltopn.runtime.engine import Engine, explained_errors

Outcome = TypeVar("Outcome")
Outcome_co = TypeVar("Outcome_co", covariant=True)


class Handle(Protocol[Outcome_co]):
    """A task's outcome, which stays where it was made until it is gathered."""

    def result(self) -> Outcome_co: ...


class Runner(Protocol):
    def submit(self, task: Callable[..., Outcome], *arguments: Any) -> Handle[Outcome]:
        """Start a task. Handles in the arguments, even in lists, arrive as their outcomes."""

    def part(self, handle: Handle[Any], index: int) -> Handle[Any]:
        """One item of a task's outcome, so that the others need not travel with it."""

    def gather(self, stage: str, handles: Sequence[Handle[Outcome]]) -> list[Outcome]:
        """Wait for the outcomes. Of several failures, raise the first in order."""


@dataclass(frozen=True)
class _Part:
    whole: Handle[Any]
    index: int

    def result(self) -> Any:
        return self.whole.result()[self.index]


class LocalRunner:
    """Threads in this process. Their engines share one database, and so one memory limit."""

    def __init__(self, client: Engine, scope: Engine, pool: ThreadPoolExecutor) -> None:
        self._client, self._scope, self._pool = client, scope, pool

    def submit(self, task: Callable[..., Outcome], *arguments: Any) -> Handle[Outcome]:
        def run() -> Outcome:
            # Tasks start in the order submitted, so those that this one waits for have started.
            ready = [_resolved(argument) for argument in arguments]
            with Engine(parent=self._scope) as engine, explained_errors():
                return task(engine, *ready)

        return self._pool.submit(run)

    def part(self, handle: Handle[Any], index: int) -> Handle[Any]:
        return _Part(handle, index)

    def gather(self, stage: str, handles: Sequence[Handle[Outcome]]) -> list[Outcome]:
        self._client.begin(stage, len(handles))
        outcomes = []
        for handle in handles:
            outcomes.append(handle.result())
            self._client.progress.done += 1
        return outcomes


def _resolved(argument: Any) -> Any:
    if isinstance(argument, list):
        return [_resolved(item) for item in argument]
    return argument.result() if isinstance(argument, Future | _Part) else argument


@contextmanager
def open_runner(engine: Engine, options: JobOptions) -> Iterator[Runner]:
    if options.scheduler or options.workers:
        try:
            from sqltopn.mapreduce.cluster import open_cluster
        except ImportError as error:
            raise JobError(
                f"--scheduler and --workers need Dask ({error}).\nIt comes with the extra "
                "sqltopn[cluster]: in the sqltopn folder, run pip install '.[cluster]'"
            ) from None
        with open_cluster(engine, options) as runner:
            yield runner
        return
    with Engine(parent=engine) as scope:
        pool = ThreadPoolExecutor(engine.threads)
        try:
            yield LocalRunner(engine, scope, pool)
        finally:
            scope.cancel()
            pool.shutdown(cancel_futures=True)
