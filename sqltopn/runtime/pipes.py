"""Feed bytes to DuckDB through a pipe, where it has no file that it could read them from."""

import fcntl
import os
import resource
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

# Larger pipes are faster, but Linux lets all of a user's pipes hold only 64 MiB.
_PIPE_SIZE, _MOST_PIPES = 2**17, 400


class FileRange(NamedTuple):
    """A range of a local file's bytes, which Linux can send into a pipe without copying them."""

    path: str
    start: int
    end: int


def most_pipes() -> int:
    """Tell how many pipes one query may read.

    Each takes a thread, and three of the descriptors that a process may have.
    """
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(2, min(_MOST_PIPES, (descriptors - 64) // 3)) if descriptors > 0 else _MOST_PIPES


@contextmanager
def piped(chunks: Iterable[bytes], same_bytes: FileRange | None = None) -> Iterator[str]:
    """Give a path from which one query can read the chunks. A thread writes them as it reads.

    `same_bytes` may say where a file has these very bytes, which is a quicker way to send them.
    """
    reader, writer = os.pipe()
    failures: list[Exception] = []

    def feed() -> None:
        try:
            _send(writer, chunks, same_bytes)
        except BrokenPipeError:
            pass  # The query ended early.
        except Exception as failure:
            failures.append(failure)  # DuckDB would take it for the end of the file.
        finally:
            os.close(writer)

    threading.Thread(target=feed, daemon=True).start()
    try:
        yield f"/dev/fd/{reader}"
    finally:
        os.close(reader)
        if failures:  # If the query failed too, this is why.
            raise failures[0]


def _send(pipe: int, chunks: Iterable[bytes], same_bytes: FileRange | None) -> None:
    """Write all the bytes to the pipe."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        if same_bytes:
            path, position, end = same_bytes
            with open(path, "rb", buffering=0) as file:
                while sent := os.sendfile(pipe, file.fileno(), position, end - position):
                    position += sent
            return
    for chunk in chunks:
        unsent = memoryview(chunk)
        while unsent:
            unsent = unsent[os.write(pipe, unsent) :]
