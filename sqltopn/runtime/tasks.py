"""Do work in threads, so that every core is used and Ctrl-C is seen at once."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from queue import SimpleQueue
from typing import Any, Generic, Self, TypeVar

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.explain import explained_errors

_MOST_TASKS = 200

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Task(Generic[Outcome]):
    """Like concurrent.futures.Future, whose import alone would be 5% of a small run."""

    def __init__(self, work: Callable[[], Outcome]) -> None:
        self.finished = threading.Event()
        self._work = work
        self._failure: BaseException | None = None

    def run(self) -> None:
        try:
            self._outcome = self._work()
        except BaseException as failure:
            self._failure = failure
        self.finished.set()

    def result(self) -> Outcome:
        self.finished.wait()
        if self._failure:
            raise self._failure
        return self._outcome


class Pool:
    """Runs tasks in the order given, each with an engine of its own. Leaving it stops the rest."""

    def __init__(self, engine: Engine) -> None:
        self._client, self._scope = engine, Engine(parent=engine)
        self._waiting: SimpleQueue[Task[Any] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        with self._scope:
            self._scope.cancel()
            for _ in self._threads:
                self._waiting.put(None)
            for thread in self._threads:
                thread.join()

    @property
    def size(self) -> int:
        return self._client.threads

    def submit(self, work: Callable[[Engine], Outcome]) -> Task[Outcome]:
        def with_engine() -> Outcome:
            with Engine(parent=self._scope) as engine:
                engine.check()
                return work(engine)

        if len(self._threads) < self.size:
            self._threads.append(threading.Thread(target=self._serve, daemon=True))
            self._threads[-1].start()
        task = Task(with_engine)
        self._waiting.put(task)
        return task

    def _serve(self) -> None:
        while task := self._waiting.get():
            task.run()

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


def supervise(
    engine: Engine, work: Callable[[], Outcome], tick: Callable[[], None] = lambda: None
) -> Outcome:
    """Do the work in a thread, because only a main thread that is free sees Ctrl-C at once."""
    task = Task(explained_errors()(work))
    engine.cancelled = False
    engine.begin("Working")
    threading.Thread(target=task.run, daemon=True).start()
    try:
        while not task.finished.wait(0.1):
            tick()
    except BaseException:
        deadline = time.monotonic() + engine.seconds_to_unwind
        engine.cancel()
        # An interrupt that falls between two queries is lost, so repeat it.
        while not task.finished.wait(0.02) and time.monotonic() < deadline:
            engine.cancel()
        raise
    return task.result()
