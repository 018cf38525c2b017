"""Opened files with their columns, and what is known of their values. Plain data, cheap to send."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from sqltopn.errors import BadValueError, InputError, UsageError
from sqltopn.input.formats import open_part
from sqltopn.input.formats.base import Part
from sqltopn.input.stores.base import File
from sqltopn.input.values.base import Evidence, Notation, StoredType, ValueType
from sqltopn.input.values.census import infer_type
from sqltopn.input.values.numbers import NumberType
from sqltopn.model.account import Account
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, loose, tidy_names
from sqltopn.runtime.engine import Engine


class Form(Enum):
    TEXT = auto()  # As a key.
    TYPED = auto()  # In the column's own type.
    NUMBER = auto()  # Anything else is a bad value.
    FILE = auto()  # Not a column: the name of the row's file.
    ROW = auto()  # Not a column: the row's number in its part.


class Field(NamedTuple):
    column: str
    form: Form


FILE = Field("", Form.FILE)


class TypesInDoubt(Exception):
    """A sample is not enough to give these columns their types."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(columns)
        self.columns = columns


@dataclass(frozen=True)
class Source:
    """Files of one kind, and how the user wants them read."""

    schema: Schema
    files: tuple[File, ...]
    options: ReadOptions


@dataclass(frozen=True)
class Dataset:
    """The `evidence` for a column is from a sample, unless the column is `settled`."""

    schema: Schema
    options: ReadOptions
    parts: tuple[Part, ...]
    columns: tuple[str, ...]
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    settled: frozenset[str] = frozenset()
    # For each file's name, how it writes the numbers of each column.
    notations: Mapping[str, Mapping[str, Notation]] = field(default_factory=dict)
    # For the columns that all files store in one type.
    stored_types: Mapping[str, str] = field(default_factory=dict)

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(part.file for part in self.parts))

    def only(self, parts: Sequence[Part]) -> "Dataset":
        notations = {part.file.name: self.notations.get(part.file.name, {}) for part in parts}
        return replace(self, parts=tuple(parts), notations=notations)

    def check_unchanged(self) -> None:
        for file in self.files:
            file.check_unchanged()

    def column(self, name: str) -> str:
        """The column that the user means by `name`."""
        if not self.columns:  # Only empty files: no rows, under any name.
            return tidy_names([name])[0]
        wanted = self.schema.column_called(name)
        for form in (str.lower, loose):
            matches = [column for column in self.columns if form(column) == form(wanted)]
            if len(matches) == 1:
                return matches[0]
        hint = "\nIf that is not the header, see --skip-lines, --delimiter and --no-header."
        raise UsageError(
            f"no column is called {name}; the columns are {', '.join(self.columns)}"
            + ("" if self.schema.columns else hint)
        )

    def require(self, columns: Iterable[str]) -> None:
        """A file that lacks a column would be left out of a ranking without anyone noticing."""
        for column in columns:
            for part in self.parts:
                if part.columns and column not in part.columns:
                    raise InputError(
                        f"{part.file.name}: no column is called {column}; it has "
                        f"{', '.join(part.columns)}.\n"
                        "Leave the file out, or name every file's columns with --columns."
                    )

    def type_of(self, wanted: Field) -> ValueType:
        if known := self._type_without_evidence(wanted):
            return known
        column, guessed = wanted.column, wanted.column not in self.settled
        if column not in self.evidence:
            raise TypesInDoubt([column])
        if wanted.form is Form.NUMBER or column == self.schema.number:
            found: ValueType = NumberType.of(
                column, self.evidence[column], guessed=guessed, mostly_one_digit=self.schema.is_list
            )
        else:
            found = infer_type(column, self.evidence[column], guessed)
        if found.problem:
            raise TypesInDoubt([column]) if guessed else BadValueError(found.problem, column)
        return found

    def _type_without_evidence(self, wanted: Field) -> ValueType | None:
        column, form = wanted
        stored = self.stored_types.get(column)
        if form is Form.NUMBER or (form is Form.TYPED and column == self.schema.number):
            return NumberType.stored_as(stored or "")
        if form is not Form.TYPED or self.schema.columns:
            return ValueType()
        return StoredType(name=stored) if stored else None

    def unsettled(self, fields: Iterable[Field]) -> list[str]:
        """The columns whose values decide how the fields are read, unless a census has been."""
        counts = [Field(self.schema.number or "", Form.NUMBER)] if self.schema.is_list else []
        unknown = (f.column for f in (*fields, *counts) if not self._type_without_evidence(f))
        return [column for column in dict.fromkeys(unknown) if column not in self.settled]

    @property
    def account(self) -> Account:
        """What was skipped at the top of the files."""
        skipped: dict[str, list[Part]] = {}
        for part in self.parts:
            for sort in part.skipped_at_top:
                skipped.setdefault(sort, []).append(part)
        remarks = (
            f"{_some(parts)}: skipped {parts[0].skipped_at_top[sort]}"
            for sort, parts in skipped.items()
        )
        return Account(remarks=tuple(remarks))


def _some(parts: list[Part]) -> str:
    others = len({part.file for part in parts}) - 1
    return parts[0].file.name + (f" and {plural(others, 'other file')}" if others else "")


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
    columns = tuple(spellings.values())
    return Dataset(schema, options, tuple(parts), columns, stored_types=_agreed_types(parts))


def _with_shared_names(part: Part, spellings: dict[str, str]) -> Part:
    """Columns are matched without regard to case. `spellings` gains those that are new."""
    names = [name.lower() for name in part.columns]
    if names and spellings and spellings.keys().isdisjoint(names):
        raise InputError(
            f"{part.file.name}: its header ({', '.join(part.columns)[:200]}) shares no column "
            "with the files before it.\nLeave it out, or use --columns or --no-header."
        )
    stored = {spellings.get(name.lower(), name): kind for name, kind in part.stored_types.items()}
    columns = tuple(map(spellings.setdefault, names, part.columns))
    return replace(part, columns=columns, stored_types=stored)


def _agreed_types(parts: Sequence[Part]) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for part in parts:
        for column in part.columns:
            found.setdefault(column, set()).add(part.stored_types.get(column, ""))
    return {column: min(kinds) for column, kinds in found.items() if len(kinds) == 1 and min(kinds)}


def _given_columns(schema: Schema, names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(map(schema.column_called, names))
    for name in schema.required if columns else ():
        if columns.count(name) != 1:
            raise UsageError(
                f"--columns must name {name} once; {schema.kind} has {', '.join(schema.columns)}"
            )
    return columns
