"""Rows that are still inside DuckDB."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.sql import identifier

BATCH = 2**13


def storable(sql_type: str, values: Iterable[Any]) -> list[Any]:
    """Prepare Python values of an SQL type for DuckDB, Arrow or Polars to take back.

    SQL's (1, 'a') comes as a tuple, which they would take for a list. It becomes a dictionary.
    """
    if "TUPLE(" not in sql_type:
        return list(values)
    kind = duckdb.sqltype(sql_type)
    return [_with_field_names(kind, value) for value in values]


def _with_field_names(kind: Any, value: Any) -> Any:
    """Turn each SQL tuple inside the value into a dictionary.

    An array of fixed size comes as a Python tuple too, so only the type can tell them apart.
    """
    if value is None or "TUPLE(" not in str(kind) or kind.id in ("enum", "union"):
        return value
    inner = [child for _, child in kind.children]
    if kind.id in ("list", "array"):
        return [_with_field_names(inner[0], item) for item in value]
    if kind.id == "map" and inner[0].id in ("tuple", "struct", "list", "array", "map"):
        # A map with such keys comes as a list of the keys and a list of the values.
        inner = list(map(duckdb.list_type, inner))
    elif kind.id == "map":
        return {key: _with_field_names(inner[1], item) for key, item in value.items()}
    if isinstance(value, tuple):
        value = {f"element{number}": item for number, item in enumerate(value, 1)}
    return dict(zip(value, map(_with_field_names, inner, value.values()), strict=True))


class Relation:
    """A query that can be read, in order, for as long as its engine is open.

    `outline` may be a query with the same columns that is much quicker to plan.
    """

    def __init__(self, engine: Engine, sql: str, outline: str = "") -> None:
        self.engine, self.sql, self.outline = engine, sql, outline

    @classmethod
    def of_rows(cls, engine: Engine, types: dict[str, str], rows: list[Row]) -> "Relation":
        """Store Python rows in the engine. `types` has each column's name and SQL type."""
        columns = (f"CAST(NULL AS {kind}) AS {identifier(name)}" for name, kind in types.items())
        stored = engine.store(f"SELECT {', '.join(columns)} LIMIT 0")
        if rows:
            lists = ", ".join(f"unnest(CAST(? AS {kind}[]))" for kind in types.values())
            by_column = list(map(storable, types.values(), zip(*rows, strict=True)))
            engine.rows(f"INSERT INTO {stored} SELECT {lists}", by_column)
        return cls(engine, f"FROM {stored}")

    def select(self, columns: str) -> "Relation":
        return Relation(self.engine, f"SELECT {columns} FROM (\n{self.sql}\n)")

    def first(self, count: int) -> "Relation":
        return Relation(self.engine, f"FROM (\n{self.sql}\n) LIMIT {count}")

    def types(self) -> dict[str, str]:
        """Give each column's name and SQL type, without running the query."""
        described = self.engine.rows(f"DESCRIBE FROM (\n{self.outline or self.sql}\n)")
        return {name: kind for name, kind, *_ in described}

    def rows(self) -> list[Row]:
        return self.engine.rows(self.sql)

    def stream(self) -> Iterator[Row]:
        """Yield the rows one by one. The engine can run nothing else meanwhile."""
        return (row for batch in self.batches() for row in batch)

    def count(self) -> int:
        return int(self.select("count(*)").rows()[0][0])

    def batches(self) -> Iterator[list[Row]]:
        """Yield lists of rows as they arrive. The engine can run nothing else meanwhile."""
        rows = self.engine.execute(self.sql)
        try:
            while batch := rows.fetchmany(BATCH):
                yield batch
                self.engine.check()
        finally:
            rows.abort()
