"""Feed bytes to DuckDB through a pipe, where it has no file that it could read them from."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


@contextmanager
def piped(chunks: Iterable[bytes]) -> Iterator[str]:
    """A path that is good for one query."""
    reader, writer = os.pipe()
    failures: list[Exception] = []

    def feed() -> None:
        try:
            for chunk in chunks:
                unsent = memoryview(chunk)
                while unsent:
                    unsent = unsent[os.write(writer, unsent) :]
        except BrokenPipeError:
            pass  # The query ended early.
        except Exception as failure:
            failures.append(failure)  # To DuckDB this looks like the end of the file.
        finally:
            os.close(writer)

    threading.Thread(target=feed, daemon=True).start()
    try:
        yield f"/dev/fd/{reader}"
    finally:
        os.close(reader)
        if failures:  # If the query failed too, this is why.
            raise failures[0]
