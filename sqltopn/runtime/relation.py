"""Rows that are still inside DuckDB."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.sql import identifier

BATCH = 2**13


def storable(sql_type: str, values: Iterable[Any]) -> list[Any]:
    """SQL's (1, 'a') comes as a tuple, which DuckDB, Arrow and Polars would take for a list."""
    if "TUPLE(" not in sql_type:
        return list(values)
    kind = duckdb.sqltype(sql_type)
    return [_with_field_names(kind, value) for value in values]


def _with_field_names(kind: Any, value: Any) -> Any:
    """Only the type tells such a tuple from an array of fixed size, which comes as one too."""
    if value is None or "TUPLE(" not in str(kind) or kind.id in ("enum", "union"):
        return value
    inner = [child for _, child in kind.children]
    if kind.id in ("list", "array"):
        return [_with_field_names(inner[0], item) for item in value]
    if kind.id == "map" and inner[0].id in ("tuple", "struct", "list", "array", "map"):
        inner = list(map(duckdb.list_type, inner))  # It comes as a list of keys and one of values.
    elif kind.id == "map":
        return {key: _with_field_names(inner[1], item) for key, item in value.items()}
    if isinstance(value, tuple):
        value = {f"element{number}": item for number, item in enumerate(value, 1)}
    return dict(zip(value, map(_with_field_names, inner, value.values()), strict=True))


@dataclass(frozen=True)
class Relation:
    """A query that can be read, in order, for as long as its engine is open."""

    engine: Engine
    sql: str
    # A query with the same columns, if that is much quicker to plan.
    outline: str = ""

    @classmethod
    def of_rows(cls, engine: Engine, types: dict[str, str], rows: list[Row]) -> "Relation":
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
        """Each column's name and SQL type."""
        described = self.engine.rows(f"DESCRIBE FROM (\n{self.outline or self.sql}\n)")
        return {name: kind for name, kind, *_ in described}

    def rows(self) -> list[Row]:
        return self.engine.rows(self.sql)

    def stream(self) -> Iterator[Row]:
        return (row for batch in self.batches() for row in batch)

    def count(self) -> int:
        return int(self.select("count(*)").rows()[0][0])

    def batches(self) -> Iterator[list[Row]]:
        """The rows as they arrive. The engine can run nothing else meanwhile."""
        rows = self.engine.execute(self.sql)
        try:
            while batch := rows.fetchmany(BATCH):
                yield batch
                self.engine.check()
        finally:
            rows.abort()
