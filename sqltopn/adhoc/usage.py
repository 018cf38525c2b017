"""Find the columns that a statement may compute with or sort by, rather than only show.

It matters for a column of numbers with some words among them. If that is only shown, it stays text
and loses nothing. If it is used, it is read as numbers, and the words are bad values.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from sqltopn.adhoc.statements import Token, names_in, tokens_of, words_of
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation

# With one of these words, a statement may use columns that it does not name.
_ON_ANY_COLUMN = {"columns", "summarize", "natural", "unpivot", "pivot_longer", "#"}
# These show types, which must be those that the columns have when they are used.
_ON_ANY_COLUMN |= {"describe", "show", "pragma", "duckdb_columns"}
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_DEFINED = {"view", "macro", "function", "prepare"}


def is_definition(statement: str) -> bool:
    """Tell whether it defines a view or the like, which later statements may use."""
    return not _DEFINED.isdisjoint(words_of(statement)[:5])


def columns_used(
    engine: Engine, statements: Sequence[str], table: str, columns: Collection[str]
) -> Collection[str]:
    """List the columns of the table that the statements name or sort by; in doubt, all."""
    used: set[str] = set()
    for statement in statements:
        words = words_of(statement)
        if not _ON_ANY_COLUMN.isdisjoint(words) or _renames_columns(tokens_of(statement), table):
            return columns
        used.update(names_in(statement, columns))
        if keys := _unnamed_sort_keys(words):
            has_one_source = words.count("from") == 1 and "join" not in words
            shown = _result_columns(engine, statement) if has_one_source else {}
            if not keys <= shown.keys():
                return columns
            used.update(shown[key] for key in keys)
    return used


def _unnamed_sort_keys(words: Sequence[str]) -> set[str]:
    """Find the keys of ORDER BY that name no column: positions such as 2, and ALL."""
    keys, depth = set(), 0
    sorting_at: set[int] = set()  # The depths of brackets at which an ORDER BY is open.
    for before, word in pairwise(words):
        depth += _BRACKETS.get(before, 0)
        sorting_at = {at for at in sorting_at if at <= depth}
        if (before, word) == ("order", "by"):
            sorting_at.add(depth)
        elif depth in sorting_at and before in ("by", ",") and (word.isdigit() or word == "all"):
            keys.add(word)
    return keys


def _result_columns(engine: Engine, statement: str) -> dict[str, str]:
    """Return the names of a query's columns by their numbers. Other statements have none."""
    try:
        return {str(at): name for at, name in enumerate(Relation(engine, statement).types(), 1)}
    except duckdb.Error:
        return {}


def _renames_columns(tokens: Sequence[Token], table: str) -> bool:
    """Tell whether it renames columns, as `FROM t AS u(a, b)` and `WITH u(a, b) AS` do."""
    for first, second, third in zip(tokens, tokens[1:], tokens[2:], strict=False):
        before, name = first.text.lower(), second.text.lower()
        may_have_alias = before in ("as", ")", "view", table.lower()) or before.startswith('"')
        is_alias = may_have_alias and second.sort == "identifier"
        if third.text == "(" and (is_alias or (before, name) == (")", "as")):
            return True
    return False
