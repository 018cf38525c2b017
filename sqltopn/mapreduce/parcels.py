"""Records on their way between stages, as Parquet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqltopn.model.results import Relation
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_pattern, literals, render


@dataclass(frozen=True)
class Parcel:
    """A file in the job's scratch folder or, from a task that ran on its own, the bytes."""

    content: Path | bytes

    def __sizeof__(self) -> int:  # Dask places and spills data by its size.
        return len(self.content) if isinstance(self.content, bytes) else 0

    def path(self, engine: Engine) -> Path:
        if isinstance(self.content, Path):
            return self.content
        path = engine.new_path()
        path.write_bytes(self.content)
        return path


@dataclass(frozen=True)
class Traffic:
    records: int = 0
    bytes: int = 0

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(self.records + other.records, self.bytes + other.bytes)


def pack(engine: Engine, sql: str) -> Parcel:
    path = (engine.parent or engine).new_path()
    Relation(engine, sql).write_parquet(path)
    return Parcel(path if engine.parent else path.read_bytes())


def unpack(engine: Engine, parcels: Sequence[Parcel]) -> str:
    """SQL for the parcels as one table."""
    paths = (file_pattern(str(parcel.path(engine))) for parcel in parcels)
    return render("mapreduce/parcels", paths=literals(paths))


def receive(engine: Engine, parcels: Sequence[Parcel]) -> tuple[str, Traffic]:
    """Unpack parcels that came from another stage, and count what is in them."""
    table = unpack(engine, parcels)
    sizes = {"VARCHAR": "coalesce(strlen({}), 0)", "INTEGER[]": "8 * len({})"}
    types = Relation(engine, f"FROM {table}").types()
    size = " + ".join(sizes.get(kind, "8").format(name) for name, kind in types.items())
    return table, Traffic(*engine.row(render("mapreduce/traffic", bytes=size, parcels=table)))
