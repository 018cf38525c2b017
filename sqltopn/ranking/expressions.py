"""SQL that users write about one row. It sees their columns, and nothing of ours."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import duckdb

from sqltopn.errors import UsageError
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, literal

Node = dict[str, Any]

_NOT_ONE_ROW = {
    "WINDOW": "looks at one row at a time, so it cannot use a window function",
    "STAR": "must name its columns; it cannot use * or COLUMNS",
    "POSITIONAL_REFERENCE": "must name its columns; it cannot number them",
}


def columns_in(engine: Engine, option: str, text: str, columns: Sequence[str]) -> list[str]:
    """Which of the columns the expression mentions."""
    # Parsing it bare as well shows that it does not close the brackets that it is put in.
    for query in (f"SELECT 1 WHERE {text}", f"SELECT (\n{text}\n)"):
        parsed = json.loads(engine.row(f"SELECT json_serialize_sql({literal(query)})")[0])
        if parsed["error"] or len(parsed["statements"]) != 1:
            cause = parsed.get("error_message", "it has several statements")
            raise UsageError(f"{option} takes one SQL condition: {cause}")
    tree = parsed["statements"][0]["node"]["select_list"]
    for node in _nodes(tree, into_subqueries=False):
        if reason := _NOT_ONE_ROW.get(node.get("class", "")):
            raise UsageError(f"{option} {reason}")
    nodes = _nodes(tree, into_subqueries=True)
    names = {name.lower() for node in nodes for name in node.get("column_names", ())}
    return [column for column in columns if column.lower() in names]


def _nodes(tree: Any, into_subqueries: bool) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
        tree = [branch for name, branch in tree.items() if into_subqueries or name != "subquery"]
    for branch in tree if isinstance(tree, list) else ():
        yield from _nodes(branch, into_subqueries)


def check_alone(
    engine: Engine, option: str, text: str, types: Mapping[str, str], columns: Sequence[str]
) -> None:
    """Bind the condition where only its columns exist, so that no name in it can mean one of ours.

    In a WHERE clause, DuckDB also refuses whatever would merge or multiply rows.
    """
    cells = ", ".join(f"CAST(NULL AS {kind}) AS {identifier(c)}" for c, kind in types.items())
    source = f"FROM (SELECT {cells})" if cells else ""
    try:
        engine.rows(f"DESCRIBE SELECT 1 {source} WHERE (\n{text}\n)")
    except (duckdb.BinderException, duckdb.CatalogException) as error:
        cause = str(error).splitlines()[0].partition("Error: ")[2]
        if "extension" in cause:
            raise
        hint = ""
        if "VARCHAR" in cause and types:
            hint = (
                f"\nHere {', '.join(f'{column} is {kind}' for column, kind in types.items())}; one "
                "odd value or non-ISO date makes a column text.\n"
                "TRY_CAST(column AS DOUBLE) gives its numbers, and NULL for the rest."
            )
        raise UsageError(
            f"{option}: {cause}\nThe columns are {', '.join(columns)}.{hint}"
        ) from None
