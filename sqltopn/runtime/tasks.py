"""Do work in threads, so that every core is used and Ctrl-C is seen at once."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import chain
from typing import Any, Self, TypeVar

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.explain import explained_errors

_MOST_TASKS = 200

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# For a named stage, calls a task with an engine and each tuple of arguments, somewhere.
RunAll = Callable[[str, Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]


def fulfil(future: Future[Outcome], work: Callable[[], Outcome]) -> None:
    try:
        future.set_result(work())
    except BaseException as failure:
        future.set_exception(failure)


def in_background(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Unlike an executor's, its thread does not hold up the exit after Ctrl-C."""
    future: Future[Outcome] = Future()
    threading.Thread(target=fulfil, args=(future, work), daemon=True).start()
    return future


class Pool:
    """Runs tasks in the order given, each with an engine of its own. Leaving it stops the rest."""

    def __init__(self, engine: Engine) -> None:
        self._client, self._scope = engine, Engine(parent=engine)
        self.size = engine.threads
        self._threads = ThreadPoolExecutor(self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        with self._scope:
            self._scope.cancel()
            self._threads.shutdown()

    def submit(self, work: Callable[[Engine], Outcome]) -> Future[Outcome]:
        def with_engine() -> Outcome:
            with Engine(parent=self._scope) as engine:
                engine.check()
                return work(engine)

        return self._threads.submit(with_engine)

    def gather(self, stage: str, results: Sequence[Callable[[], Outcome]]) -> list[Outcome]:
        """Wait for each result, and show progress. Of several failures, raise the first."""
        self._client.begin(stage, len(results))
        outcomes = []
        for result in results:
            outcomes.append(result())
            self._client.progress.done += 1
        return outcomes


def each(
    engine: Engine, stage: str, work: Callable[[Engine, Item], Outcome], items: Sequence[Item]
) -> list[Outcome]:
    """Do the work for every item, on all threads."""

    def for_some(some: Sequence[Item], helper: Engine) -> list[Outcome]:
        return [work(helper, item) for item in some]

    # A task costs more than a small item does, so very many items share them.
    size, interrupted = len(items) // _MOST_TASKS + 1, engine.progress
    with Pool(engine) as pool:
        starts = range(0, len(items), size)
        tasks = [pool.submit(partial(for_some, items[at : at + size])) for at in starts]
        outcomes = list(chain.from_iterable(pool.gather(stage, [task.result for task in tasks])))
    engine.progress = interrupted
    return outcomes


def on_threads(engine: Engine) -> RunAll:
    return lambda stage, task, calls: each(engine, stage, lambda e, call: task(e, *call), calls)


def supervise(
    engine: Engine, work: Callable[[], Outcome], tick: Callable[[], None] = lambda: None
) -> Outcome:
    """Do the work in a thread, because only a main thread that is free sees Ctrl-C at once."""
    engine.cancelled = False
    engine.begin("Working")
    task = in_background(explained_errors()(work))
    try:
        while wait([task], 0.1).not_done:
            tick()
    except BaseException:
        deadline = time.monotonic() + engine.seconds_to_unwind
        engine.cancel()
        # An interrupt that falls between two queries is lost, so repeat it.
        while wait([task], 0.02).not_done and time.monotonic() < deadline:
            engine.cancel()
        raise
    return task.result()
