"""What the library hands back: rows that are still inside DuckDB, and the facts about them."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal
from pathlib import Path
from typing import Any

from sqltopn.model.options import Kind
from sqltopn.model.question import Question
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, literal, render

Number = int | Decimal
Row = tuple[Any, ...]
# Python rounds decimal arithmetic to 28 digits unless told otherwise; DuckDB holds 38.
EXACT = Context(prec=80)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plain_number(number: Number, grouping: str = "") -> str:
    """Every digit, with no exponent and no padding zeros."""
    text = format(Decimal(number), f"{grouping}f")
    return text.rstrip("0").rstrip(".") if "." in text else text


@dataclass(frozen=True)
class Relation:
    """A query that can be read, in order, for as long as its engine is open."""

    engine: Engine
    sql: str

    @classmethod
    def of_rows(
        cls, engine: Engine, name: str, types: dict[str, str], rows: list[Row]
    ) -> "Relation":
        columns = ", ".join(f"{identifier(column)} {kind}" for column, kind in types.items())
        engine.rows(f"CREATE OR REPLACE TEMP TABLE {name} ({columns})")
        if rows:
            marks = ", ".join("?" * len(types))
            engine.connection.executemany(f"INSERT INTO {name} VALUES ({marks})", rows).fetchall()
        return cls(engine, f"SELECT * FROM {name}")

    def types(self) -> dict[str, str]:
        """Each column's name and SQL type."""
        described = self.engine.rows(f"DESCRIBE SELECT * FROM (\n{self.sql}\n)")
        return {name: kind for name, kind, *_ in described}

    def rows(self) -> list[Row]:
        return self.engine.rows(self.sql)

    def write_parquet(self, path: Path) -> None:
        columns = []
        for name, kind in self.types().items():
            # DuckDB would store its 128-bit sums as DOUBLE.
            exact = re.sub(r'(?<!")\b(U?HUGEINT|BIGNUM)\b(?!")', "DECIMAL(38, 0)", kind)
            column = identifier(name)
            columns.append(column if exact == kind else f"CAST({column} AS {exact}) AS {column}")
        self.engine.rows(
            render(
                "write/parquet", columns=", ".join(columns), rows=self.sql, path=literal(str(path))
            )
        )


@dataclass(frozen=True)
class Account:
    """What became of the lines that were not counted."""

    bad_rows: int = 0
    bad_values: int = 0
    notices: tuple[str, ...] = ()
    rejects: Relation | None = None


@dataclass(frozen=True)
class Ranking:
    """An answer. `total` covers all keys, for counts and sums; `shown` is the ranked keys' part."""

    kind: Kind
    question: Question
    relation: Relation
    files: int
    rows_read: int
    rows_matched: int
    rows_shown: int
    total: Number | None
    shown: Number | None
    cut_ties: int
    account: Account

    @property
    def notices(self) -> tuple[str, ...]:
        if not self.cut_ties:
            return self.account.notices
        where = f" in {plural(self.cut_ties, 'group')}" if self.question.per else ""
        tie = f"the cut at {self.question.n} fell inside a tie{where}; --ties keeps every tied key"
        return (*self.account.notices, tie)
