"""Run the interactive loop, with editing, highlighting and history."""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from pygments.lexers.sql import SqlLexer

from sqltopn.adhoc.statements import split_statements
from sqltopn.errors import SqltopnError
from sqltopn.output.status import status
from sqltopn.shell.completion import ShellCompleter
from sqltopn.shell.interpreter import is_command, run_lines
from sqltopn.shell.state import Shell
from sqltopn.version import __version__

ROW_LIMIT = 40


def converse(shell: Shell, commands: Mapping[str, str]) -> None:
    """Greet the user, and run what they type until they leave. An error ends only its input.

    `commands` has a line of help for each dot command.
    """
    engine, completer = shell.session.engine, ShellCompleter(shell, commands)
    shell.output = shell.output._replace(row_limit=ROW_LIMIT)
    editor: PromptSession[str] = PromptSession(
        "sqltopn> ",
        multiline=True,
        prompt_continuation="     ..> ",
        key_bindings=_enter_runs_finished_text(),
        lexer=PygmentsLexer(SqlLexer),
        completer=completer,
        complete_while_typing=False,
        history=_private_history(),
    )
    shell.print(
        f"sqltopn {__version__}. End SQL with a semicolon; .help lists commands; Ctrl-D leaves.\n"
    )
    shell.run_command(shell, ".tables", [])
    shell.print("")
    while not shell.finished:
        # In a failed transaction every query fails, so completion then keeps the names it has.
        with suppress(SqltopnError, KeyboardInterrupt):
            status.watch(engine, completer.refresh)
        try:
            lines = io.StringIO(editor.prompt()).readlines()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            status.watch(engine, partial(run_lines, shell, lines))
        except KeyboardInterrupt:
            status.say("\nInterrupted.")
        except SqltopnError as failure:
            status.error(failure)


def _enter_runs_finished_text() -> KeyBindings:
    """Bind Enter: accept the chosen completion, run finished text, or else start a new line."""
    bindings = KeyBindings()

    @bindings.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_command(buffer.text) or not split_statements(buffer.text)[1]:
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    return bindings


def _private_history() -> History:
    """Open the history file, which only the user may read since statements can hold data."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    path = Path(state, "sqltopn", "history")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.chmod(0o600)
    except OSError as error:
        status.note([f"the history will not be saved: {path}: {error.strerror}"])
        return InMemoryHistory()
    return FileHistory(path)
