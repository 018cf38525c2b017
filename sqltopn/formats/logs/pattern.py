"""Any text, with the named groups of --pattern as its columns.

Only DuckDB runs the pattern. It uses RE2, which takes linear time whatever it is given.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from sqltopn.errors import UsageError
from sqltopn.formats.logs.base import LogField, LogFormat
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal

# The tokens of a pattern that are rewritten, and those in which their characters mean nothing.
_TOKEN = re.compile(
    r"""(?sx)
      \\Q .*? (?: \\E | \Z )                                    # quoted text
    | (?P<set> \\. | \[ \^?+ \]?+ (?: \[:\^?[a-z]+:\] | \\. | [^\]] )*+ \]? )   # \w or [a-z]
    | (?P<group> \( (?: \?P?<(?P<name>\w+)> | (?!\?) ) )        # the start of a group that captures
    """
)
# RE2's own \w and \W know only ASCII. These are the insides of classes that know all scripts.
_UNICODE_CLASSES = {
    r"\w": r"\pL\pM\pN\p{Pc}",
    r"\W": r"\pC\pS\pZ\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
}


@dataclass(frozen=True)
class PatternLog(LogFormat):
    """Text whose rows are the lines that a pattern matches."""

    name = "text with --pattern"
    decimal_mark = ""

    pattern: str

    @classmethod
    def checked(cls, engine: Engine, pattern: str) -> Self:
        """Make the format, or raise a usage error if the pattern cannot give columns."""
        log_format = cls(pattern)
        names = [name.lower() for name in log_format._names]
        try:
            # The first is nearest to what the user wrote, which an error may quote.
            for is_ascii in (True, False):
                rewritten = log_format._rewritten(log_format._names, is_ascii)
                engine.row(f"SELECT regexp_matches('', {rewritten})")
        except duckdb.InvalidInputException as error:
            raise UsageError(
                f"--pattern: {str(error).partition(': ')[2]}\n"
                "It takes the syntax of RE2, which has no lookaround and no backreferences."
            ) from None
        if not names:
            raise UsageError(
                r"--pattern needs a named group for each column, as in 'took (?P<ms>\d+)'"
            )
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"--pattern has two groups that are called {twice}")
        return log_format

    @property
    def _names(self) -> list[str]:
        return [token["name"] for token in _TOKEN.finditer(self.pattern) if token["name"]]

    def _rewritten(self, names: Collection[str], is_ascii: bool) -> str:
        """Quote the pattern, with only the named groups capturing, since each slows a match."""

        def rewrite(token: re.Match[str]) -> str:
            if token["group"]:
                return "(" if token["name"] in names else "(?:"
            return _for_all_scripts(token[0]) if token["set"] and not is_ascii else token[0]

        return literal(_TOKEN.sub(rewrite, self.pattern))

    def _call(self, function: str, *names: str) -> str:
        """Fill the pattern into a call. Lines of ASCII get RE2's own classes, which are faster."""
        for_ascii = function.format(self._rewritten(names, is_ascii=True))
        for_any = function.format(self._rewritten(names, is_ascii=False))
        if for_ascii == for_any:
            return for_any
        return f"if(strlen(text) = length(text), {for_ascii}, {for_any})"

    @property
    def fits(self) -> str:
        return self._call("regexp_matches(text, {})")

    @property
    def is_ignored(self) -> str:
        return "true"

    @property
    def fields(self) -> list[LogField]:
        return [
            LogField(name, self._call("regexp_extract(text, {}, 1)", name), _null_if_empty)
            for name in self._names
        ]


def _null_if_empty(cell: str) -> str:
    return f"nullif({cell}, '')"


def _for_all_scripts(characters: str) -> str:
    r"""Rewrite \w and \W in an escape or a class, so that they tell the letters of any script."""
    if characters in _UNICODE_CLASSES:
        return f"[{_UNICODE_CLASSES[characters]}]"
    return re.sub(r"\\.", lambda escape: _UNICODE_CLASSES.get(escape[0], escape[0]), characters)
