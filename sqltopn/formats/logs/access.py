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
from typing import Self

from sqltopn.formats.logs.base import JOINED_VALUES, TEXT, LogField, LogFormat
from sqltopn.runtime.sql import case, literal
from sqltopn.values.stored import Storage

# Apache escapes with a backslash, and nginx by a code. Backslashes must be recoded first.
_CODES = {"\\": r"\x5C", '"': r"\x22"}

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
_ANY_PREFIX = f"(?:{_LIST})?"

_IS_USUAL = "usual_path <> ''"
_REQUEST = "pieces[2]"
_WHOLE_NUMBER = Storage.of_type("BIGINT")


def _start_pattern(prefix: str) -> str:
    """Give a pattern for a line up to its request. Without a prefix, there may be an identity."""
    return f"(?:(?:{prefix} )?(?:{_LIST})? - {_USER}|{_LIST} {_WORD} {_WORD}) {_TIME} "


@dataclass(frozen=True)
class AccessLog(LogFormat):
    """An access log, with those of the optional fields that its first lines have."""

    name = "access log"

    # What the PREFIX is. A line is a bad row if it shows that this was judged wrongly.
    has_host: bool
    starts_with_forwarded: bool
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
        prefixed = (re.match(f"({_LIST}) {_LIST} - {_USER} {_TIME}", line) for line in entries)
        prefixes = [found[1] for found in prefixed if found]
        # nginx logs an address as the host if a client asked for that, so one name is enough.
        has_name = any(not re.fullmatch(_ADDRESS, prefix) for prefix in prefixes)
        has_host = has_name and not any("," in prefix for prefix in prefixes)

        tails = [re.sub(r'.*?\] "[^"]*"? ?[^ ]* ?[^ ]*', "", line, count=1) for line in entries]
        quoted = [re.findall(' "([^"]*)"', tail) for tail in tails]
        before_referrer = max(range(4), key=lambda at: _count_referrers(quoted, at))
        after_agent = [own[before_referrer + 2] for own in quoted if own[before_referrer + 2 :]]
        has_forwarded = any(re.match(f"$|{_ADDRESS}(?:$|[,:])", field) for field in after_agent)
        named = _named_fields_pattern(before_referrer, has_forwarded)
        return cls(
            has_host=has_host,
            starts_with_forwarded=bool(prefixes) and not has_host,
            has_agent=any(re.search(named, tail) for tail in tails),
            before_referrer=before_referrer,
            ends_with_forwarded=has_forwarded,
            extra_words=max(len(re.sub(named, r"\1", tail, count=1).split()) for tail in tails),
        )

    def prepared(self, lines: str) -> str:
        """Add the shared columns. DuckDB computes only those that a query needs."""
        recoded = "text"
        for character, code in _CODES.items():
            escaped = "\\" + character
            recoded = f"replace({recoded}, {literal(escaped)}, {literal(code)})"
        lines = f"SELECT *, if(contains(text, '\\'), {recoded}, text) AS line FROM (\n{lines}\n)"
        usual_path = _captured("line", self._usual_start)
        lines = f"SELECT *, {usual_path} AS usual_path FROM (\n{lines}\n)"
        without_empty_user = r"""regexp_replace(line, '^([^"]*) "" \[', '\1 - [')"""
        pieces = f"""string_split(if({_IS_USUAL}, line, {without_empty_user}), '"')"""
        first_word = _first_word("line[strpos(line, ' ') + 1:]" if self.has_host else "line")
        return f"SELECT *, {pieces} AS pieces, {first_word} AS first_word FROM (\n{lines}\n)"

    @property
    def _usual_start(self) -> str:
        """A pattern that both checks the start of a usual line and captures its path.

        The next character always decides how it goes on, which lets RE2 use its fastest engine.
        """
        prefix = ""
        if self.has_host:
            prefix = f"{_WORD} "
        elif self.starts_with_forwarded:
            prefix = f"(?:[-0-9.]+(?:, ?{_WORD})*)? "
        request = r'"[A-Z]+ ([^ ?"]+)(?:\?[^ "]*)? HTTP/\d\.\d"'
        # A field of identd's is rare, and after a prefix it would be ambiguous.
        identity = "-" if prefix else rf"(?:-|\w{_WORD})"
        who = rf"{prefix}{_LIST} {identity} (?:-|\w{_WORD})?"
        end = " [^ ]" if self.has_agent else '(?: [^" ]+)*$'
        return f"^{who} {_TIME} {request} {_STATUS_AND_BYTES}{end}"

    @property
    def fits(self) -> str:
        is_usual = _IS_USUAL
        if self.has_agent:
            # The agent is not cut short, and no second line has run into this one.
            is_whole = """(line LIKE '%" "%"' OR line LIKE '%" "%" %')"""
            is_usual += f""" AND {is_whole} AND line NOT LIKE '%] "%] "%'"""
        prefix = _ANY_PREFIX
        if self.has_host:
            prefix = _WORD
        elif self.starts_with_forwarded:
            prefix = f"(?:{_ADDRESS}|[-0-9.]+|{_WORD}, ?{_LIST})?"
        # Quotes in MORE would pass for a referrer without its agent, in a log that has those.
        more = ' [^"]*' if self.has_agent else ' [^"].*| '
        end = f'(?:(?: [^"]+)? ".*" ".*"(?: .*)?|{more})?'
        whole = f"{_start_pattern(prefix)}{_QUOTED} {_STATUS_AND_BYTES}{end}"
        two_lines = f'{_TIME} ".*{_TIME} "'
        is_one_line = f"NOT regexp_matches(line, {literal(two_lines)})"
        return case(
            {is_usual: "true"}, f"regexp_full_match(line, {literal(whole)}) AND {is_one_line}"
        )

    @property
    def fields(self) -> list[LogField]:
        # The time has a fixed width of 26 characters.
        time_end = """strpos(line, '] "')"""
        who = f"left(line, {time_end} - 29)"
        user = _captured(who, f'^(?:.*? - |.* )(?:""|({_USER}))$')
        fields = [
            _text_field("client", self._client(who)),
            _text_field("user", f"""if(contains(pieces[1], ' - - ['), NULL, {user})"""),
            LogField("time", f"substr(line, {time_end} - 26, 26)"),
            *_request_fields(),
            LogField("status", _number("split_part(pieces[3], ' ', 2)"), storage=_WHOLE_NUMBER),
            # Apache writes a dash for a response of no bytes.
            LogField(
                "bytes",
                f"""coalesce({_number("split_part(pieces[3], ' ', 3)")}, 0)""",
                storage=_WHOLE_NUMBER,
            ),
            _text_field("referrer", self._quoted_field(0)),
            _text_field("agent", self._quoted_field(1)),
        ]
        if self.has_host:
            host = _captured(who, f"^({_WORD}) {_LIST} - {_USER}$")
            usual_host = _first_word("line")
            fields.append(_text_field("host", f"if({_IS_USUAL}, {usual_host}, {host})"))
        if self.ends_with_forwarded:
            fields.append(_text_field("forwarded_for", self._quoted_field(2)))
        if self.extra_words:
            fields.append(self._extra_field())
        return fields

    def _client(self, who: str) -> str:
        """Give SQL for the first address in `who`, the text before the time."""
        host = _WORD if self.has_host else _HOST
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
    """Pick the lines that start as an access log's do, if they show that the file is one."""
    start = re.compile(_start_pattern(_ANY_PREFIX) + '"')
    recoded = [_with_codes(line[:20_000]) for line in lines]
    entries = [line for line in recoded if start.match(line[:2000])]
    if not entries or entries[0] == recoded[0]:
        return entries
    # The first line may be cut short. But a table with such lines in a column has a header there.
    has_header = re.fullmatch(r"[\w ]+(?:[,;\t|][\w ]+)+", lines[0])
    return entries if 2 * len(entries) >= len(lines) and not has_header else []


def _with_codes(line: str) -> str:
    """Spell Apache's escapes as nginx's."""
    for character, code in _CODES.items():
        line = line.replace("\\" + character, code)
    return line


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


def _number(digits: str) -> str:
    return f"TRY_CAST({digits} AS BIGINT)"


def _captured(text: str, pattern: str) -> str:
    """Give SQL for the pattern's first group, which is '' if it does not match."""
    return f"regexp_extract({text}, {literal(pattern)}, 1)"


def _text_field(name: str, sql: str) -> LogField:
    return LogField(name, sql, _unescaped, TEXT)


def _unescaped(cell: str) -> str:
    """Give SQL for a field's own text, or NULL for a dash. Codes for other bytes stay."""
    plain = cell
    for character, code in reversed(_CODES.items()):
        plain = f"replace({plain}, {literal(code)}, {literal(character)})"
    return case({f"{cell} IN ('-', '')": "NULL", f"contains({cell}, '\\')": plain}, cell)
