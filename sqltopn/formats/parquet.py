"""Parquet files."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqltopn.errors import InputError
from sqltopn.formats.base import (
    Cells,
    Expectation,
    Part,
    Table,
    cell_name,
    files_that_may_have_totals,
    named_columns,
)
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, is_numeric, literal, literals, render
from sqltopn.stores.base import File
from sqltopn.stores.disk import private_copy
from sqltopn.values.labels import EDGE_ROWS, MOST_SEARCHED, shows_totals
from sqltopn.values.numbers import MOST_DIGITS
from sqltopn.values.stored import Storage

# Even a word list or a remote file is searched for labels throughout, up to this size.
_SMALL = 2**20
_MOST_ROWS_SEARCHED = 250_000
# The total of a large file is surely so many times its usual number.
_OUTLIER = 100
_DAMAGE = duckdb.InvalidInputException, duckdb.IOException


@dataclass(frozen=True, kw_only=True)
class Parquet(Part):
    """A Parquet file, or those of its `rows` that a split or a sample has."""

    rows: range | None = None
    # Where DuckDB can read the file, if it cannot read the file itself.
    copy: File | None = None

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self:
        path = file.served_path or ""
        _connect(engine, [file])
        try:
            names, types, *_ = zip(*engine.rows(f"DESCRIBE FROM {_read([path])}"), strict=True)
        except duckdb.Error as error:
            engine.check()
            if file.store.is_remote and not isinstance(error, _DAMAGE):
                raise  # It may be the server's failure, which has its own message.
            raise InputError(
                f"{file.name}: the Parquet file is cut short or corrupt: {error}"
            ) from None
        unreadable = {
            name: f"{name} is a decimal of {digits} digits, which DuckDB would round. "
            f"The limit is {MOST_DIGITS}; save it as text, or with fewer."
            for name, digits in (_wide_decimals(engine, path) if "DOUBLE" in types else ())
        }
        storage = tuple(
            Storage.of_type(kind)._replace(unreadable=unreadable.get(name, ""))
            for name, kind in zip(names, types, strict=True)
        )
        table = Table(cls.__name__, named_columns(file, names, expected), storage)
        return cls(file=file, table=table)

    def describe_alike(self, engine: Engine, files: Sequence[File]) -> list[Self]:
        """Compare the files' schemas in one query, which is faster than a query for each."""
        first = self.file.local_path
        local = [file for file in files if file.local_path and not (file.only or file.pick)]
        others = {file.local_path or "": file for file in local if file.start.startswith(b"PAR1")}
        if not first or not others:
            return []
        sql = render("read/same_schema", paths=file_list({first, *others}), first=literal(first))
        try:
            alike = [others[path] for (path,) in engine.rows(sql) if path in others]
        except duckdb.Error:
            return []  # Opening them one by one will name the damaged file.
        return [replace(self, file=file) for file in alike]

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        """Search short files throughout, and the others at their ends unless they are remote."""
        _connect(engine, [part.copy or part.file for part in parts])
        short, found = list[Self](), set[str | None]()
        for part in parts:
            is_remote = (part.copy or part.file).store.is_remote
            if part.size <= _SMALL or (throughout and not is_remote and part._is_short(engine)):
                short.append(part)
            elif not is_remote and part._has_totals_at_an_end(engine):
                found.add(part.path)
        found.update(_paths_with_totals(engine, short))
        return [part.path in found for part in parts]

    def _is_short(self, engine: Engine) -> bool:
        """Tell whether it would be searched throughout as text, which takes more bytes."""
        return self.size <= MOST_SEARCHED and self._stored_rows(engine) <= _MOST_ROWS_SEARCHED

    def _stored_rows(self, engine: Engine) -> int:
        paths = file_list([self.path or ""])
        return int(engine.row(f"SELECT num_rows FROM parquet_file_metadata({paths})")[0])

    def _has_totals_at_an_end(self, engine: Engine) -> bool:
        """Search the ends for labels, if a number there stands out. Text is slow to read."""
        types = [own.sql_type for own in self.table.storage]
        numbers = [cell_name(at) for at in self.positions if is_numeric(types[at])]
        if not numbers or "VARCHAR" not in types:
            return False
        file = _read_cells([self.path or ""], self.positions)
        sizes = f"abs(CAST(COLUMNS({literals(numbers)}) AS DOUBLE))"
        try:
            count = self._stored_rows(engine)
            ends = render("read/parquet_edges", file=file, rows=EDGE_ROWS, count=count)
            outliers = f"SELECT max({sizes}) > {_OUTLIER} * median({sizes}) FROM ({ends})"
            texts = f"SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM ({ends})"
            return any(engine.row(outliers)) and shows_totals(engine.rows(texts))
        except duckdb.Error:
            engine.check()
            return False  # A scan that reads the damage will name its file.

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        _connect(engine, [part.copy or part.file for part in parts])
        return select_cells(paths, parts[0].positions, parts[0].rows)

    @property
    def scan_key(self) -> Hashable:
        return self.rows

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """Take the rows in one block, since each would cost a reading of the file's index."""
        return replace(self, rows=(self.rows or range(2**62))[: rows * len(positions)])

    @property
    def path(self) -> str | None:
        return (self.copy or self.file).served_path

    def unpack(self, engine: Engine) -> Self:
        file = self.copy or self.file
        return replace(self, copy=private_copy(engine, "", file.chunks(0, file.size)))

    def cut(self, engine: Engine, size: int) -> list[Self]:
        parts, start, end, filled = [], 0, 0, 0
        groups = engine.rows(render("read/row_groups", paths=file_list([self.path or ""])))
        for rows, length in groups:
            if filled and filled + length > size:
                parts.append(replace(self, rows=range(start, end), rows_before=start))
                start, filled = end, 0
            end, filled = end + rows, filled + length
        return [*parts, replace(self, rows=range(start, end), rows_before=start)]


