"""Opened files with their columns, and what is known of their values. Plain data, cheap to send."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqltopn.errors import InputError, UsageError
from sqltopn.input.columns import FORMS_BY_NAME, Column, Field, Form
from sqltopn.input.formats import open_part
from sqltopn.input.formats.base import Part
from sqltopn.input.stores import find_files
from sqltopn.input.stores.base import File
from sqltopn.input.values.base import Notation, TextType, ValueType
from sqltopn.model.account import Account
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, loose, tidy_names
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import is_numeric


@dataclass(frozen=True)
class Source:
    """Files of one kind, as found at `paths`, and how the user wants them read."""

    schema: Schema
    paths: tuple[str, ...]
    files: tuple[File, ...]
    options: ReadOptions
    remarks: tuple[str, ...] = ()

    def beside(self, other: "Source") -> "Source":
        """Both are read together, so that they agree on types. The other's files are group 1."""
        files = (replace(file, group=1) for file in other.files)
        remarks = self.remarks + other.remarks
        return replace(
            self, paths=self.paths + other.paths, files=(*self.files, *files), remarks=remarks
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

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(part.file for part in self.parts))

    def only(self, parts: Sequence[Part]) -> "Dataset":
        notations = {part.file.name: self.notations.get(part.file.name, {}) for part in parts}
        return replace(self, parts=tuple(parts), notations=notations, account=Account())

    def check_unchanged(self) -> None:
        for file in self.files:
            file.check_unchanged()

    def find(self, name: str) -> str | None:
        """The column that the user means by `name`, if there is one."""
        if not self.columns:  # Only empty files: no rows, under any name.
            return tidy_names([name])[0]
        return _find(self.schema, self.columns, name)

    def unknown_column(self, name: str) -> UsageError:
        self.require_headers(named=())
        hint = "\nIf that is not the header, see --skip-lines, --delimiter and --no-header."
        if nearest := self.nearest(name):
            hint = f"\nDid you mean {nearest}?"
        elif self.schema.columns:
            hint = ""
        columns = ", ".join(self.columns)[:1000]
        return UsageError(f"no column is called {name}; the columns are {columns}{hint}")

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
            for part in self.parts:
                if part.columns and column not in part.columns:
                    raise InputError(
                        f"{part.file.name}: no column is called {column}; it has "
                        f"{', '.join(part.columns)}.\n"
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
        return self[wanted.column].type_for(wanted.form, wanted.use)

    def unsettled(self, fields: Iterable[Field]) -> list[str]:
        """The columns whose values decide how the fields are read, unless a census has been."""
        counts = [Field(self.schema.number or "", Form.NUMBER)] if self.schema.is_list else []
        unknown = (f.column for f in (*fields, *counts) if self[f.column].needs_evidence(f.form))
        return list(dict.fromkeys(unknown))


def find_source(
    engine: Engine,
    schema: Schema,
    paths: Sequence[str],
    options: ReadOptions,
) -> Source:
    files, remarks = find_files(engine, paths)
    return Source(schema, tuple(paths), files, options, remarks)


def open_dataset(engine: Engine, source: Source) -> Dataset:
    schema = source.schema
    options = replace(source.options, columns=_given_columns(schema, source.options.columns))
    spellings = {name: name for name in schema.columns}
    parts = []
    engine.begin("Opening files", len(source.files))
    for file in source.files:
        engine.check()
        part = open_part(engine, file, schema, options)
        parts.append(part if schema.columns else _with_shared_names(part, spellings))
        engine.progress.done += 1
    account = Account(
        remarks=source.remarks, skips=tuple(s for p in parts for s in p.skipped_at_top)
    )
    columns = _describe_columns(schema, options, list(spellings.values()), parts)
    return Dataset(schema, options, tuple(parts), columns, account)


def _find(schema: Schema, columns: Collection[str], name: str) -> str | None:
    wanted = schema.column_called(name)
    for form in (str.lower, loose):
        matches = [column for column in columns if form(column) == form(wanted)]
        if len(matches) == 1:
            return matches[0]
    return None


def _with_shared_names(part: Part, spellings: dict[str, str]) -> Part:
    """Columns are matched without regard to case. `spellings` gains those that are new."""
    names = [name.lower() for name in part.columns]
    if names and spellings and spellings.keys().isdisjoint(names):
        raise InputError(
            f"{part.file.name}: its header ({', '.join(part.columns)[:200]}) shares no column "
            "with the files before it.\nLeave it out, or use --columns, --header or --no-header."
        )
    return replace(part, columns=tuple(map(spellings.setdefault, names, part.columns)))


def _describe_columns(
    schema: Schema, options: ReadOptions, names: list[str], parts: Sequence[Part]
) -> dict[str, Column]:
    declared = dict.fromkeys(schema.columns, Form.TEXT) | {schema.number or "": Form.NUMBER}
    by_user = {
        _find(schema, names, name): FORMS_BY_NAME[kind] for name, kind in options.types.items()
    }
    holders: dict[str, list[tuple[Part, int]]] = {name: [] for name in names}
    for part in parts:
        for position, name in enumerate(part.columns):
            holders.get(name, []).append((part, position))
    columns = {}
    for name, found in holders.items():
        types = frozenset(part.stored_type(position) for part, position in found)
        hints = [hint for part, position in found if (hint := part.float_hint(position))]
        may_mix = len(hints) > 1 and len(frozenset().union(*hints)) > 1
        reasons = (part.unreadable.get(position, "") for part, position in found)
        columns[name] = Column(
            name,
            declared=by_user.get(name) or declared.get(name),
            declared_by_user=name in by_user,
            is_count=schema.is_list and name == schema.number,
            stored_types=types,
            may_mix_floats=may_mix and not all(map(is_numeric, types)),
            unreadable=max(reasons, default=""),
            date_order=options.dates,
        )
    return columns


def _given_columns(schema: Schema, names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(map(schema.column_called, names))
    for name in schema.required if columns else ():
        if columns.count(name) != 1:
            raise UsageError(
                f"--columns must name {name} once; {schema.kind} has {', '.join(schema.columns)}"
            )
    return columns


def require_typed_columns(datasets: Sequence[Dataset], options: ReadOptions) -> None:
    """--type may name a column of any of the tables, but a slip in the name must not pass."""
    for name in options.types if datasets else ():
        if not any(dataset.find(name) for dataset in datasets):
            columns = ", ".join(column for dataset in datasets for column in dataset.columns)
            raise UsageError(f"--type: no column is called {name}; the columns are {columns}")
