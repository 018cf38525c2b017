"""Parse the command line, call the workspace once, and turn failures into exit statuses.

Each command has a file, whose function's docstring is its help. `main.py` starts the process, and
`app.py` picks the command. Options that commands share are in `groups.py` and `question.py`, and
`command.py` shows them to Typer. `dot_commands.py` has the commands of the shell.

Only this package imports Typer or ends the process. It computes no result itself.
"""
