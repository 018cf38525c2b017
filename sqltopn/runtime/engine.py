"""A DuckDB connection with a scratch folder, whose work can be watched and stopped."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

from sqltopn.errors import Cancelled, UsageError
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.scratch import Scratch
from sqltopn.runtime.sql import literal, new_name

Row = tuple[Any, ...]
Outcome = TypeVar("Outcome")
# What a thread needs for reading and grouping, none of which can spill.
_MEMORY_PER_THREAD = 100_000_000
# DuckDB gives its limit only as rounded text, and cannot read back one of a PiB or more.
_ALLOWANCE = (
    "SELECT current_setting('threads'), try(parse_formatted_bytes(current_setting('memory_limit')))"
)


@dataclass(frozen=True)
class Limits:
    """What DuckDB may use. `memory` is in bytes; past it, work spills to the scratch folder."""

    threads: int | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise UsageError("--threads must be between 1 and 1024")


class Progress:
    """The stage under way, and how many of its `total` steps are `done`.

    With no total, DuckDB is asked how far the running query is.
    """

    def __init__(self, stage: str = "Working", total: int = 0) -> None:
        self.stage, self.total, self.done = stage, total, 0


class Stored:
    """A temporary table of `count` rows. In SQL it stands for its name, which nothing else has."""

    def __init__(self, name: str, count: int) -> None:
        self.name, self.count = name, count

    def __str__(self) -> str:
        return self.name


class Engine:
    """One connection to DuckDB, which is made on first use.

    A child stops with its parent and has its limits. It also shares the parent's database, though
    not its stored rows, unless it is `separate`. On a cluster, the scratch folder lies in the
    `worker_folder`.
    """

    def __init__(
        self,
        limits: Limits | None = None,
        parent: "Engine | None" = None,
        worker_folder: str | None = None,
        separate: bool = False,
    ) -> None:
        self.limits: Limits = parent.limits if parent else limits or Limits()
        self.parent, self.worker_folder = parent, worker_folder
        self.scratch: Scratch = Scratch(parent.scratch if parent else None, worker_folder)
        self.progress = Progress()
        # How long Ctrl-C waits for the work to stop and clean up.
        self.seconds_to_unwind = 1.0
        self.cancelled = False
        # The engine whose database it shares, if any.
        self._host = None if separate else parent
        self._children: set[Engine] = set()
        self._lock = threading.RLock()
        self._connection: duckdb.DuckDBPyConnection | None = None
        if parent:
            parent._children.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self.parent:
            self.parent._children.discard(self)
        if self._connection:
            self._connection.close()
        self.scratch.remove()

    @property
    def database_owner(self) -> "Engine":
        """The engine that outlives all others of its database."""
        return self._host.database_owner if self._host else self

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            if not self._connection:
                self._connection = self._host._cursor() if self._host else self._connect()
            return self._connection

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        """Open another connection to this engine's database."""
        with self._lock:
            return self.connection.cursor()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        """Start a database that downloads nothing, and spills to the scratch folder."""
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # DuckDB's cache goes by path, and the name of a pipe is used again for other bytes.
            "enable_external_file_cache": False,
            "temp_directory": str(self.scratch.new_path()),
        }
        if self.limits.threads:
            config["threads"] = self.limits.threads
        if self.limits.memory:
            config["memory_limit"] = f"{self.limits.memory}B"
            affordable = max(1, self.limits.memory // _MEMORY_PER_THREAD)
            config.setdefault("threads", min(affordable, os.cpu_count() or 1))
        connection = duckdb.connect(config=config)
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        return connection

    @property
    def threads(self) -> int:
        return self.database_owner._allowance[0]

    @property
    def memory(self) -> int:
        """The bytes that DuckDB may use: the user's limit, or else most of the machine's."""
        return self.limits.memory or self.database_owner._allowance[1]

    @cached_property
    def _allowance(self) -> tuple[int, int]:
        """The database's threads and memory. A query on the engine's connection may be running."""
        return self._cursor().execute(_ALLOWANCE).fetchall()[0]

    def execute(
        self, sql: str, values: Sequence[object] | None = None
    ) -> duckdb.DuckDBPyConnection:
        """Start a query, unless the work was cancelled. Errors may come only with its rows."""
        self.check()
        return self.connection.execute(sql, values)

    def rows(self, sql: str, values: Sequence[object] | None = None) -> list[Row]:
        return self.execute(sql, values).fetchall()

    def row(self, sql: str) -> Row:
        return self.rows(sql)[0]

    def store(self, sql: str) -> Stored:
        """Keep a query's rows until they are dropped, or the engine closes."""
        name = new_name()
        return Stored(name, self.row(f"CREATE TEMP TABLE {name} AS\n{sql}")[0])

    def drop(self, stored: Stored) -> None:
        self.rows(f"DROP TABLE IF EXISTS {stored}")

    @contextmanager
    def in_utc(self) -> Iterator[None]:
        """Work in UTC for a while, in the children too, so the machine's zone plays no part."""
        (zone,) = self.row("SELECT current_setting('TimeZone')")
        self.rows("SET GLOBAL TimeZone = 'UTC'; SET SESSION TimeZone = 'UTC'")
        try:
            yield
        finally:
            with suppress(duckdb.Error):  # An interrupt may still be under way.
                self.connection.execute(
                    f"SET GLOBAL TimeZone = {literal(zone)}; RESET SESSION TimeZone"
                )

    def begin(self, stage: str, total: int = 0) -> None:
        """Start a stage of so many steps, for the progress bar."""
        self.progress = Progress(stage, total)

    def gather(self, stage: str, waits: Sequence[Callable[[], Outcome]]) -> list[Outcome]:
        """Wait for each outcome in turn, as the steps of a stage within the one under way."""
        outer_stage, outcomes = self.progress, []
        self.begin(stage, len(waits))
        for wait in waits:
            outcomes.append(wait())
            self.progress.done += 1
        self.progress = outer_stage
        return outcomes

    def state(self) -> tuple[str, float | None]:
        """Give the stage under way, and the fraction of it that is done, if that is known."""
        if (progress := self.progress).total:
            return progress.stage, progress.done / progress.total
        percent = self._connection.query_progress() if self._connection else 0
        return progress.stage, percent / 100 if 0 < percent < 100 else None

    def cancel(self) -> None:
        """Stop the work of this engine and its children. Any thread may call this."""
        self.cancelled = True
        for child in list(self._children):
            child.cancel()
        if self._connection:
            with suppress(duckdb.Error):  # It may have closed just now.
                self._connection.interrupt()

    def check(self) -> None:
        """Raise if the work was cancelled. Every long Python loop calls this."""
        if self.cancelled:
            raise Cancelled("interrupted")
        if self.parent:
            self.parent.check()
