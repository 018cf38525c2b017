"""A DuckDB connection with a private scratch folder, and the means to watch and stop its work."""

import errno
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import duckdb

from sqltopn.errors import Cancelled, QueryError, SqltopnError, UsageError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

NO_EXTENSIONS = "sqltopn does not download or load DuckDB extensions"
# What a thread needs for reading and grouping, none of which can spill.
_MEMORY_PER_THREAD = 100_000_000


@dataclass(frozen=True)
class Limits:
    """What DuckDB may use. `memory` is in bytes; past it, work spills to the scratch folder."""

    threads: int | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise UsageError("--threads must be between 1 and 1024")


@dataclass
class Progress:
    """The stage under way. With no `total`, the running query knows how far it is."""

    stage: str = "Working"
    done: int = 0
    total: int = 0


class Engine:
    """One connection. A child stops with its parent and has its limits.

    It also shares the parent's database, though not its temporary tables, unless it is `separate`.
    """

    def __init__(
        self,
        limits: Limits | None = None,
        parent: "Engine | None" = None,
        folder: str | None = None,
        separate: bool = False,
    ) -> None:
        self.limits: Limits = parent.limits if parent else limits or Limits()
        self.parent = parent
        self._folder, self._separate = folder, separate
        self.seconds_to_unwind = 1.0
        self.progress = Progress()
        # Unfinished files outside the scratch folder, which close() must remove too.
        self.unfinished: set[Path] = parent.unfinished if parent else set()
        self._children: set[Engine] = set()
        self._cancelled = False
        self._lock = threading.RLock()
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._scratch: Path | None = None
        if parent:
            parent._children.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self.parent:
            self.parent._children.discard(self)
        if self._connection:
            self._connection.close()
        self.remove_files()

    def remove_files(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
        if not self.parent:
            for path in list(self.unfinished):
                path.unlink(missing_ok=True)

    def new_path(self) -> Path:
        """An unused name in the scratch folder, which only this user can enter."""
        with self._lock:
            if not self._scratch:
                inside = self.parent.new_path().parent if self.parent else self._folder
                self._scratch = Path(tempfile.mkdtemp(prefix="sqltopn-", dir=inside))
        return self._scratch / os.urandom(8).hex()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            if not self._connection:
                host = None if self._separate else self.parent
                self._connection = host._cursor() if host else self._connect()
            return self._connection

    def warm_up(self) -> None:
        """Connect in the background, while the caller loads modules and reads files' starts."""

        def connect() -> None:
            with suppress(duckdb.Error):  # The first query will meet it again, and report it.
                self.connection  # noqa: B018

        self.new_path()  # So that no folder is made after remove_files().
        threading.Thread(target=connect, daemon=True).start()

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            return self.connection.cursor()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # The cache goes by path, and the name of a pipe is used again for other bytes.
            "enable_external_file_cache": False,
            "temp_directory": str(self.new_path()),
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

    @cached_property
    def threads(self) -> int:
        return self.limits.threads or int(self.row("SELECT current_setting('threads')")[0])

    def execute(
        self, sql: str, values: Sequence[object] | None = None
    ) -> duckdb.DuckDBPyConnection:
        self.check()
        return self.connection.execute(sql, values)

    def rows(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        return self.execute(sql, values).fetchall()

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.rows(sql)[0]

    def store(self, name: str, sql: str) -> int:
        """Keep a query's rows as a temporary table, and count them."""
        return int(self.row(f"CREATE OR REPLACE TEMP TABLE {name} AS\n{sql}")[0])

    def begin(self, stage: str, total: int = 0) -> None:
        self.progress = Progress(stage, 0, total)

    def state(self) -> tuple[str, float | None]:
        """The stage under way, and the fraction of it that is done, if that is known."""
        if (progress := self.progress).total:
            return progress.stage, progress.done / progress.total
        percent = self._connection.query_progress() if self._connection else 0
        return progress.stage, percent / 100 if 0 < percent < 100 else None

    def each(
        self, stage: str, work: Callable[["Engine", Item], Outcome], items: Sequence[Item]
    ) -> list[Outcome]:
        """Do the work for every item, on all threads. Of several failures, raise the first."""
        interrupted = self.progress
        self.begin(stage, len(items))
        waiting = iter(enumerate(items))
        outcomes: dict[int, Outcome] = {}
        failures: dict[int, Exception] = {}
        busy: dict[Engine, int] = {}

        def take_items() -> None:
            with Engine(parent=self) as helper:
                while not failures and (taken := next(waiting, None)):
                    busy[helper], item = taken
                    try:
                        outcomes[busy[helper]] = work(helper, item)
                        self.progress.done += 1
                    except Exception as failure:
                        failures[busy[helper]] = failure
                        for other, index in list(busy.items()):
                            if index > busy[helper]:
                                other.cancel()

        extra = min(self.threads, len(items)) - 1 if len(items) > 1 else 0
        threads = [threading.Thread(target=take_items, daemon=True) for _ in range(extra)]
        for thread in threads:
            thread.start()
        take_items()
        for thread in threads:
            thread.join()
        self.progress = interrupted
        if failures:
            raise failures[min(failures)]
        return [outcomes[index] for index in range(len(items))]

    def cancel(self) -> None:
        self._cancelled = True
        for child in list(self._children):
            child.cancel()
        if self._connection:
            with suppress(duckdb.Error):  # It may have closed just now.
                self._connection.interrupt()

    def check(self) -> None:
        """Raise if the work was cancelled. Every long Python loop calls this."""
        if self._cancelled:
            raise Cancelled("interrupted")
        if self.parent:
            self.parent.check()

    def supervise(
        self, work: Callable[[], Outcome], tick: Callable[[], None] = lambda: None
    ) -> Outcome:
        """Do the work in a thread, because only a main thread that is free sees Ctrl-C at once."""
        outcomes: list[Outcome] = []
        failures: list[BaseException] = []
        finished = threading.Event()

        def attempt() -> None:
            try:
                with explained_errors():
                    outcomes.append(work())
            except BaseException as failure:
                failures.append(failure)
            finished.set()

        self._cancelled = False
        self.begin("Working")
        threading.Thread(target=attempt, daemon=True).start()
        try:
            while not finished.wait(0.1):
                tick()
        except BaseException:
            deadline = time.monotonic() + self.seconds_to_unwind
            self.cancel()
            # An interrupt that falls between two queries is lost, so repeat it.
            while not finished.wait(0.02) and time.monotonic() < deadline:
                self.cancel()
            raise
        if failures:
            raise failures[0]
        return outcomes[0]


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turn what DuckDB and the system raise into messages for the user."""
    try:
        yield
    except duckdb.InterruptException:
        raise Cancelled("interrupted") from None
    except duckdb.OutOfMemoryException as error:
        cause = str(error).splitlines()[0]
        raise QueryError(f"{cause}\nRaise --memory-limit or lower --threads.") from error
    except duckdb.Error as error:
        message = str(error).removeprefix("Invalid Input Error: ").strip()
        # The line's number counts our SQL around the user's. Its text is what helps.
        message = re.sub(r"(?m)^LINE \d+: ", lambda label: " " * len(label[0]), message)
        if needed := re.search(r"""INSTALL ["']?(\w+)|extension ["'](\w+)["']""", message):
            message = f"that needs the {needed[1] or needed[2]} extension; {NO_EXTENSIONS}"
        elif re.search(r"Table with name .*\.xlsx does not exist", message):
            message = f"that needs the excel extension; {NO_EXTENSIONS}. Save the sheet as CSV."
        elif re.search(
            r"(?i)overflow.*(decimal|int128|hugeint)|DECIMAL\(38.*out of range", message
        ):
            message += "\nExact numbers are limited to 38 digits, decimal places included."
        raise QueryError(message) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        hint = (
            "\nFor temporary files, TMPDIR names another place."
            if error.errno == errno.ENOSPC
            else ""
        )
        raise SqltopnError(f"{place}{error.strerror or error}{hint}") from error
