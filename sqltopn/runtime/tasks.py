"""Do work in threads, so that every core is used and Ctrl-C is seen at once."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from sqltopn.runtime.engine import Engine, Outcome
from sqltopn.runtime.explain import explained_errors

Item = TypeVar("Item")
# For a named stage, calls a task with an engine and each tuple of arguments, somewhere.
RunAll = Callable[[str, Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]


def fulfil(future: Future[Outcome], work: Callable[[], Outcome]) -> None:
    """Do the work unless the future was cancelled, and put its outcome or failure there."""
    try:
        if future.set_running_or_notify_cancel():
            future.set_result(work())
    except BaseException as failure:
        future.set_exception(failure)


def in_background(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Do the work in a new thread.

    Unlike an executor's, it does not hold up the exit after Ctrl-C.
    """
    future: Future[Outcome] = Future()
    threading.Thread(target=fulfil, args=(future, work), daemon=True).start()
    return future


class Pool:
    """Threads that run tasks in the order given, each with an engine of its own.

    Leaving the pool stops the tasks that have not ended.
    """

    def __init__(self, engine: Engine) -> None:
        self._client, self._scope = engine, Engine(parent=engine)
        # How many tasks can run at once.
        self.slots = engine.threads
        self._threads = ThreadPoolExecutor(self.slots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        with self._scope:
            self._scope.cancel()
            self._threads.shutdown()

    def submit(self, work: Callable[..., Outcome], *arguments: Any) -> Future[Outcome]:
        """Queue work, which is called with a new child of the engine, and the arguments."""

        def with_engine() -> Outcome:
            with Engine(parent=self._scope) as engine:
                engine.check()
                return work(engine, *arguments)

        return self._threads.submit(with_engine)


def each(
    engine: Engine, stage: str, work: Callable[[Engine, Item], Outcome], items: Sequence[Item]
) -> list[Outcome]:
    """Do the work for every item, on all threads, and give the outcomes in order."""
    with Pool(engine) as pool:
        tasks = [pool.submit(work, item) for item in items]
        return engine.gather(stage, [task.result for task in tasks])


def on_threads(engine: Engine) -> RunAll:
    """Give the `RunAll` that runs its tasks in this process."""
    return lambda stage, task, calls: each(
        engine, stage, lambda helper, arguments: task(helper, *arguments), calls
    )


def supervise(
    engine: Engine, work: Callable[[], Outcome], tick: Callable[[], None] = lambda: None
) -> Outcome:
    """Do the work in a thread, and call `tick` ten times a second until it ends.

    Only a main thread that is free sees Ctrl-C at once. It then cancels the engine.
    """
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
