"""Define the failures that users can expect, with exit statuses and no secrets in messages."""

import os
import re
import shlex
from enum import StrEnum
from typing import TypeVar

Choice = TypeVar("Choice", bound=StrEnum)

# The user:password@ of a URL. A password may hold a slash, as the keys of AWS do. In an http or
# https URL, a user with no password is matched too, since it may be a token.
LOGIN = (
    r"(?<=://)[^\s/:\[]*:(?!\d*(?:[/?#\s]|$))[^\s@]*@(?:[^\s/?]*@)?"
    r"|(?i:(?<=http://)|(?<=https://))[^\s/?#]*@"
)
# The start of a URL's query string. A question mark without `name=` after it may be a wildcard.
QUERY = r"\?[\w.-]+="


class SqltopnError(Exception):
    """A failure whose message is meant for the user."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


class UsageError(SqltopnError):
    """The request makes no sense, whatever the rows hold."""

    exit_status = 2


class InputError(SqltopnError):
    """A file cannot be read, or holds a bad row."""


class BadValueError(InputError):
    """A column cannot be read as the type that it is needed in."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


class OutputError(SqltopnError):
    """A result cannot be written."""


class QueryError(SqltopnError):
    """DuckDB refused or failed a query."""


class JobError(SqltopnError):
    """A map-reduce job, or the cluster under it, failed."""


class Cancelled(SqltopnError):
    """The work was told to stop."""

    exit_status = 130


def without_credentials(text: str) -> str:
    """Return the text without the passwords, tokens and query strings of its URLs."""
    return re.sub(rf"(://[^\s?]*){QUERY}[^\s'\"]*", r"\1", re.sub(LOGIN, "", text))


def shell_word(word: str) -> str:
    """Quote a word for a command line, as people would.

    Only the $'...' of bash and zsh can show what is invisible.
    """
    if not word.isprintable():
        visible = (
            chr(b) if 32 <= b < 127 and chr(b) not in "'\\" else f"\\x{b:02x}"
            for b in os.fsencode(word)
        )
        return f"$'{''.join(visible)}'"
    if "'" in word and set(word).isdisjoint('"$`\\!'):
        return f'"{word}"'
    if word.startswith("="):  # To zsh, that is the path of a program.
        return "'" + word.replace("'", "'\\''") + "'"
    return word if word.isalnum() else shlex.quote(word)


def missing_extra(need: str, package: str, extra: str) -> str:
    """Word the message that an optional package is missing, with how to install it."""
    return (
        f"{need} needs {package}, which comes with the extra `{extra}`.\n"
        f"In the sqltopn folder, install it again as you did before: pip install '.[{extra}]', "
        f"pipx install --force '.[{extra}]' or uv tool install --force '.[{extra}]'."
    )


def one_of(choices: type[Choice], name: str) -> Choice:
    """Return the member of an enum that has this value, or raise a UsageError that lists them."""
    if name not in list(choices):
        raise UsageError(f"{name!r} is not one of {', '.join(choices)}")
    return choices(name)
