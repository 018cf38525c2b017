"""Threads that wait for servers, so that many requests are under way at once."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.tasks import fulfil

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

AT_ONCE = 16


@cache
def _queue() -> "SimpleQueue[Callable[[], None]]":
    """Unlike those of a ThreadPoolExecutor, these threads do not hold up the exit after Ctrl-C."""
    waiting: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            waiting.get()()

    for _ in range(AT_ONCE):
        threading.Thread(target=serve, daemon=True).start()
    return waiting


os.register_at_fork(after_in_child=_queue.cache_clear)  # The threads stay with the parent.


def submit(request: Callable[[], Outcome]) -> Future[Outcome]:
    """A request must not wait for another, which may be behind it in the queue."""
    task: Future[Outcome] = Future()
    _queue().put(partial(fulfil, task, request))
    return task


def outcome_of(task: Future[Outcome], engine: Engine | None) -> Outcome:
    while wait([task], 0.1).not_done:
        if engine:
            engine.check()
    return task.result()


def for_each(
    request: Callable[[Item], Outcome], items: Iterable[Item], engine: Engine | None
) -> list[Outcome]:
    """After a failure, the requests that have not started are dropped."""
    over = threading.Event()

    def unless_over(item: Item) -> Any:
        return None if over.is_set() else request(item)

    tasks = [submit(partial(unless_over, item)) for item in items]
    try:
        return [outcome_of(task, engine) for task in tasks]
    finally:
        over.set()
