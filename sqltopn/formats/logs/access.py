"""The common and combined access logs of Apache and nginx.

    [PREFIX] CLIENT - USER [TIME] "REQUEST" STATUS BYTES [MORE] ["REFERRER" "AGENT"] [MORE]

The PREFIX is a virtual host, or the list of addresses in X-Forwarded-For. Such a list may also
stand in place of the CLIENT, or in quotes after the AGENT.

Servers escape every quote inside a field. Once those are all spelled as nginx spells them, by a
code, a line can be split at its quotes. That is several times as fast as a pattern for each field.
The SQL here shares these columns, which `AccessLog.prepared` adds:

    line        the text, without quotes inside its fields
    usual_path  the path if the line starts as most do, and else ''
    pieces      the line, split at its quotes: 1 ends with the time, 2 is the request, 3 has the
                status and bytes, and 4, 6, 8... are the other quoted fields
    first_word  the first word of the line, after any host
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sqltopn.formats.faults import Damage, Fault
from sqltopn.formats.logs.base import JOINED_VALUES, TEXT, LogField, LogFormat
from sqltopn.runtime.sql import case, literal
from sqltopn.values.stored import Storage

_QUOTED = '"[^"]*"'
_WORD = r'[^\s\x00",]+'
_LIST = f"{_WORD}(?:, ?{_WORD})*"
# A name may have spaces, but not after the lone dash that stands for no user. Apache writes an
# empty name as "", and nginx with escape=json writes nothing for it.
_USER = '(?:-|""|(?:[^-"]|-[^ "])[^"]*)?'
_TIME = r"\[\d\d/\w\w\w/\d{4}:\d\d:\d\d:\d\d [-+]\d{4}\]"
_STATUS_AND_BYTES = r"(?:\d\d\d|-) (?:\d{1,18}|-)"
_PROTOCOL = "[A-Z]+/[0-9.]+"

# What X-Forwarded-For starts with: an address, or a word for the lack of one.
_NO_ADDRESS = "(?:-|unknown)"
_ADDRESS = rf"(?:{_NO_ADDRESS}|\d+\.\d+\.\d+\.\d+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)"
# Anything that is surely no address: it has another letter, or a port after four numbers.
_HOST = r"(?:[^ ,]*[g-zG-Z_][^ ,]*|[0-9a-fA-F.]+:\d+)"


class _Prefix(NamedTuple):
    """What a log has before the client, as two patterns.

    A line whose prefix does not match `allowed` shows that the log was misjudged, and is a bad row.
    `usual` matches the commonest prefixes with their space, in a way that is quick for RE2.
    """

    allowed: str
    usual: str


_NO_PREFIX = _Prefix(f"(?:{_LIST})?", "")
_VIRTUAL_HOST = _Prefix(_WORD, f"{_WORD} ")
_FORWARDED_FOR = _Prefix(
    f"(?:{_ADDRESS}|[-0-9.]+|{_WORD}, ?{_LIST})?", f"(?:[-0-9.]+(?:, ?{_WORD})*)? "
)

_IS_USUAL = "usual_path <> ''"
_REQUEST = "pieces[2]"


def _start_pattern(prefix: _Prefix) -> str:
    """Give a pattern for a line up to its request. Without a prefix, there may be an identity."""
    return f"(?:(?:{prefix.allowed} )?(?:{_LIST})? - {_USER}|{_LIST} {_WORD} {_WORD}) {_TIME} "


@dataclass(frozen=True)
class AccessLog(LogFormat):
    """An access log, with those of the optional fields that its first lines have."""

    name = "access log"
    fault = Fault(
        Damage.ROW,
        "the line does not fit the access log",
        "For a log of another format, see --pattern.",
    )

    prefix: _Prefix
    has_agent: bool
    # How many quoted fields stand between the bytes and the referrer.
    before_referrer: int
    ends_with_forwarded: bool
    # The most words that MORE has in a line, at both of its places together.
    extra_words: int

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self | None:
        """Tell the format from a file's first lines, or give None if they are of no access log."""
        entries = _entries_among(lines)
        if not entries:
            return None
        # What follows the bytes in each line, and the quoted fields in that.
        tails = [re.sub(r'.*?\] "[^"]*"? ?[^ ]* ?[^ ]*', "", line, count=1) for line in entries]
        quoted = [re.findall(' "([^"]*)"', tail) for tail in tails]
        before_referrer = max(range(4), key=lambda at: _count_referrers(quoted, at))
        after_agent = [own[before_referrer + 2] for own in quoted if own[before_referrer + 2 :]]
        has_forwarded = any(re.match(f"$|{_ADDRESS}(?:$|[,:])", field) for field in after_agent)
        named = _named_fields_pattern(before_referrer, has_forwarded)
        return cls(
            prefix=_prefix_of(entries),
            has_agent=any(re.search(named, tail) for tail in tails),
            before_referrer=before_referrer,
            ends_with_forwarded=has_forwarded,
            extra_words=max(len(re.sub(named, r"\1", tail, count=1).split()) for tail in tails),
        )

    def prepared(self, lines: str) -> str:
        """Add the shared columns. DuckDB computes only those that a query needs."""
        # Apache escapes with a backslash, and nginx by a code.
        recoded = r"""replace(replace(text, '\\', '\x5C'), '\"', '\x22')"""
        lines = f"SELECT *, if(contains(text, '\\'), {recoded}, text) AS line FROM (\n{lines}\n)"
        usual_path = _captured("line", self._usual_start)
        lines = f"SELECT *, {usual_path} AS usual_path FROM (\n{lines}\n)"
        without_empty_user = r"""regexp_replace(line, '^([^"]*) "" \[', '\1 - [')"""
        pieces = f"""string_split(if({_IS_USUAL}, line, {without_empty_user}), '"')"""
        without_host = "line[strpos(line, ' ') + 1:]" if self.prefix == _VIRTUAL_HOST else "line"
        columns = f"{pieces} AS pieces, {_first_word(without_host)} AS first_word"
        return f"SELECT *, {columns} FROM (\n{lines}\n)"

    @property
    def _usual_start(self) -> str:
        """A pattern that both checks the start of a usual line and captures its path.

        The next character always decides how it goes on, which lets RE2 use its fastest engine.
        """
        request = r'"[A-Z]+ ([^ ?"]+)(?:\?[^ "]*)? HTTP/\d\.\d"'
        # The identity from identd is nearly always a dash. After a prefix, it has to be.
        identity = "-" if self.prefix.usual else rf"(?:-|\w{_WORD})"
        who = rf"{self.prefix.usual}{_LIST} {identity} (?:-|\w{_WORD})?"
        end = " [^ ]" if self.has_agent else '(?: [^" ]+)*$'
        return f"^{who} {_TIME} {request} {_STATUS_AND_BYTES}{end}"

    @property
    def fits(self) -> str:
        """SQL for whether the line is a row. Only an unusual one is matched to its end."""
        is_usual = _IS_USUAL
        if self.has_agent:
            # The agent is not cut short, and no second line has run into this one.
            is_whole = """(line LIKE '%" "%"' OR line LIKE '%" "%" %')"""
            is_usual += f""" AND {is_whole} AND line NOT LIKE '%] "%] "%'"""
        # Quotes in MORE would pass for a referrer without its agent, in a log that has those.
        more = ' [^"]*' if self.has_agent else ' [^"].*| '
        end = f'(?:(?: [^"]+)? ".*" ".*"(?: .*)?|{more})?'
        whole = f"{_start_pattern(self.prefix)}{_QUOTED} {_STATUS_AND_BYTES}{end}"
        two_lines = f'{_TIME} ".*{_TIME} "'
        is_one_line = f"NOT regexp_matches(line, {literal(two_lines)})"
        return case(
            {is_usual: "true"}, f"regexp_full_match(line, {literal(whole)}) AND {is_one_line}"
        )

    @property
    def fields(self) -> list[LogField]:
        """The columns that all access logs have, and then the optional ones of this log."""
        # The time has a fixed width of 26 characters.
        time_end = """strpos(line, '] "')"""
        who = f"left(line, {time_end} - 29)"
        user = _captured(who, f'^(?:.*? - |.* )(?:""|({_USER}))$')
        status, size = (f"TRY_CAST(split_part(pieces[3], ' ', {at}) AS BIGINT)" for at in (2, 3))
        fields = [
            _text_field("client", self._client(who)),
            _text_field("user", f"""if(contains(pieces[1], ' - - ['), NULL, {user})"""),
            LogField("time", f"substr(line, {time_end} - 26, 26)"),
            *_request_fields(),
            LogField("status", status, storage=Storage.of_type("BIGINT")),
            # Apache writes a dash for a response of no bytes.
            LogField("bytes", f"coalesce({size}, 0)", storage=Storage.of_type("BIGINT")),
            _text_field("referrer", self._quoted_field(0)),
            _text_field("agent", self._quoted_field(1)),
        ]
        if self.prefix == _VIRTUAL_HOST:
            host = _captured(who, f"^({_WORD}) {_LIST} - {_USER}$")
            fields.append(_text_field("host", case({_IS_USUAL: _first_word("line")}, host)))
        if self.ends_with_forwarded:
            fields.append(_text_field("forwarded_for", self._quoted_field(2)))
        if self.extra_words:
            fields.append(self._extra_field())
        return fields

    def _client(self, who: str) -> str:
        """Give SQL for the first address in `who`, the text before the time."""
        host = _WORD if self.prefix == _VIRTUAL_HOST else _HOST
        skipped = f"^(?:{host} | )?(?:{_NO_ADDRESS}(?:, ?| ))*"
        pattern = f"{skipped}({_LIST}(?: {_LIST})? - {_USER})$"
        addresses = rf"regexp_replace({who}, {literal(pattern)}, '\1')"
        # Comparing is far cheaper than matching. A dash sorts before the digits.
        is_alone = "first_word BETWEEN '0' AND ':' AND NOT contains(first_word, ',')"
        first = f"split_part(split_part({addresses}, ' ', 1), ',', 1)"
        return f"if({_IS_USUAL} AND {is_alone}, first_word, {first})"

    def _quoted_field(self, offset: int) -> str:
        """Give SQL for the referrer, or for the quoted field that is so many after it."""
        referrer = 4 + 2 * self.before_referrer
        # A quote after anything but a space is part of MORE, as in time="0.1".
        is_there = f"ends_with(pieces[3], ' ') AND pieces[{referrer + 1}] = ' '"
        if offset > 1:
            is_there += f" AND pieces[{referrer + 2 * offset - 1}] = ' '"
        return f"if({is_there}, pieces[{referrer + 2 * offset}], NULL)"

    def _extra_field(self) -> LogField:
        """Give the field for all that follows the bytes and has no column of its own."""
        after_bytes = r"""regexp_replace(line, '^.*?\] "[^"]*" [^ ]+ [^ ]+', '')"""
        named = _named_fields_pattern(self.before_referrer, self.ends_with_forwarded)
        # RE2 is much faster if it need not capture.
        kept = r"\1" if self.before_referrer else ""
        extra = f"trim(regexp_replace({after_bytes}, {literal(named)}, '{kept}'))"
        if self.extra_words > 1:
            return LogField("extra", extra, _unescaped, JOINED_VALUES)
        # A single value can be summed. If a later line has two numbers after all, a second
        # space keeps them from being read as one with grouped thousands.
        apart = rf"regexp_replace({extra}, '^(\d+) (\d)', '\1  \2')"
        return LogField("extra", apart, _unescaped, TEXT)


