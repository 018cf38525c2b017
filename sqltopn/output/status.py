"""Standard error: notices, errors, and a progress line for work that takes over a second."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable

from sqltopn.output.text import safe_lines
from sqltopn.runtime.engine import Engine, Outcome
from sqltopn.runtime.tasks import supervise

_QUIET_SECONDS = 1.0
_BAR = 24


class StatusLine:
    """Write to standard error, so that messages and the progress line never overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._drawn = False
        self._quiet_since = 0.0

    def watch(self, engine: Engine, work: Callable[[], Outcome]) -> Outcome:
        """Do the work under the engine's supervision, with progress if a person is looking."""
        started = self._quiet_since = time.monotonic()
        try:
            return supervise(engine, work, lambda: self._draw(engine, started))
        finally:
            self.hide()

    def _draw(self, engine: Engine, started: float) -> None:
        """Draw the progress line. If nobody knows how much is done, a mark runs along it."""
        with self._lock:
            now = time.monotonic()
            if now - self._quiet_since < _QUIET_SECONDS or not os.isatty(2):
                return
            stage, fraction = engine.state()
            if fraction is None:
                bar, amount = ("─" * (int(now * 10) % _BAR) + "━━━").ljust(_BAR, "─")[:_BAR], ""
            else:
                bar, amount = ("━" * int(fraction * _BAR)).ljust(_BAR, "─"), f" {fraction:4.0%}"
            self._write(f"\r{stage} {bar}{amount}  {now - started:.0f} s\x1b[K")
            self._drawn = True

    def hide(self) -> None:
        """Clear the progress line, and keep it away while other text is arriving."""
        with self._lock:
            self._quiet_since = time.monotonic()
            if self._drawn:
                self._write("\r\x1b[K")
                self._drawn = False

    def say(self, text: str) -> None:
        self.hide()
        self._write(safe_lines(text) + "\n")

    def note(self, notices: Iterable[str]) -> None:
        for notice in notices:
            self.say(f"note: {notice}")

    def error(self, failure: object) -> None:
        self.say(f"error: {failure}")

    def _write(self, text: str) -> None:
        if sys.stderr:  # It is None if it was closed.
            sys.stderr.write(text)
            sys.stderr.flush()


status = StatusLine()
