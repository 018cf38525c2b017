"""Feed bytes to DuckDB through a pipe, where it has no file that it could read them from."""

import os
import resource
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_PIPES = 400


def most_pipes() -> int:
    """Tell how many pipes one query may read.

    Each takes a thread, and three of the descriptors that a process may have.
    """
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(2, min(_MOST_PIPES, (descriptors - 64) // 3)) if descriptors > 0 else _MOST_PIPES


@contextmanager
def piped(chunks: Iterable[bytes]) -> Iterator[str]:
    """Give a path from which one query can read the chunks. A thread writes them as it reads."""
    reader, writer = os.pipe()
    failures: list[Exception] = []

    def feed() -> None:
        try:
            with open(writer, "wb", closefd=False) as pipe:
                pipe.writelines(chunks)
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
