"""Parquet files."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqltopn.errors import InputError
from sqltopn.formats.base import (
    Cells,
    Expectation,
    Locator,
    Part,
    Rows,
    Table,
    cell_name,
    files_with_totals,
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

_WORTH_A_QUERY = 4
# Even a word list or a remote file is searched for labels throughout, up to this size.
_SMALL = 2**20
# The total of a large file is surely so many times its usual number.
_OUTLIER = 100
_DAMAGE = duckdb.InvalidInputException, duckdb.IOException


@dataclass(frozen=True, kw_only=True)
class Parquet(Part):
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
        """One query reads many schemas faster than a query for each."""
        if not (first := self.file.local_path):
            return []
        local = [file for file in files if file.local_path and not (file.only or file.pick)]
        others = {file.local_path or "": file for file in local if file.start.startswith(b"PAR1")}
        if len(others) < _WORTH_A_QUERY:
            return []
        sql = render("read/same_schema", paths=file_list({first, *others}), first=literal(first))
        try:
            alike = [others[path] for (path,) in engine.rows(sql) if path in others]
        except duckdb.Error:
            return []  # Opening them one by one will name the damaged file.
        return [replace(self, file=file) for file in alike]

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        """Text is slow to read, so a large file's is read only if a number at an end stands out."""
        _connect(engine, [part.copy or part.file for part in parts])
        small, large = list[Self](), list[Self]()
        for part in parts:
            is_remote = (part.copy or part.file).store.is_remote
            if part.size <= (MOST_SEARCHED if throughout and not is_remote else _SMALL):
                small.append(part)
            elif not is_remote and any(own.sql_type == "VARCHAR" for own in part.table.storage):
                large.append(part)
        numbers = _edges(engine, large, is_numeric)
        likely = [part for part in large if _has_outlier(numbers.get(part.path, []))]
        edges = _edges(engine, likely, lambda _: True)
        found = {path for path, rows in edges.items() if shows_totals(rows)}
        found.update(_paths_with_totals(engine, small))
        return [part.path in found for part in parts]

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        _connect(engine, [part.copy or part.file for part in parts])
        return select_cells(paths, parts[0].positions, parts[0].rows)

    @property
    def scan_key(self) -> Hashable:
        return self.rows

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """In one block, since each would cost a reading of the file's index."""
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
                parts.append(replace(self, rows=range(start, end)))
                start, filled = end, 0
            end, filled = end + rows, filled + length
        return [*parts, replace(self, rows=range(start, end))]

    def locator(self, engine: Engine) -> Locator:
        before = self.rows.start if self.rows else 0
        return lambda row, cells: (before + row, cells)


def _paths_with_totals(engine: Engine, parts: Sequence[Parquet]) -> Iterator[str]:
    """Search all the text of some files. Those with the same columns share a query."""
    alike: dict[Hashable, list[Parquet]] = {}
    for part in parts:
        alike.setdefault((part.table.columns, part.table.storage), []).append(part)
    for group in alike.values():
        paths, names = [part.path or "" for part in group], map(cell_name, group[0].positions)
        files = f"{_read(paths)} AS stored({', '.join(names)})"
        rows = f"SELECT file_index, file_row_number AS row, * FROM {files}"
        try:
            yield from (paths[at] for at in files_with_totals(engine, rows, group[0].table))
        except duckdb.Error:
            engine.check()
            yield from paths  # To judge them reads the damage again, and names its file.


def _edges(
    engine: Engine, parts: Sequence[Parquet], is_wanted: Callable[[str], bool]
) -> dict[str | None, Rows]:
    """By path, in the columns of the wanted types. Files that are alike share a query."""
    tables, found = {part.path or "": part.table for part in parts}, dict[str | None, Rows]()
    if not tables:
        return found
    alike: dict[tuple[tuple[int, ...], Hashable], dict[str, int]] = {}
    counts = engine.rows(f"SELECT num_rows FROM parquet_file_metadata({file_list(tables)})")
    for (path, table), (count,) in zip(tables.items(), counts, strict=True):
        wanted = tuple(at for at, own in enumerate(table.storage) if is_wanted(own.sql_type))
        alike.setdefault((wanted, (table.columns, table.storage, count // 2**14)), {})[path] = count
    for (wanted, _), files in alike.items():
        paths = list(files)
        names = ", ".join(map(cell_name, range(len(tables[paths[0]].columns))))
        sql = render(
            "read/parquet_edges",
            file=f"{_read(paths)} AS stored({names})",
            columns=literals([cell_name(at) for at in wanted]),
            rows=EDGE_ROWS,
            counts=list(files.values()),
            least=min(files.values()),
        )
        try:
            found |= {paths[at]: rows for at, rows in (engine.rows(sql) if wanted else ())}
        except duckdb.Error:
            engine.check()  # A scan that reads the damage will name its file.
    return found


def _has_outlier(rows: Rows) -> bool:
    columns = (sorted(abs(float(n)) for n in cells if n) for cells in zip(*rows, strict=True))
    return any(sizes[-1] > _OUTLIER * sizes[len(sizes) // 2] for sizes in columns if sizes)


def select_cells(paths: Sequence[str], positions: Sequence[int], rows: range | None) -> Cells:
    names = ", ".join(map(cell_name, positions))
    wanted = f"\nWHERE file_row_number BETWEEN {rows.start} AND {rows.stop - 1}" if rows else ""
    return Cells(f"SELECT file_index, * FROM {_read(paths)} AS stored({names}){wanted}")


def _connect(engine: Engine, files: Sequence[File]) -> None:
    """Let DuckDB read remote files through their stores, so that it asks only for what it uses."""
    for file in files:
        file.store.serve(engine)


def _wide_decimals(engine: Engine, path: str) -> list[tuple[str, int]]:
    schema = f"parquet_schema({file_list([path])})"
    return engine.rows(f"SELECT name, precision FROM {schema} WHERE precision > {MOST_DIGITS}")


def _read(paths: Sequence[str]) -> str:
    """By default, a folder called count=9 would be a column, and filters would overlook NaN."""
    return f"read_parquet({file_list(paths)}, hive_partitioning = false, can_have_nan = true)"
