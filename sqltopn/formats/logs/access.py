"""The common and combined access logs of Apache and nginx.

    [HOST] CLIENT - USER [TIME] "REQUEST" STATUS BYTES ["REFERRER" "AGENT"] [MORE]

Servers escape every quote in a field, so the first `] "` of a line is the end of its time.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqltopn.formats.logs.shape import IS_BLANK, LogField, Shape
from sqltopn.runtime.sql import case, literal
from sqltopn.values.stored import Storage

_CHARACTER = r'(?:[^"\\]|\\.)'
_QUOTED = f'"{_CHARACTER}*"'
_WORD = r'[^\s\x00",]+'
# Behind a proxy, the client may be logged as the list in X-Forwarded-For.
_CLIENT = f"{_WORD}(?:, ?{_WORD})*"
# It may have spaces, but not after the lone dash that stands for no user.
_USER = rf'(?:-|""|(?:[^-"\\]|\\.|-[^ "]){_CHARACTER}*)'
_HOST = rf'^({_WORD}) [^-\s"][^\s"]*(?:, {_WORD})* - .'
_WHO = f"(?:(?:{_WORD} )?{_CLIENT} - {_USER}|{_CLIENT} {_WORD} {_WORD})"
_TIME = r"\[\d\d/\w\w\w/\d{4}:\d\d:\d\d:\d\d [-+]\d{4}\]"
_OUTCOME = r"(?:\d\d\d|-) (?:\d{1,18}|-)"
_LINE = f'{_WHO} {_TIME} {_QUOTED} {_OUTCOME}(?: ".*" ".*"(?: .*)?| [^"].*| ?)'
# A table may have such lines in its last column.
_HEADER = r"[\w ]+(?:[,;\t|][\w ]+)+"
_TWO_LINES = f'{_TIME} ".*{_TIME} "'

# These start inside the request's quotes.
_PROTOCOL = "[A-Z]+/[0-9.]+"
_REQUEST = f'^[A-Za-z][-_A-Za-z]* +(?:/|{_CHARACTER}+ {_PROTOCOL}")'
_END_OF_TARGET = f'(?: +{_PROTOCOL})?"'
_PAST_BYTES = f'^{_CHARACTER}*" [^ ]+ [^ ]+'
_PAST_AGENT = f"{_PAST_BYTES} {_QUOTED} {_QUOTED}"
_FORWARDED = '"(-|unknown[^"]*|[0-9.]{7}[^"]*|[0-9a-fA-F]*:[0-9a-fA-F]*:[^"]*)"'

_TIME_END = """strpos(text, '] "')"""
_BEFORE_TIME, _AFTER_TIME = f"left(text, {_TIME_END} - 29)", f"substr(text, {_TIME_END} + 3)"
_TEXT, _WHOLE_NUMBER = Storage.of_type("VARCHAR"), Storage.of_type("BIGINT")


@dataclass(frozen=True)
class AccessLog(Shape):
    """Its first lines show which more columns it has. Each line is judged on its own."""

    name = "access log"

    has_host: bool
    has_agent: bool
    has_forwarded: bool
    has_more: bool

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self | None:
        """None unless the first of the lines, or half of them, start like those of such a log."""
        starts = [re.match(f'({_WHO}) {_TIME} "', line[:2000]) for line in lines]
        found = [start for start in starts if start]
        is_cut_first = 2 * len(found) >= len(lines) and not re.fullmatch(
            _HEADER, "".join(lines[:1])
        )
        if not found or not (starts[0] or is_cut_first):
            return None
        rests = [start.string[start.end() :] for start in found]

        def some_have(pattern: str) -> bool:
            return any(re.match(pattern, rest) for rest in rests)

        has_forwarded = some_have(f"{_PAST_AGENT} {_FORWARDED}")
        third = f" {_QUOTED}" * has_forwarded
        return cls(
            has_host=any(re.match(_HOST, start[1]) for start in found),
            has_agent=some_have(f'{_PAST_BYTES} "'),
            has_forwarded=has_forwarded,
            has_more=some_have(f'{_PAST_BYTES} [^ "]|{_PAST_AGENT}{third} [^ ]'),
        )

    def prepared(self, lines: str) -> str:
        """For a usual line, one match checks its start and finds its path. That halves the time."""
        host = f"{_WORD} " * self.has_host
        start = (
            rf'^{host}{_WORD} - (?:-|\w{_WORD}) {_TIME} "[A-Z]+ (/[^ ?"\\]*)(?:\?[^ "\\]*)? '
            rf'HTTP/\d\.\d" {_OUTCOME}' + (' "[^ ]' if self.has_agent else "$")
        )
        return f"SELECT *, {_found('text', start)} AS usual_path FROM (\n{lines}\n)"

    @property
    def fits(self) -> str:
        is_usual = "usual_path <> ''"
        if self.has_agent:
            is_usual += """ AND text LIKE '%" "%"' AND text NOT LIKE '%] "%] "%'"""
        is_one_line = f"NOT regexp_matches(text, {literal(_TWO_LINES)})"
        is_whole = f"regexp_full_match(text, {literal(_LINE)})"
        return case({is_usual: "true"}, f"{is_whole} AND {is_one_line}")

    @property
    def is_ignored(self) -> str:
        return IS_BLANK

    @property
    def fields(self) -> list[LogField]:
        without_host = f"regexp_replace({{0}}, {literal(f'^{_WORD} ')}, '')"
        who = f"if(regexp_matches({{0}}, {literal(_HOST)}), {without_host}, {{0}})"
        path = _of_request(rf"^[^ ]+ +({_CHARACTER}*?)(?:\?|{_END_OF_TARGET})")
        query = rf'^(?:[^?"\\]|\\.)*\?({_CHARACTER}*?){_END_OF_TARGET}'
        named = f" {_QUOTED}" * (2 + self.has_forwarded)

        def of_start(name: str, text: str, pattern: str) -> LogField:
            return _text(name, _BEFORE_TIME, _found(text, pattern))

        def number(name: str, pattern: str) -> LogField:
            digits = _found(_AFTER_TIME, f'^{_CHARACTER}*" {pattern}')
            return LogField(name, f"TRY_CAST({digits} AS BIGINT)", storage=_WHOLE_NUMBER)

        def of_end(name: str, pattern: str) -> LogField:
            return _text(name, _found(_AFTER_TIME, pattern))

        return [
            of_start("client", who, f"^({_CLIENT})"),
            of_start("user", who, f'^{_CLIENT} [^ ]+ (?:""|(.*))'),
            LogField("time", f"substr(text, {_TIME_END} - 26, 26)"),
            _text("method", _of_request("^([^ ]+)")),
            _text("path", f"if(usual_path <> '', usual_path, {path})"),
            _text("query", _of_request(query)),
            _text("protocol", _of_request(f'^{_CHARACTER}* ({_PROTOCOL})"')),
            number("status", r"(\d+)"),
            number("bytes", r"[^ ]+ (\d+)"),
            of_end("referrer", f'{_PAST_BYTES} "({_CHARACTER}*)"'),
            of_end("agent", f'{_PAST_BYTES} {_QUOTED} "({_CHARACTER}*)"'),
            *[of_start("host", "{0}", _HOST)] * self.has_host,
            *[of_end("forwarded_for", f'{_PAST_AGENT} "({_CHARACTER}*)"')] * self.has_forwarded,
            *[of_end("extra", f"{_PAST_BYTES}(?:{named})?(?: (.*))?")] * self.has_more,
        ]


def _found(text: str, pattern: str) -> str:
    return f"regexp_extract({text}, {literal(pattern)}, 1)"


def _of_request(pattern: str) -> str:
    """A scanner's bytes, or the dash of a client that sent nothing, have no such part."""
    is_request = f"regexp_matches({_AFTER_TIME}, {literal(_REQUEST)})"
    return case({is_request: _found(_AFTER_TIME, pattern)})


def _text(name: str, sql: str, last_step: str = "{0}") -> LogField:
    """Apache escapes with a backslash and nginx by a code. Other codes, for odd bytes, stay."""
    for escaped, plain in ((r"\\", r"\x5C"), (r"\"", '"'), (r"\x22", '"'), (r"\x5C", "\\")):
        last_step = f"replace({last_step}, {literal(escaped)}, {literal(plain)})"
    return LogField(name, sql, f"nullif(nullif({last_step}, '-'), '')", _TEXT)
