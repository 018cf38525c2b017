"""Any text, with the named groups of --pattern as its columns.

Only DuckDB runs the pattern. It uses RE2, which takes linear time whatever it is given.
"""

import re
from dataclasses import dataclass
from typing import Self

from sqltopn.errors import UsageError
from sqltopn.formats.logs.shape import LogField, Shape
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal

# In a pattern: quoted text, an escape, a class, or what starts a group that captures.
_PIECE = re.compile(
    r"(?s)\\Q.*?(?:\\E|\Z)|\\.|\[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]?"
    r"|(?P<group>\((?:\?P?<(?P<name>\w+)>|(?!\?)))"
)


@dataclass(frozen=True)
class Pattern(Shape):
    name = "text with --pattern"

    pattern: str

    @classmethod
    def checked(cls, engine: Engine, pattern: str) -> Self:
        shape = cls(pattern)
        names = [name.lower() for name in shape._names]
        try:
            engine.row(f"SELECT regexp_matches('', {shape._capturing(*shape._names)})")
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
        return shape

    @property
    def _names(self) -> list[str]:
        return [piece["name"] for piece in _PIECE.finditer(self.pattern) if piece["name"]]

    def _capturing(self, *names: str) -> str:
        """SQL for the pattern with only these groups, since each one slows a match."""

        def changed(piece: re.Match[str]) -> str:
            return ("(" if piece["name"] in names else "(?:") if piece["group"] else piece[0]

        return literal(_PIECE.sub(changed, self.pattern))

    @property
    def fits(self) -> str:
        return f"regexp_matches(text, {self._capturing()})"

    @property
    def is_ignored(self) -> str:
        return "true"

    @property
    def fields(self) -> list[LogField]:
        return [
            LogField(name, f"nullif(regexp_extract(text, {self._capturing(name)}, 1), '')")
            for name in self._names
        ]
