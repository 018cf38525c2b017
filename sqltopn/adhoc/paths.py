"""Find the paths that stand for tables in a statement, as in FROM 'sales/*.csv'."""

import os
import re
from collections.abc import Callable

from sqltopn.adhoc.statements import Token, parses, tokens_of
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier

_BEFORE_TABLE = re.compile(r"from|join|using|(un)?pivot\w*")
# These are followed by a table's name, and take no alias.
_BEFORE_BARE_TABLE = re.compile("desc|describe|show|summarize")
# DuckDB's parser accepts this only where a table may stand, so it tests whether a token is one.
_ANY_TABLE = b" probe() WITH ORDINALITY "


def with_paths_as_tables(engine: Engine, statement: str, attach: Callable[[str], str]) -> str:
    """Replace each path that stands for a table by the name that `attach` gives to its files.

    Our reader then checks those files, which DuckDB would read by its own guesses. The word before
    a token shows that it may be a table, and DuckDB's parser confirms it.
    """
    sql = statement.encode(errors="replace")

    def parses_as(token: Token, other: bytes) -> bool:
        """Tell whether the statement is valid SQL with `other` in place of the token."""
        return parses(engine, (sql[: token.start] + other + sql[token.end :]).decode())

    pieces, done, before, is_after_from = [], 0, "", False
    for token in tokens_of(statement):
        is_bare = _BEFORE_BARE_TABLE.fullmatch(before)
        is_expected = is_bare or _BEFORE_TABLE.fullmatch(before)
        may_be_table = is_expected or (is_after_from and before in ",(")
        path = _path_in(token, may_be_missing=bool(is_expected)) if may_be_table else None
        if path and token.start >= done and (is_bare or parses_as(token, _ANY_TABLE)):
            table = identifier(attach(path))
            if parses_as(token, _ANY_TABLE + b"AS probe "):
                # Without an alias, DuckDB calls it after its file.
                stem = os.path.basename(path.rstrip("/")).partition(".")[0]
                table += f" AS {identifier(stem or path)} "
            pieces += [sql[done : token.start], table.encode()]
            done = token.end
        before = token.text.lower()
        is_after_from = is_after_from or before == "from"
    return b"".join([*pieces, sql[done:]]).decode() if pieces else statement


def _path_in(token: Token, may_be_missing: bool) -> str | None:
    """Return the path that a token spells, or None if it is an ordinary name.

    DuckDB takes all of 'sales.csv', "sales.csv" and sales.csv for a path. But a dotted name is
    usually that of a schema and a table. So it is a path only if it exists, or is a glob or a URL,
    or is in single quotes where the file `may_be_missing`.
    """
    path = os.path.expanduser(token.unquoted)
    if not re.search(r"[./]", path) or token.text in (".", "/"):
        return None
    is_given = re.search(r"[*?\[]|://", path) or os.path.exists(path)
    return path if is_given or (token.text.startswith("'") and may_be_missing) else None
