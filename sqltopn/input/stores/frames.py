"""A data frame of pandas, Polars or Arrow, which stands where a file does."""

import io
from dataclasses import dataclass
from typing import Any, BinaryIO

import duckdb

from sqltopn.errors import InputError
from sqltopn.input.stores.base import File, Fingerprint, Store
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, literal, new_name

# A frame's size only steers sampling and splitting, so a guess will do.
BYTES_PER_ROW = 64


class _ArrowStream:
    """Given a Polars frame itself, DuckDB would need pyarrow to convert it."""

    def __init__(self, frame: Any) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


@dataclass(frozen=True, eq=False)
class Frame(Store):
    rows: Any

    def fingerprint(self, address: str) -> Fingerprint:
        return Fingerprint(max(len(self.rows), 1) * BYTES_PER_ROW)

    def open(self, address: str) -> BinaryIO:
        """It has rows, but no bytes."""
        return io.BytesIO()

    def slice(self, start: int, count: int) -> "Frame":
        return Frame(getattr(self.rows, "iloc", self.rows)[start : start + count])

    def as_table(self, engine: Engine) -> str:
        """The name under which this engine can read the rows, where they lie."""
        name, is_pandas = new_name(), hasattr(self.rows, "iloc")
        # Left to itself, DuckDB gives a column of objects the type of a thousand of them.
        engine.rows(f"SET GLOBAL pandas_analyze_sample = {2**40}")
        engine.connection.register(name, self.rows if is_pandas else _ArrowStream(self.rows))
        return name

    def types(self, engine: Engine, name: str) -> dict[str, str]:
        try:
            return Relation(engine, f"FROM {self.as_table(engine)}").types()
        except (duckdb.NotImplementedException, duckdb.InvalidInputException) as error:
            cause = str(error).partition("Error: ")[2]
            raise InputError(f"{name}: DuckDB cannot read this data frame: {cause}") from None

    def as_text(self, engine: Engine, name: str, end: str) -> bytes:
        """The cells of its one column, each followed by `end`."""
        column, *others = self.types(engine, name)
        if others:
            raise InputError(
                f"{name}: only a data frame of one column can stand for text. Select one of "
                f"{', '.join([column, *others])}, or rank it as a `table`."
            )
        cells = f"string_agg(concat({identifier(column)}, {literal(end)}), '' ORDER BY row)"
        rows = f"SELECT *, row_number() OVER () AS row FROM {self.as_table(engine)}"
        return engine.row(f"SELECT encode({cells}) FROM ({rows})")[0] or b""


def frame_file(frame: Any, name: str) -> File:
    if not hasattr(frame, "__len__"):  # A run may need several passes.
        raise InputError(
            f"{name}: a {type(frame).__name__} can be read only once. Collect it into a table."
        )
    if hasattr(frame, "to_frame") and len(frame.shape) == 1:  # A series is one column.
        frame = frame.to_frame()
    # The keys of a pandas groupby are in its index, which DuckDB would not see.
    levels = getattr(getattr(frame, "index", None), "names", ())
    if keys := [level for level in levels if level and level not in frame.columns]:
        frame = frame.reset_index(keys)
    store = Frame(frame)
    return File(name, store, name, store.fingerprint(name), temporary=True)