def _entries_among(lines: Sequence[str]) -> list[str]:
    """Pick the lines that start as an access log's do, if they show that the file is one.

    They lose their escaped quotes and backslashes, so that all other quotes delimit fields.
    """
    start = re.compile(_start_pattern(_NO_PREFIX) + '"')
    unescaped = [re.sub(r'\\[\\"]', "_", line) for line in lines]
    entries = [line for line in unescaped if start.match(line[:2000])]
    if not entries or entries[0] == unescaped[0]:
        return entries
    # The first line may be cut short. But a table with such lines in a column has a header there.
    has_header = re.fullmatch(r"[\w ]+(?:[,;\t|][\w ]+)+", lines[0])
    return entries if 2 * len(entries) >= len(lines) and not has_header else []


def _prefix_of(entries: Sequence[str]) -> _Prefix:
    """Tell a virtual host from a forwarded-for list, by the words before the clients."""
    matches = (re.match(f"({_LIST}) {_LIST} - {_USER} {_TIME}", line) for line in entries)
    prefixes = [found[1] for found in matches if found]
    # nginx logs an address as the host if a client asked for that, so one name is enough.
    has_name = any(not re.fullmatch(_ADDRESS, prefix) for prefix in prefixes)
    if has_name and not any("," in prefix for prefix in prefixes):
        return _VIRTUAL_HOST
    return _FORWARDED_FOR if prefixes else _NO_PREFIX


