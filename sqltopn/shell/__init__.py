"""Run the SQL shell: statements and dot commands, whether typed, piped or read from a file.

`prompt.py` is the interactive loop, `interpreter.py` runs lines, `commands.py` has the dot
commands, and `state.py` is what they share. The work is done by a `Session` and the workspace.

The shell prints, reads the terminal and keeps a history file. It does not import Typer, so the
command line hands it a function that parses the options of dot commands.
"""
