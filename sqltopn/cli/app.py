"""Build the Typer app, and turn its failures into messages and exit statuses."""

import importlib
import os
import re
from typing import Annotated

import typer

from sqltopn.cli.command import HELP_OPTIONS, Command
from sqltopn.errors import SqltopnError
from sqltopn.model.schema import Kind
from sqltopn.output.status import status
from sqltopn.version import __version__

COMMANDS = ("look", "top", "mapreduce", "compare", "export", "sql", "shell", "generate")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"sqltopn {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """The top N of anything in your files: exact, and checked row by row.

    A PATH without a command is a first look at it.

    \b
    Examples:
      sqltopn sales/
      sqltopn top sales/ --by product --sum 'qty*price as revenue' --with name
      sqltopn top orders exports/
      sqltopn compare orders exports/
    """


def with_command(arguments: list[str]) -> list[str]:
    """Put `look` before arguments that have paths but no command.

    A first word that is no path is left to Typer, which suggests a command.
    """
    first = arguments[0] if arguments else ""
    if first in (*COMMANDS, "-h", "--help", "--version") or first.endswith("-completion"):
        return arguments
    if first.startswith("-") and first != "-":  # The paths may follow options.
        is_look = any(map(_is_input, arguments[1:])) and set(COMMANDS).isdisjoint(arguments)
    else:
        is_look = _is_input(first)
    return ["look", *arguments] if is_look else arguments


def _is_input(word: str) -> bool:
    """Tell whether the word is a kind or looks like a path.

    It need not exist, so that a misspelt path is reported as missing and not as a command.
    """
    return word in ("-", *Kind) or bool(re.search(r"[./*?\[~]", word)) or os.path.lexists(word)


def build_app(arguments: list[str]) -> typer.Typer:
    """Build the app with only the command that the arguments name, or else with all.

    Loading a command's modules takes time.
    """
    named = [name for name in COMMANDS if [name] == arguments[:1]]
    app = typer.Typer(
        add_completion=not named,
        no_args_is_help=not named,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": HELP_OPTIONS},
    )
    app.callback()(_program)
    for name in named or COMMANDS:
        app.command(name, cls=Command)(
            getattr(importlib.import_module(f"sqltopn.cli.{name}"), name)
        )
    return app


def run_app(app: typer.Typer, arguments: list[str]) -> int:
    """Run the app, report any failure, and return the exit status."""
    try:
        app(arguments, prog_name="sqltopn")
    except SqltopnError as failure:
        status.error(failure)
        return failure.exit_status
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