def _count_referrers(quoted_fields: Sequence[Sequence[str]], position: int) -> int:
    """Count the lines that have a URL or nothing at this position, and then a product/version."""
    return sum(
        bool(re.match(r"-?$|[\w-]+://", referrer) and re.match(r"[A-Za-z][\w .-]*/\d", agent))
        for referrer, agent in (
            own[position : position + 2] for own in quoted_fields if own[position + 1 :]
        )
    )


def _named_fields_pattern(before_referrer: int, has_forwarded: bool) -> str:
    """Give a pattern for the quoted fields that have columns. It captures any before them."""
    pattern = f"((?: {_QUOTED}){{{before_referrer}}}) {_QUOTED} {_QUOTED}"
    return f"{pattern}(?: {_QUOTED})?" if has_forwarded else pattern


def _request_fields() -> list[LogField]:
    """Give the parts of the request, as in GET /path?query HTTP/1.1."""

    def part(request: str, usual: str, pattern: str) -> str:
        # A scanner's bytes, or the dash of a client that sent nothing, have no parts.
        well_formed = f"^[A-Za-z][-_A-Za-z]* +(?:/|.+ {_PROTOCOL}$)"
        is_request = f"regexp_matches({request}, {literal(well_formed)})"
        return case({_IS_USUAL: usual, is_request: _captured(request, pattern)})

    end_of_target = f"(?: +{_PROTOCOL})?$"
    # Without `pieces`, a question about paths alone need not split the usual lines.
    own_request = _captured("line", r'^.*?\] "([^"]*)')
    query = f"{_REQUEST}[strpos({_REQUEST}, '?') + 1:-10]"  # Up to the " HTTP/1.1".
    parts = {
        "method": part(_REQUEST, _first_word(_REQUEST), "^([^ ]+)"),
        "path": part(own_request, "usual_path", rf"^[^ ]+ +(.*?)(?:\?|{end_of_target})"),
        "query": part(
            _REQUEST,
            f"if(contains({_REQUEST}, '?'), {query}, NULL)",
            rf"^[^?]*\?(.*?){end_of_target}",
        ),
        "protocol": part(_REQUEST, f"{_REQUEST}[-8:]", f" ({_PROTOCOL})$"),
    }
    return [_text_field(name, sql) for name, sql in parts.items()]


def _first_word(text: str) -> str:
    """Give SQL for the text before its first space. DuckDB's split_part would split all of it."""
    return f"left({text}, strpos({text}, ' ') - 1)"


def _captured(text: str, pattern: str) -> str:
    """Give SQL for the pattern's first group, which is '' if it does not match."""
    return f"regexp_extract({text}, {literal(pattern)}, 1)"


def _text_field(name: str, sql: str) -> LogField:
    return LogField(name, sql, _unescaped, TEXT)


def _unescaped(cell: str) -> str:
    """Give SQL for a field's own text, or NULL for a dash. Codes for other bytes stay."""
    plain = rf"""replace(replace({cell}, '\x22', '"'), '\x5C', '\')"""
    return case({f"{cell} IN ('-', '')": "NULL", f"contains({cell}, '\\')": plain}, cell)
