"""Start and end the process. Nothing slow is imported until Ctrl-C can be caught."""

import gc
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Run the command line, and exit with its status."""
    # Loading modules and describing files make many objects and little garbage.
    gc.set_threshold(200_000)
    # Make these signals raise SystemExit, so that scratch files are removed on the way out.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        from sqltopn.cli.app import build_app, run_app, with_command

        arguments = with_command(sys.argv[1:])
        exit_status = run_app(build_app(arguments), arguments)
    except KeyboardInterrupt:
        exit_status = 130
    # All output is flushed and the scratch files are removed by now, so skip Python's own shutdown,
    # which is slow and would wait for interrupted work.
    os._exit(exit_status)
