"""Cut SQL text into statements and tokens, as DuckDB does, and tell what a statement mentions."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.runtime.database import duckdb


def token_offsets(text: bytes) -> Iterator[int]:
    """Yield the byte offset of each token that is not a comment."""
    tokens = duckdb.tokenize(text.decode())
    return (offset for offset, sort in tokens if sort.name != "comment")


class Token(NamedTuple):
    """The first word or sign of a token, in lower case, and what DuckDB calls its sort."""

    text: str
    sort: str


def tokens_of(statement: str) -> list[Token]:
    """List the tokens that are no comments. A quoted name or text is only its quote."""
    data, start = statement.encode(errors="replace"), re.compile(rb"(?s)\w+|.?")
    return [
        Token(found[0].decode(errors="replace").lower(), sort.name)
        for offset, sort in duckdb.tokenize(data.decode())
        if sort.name != "comment" and (found := start.match(data, offset))
    ]


def split_statements(text: str) -> tuple[list[str], str]:
    """Return the statements that a semicolon has ended, and any unfinished text after them."""
    data = text.encode(errors="replace")
    statements: list[str] = []
    start, end = None, 0
    for offset in token_offsets(data):
        if data[offset : offset + 1] == b";":
            if start is not None:
                statements.append(data[start:offset].decode())
            start, end = None, offset + 1
        elif start is None:
            start = offset
    rest = data[end:].decode()
    # An open /* comment is unfinished too. It shows by swallowing a semicolon that is added.
    in_comment = rest.rfind("/*") > rest.rfind("*/") and not _ends_statement(rest + "\n;")
    return statements, rest if start is not None or in_comment else ""


def _ends_statement(text: str) -> bool:
    """Tell whether the text's final semicolon is a token, and not inside a comment or string."""
    data = text.encode()
    return len(data) - 1 in token_offsets(data)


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
    words = " ".join(token.text for token in tokens_of(statement) if token.text.isidentifier())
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
    tokens = re.findall(r"""'[^']*'|"((?:[^"]|"")*)"|([^\W\d]\w*)""", statement.lower())
    used = {quoted.replace('""', '"') or bare for quoted, bare in tokens}
    return [name for name in names if name.lower() in used]
