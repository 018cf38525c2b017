"""Count what passes between the stages of a job."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, unpack
from sqltopn.runtime.relation import Relation

NUMBER_BYTES = 8


@dataclass(frozen=True)
class Traffic:
    records: int = 0
    bytes: int = 0

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(self.records + other.records, self.bytes + other.bytes)

    def __mul__(self, times: int) -> "Traffic":
        return Traffic(self.records * times, self.bytes * times)


def receive(engine: Engine, partitions: Sequence[Partition]) -> tuple[str, Traffic]:
    """Unpack partitions that came from another stage, and count what is in them."""
    table = unpack(engine, partitions)
    types = Relation(engine, f"FROM {table}").types()
    size = " + ".join(_size(name, kind) for name, kind in types.items())
    return table, Traffic(*engine.row(f"SELECT count(*), coalesce(sum({size}), 0) FROM {table}"))


def _size(name: str, kind: str) -> str:
    """Text counts with its length in UTF-8, also in a list, and each number with 8 bytes."""
    if "VARCHAR" in kind:
        return f"coalesce(strlen(CAST({name} AS VARCHAR)), 0)"
    return f"{NUMBER_BYTES} * len({name})" if kind.endswith("[]") else str(NUMBER_BYTES)
