"""A data frame of pandas, Polars or Arrow, which stands where a file does."""

import io
import re
from datetime import timezone, tzinfo
from importlib import import_module
from types import SimpleNamespace
from typing import Any, BinaryIO

from sqltopn.errors import InputError
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier, literal, new_name
from sqltopn.stores.base import File, Fingerprint, Store

# A frame's size only steers sampling and splitting, so a guess will do.
BYTES_PER_ROW = 64


class Frame(Store):
    """The store of one data frame. If it `is_series`, its values follow its index's columns."""

    def __init__(self, rows: Any, is_series: bool = False) -> None:
        self.rows, self.is_series = rows, is_series

    def fingerprint(self) -> Fingerprint:
        return Fingerprint(max(len(self.rows), 1) * BYTES_PER_ROW)

    def open(self, address: str) -> BinaryIO:
        """Give an empty stream, since a frame has rows but no bytes."""
        return io.BytesIO()

    def slice(self, start: int, count: int) -> "Frame":
        return Frame(getattr(self.rows, "iloc", self.rows)[start : start + count])

    def as_table(self, engine: Engine) -> str:
        """Let the engine read the rows where they lie, and give the name for them in SQL."""
        import_module("duckdb")  # It is the Python package that teaches DuckDB to scan frames.
        name, rows = new_name(), self.rows
        if not hasattr(rows, "iloc"):
            # Show only its Arrow stream. Given a Polars frame itself, DuckDB needs pyarrow.
            rows = SimpleNamespace(__arrow_c_stream__=rows.__arrow_c_stream__)
        # Left to itself, DuckDB gives a column of objects the type of a thousand of them.
        engine.rows(f"SET GLOBAL pandas_analyze_sample = {2**40}")
        engine.connection.register(name, rows)
        return name

    def types(self, engine: Engine, name: str) -> dict[str, str]:
        """Give each column's name and SQL type. `name` is the frame's, for an error."""
        try:
            return Relation(engine, f"FROM {self.as_table(engine)}").types()
        except (duckdb.NotImplementedException, duckdb.InvalidInputException) as error:
            cause = str(error).partition("Error: ")[2]
            raise InputError(f"{name}: DuckDB cannot read this data frame: {cause}") from None

    def zones(self) -> tuple[str, ...]:
        """Give the time zone of each column, which DuckDB drops."""
        kinds = getattr(self.rows, "dtypes", None)
        if kinds is None:
            kinds = getattr(getattr(self.rows, "schema", None), "types", ())
        return tuple(map(_zone_of, kinds))

    def as_text(self, engine: Engine, name: str, end: str) -> bytes:
        """Join the cells of its one column into UTF-8, with `end` after each."""
        *others, column = self.types(engine, name)
        if others and not self.is_series:
            raise InputError(
                f"{name}: only a data frame of one column can stand for text. Select one of "
                f"{', '.join([*others, column])}, or rank it as a `table`."
            )
        cells = f"string_agg(concat({identifier(column)}, {literal(end)}), '' ORDER BY row)"
        rows = f"SELECT *, row_number() OVER () AS row FROM {self.as_table(engine)}"
        return engine.row(f"SELECT encode({cells}) FROM ({rows})")[0] or b""


def _without_categories(kind: Any) -> Any:
    """Give the type of the values behind a categorical type of pandas. Other types stay."""
    return getattr(getattr(kind, "categories", None), "dtype", kind)


def _zone_of(kind: Any) -> str:
    """Name the time zone of a type of pandas, Polars or Arrow, as DuckDB knows it."""
    kind = _without_categories(kind)
    kind = getattr(kind, "pyarrow_dtype", kind)
    zone = getattr(kind, "tz", None) or getattr(kind, "time_zone", None) or "UTC"
    if isinstance(zone, tzinfo) and (offset := zone.utcoffset(None)) is not None:
        zone = timezone(offset)  # The name that it was given, such as CST, may mean another.
    if str(zone) == "tzlocal()":
        # A new database has the machine's zone, where ours may be working in UTC.
        return str(duckdb.connect().execute("SELECT current_setting('TimeZone')").fetchall()[0][0])
    # dateutil shows a zone as tzfile('/usr/share/zoneinfo/Europe/Paris').
    name = str(zone).rpartition("zoneinfo/")[2].removesuffix("')")
    # Of an offset that follows UTC, and not GMT, DuckDB would read only the hours.
    return re.sub(r"^(UTC)?(?=[-+])", "GMT", name)


def _as_duckdb_needs(pandas: Any) -> Any:
    """Move a pandas frame's named index into columns, and make periods and bins text.

    DuckDB would not see the keys that a groupby puts in the index, and lacks those two types.
    """
    if keys := [level for level in pandas.index.names if level and level not in pandas.columns]:
        pandas = pandas.reset_index(keys)
    labels = [
        name
        for name, kind in pandas.dtypes.items()
        if str(_without_categories(kind)).startswith(("period", "interval"))
    ]
    return pandas.astype(dict.fromkeys(labels, "string")) if labels else pandas


def frame_file(frame: Any, name: str) -> File:
    """Give a data frame or a series as a file with this name."""
    if not hasattr(frame, "__len__"):  # A run may need several passes.
        raise InputError(
            f"{name}: a {type(frame).__name__} can be read only once. Collect it into a table."
        )
    is_series = hasattr(frame, "to_frame") and len(frame.shape) == 1
    frame = frame.to_frame() if is_series else frame
    store = Frame(_as_duckdb_needs(frame) if hasattr(frame, "iloc") else frame, is_series)
    return File(name, store, name, store.fingerprint(), temporary=True)