def _paths_with_totals(engine: Engine, parts: Sequence[Parquet]) -> Iterator[str]:
    """Search all the text of some files. Those with the same columns share a query."""
    alike: dict[Hashable, list[Parquet]] = {}
    for part in parts:
        alike.setdefault((part.table.columns, part.table.storage), []).append(part)
    for group in alike.values():
        paths = [part.path or "" for part in group]
        files = _read_cells(paths, group[0].positions)
        rows = f"SELECT file_index, file_row_number AS row, * FROM {files}"
        try:
            yield from (
                paths[at] for at in files_that_may_have_totals(engine, rows, group[0].table)
            )
        except duckdb.Error:
            engine.check()
            yield from paths  # To judge them reads the damage again, and names its file.


def select_cells(paths: Sequence[str], positions: Sequence[int], rows: range | None) -> Cells:
    wanted = f"\nWHERE file_row_number BETWEEN {rows.start} AND {rows.stop - 1}" if rows else ""
    return Cells(f"SELECT file_index, * FROM {_read_cells(paths, positions)}{wanted}")


def _connect(engine: Engine, files: Sequence[File]) -> None:
    """Let DuckDB read remote files through their stores, so that it asks only for what it uses."""
    for file in files:
        file.store.serve(engine)


def _wide_decimals(engine: Engine, path: str) -> list[tuple[str, int]]:
    schema = f"parquet_schema({file_list([path])})"
    return engine.rows(f"SELECT name, precision FROM {schema} WHERE precision > {MOST_DIGITS}")


def _read_cells(paths: Sequence[str], positions: Sequence[int]) -> str:
    return f"{_read(paths)} AS stored({', '.join(map(cell_name, positions))})"


def _read(paths: Sequence[str]) -> str:
    """Give the call that reads files.

    By default, a folder called count=9 would be a column, and filters would overlook NaN.
    """
    return f"read_parquet({file_list(paths)}, hive_partitioning = false, can_have_nan = true)"
