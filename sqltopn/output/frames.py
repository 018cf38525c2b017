"""Turn rows into a data frame of pandas, Polars or Arrow. Each needs only its own library."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

from sqltopn.errors import OutputError
from sqltopn.runtime.engine import Row
from sqltopn.runtime.relation import storable
from sqltopn.runtime.sql import is_numeric

_INT64 = range(-(2**63), 2**63)


def to_pandas(types: Mapping[str, str], rows: Sequence[Row], notes: Sequence[str]) -> Any:
    pandas = _library("pandas")
    dtypes = {"float": "float64", "DATE": "datetime64[s]", "TIMESTAMP": "datetime64[us]"}
    # The plain types suit most libraries, but only these can have a missing value.
    plain, nullable = {"int": "int64", "BOOLEAN": "bool"}, {"int": "Int64", "BOOLEAN": "boolean"}
    series = {
        name: pandas.Series(
            values, dtype=(dtypes | (nullable if None in values else plain)).get(sort)
        )
        for name, sort, values in _columns(types, rows)
    }
    frame = pandas.DataFrame(series)
    frame.attrs.update({"notes": list(notes)} if notes else {})
    return frame


def to_polars(types: Mapping[str, str], rows: Sequence[Row]) -> Any:
    polars = _library("polars")
    dtypes = {
        "int": polars.Int64,
        "float": polars.Float64,
        "text": polars.String,
        "BOOLEAN": polars.Boolean,
        "DATE": polars.Date,
        "TIMESTAMP": polars.Datetime("us"),
    }
    series = [
        polars.Series(name, storable(sort, values), dtypes.get(sort))
        for name, sort, values in _columns(types, rows)
    ]
    return polars.DataFrame(series)


def to_arrow(types: Mapping[str, str], rows: Sequence[Row], notes: Sequence[str]) -> Any:
    arrow = _library("pyarrow")
    dtypes = {
        "int": arrow.int64(),
        "float": arrow.float64(),
        "text": arrow.string(),
        "BOOLEAN": arrow.bool_(),
        "DATE": arrow.date32(),
        "TIMESTAMP": arrow.timestamp("us"),
    }
    arrays = {
        name: arrow.array(storable(sort, values), dtypes.get(sort))
        for name, sort, values in _columns(types, rows)
    }
    metadata = {"notes": "\n".join(notes).encode(errors="replace")} if notes else None
    return arrow.table(arrays, metadata=metadata)


def _columns(types: Mapping[str, str], rows: Sequence[Row]) -> Iterator[tuple[str, str, list[Any]]]:
    """Yield each column's name, its sort, and its values.

    Numbers become 64-bit integers or floats, since a Decimal cannot be multiplied by 1.2. The sort
    is "int", "float", "text" or else the SQL type. For one that is not known here, the library
    tells the type from the values.
    """
    for at, (name, kind) in enumerate(types.items()):
        sort, values = kind, [row[at] for row in rows]
        if is_numeric(kind):
            is_whole = "INT" in kind or kind.endswith(",0)") or kind == "BIGNUM"
            fits = is_whole and all(value is None or int(value) in _INT64 for value in values)
            sort, convert = ("int", int) if fits else ("float", float)
            values = [None if value is None else convert(value) for value in values]
        elif kind in ("VARCHAR", "UUID"):
            sort, values = "text", [None if value is None else str(value) for value in values]
        yield name, sort, values


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise OutputError(f"this needs {name} ({error}); pip install {name}") from None
