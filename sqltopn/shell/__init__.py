"""Run the SQL shell: statements and dot commands, whether typed, piped or read from a file.

`prompt.py` is the interactive loop, `interpreter.py` runs lines, and `state.py` is what they share.
The work is done by a `Session` and the workspace.

The shell prints, reads the terminal and keeps a history file. It does not import Typer, so the dot
commands are in `cli/dot_commands.py`, which hands it a function that runs them.
"""
