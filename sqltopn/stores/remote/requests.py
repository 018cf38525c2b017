"""Threads that wait for servers, so that many requests are under way at once."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache, partial
from queue import SimpleQueue

from sqltopn.runtime.engine import Engine, Outcome
from sqltopn.runtime.tasks import fulfil

AT_ONCE = 16


@cache
def _queue() -> "SimpleQueue[Callable[[], None]]":
    """Start the threads, once, and give the queue from which they take requests.

    Unlike those of a ThreadPoolExecutor, they do not hold up the exit after Ctrl-C.
    """
    waiting: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            waiting.get()()

    for _ in range(AT_ONCE):
        threading.Thread(target=serve, daemon=True).start()
    return waiting


os.register_at_fork(after_in_child=_queue.cache_clear)  # The threads stay with the parent.


def submit(request: Callable[[], Outcome]) -> Future[Outcome]:
    """Queue a request. It must not wait for another, which may be behind it in the queue."""
    task: Future[Outcome] = Future()
    _queue().put(partial(fulfil, task, request))
    return task


def outcome_of(task: Future[Outcome], engine: Engine | None) -> Outcome:
    """Wait for a task, but only until the engine is cancelled."""
    while wait([task], 0.1).not_done:
        if engine:
            engine.check()
    return task.result()
