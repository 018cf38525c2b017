"""Parse and inspect the SQL that users write about one row. It sees only their columns."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqltopn.errors import UsageError
from sqltopn.model.formulas import QUOTED
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, literal

# An expression as DuckDB's parser gives it.
Node = dict[str, Any]

_QUOTES = """Text goes in single quotes, as in country = 'United Kingdom'."""
DATES = "A date goes in single quotes, year first, as in '2026-01-31'."
_NOT_ONE_ROW = {
    "WINDOW": "looks at one row at a time, so it cannot use a window function",
    "STAR": "must name its columns; it cannot use * or COLUMNS",
    "POSITIONAL_REFERENCE": "must name its columns; it cannot number them",
}
# Functions whose value can differ between runs.
_UNSTEADY = re.compile(
    r"random|\w*uuid(v.)?|(next|curr|set)val|setseed|stats|now|today|age|ago|(get_)?current_\w+"
    r"|localtime(stamp)?|transaction_timestamp|txid_current|getvariable|getenv|pg_\w+_time"
)


def _statement(engine: Engine, sql: str) -> Node:
    """Parse SQL with DuckDB, without running it."""
    parsed: Node = json.loads(engine.row(f"SELECT json_serialize_sql({literal(sql)})")[0])
    return parsed


def parse(
    engine: Engine, option: str, text: str, columns: Sequence[str], is_condition: bool = False
) -> Node:
    """Parse a user's text, and refuse anything but one expression about one row.

    A column such as sc-status or `binary` gets its quotes, if the text makes no sense without.
    """
    text, known = unicodedata.normalize("NFC", text), set(map(str.lower, columns))
    tree, fault = _parsed(engine, text)
    if fault or references(tree) - known:
        quoted, quoted_fault = _parsed(engine, _with_names_quoted(text, columns))
        if not quoted_fault and (fault or references(quoted) - known != references(tree) - known):
            tree, fault = quoted, ""
    if fault:
        what = "one SQL condition" if is_condition else "a column or one SQL expression"
        raise UsageError(f"{option} takes {what}: {fault}{quoting_hint(text)}")
    for node in nodes(tree, into_subqueries=False):
        if reason := _NOT_ONE_ROW.get(node.get("class", "")):
            raise UsageError(f"{option} {reason}")
    return tree


def _parsed(engine: Engine, text: str) -> tuple[Node, str]:
    """Return the tree of one expression, or else why the text is none."""
    # Parsing it bare as well shows that it does not close the brackets that it is put in.
    for query in (f"SELECT 1 WHERE {text}", f"SELECT (\n{text}\n)"):
        parsed = _statement(engine, query)
        if parsed["error"] or len(parsed["statements"]) != 1:
            return {}, parsed.get("error_message", "it has several statements").splitlines()[0]
    return parsed["statements"][0]["node"]["select_list"][0], ""


def _with_names_quoted(text: str, columns: Sequence[str]) -> str:
    """Put double quotes around each column's name that stands bare. Numbers stay numbers."""
    present = (name for name in columns if name.lower() in text.lower())
    names = sorted((name for name in present if re.search(r"[^\W\d]", name)), key=len, reverse=True)
    bare_name = rf"(?<![\w.:])(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![\w.(])"
    return re.sub(
        f"(?i)({QUOTED})|{bare_name}", lambda found: found[1] or identifier(found[0]), text
    )


def snippet(engine: Engine, sql: str) -> Node:
    """Parse an expression of our own."""
    tree: Node = _statement(engine, f"SELECT {sql}")["statements"][0]["node"]["select_list"][0]
    return tree


def as_sql(engine: Engine, tree: Node) -> str:
    """Turn a tree back into SQL."""
    statement = _statement(engine, "SELECT 1")
    statement["statements"][0]["node"]["select_list"] = [tree]
    (sql,) = engine.rows("SELECT json_deserialize_sql(?::JSON)", [json.dumps(statement)])[0]
    return str(sql).removeprefix("SELECT ")


def nodes(tree: Any, into_subqueries: bool = True) -> Iterator[Node]:
    """Yield every node of a tree, the innermost first."""
    if isinstance(tree, dict):
        for name, branch in list(tree.items()):
            if into_subqueries or name != "subquery":
                yield from nodes(branch, into_subqueries)
        yield tree
    elif isinstance(tree, list):
        for branch in tree:
            yield from nodes(branch, into_subqueries)


def names_in(tree: Node) -> set[str]:
    """Return the names that may be those of columns, in lower case."""
    parts = {name.lower() for node in nodes(tree) for name in node.get("column_names", ())}
    return parts | references(tree)


def references(tree: Node) -> set[str]:
    """Return the names in lower case, with one such as item.sku only as a whole."""
    return {".".join(names).lower() for node in nodes(tree) if (names := node.get("column_names"))}


def conjuncts(tree: Node) -> list[Node]:
    """Split a condition into the parts that AND joins."""
    if tree["type"] != "CONJUNCTION_AND":
        return [tree]
    return [part for child in tree["children"] for part in conjuncts(child)]


def is_repeatable(tree: Node) -> bool:
    """Tell whether an expression's value depends on nothing but the row."""
    names = references(tree) | {node.get("function_name", "").lower() for node in nodes(tree)}
    has_subquery = any("subquery" in node for node in nodes(tree))
    return not has_subquery and not any(map(_UNSTEADY.fullmatch, names))


def type_alone(engine: Engine, sql: str, types: Mapping[str, str]) -> str:
    """Return an expression's type where only these columns exist, and none of ours.

    In a WHERE clause, DuckDB also refuses whatever would merge or multiply rows.
    """
    cells = ", ".join(f"CAST(NULL AS {kind}) AS {name}" for name, kind in types.items())
    source = f"FROM (SELECT {cells})" if cells else ""
    return str(engine.row(f"DESCRIBE SELECT ({sql}) {source} WHERE ({sql}) IS NULL")[1])


def quoting_hint(text: str) -> str:
    """Say on a line of its own how to quote a date or a text, if one seems to lack its quotes."""
    bare = re.sub("'[^']*'", "''", text)
    if re.search(r"\d+[-./]\d+[-./]\d+", bare):
        return f"\n{DATES}"
    is_compared = re.search(r"""(?i)(=|<>|like|\bin\s*\()\s*([^\W\d]|["%/*“‘])""", bare)
    return f"\n{_QUOTES}" if is_compared else ""


def outside_lambdas(tree: Node) -> list[Node]:
    """List the nodes outside lambdas and subqueries, where a name is surely a column."""
    found = list(nodes(tree, into_subqueries=False))
    lambdas = [node for node in found if node.get("class") == "LAMBDA"]
    shadowed = {id(inner) for node in lambdas for inner in nodes(node)}
    return [node for node in found if id(node) not in shadowed and "class" in node]


def call_of(node: Node) -> tuple[str, list[Node]]:
    """Return the name and arguments of a function or operator. CASE counts as an `if`."""
    if node["class"] == "CASE":
        return "if", [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
    if node["type"] == "OPERATOR_COALESCE":
        return "coalesce", node["children"]
    arguments = [argument["expression"] for argument in node.get("arguments", ())]
    return node.get("function_name", "").lower(), arguments


def compared(node: Node) -> list[Node]:
    """Return the operands of a comparison, BETWEEN or IN. Any other node has none."""
    if node.get("class") == "COMPARISON":
        return [node["left"], node["right"]]
    if node.get("class") == "BETWEEN":
        return [node["input"], node["lower"], node["upper"]]
    is_list = node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN")
    return list(node["children"]) if is_list else []
