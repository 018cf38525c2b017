"""Any text, with the named groups of --pattern as its columns.

Only DuckDB runs the pattern. It uses RE2, which takes linear time whatever it is given.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from sqltopn.errors import UsageError
from sqltopn.formats.faults import Damage, Fault
from sqltopn.formats.logs.base import LogField, LogFormat
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal, literals

# The tokens of a pattern that are rewritten, and those in which their characters mean nothing.
_TOKEN = re.compile(
    r"""(?sx)
      \\Q .*? (?: \\E | \Z )                                    # quoted text
    | (?P<set> \\. | \[ \^?+ \]?+ (?: \[:\^?[a-z]+:\] | \\. | [^\]] )*+ \]? )   # \w or [a-z]
    | (?P<group> \( (?: \?P?<(?P<name>\w+)> | (?!\?) ) )        # the start of a group that captures
    """
)
# RE2's fastest engine captures no more. A query runs only the matches whose groups it reads.
_GROUPS_AT_ONCE = 4
_IS_ASCII = "strlen(text) = length(text)"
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
    fault = Fault(
        Damage.ROW,
        r"\b in --pattern knows only ASCII letters, and would misread this line",
        advice=r"Drop a \b that has a space or a sign beside it in the pattern. "
        r"For any other, write (?:^|\W) before a word, and (?:\W|$) after one.",
    )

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

    def _call(self, function: str, names: Collection[str] = ()) -> str:
        """Fill the pattern into a call. Lines of ASCII get RE2's own classes, which are faster."""
        arguments = f", {literals(names)}" if names else ""
        for_ascii, for_any = (
            f"{function}(text, {self._rewritten(names, is_ascii)}{arguments})"
            for is_ascii in (True, False)
        )
        return for_any if for_ascii == for_any else f"if({_IS_ASCII}, {for_ascii}, {for_any})"

    def prepared(self, lines: str) -> str:
        """Add a struct for every few groups, which one match captures together."""
        columns = ["*"]
        for start in range(0, len(self._names), _GROUPS_AT_ONCE):
            names = self._names[start : start + _GROUPS_AT_ONCE]
            match = self._call("regexp_extract", names)
            columns.append(f"{match} AS groups_{start // _GROUPS_AT_ONCE}")
        return f"SELECT {', '.join(columns)} FROM (\n{lines}\n)"

    @property
    def fits(self) -> str:
        return f"({self._call('regexp_matches')} AND {self.is_ignored})"

    @property
    def is_ignored(self) -> str:
        r"""SQL for whether the pattern's verdict on a line can be trusted.

        RE2's \b takes é for the end of a word, and cannot be rewritten without lookaround. It has
        done no harm if the groups are the same once all such letters are replaced with a z.
        """
        if not any(token[0] in (r"\b", r"\B") for token in _TOKEN.finditer(self.pattern)):
            return "true"
        pattern, names = self._rewritten(self._names, is_ascii=False), literals(self._names)
        found = f"regexp_extract(text, {pattern}, {names})"
        meant = f"regexp_extract({_with_z('text')}, {_with_z(pattern)}, {names})"
        return f"if({_IS_ASCII}, true, {_with_z(found)} = {_with_z(meant)})"

    @property
    def fields(self) -> list[LogField]:
        return [
            LogField(name, f"nullif(groups_{at // _GROUPS_AT_ONCE}[{literal(name)}], '')")
            for at, name in enumerate(self._names)
        ]


def _with_z(value: str) -> str:
    """Give SQL for a value's text, with a z for each word character that is not ASCII."""
    others = r"\x00-\x7f" + _UNICODE_CLASSES[r"\W"]
    return f"regexp_replace({value}::VARCHAR, '[^{others}]', 'z', 'g')"


def _for_all_scripts(characters: str) -> str:
    r"""Rewrite \w and \W in an escape or a class, so that they tell the letters of any script."""
    if characters in _UNICODE_CLASSES:
        return f"[{_UNICODE_CLASSES[characters]}]"
    return re.sub(r"\\.", lambda escape: _UNICODE_CLASSES.get(escape[0], escape[0]), characters)
