"""Arithmetic that has no answer gives a missing value.

DuckDB would fail, or give an infinity or NaN, which is greater than every number.
"""

import re

from sqltopn.ranking.expressions import Node, as_sql, call_of, snippet
from sqltopn.runtime.engine import Engine

_DIVIDES = re.compile("/|//|%|f?mod|fdiv|divide")
_HAS_GAPS = re.compile(r"sqrt|ln|log\d*|pow(er)?|\*\*|\^|a(sin|cos|cosh|tanh)")
_FLOATING = re.compile(r"double|float\d?|real", re.IGNORECASE)


def missing_if_undefined(engine: Engine, node: Node) -> str | None:
    """SQL to take the place of a node that may have no answer."""
    if node.get("class") == "CAST" and _FLOATING.fullmatch(node["type_expr"].get("type_name", "")):
        return f"nullif({as_sql(engine, node)}, CAST('nan' AS FLOAT))"
    if node.get("class") != "FUNCTION":
        return None
    name, arguments = call_of(node)
    if _HAS_GAPS.fullmatch(name):
        value = as_sql(engine, node)
        return f"if(isfinite({value}), {value}, NULL)"
    if _DIVIDES.fullmatch(name) and len(arguments) == 2 and not _is_never_zero(arguments[1]):
        divisor = snippet(engine, f"nullif({as_sql(engine, arguments[1])}, 0)")
        first, second = node["arguments"]
        return as_sql(engine, node | {"arguments": [first, second | {"expression": divisor}]})
    return None


def _is_never_zero(node: Node) -> bool:
    return bool(re.search("[1-9]", node.get("literal", {}).get("text", "")))
