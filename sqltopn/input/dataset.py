"""Opened files with their columns, and what is known of their values. Plain data, cheap to send."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqltopn.errors import InputError, UsageError
from sqltopn.input.columns import Column, Field, Form
from sqltopn.input.formats.base import Part
from sqltopn.input.stores import find_files
from sqltopn.input.stores.base import File, check_unchanged
from sqltopn.input.values.base import Notation, StoredType, TextType, ValueType
from sqltopn.model.account import Account
from sqltopn.model.options import Input, ReadOptions
from sqltopn.model.schema import Schema, Unit, loose, tidy_names
from sqltopn.runtime.engine import Engine

_OPTIONS_FOR = {
    Unit.WORD: ("ngram", "keep_case", "stop_words"),
    Unit.ROW: ("delimiter", "header", "columns", "quotes", "escape", "keep_totals", "sheet"),
}


class Source(NamedTuple):
    """Files of one kind, as found at `paths`, and how the user wants them read."""

    schema: Schema
    paths: tuple[Input, ...]
    files: tuple[File, ...]
    options: ReadOptions
    remarks: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The paths that are no data frames."""
        return [path for path in self.paths if isinstance(path, str)]

    def beside(self, other: "Source") -> "Source":
        """Both are read together, so that they agree on types. The other's files are group 1."""
        files = (replace(file, group=1) for file in other.files)
        remarks = self.remarks + other.remarks
        return self._replace(
            paths=self.paths + other.paths, files=(*self.files, *files), remarks=remarks
        )


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    options: ReadOptions
    parts: tuple[Part, ...]
    columns: Mapping[str, Column]
    # What was passed over in folders, and at the top of files.
    account: Account
    # For each file's name, how it writes the numbers of each column.
    notations: Mapping[str, Mapping[str, Notation]] = field(default_factory=dict)
    # In a map task, the name of each split's file. Their rows and accounts are kept apart.
    splits: tuple[str, ...] = ()

    def split_of(self, part: Part) -> int:
        return self.splits.index(part.file.name) if self.splits else 0

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(part.file for part in self.parts))

    @property
    def may_have_more_columns(self) -> bool:
        return any(part.may_have_more_columns for part in self.parts)

    def only(self, parts: Sequence[Part]) -> "Dataset":
        notations = {part.file.name: self.notations.get(part.file.name, {}) for part in parts}
        return replace(self, parts=tuple(parts), notations=notations, account=Account())

    def as_splits(self, parts: Sequence[Part]) -> "Dataset":
        """For a map task, which tells its splits apart by the names of their files."""
        names = tuple(part.file.name for part in parts)
        if len(set(names)) < len(names):
            raise ValueError("two splits of one file cannot share a task")
        return replace(self.only(parts), splits=names)

    def check_unchanged(self) -> None:
        check_unchanged(self.files)

    def check_reads(self) -> None:
        """The same, but only for files whose reads would not fail by themselves."""
        check_unchanged(file for file in self.files if not file.outermost.store.checks_its_reads)

    def find(self, name: str) -> str | None:
        """The column that the user means by `name`, if there is one."""
        if not self.columns:  # Only empty files: no rows, under any name.
            return tidy_names([name])[0]
        return find_column(self.schema, self.columns, name)

    def unknown_column(self, name: str) -> UsageError:
        self.require_headers(named=())
        hint = "" if self.schema.columns else max(part.advice_on_columns for part in self.parts)
        if nearest := self.nearest(name):
            hint = f"Did you mean {nearest}?"
        columns = ", ".join(self.columns)[:1000]
        return UsageError(f"no column is called {name}; the columns are {columns}\n{hint}".strip())

    def nearest(self, name: str) -> str | None:
        from difflib import get_close_matches  # Only errors need it.

        spelled = {loose(column): column for column in self.columns}
        holding = (spelling for spelling in spelled if len(name) > 2 and loose(name) in spelling)
        found = next(iter(get_close_matches(loose(name), spelled, 1, 0.7)), next(holding, ""))
        return spelled.get(found)

    def require(self, columns: Collection[str]) -> None:
        """A file that lacks a column would be left out of a ranking without anyone noticing."""
        self.require_headers(named=columns)
        for column in columns:
            # Where rows may leave out a field, so may all the rows of one file among others.
            is_optional = any(part.is_sparse and column in part.columns for part in self.parts)
            for part in (part for part in self.parts if not (is_optional and part.is_sparse)):
                if part.columns and column not in part.all_columns:
                    raise InputError(
                        f"{part.file.name}: no column is called {column}; it has "
                        f"{', '.join(part.all_columns)}.\n"
                        "Leave the file out, or name every file's columns with --columns."
                    )

    def require_headers(self, named: Collection[str]) -> None:
        """A first row that looks like data is a header only if the user `named` a cell of it."""
        for part in self.parts:
            if part.header_may_be_data and set(part.columns).isdisjoint(named):
                raise InputError(
                    f"{part.file.name}: its first row ({', '.join(part.columns)[:200]}) looks like "
                    "the data below it.\nSay whether it is a header, with --header or --no-header."
                )

    def __getitem__(self, column: str) -> Column:
        return self.columns.get(column) or Column(column, evidence={}, settled=True)

    def type_of(self, wanted: Field) -> ValueType:
        if wanted.form in (Form.FILE, Form.GROUP, Form.ROW):
            return TextType()
        if wanted.form is Form.SPLIT:
            return StoredType(name="INTEGER")
        return self[wanted.column].type_for(wanted.form, wanted.use)

    def unsettled(self, fields: Iterable[Field]) -> list[str]:
        """The columns whose values decide how the fields are read, unless a census has been."""
        counts = [Field(self.schema.number or "", Form.NUMBER)] if self.schema.is_list else []
        unknown = (f.column for f in (*fields, *counts) if self[f.column].needs_evidence(f.form))
        return list(dict.fromkeys(unknown))


def find_source(
    engine: Engine,
    schema: Schema,
    paths: Sequence[Input],
    options: ReadOptions,
) -> Source:
    files, remarks = find_files(engine, paths)
    return Source(schema, tuple(paths), files, options, remarks)


def find_column(schema: Schema, columns: Collection[str], name: str) -> str | None:
    wanted = schema.column_called(name)
    for form in (str.lower, loose):
        matches = [column for column in columns if form(column) == form(wanted)]
        if len(matches) == 1:
            return matches[0]
    return None


def require_fitting_options(datasets: Sequence[Dataset], options: ReadOptions) -> None:
    """An option may be meant for any of the tables, but one that fits none must not pass."""
    units = {dataset.schema.unit for dataset in datasets}
    for unit, names in _OPTIONS_FOR.items():
        for name in names if units and unit not in units else ():
            if getattr(options, name) != getattr(ReadOptions(), name):
                kind = "the kind `text`" if unit is Unit.WORD else "tables"
                given = " or ".join(f"`{dataset.schema.kind}`" for dataset in datasets)
                raise UsageError(f"--{name.replace('_', '-')} is for {kind}, and not for {given}")
    for name in options.types if datasets else ():
        if not any(dataset.find(name) for dataset in datasets):
            columns = ", ".join(column for dataset in datasets for column in dataset.columns)
            raise UsageError(f"--type: no column is called {name}; the columns are {columns}")
