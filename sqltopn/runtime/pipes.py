"""Feed bytes to DuckDB through a pipe, where it has no file that it could read them from."""

import os
import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqltopn.runtime.tasks import in_background

_MOST_PIPES = 400


def most_pipes() -> int:
    """Tell how many pipes one query may read.

    Each takes a thread, and three of the descriptors that a process may have.
    """
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(2, min(_MOST_PIPES, (descriptors - 64) // 3)) if descriptors > 0 else _MOST_PIPES


@contextmanager
def piped(chunks: Iterable[bytes], on_disk: tuple[str, int, int] | None = None) -> Iterator[str]:
    """Give a path from which one query can read the chunks. A thread writes them as it reads.

    `on_disk` may be the path, start and end of these very bytes, which Linux can send uncopied.
    """
    reader, writer = os.pipe()

    def feed() -> None:
        # A broken pipe only means that the query has ended early.
        with suppress(BrokenPipeError), open(writer, "wb", closefd=False) as pipe:
            if on_disk and sys.platform == "linux":
                _send(writer, *on_disk)
            else:
                pipe.writelines(chunks)

    feeding = in_background(feed)
    # DuckDB takes a failure for the end of the file, so it must be known before the pipe closes.
    feeding.add_done_callback(lambda _: os.close(writer))
    try:
        yield f"/dev/fd/{reader}"
    finally:
        os.close(reader)
        if feeding.done():
            feeding.result()  # It raises any failure. If the query failed too, that is why.


def _send(pipe: int, path: str, position: int, end: int) -> None:
    with open(path, "rb", buffering=0) as file:
        while sent := os.sendfile(pipe, file.fileno(), position, end - position):
            position += sent
