"""Run lines of SQL and dot commands, whether typed, piped or read from a file."""

import re
import shlex
import time
from collections.abc import Iterable

from sqltopn.adhoc.statements import all_statements, split_statements
from sqltopn.errors import Cancelled, SqltopnError, UsageError
from sqltopn.output.status import status
from sqltopn.runtime.explain import explained_errors
from sqltopn.shell.state import Shell

_LEAVE = re.compile(r"(?i)\s*(\.?exit|quit)\s*;?\s*")


def run_lines(shell: Shell, lines: Iterable[str], script: str | None = None) -> None:
    """Run the statements and dot commands in the lines, and stop at the first error.

    Given the name of a `script`, the error says on which of its lines the statement ended.
    """
    pending, number = "", 0
    try:
        with explained_errors():
            for number, line in enumerate(lines, 1):  # noqa: B007 - the handler reads it
                steps, pending = _finished_steps(pending, line)
                for step in steps:
                    _run_step(shell, step)
                if shell.finished:
                    return
            for step in all_statements(pending):
                _run_step(shell, step)
    except SqltopnError as failure:
        if not script or isinstance(failure, Cancelled):
            raise
        raise SqltopnError(f"{script}:{number}: {failure}") from failure


def is_command(line: str) -> bool:
    """Tell whether the line is a dot command, or a bare exit or quit."""
    return line.lstrip().startswith(".") or bool(_LEAVE.fullmatch(line))


def _finished_steps(pending: str, line: str) -> tuple[list[str], str]:
    """Add a line to the `pending` SQL, and return what can now run and what is still pending.

    A step is a statement or a dot command. A line is a command only if no statement is open.
    """
    if is_command(line) and not split_statements(pending)[1]:
        return [".quit" if _LEAVE.fullmatch(line) else line.strip()], ""
    return split_statements(pending + line) if ";" in line else ([], pending + line)


def _run_step(shell: Shell, step: str) -> None:
    """Run a statement or a dot command, and say how long it took if the timer is on."""
    started, timed = time.perf_counter(), shell.timer
    if step.startswith("."):
        _run_command(shell, step)
    else:
        shell.run_statement(step)
    if timed and shell.timer:
        status.say(f"Time: {time.perf_counter() - started:.3f} s")


def _run_command(shell: Shell, line: str) -> None:
    try:
        name, *arguments = shlex.split(line.removesuffix(";"))
    except ValueError as error:
        raise UsageError(f"{line}: {error}") from None
    shell.run_command(shell, name, arguments)
