"""Run tasks on Dask distributed."""

import logging
import signal
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import resource_tracker
from operator import getitem
from typing import Any, cast

import dask.config
import duckdb
from distributed import Client, Future, KilledWorker, LocalCluster, Security, get_worker
from distributed.client import FutureCancelledError
from distributed.utils import silence_logging_cmgr
from distributed.versions import VersionMismatchWarning

from sqltopn.errors import Cancelled, JobError
from sqltopn.mapreduce.runner import Handle, Returned, Runner
from sqltopn.model.options import JobOptions
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.runtime.tasks import in_background, supervise
from sqltopn.version import __version__

VERSIONS = {"sqltopn": __version__, "duckdb": duckdb.__version__}
_CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 5
_SECONDS_TO_STOP_WORKERS = 10
# The rest of a worker's memory is for the partitions that it holds.
_MEMORY_SHARE = 0.5


def run_task(
    task: Callable[..., Returned], versions: dict[str, str], memory: int | None, *arguments: Any
) -> Returned:
    """Run a task on a worker, with one thread and that thread's share of the memory.

    `versions` and the limit of `memory` are those of the client.
    """
    worker = get_worker()
    _check_versions(f"worker {worker.address}", VERSIONS, versions)  # It may have joined late.
    if limit := worker.memory_manager.memory_limit:
        share = int(limit * _MEMORY_SHARE / worker.state.nthreads)
        memory = min(share, memory or share)
    key = worker.get_current_task()

    def stop_if_cancelled() -> None:
        state = worker.state.tasks.get(key)
        if state is None or state.state == "cancelled":
            raise Cancelled("interrupted")

    with Engine(Limits(1, memory), worker_folder=worker.local_directory) as engine:
        engine.rows("SET GLOBAL TimeZone = 'UTC'")  # As on the client, during a question.
        return supervise(engine, lambda: task(engine, *arguments), stop_if_cancelled)


def _check_versions(place: str, found: dict[str, str], wanted: dict[str, str]) -> None:
    """Fail unless `place` has each package in the wanted version."""
    for package, version in wanted.items():
        if found.get(package) != version:
            has = f"{package} {found[package]}" if package in found else f"no {package}"
            raise JobError(f"{place} has {has}; install {package} {version} there, as it is here")


class ClusterRunner:
    """Run tasks on the workers of a Dask cluster, where their outcomes stay until gathered."""

    def __init__(self, engine: Engine, client: Client) -> None:
        self._engine, self._client = engine, client

    @property
    def slots(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, task: Callable[..., Returned], *arguments: Any) -> Handle[Returned]:
        key = f"{task.__name__}-{uuid.uuid4().hex}"
        future = self._client.submit(
            run_task, task, VERSIONS, self._engine.limits.memory, *arguments, key=key, pure=False
        )
        return cast(Handle[Returned], future)

    def item(self, handle: Handle[Any], index: int) -> Handle[Any]:
        # Ahead of the waiting tasks, so that progress and failures show as they happen.
        return cast(
            Handle[Any], self._client.submit(getitem, handle, index, pure=False, priority=1)
        )

    def gather(self, stage: str, handles: Sequence[Handle[Returned]]) -> list[Returned]:
        futures = cast("Sequence[Future[Returned]]", handles)
        self._engine.begin(stage, len(futures))
        # Dask's timeouts cover the transfer too, and would start a slow one again and again.
        # So the fetch has none, and runs in a thread while this one watches the cluster.
        fetch = in_background(partial(self._fetch, futures))
        workers_seen = time.monotonic()
        while wait([fetch], 0.2).not_done:
            self._engine.check()
            self._engine.progress.done = sum(future.done() for future in futures)
            workers_seen = self.require_workers(workers_seen)
        try:
            return fetch.result()
        except KilledWorker as error:
            raise JobError(
                f"a task keeps killing its worker, perhaps for memory: {error}"
            ) from None
        except FutureCancelledError:
            raise JobError("the job was cancelled, or the scheduler was lost") from None
        except ImportError as error:
            raise JobError(f"a worker cannot run sqltopn ({error}); install it there") from None

    def _fetch(self, futures: "Sequence[Future[Returned]]") -> list[Returned]:
        """Wait for each in order, then fetch them all in one round trip."""
        for future in futures:
            future.exception()
            if future.status != "finished":
                future.result()  # It raises the failure.
        return cast(list[Returned], self._client.gather(list(futures)))

    def require_workers(self, last_seen: float) -> float:
        """Fail if the cluster has lost its workers, and else return when one was last seen.

        A dead one gets a moment to be replaced.
        """
        if self._client.status != "running":
            raise JobError("lost the connection to the scheduler")
        if self._client.nthreads():
            return time.monotonic()
        if time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
            raise JobError("the scheduler has no workers; start some with `dask worker`")
        return last_seen

    def check_cluster(self) -> None:
        """Wait for a worker, and require the client's versions on every machine.

        That must come before any function is sent, since its bytecode would crash another Python.
        The scheduler needs the packages too, as it unpacks the tasks on their way.
        """
        started = time.monotonic()
        while self.require_workers(started) == started:
            self._engine.check()
            time.sleep(0.1)
        cluster = cast(dict[str, Any], self._client.get_versions(packages=list(VERSIONS)))
        places = {"the scheduler": cluster["scheduler"]}
        places |= {f"worker {address}": found for address, found in cluster["workers"].items()}
        for place, found in places.items():
            _check_versions(place, _installed(found), _installed(cluster["client"]))


def _installed(report: dict[str, Any]) -> dict[str, str]:
    """Pick the versions that must match from Dask's report on one machine."""
    python = ".".join(report["host"]["python"].split(".")[:2])
    packages = report["packages"]
    return {"Python": python} | {name: packages[name] for name in VERSIONS if packages[name]}


@contextmanager
def open_cluster(engine: Engine, options: JobOptions) -> Iterator[Runner]:
    """Connect to the user's scheduler, or to a local cluster that lasts as long as the job."""
    engine.begin("Reaching the cluster")
    with ExitStack() as stack:
        # Every failure reaches the user as an error, so Dask's log would only repeat it.
        for logger in ("distributed", "distributed.client", "distributed.gc"):
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL + 1, logger))
        address = options.scheduler or stack.enter_context(
            _local_cluster(engine, options.workers or 1)
        )
        timeout = dask.config.get("distributed.comm.timeouts.connect")
        # Dask's default is a long wait; one that the user has set stands.
        timeout = _CONNECT_SECONDS if timeout == "30s" else timeout
        try:
            # The versions that matter are checked below.
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = stack.enter_context(Client(address, timeout=timeout, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise JobError(f"cannot reach the scheduler at {address}: {error}") from None
        runner = ClusterRunner(engine, client)
        try:
            runner.check_cluster()
            yield runner
        except OSError as error:
            if error.errno:
                raise
            raise JobError(f"lost the connection to the cluster: {error}") from None


def _local_cluster(engine: Engine, workers: int) -> LocalCluster:
    """Start workers on this machine that listen only on loopback."""
    engine.seconds_to_unwind = _SECONDS_TO_STOP_WORKERS
    # The workers inherit this mask, so Ctrl-C reaches only us and we stop them in order.
    # The tracker would lift the mask when it starts.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        with dask.config.set({"temporary-directory": str(engine.scratch.folder)}):
            return LocalCluster(
                n_workers=workers,
                threads_per_worker=engine.limits.threads or 1,
                # Left to itself, each of these listens on every interface.
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                security=Security(),
                silence_logs=logging.CRITICAL + 1,
            )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
