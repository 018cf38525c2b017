"""Cut SQL text into statements and tokens, as DuckDB does, and tell what a statement mentions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine

# At the start of a token: a text, a quoted name, a word with any dotted words after it, or a sign.
_TOKEN = re.compile(rb"""(?s)'(?:[^']|'')*'|"(?:[^"]|"")*"|[\w\x80-\xff]+(?:\.\w+)*|.?""")
# DuckDB's parser takes these for spaces, and its tokenizer for letters.
_ODD_SPACE = re.compile("[\xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")


class Token(NamedTuple):
    """A token as it is written, what DuckDB calls its sort, and its offsets in bytes."""

    text: str
    sort: str
    start: int
    end: int

    @property
    def unquoted(self) -> str:
        quote = self.text[:1]
        return self.text[1:-1].replace(quote + quote, quote) if quote in "'\"" else self.text


@lru_cache(maxsize=2)  # A statement is studied many times in a row, and may be very long.
def tokens_of(statement: str) -> Sequence[Token]:
    """List the tokens that are no comments."""
    data = statement.encode(errors="replace")
    # Each odd space becomes as many plain ones as it has bytes, so that offsets stay the same.
    plain = _ODD_SPACE.sub(lambda space: " " * len(space[0].encode()), data.decode()).encode()
    return [
        Token(data[offset : found.end()].decode(errors="replace"), sort.name, *found.span())
        for offset, sort in duckdb.tokenize(plain.decode())
        if sort.name != "comment" and (found := _TOKEN.match(plain, offset))
    ]


def words_of(statement: str) -> list[str]:
    """List the tokens' texts in lower case. Those in quotes keep them, and so are no keywords."""
    return [token.text.lower() for token in tokens_of(statement)]


def parses(engine: Engine, statement: str) -> bool:
    """Tell whether the statement has valid syntax."""
    try:
        engine.connection.extract_statements(statement)
    except duckdb.ParserException:
        return False
    return True


def split_statements(text: str) -> tuple[list[str], str]:
    """Return the statements that a semicolon has ended, and any unfinished text after them."""
    data = text.encode(errors="replace")
    statements: list[str] = []
    start, end = None, 0
    for token in tokens_of(text):
        if token.text == ";":
            if start is not None:
                statements.append(data[start : token.start].decode())
            start, end = None, token.end
        elif start is None:
            start = token.start
    rest = data[end:].decode()
    # An open /* comment is unfinished too. It shows by swallowing a semicolon that is added.
    in_comment = rest.rfind("/*") > rest.rfind("*/") and ";" not in words_of(rest + "\n;")
    return statements, rest if start is not None or in_comment else ""


def all_statements(text: str) -> list[str]:
    """Split a whole script, whose last statement needs no semicolon."""
    statements, rest = split_statements(text)
    return [*statements, rest.strip()] if rest else statements


def script_lines(path: Path | None) -> Iterator[str]:
    """Yield the lines of a file of SQL or, with no path, of standard input as they arrive."""
    try:
        with open(path or 0, encoding="utf-8-sig", closefd=bool(path)) as stream:
            yield from stream
    except UnicodeDecodeError:
        raise InputError(f"{path or 'stdin'}: SQL must be saved as UTF-8") from None


def fetches_extension(statement: str) -> bool:
    """Tell whether the statement would install or update one of DuckDB's extensions."""
    words = " ".join(filter(str.isidentifier, words_of(statement)))
    fetches = r"(explain |analy[sz]e )*((force )?install\b|update extensions\b(?! set))"
    return bool(re.match(fetches, words))


def needs_every_column(statement: str) -> bool:
    """Tell whether all columns must be checked first, whatever the statement's plan reads.

    That is so if it can see types without reading values, as DESCRIBE does, or if it has a lasting
    effect, as CREATE and BEGIN have.
    """
    words = r"describe|show|pragma|create|begin|start|typeof|information_schema|duckdb_\w+|pg_\w+"
    return bool(re.search(rf"(?i)\b({words})\b", statement))


def names_in(statement: str, names: Iterable[str]) -> list[str]:
    """List the names that the statement uses as such, and not as a text or a number."""
    used: set[str] = set()
    for token in tokens_of(statement):
        if token.text.startswith('"'):
            used.add(token.unquoted.lower())
        elif not token.text.startswith("'"):
            used.update(re.findall(r"[^\W\d]\w*", token.text.lower()))
    return [name for name in names if name.lower() in used]
