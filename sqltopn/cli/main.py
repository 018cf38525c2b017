"""The entry point. It loads nothing until Ctrl-C can be caught."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

# Loading modules and describing files make many objects and little garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        from sqltopn.cli.app import build_app, run_app, with_command

        arguments = with_command(sys.argv[1:])
        exit_status = run_app(build_app(arguments), arguments)
    except KeyboardInterrupt:
        exit_status = 130
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    # Our files are gone by now. Python's own shutdown is slow, and waits for interrupted work.
    os._exit(exit_status)
