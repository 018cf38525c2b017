"""Described files, and what is known of their columns. Plain data, cheap to send."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sqltopn.errors import BadValueError, InputError, UsageError
from sqltopn.formats.base import Part
from sqltopn.model.account import Account
from sqltopn.model.options import ReadOptions, option_for
from sqltopn.model.schema import Schema, Unit, loose, tidy_names
from sqltopn.reader.growth import grown_parts
from sqltopn.stores.base import File
from sqltopn.values.base import Notation, StoredType, TextType, ValueType
from sqltopn.values.columns import Column
from sqltopn.values.fields import Field, Form
from sqltopn.values.stored import Category

_LOGS = {"access log", "#Fields log", "text with --pattern"}
_TEXTS = {"Delimited", "Sheet", "Json", *_LOGS}
# The options that only some formats heed, with those formats and what messages call them.
# A unit stands for all its formats. What --header and --quotes ask for holds in any table.
_HEEDED_BY: dict[str, tuple[set[str], str]] = {
    "--ngram --keep-case --stop-words": ({"Prose"}, "the kind `text` or --by COL:words"),
    "--header --quotes --columns --pad-rows --fill-down --keep-totals": ({Unit.ROW}, "tables"),
    "--delimiter --no-quotes --escape": ({"Delimited"}, "delimited text"),
    "--no-header --header-rows": ({"Delimited", "Sheet"}, "delimited text or a sheet"),
    "--skip-lines": ({*_TEXTS, "Lines", "Prose"}, "text or a sheet"),
    "--pattern": (_LOGS, "a table made of lines of text"),
    "--sheet": ({"Sheet"}, "a workbook"),
}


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
    # If so, faults are listed even without --rejects, and a bad value spoils only its column.
    is_for_sql: bool = False

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(part.file for part in self.parts))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def count_field(self) -> Field | None:
        """The count of a list, which each row needs whatever the question. A table has none."""
        return Field(self.schema.number or "", Form.NUMBER) if self.schema.is_list else None

    def only(self, parts: Sequence[Part]) -> Self:
        notations = {part.file.name: self.notations.get(part.file.name, {}) for part in parts}
        return replace(self, parts=tuple(parts), notations=notations, account=Account())

    def without(self, fault: BadValueError) -> "Dataset":
        spoiled = self[fault.column]._replace(unreadable=str(fault))
        return replace(self, columns={**self.columns, fault.column: spoiled})

    def check_reads(self) -> list[Part]:
        """Do as `grown_parts` does, for the files whose reads would not notice a change."""
        return grown_parts([p for p in self.parts if not p.file.outermost.store.checks_its_reads])

    def find(self, name: str) -> str | None:
        """Return the column that the user means by `name`, if there is one."""
        if not self.columns:  # Only empty files: no rows, under any name.
            return tidy_names([name])[0]
        return find_column(self.schema, self.columns, name)

    def unknown_column(self, name: str) -> UsageError:
        self.require_headers(named=())
        hint = "" if self.schema.columns else max(part.table.advice for part in self.parts)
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

    @property
    def gaps(self) -> dict[str, Part]:
        """Map each column that some file lacks to the first such part.

        Where rows may leave out a field, as in JSON, so may all the rows of one file among others.
        """
        layouts = {(p.table.all_columns, p.table.is_sparse): p for p in reversed(self.parts)}
        optional = {name for own, is_sparse in layouts if is_sparse for name in own}
        return {
            name: part
            for (own, is_sparse), part in layouts.items()
            for name in self.columns.keys() - own
            if own and not (is_sparse and name in optional)
        }

    def require(self, columns: Collection[str]) -> None:
        """Stop if a file lacks one of the columns, since its rows would silently not count."""
        self.require_headers(named=columns)
        for column, part in sorted(self.gaps.items()):
            if column in columns:
                raise InputError(
                    f"{part.file.name}: no column is called {column}; it has "
                    f"{', '.join(part.table.all_columns)}.\n"
                    "If it calls that column something else, name every file's columns with "
                    "--columns. If it is another table, leave it out, or give it to --lookup."
                )

    def require_headers(self, named: Collection[str]) -> None:
        """Stop if a first row looks like data, unless the user has `named` a cell of it."""
        for part in self.parts:
            if part.table.header_may_be_data and set(part.table.columns).isdisjoint(named):
                row = ", ".join(part.table.columns)[:200]
                raise InputError(
                    f"{part.file.name}: its first row ({row}) looks like the data below it.\n"
                    "Say whether it is a header, with --header or --no-header. "
                    "If it is not, --columns can name the columns."
                )

    def __getitem__(self, column: str) -> Column:
        return self.columns.get(column) or Column(column, profile={}, settled=True)

    def type_of(self, wanted: Field) -> ValueType:
        if wanted.form is Form.FILE:
            return TextType()
        if wanted.form is Form.GROUP:
            return StoredType(name="INTEGER")
        return self[wanted.column].type_for(wanted.form, wanted.use)

    def fixed_marks(self, part: Part) -> dict[str, str]:
        """Give the decimal mark that each of a part's columns must have, or "" if values decide.

        Stored numbers overrule --decimal, and that overrules the format.
        """
        table = part.table
        marks = dict.fromkeys(table.all_columns, self.options.decimal or table.fixed_mark)
        for column, storage in zip(table.columns, table.storage, strict=True):
            if Category.NUMBER in storage.categories:
                marks[column] = storage.mark
        return marks

    def settled_fields(self, fields: Iterable[Field]) -> list[Field]:
        """List those of the fields, and a list's count, whose types are no guess."""
        read = filter(None, [*fields, self.count_field])
        return [wanted for wanted in read if not self[wanted.column].is_guessed(wanted.form)]

    def guessed_columns(self, fields: Iterable[Field]) -> list[str]:
        """List the columns whose values decide how the fields are read, and that lack a census."""
        read = filter(None, [*fields, self.count_field])
        return list(dict.fromkeys(f.column for f in read if self[f.column].is_guessed(f.form)))


def find_column(schema: Schema, columns: Collection[str], name: str) -> str | None:
    wanted = schema.column_called(name)
    for form in (str.lower, loose):
        matches = [column for column in columns if form(column) == form(wanted)]
        if len(matches) == 1:
            return matches[0]
    return None


def require_fitting_options(datasets: Sequence[Dataset], options: ReadOptions) -> None:
    """Refuse a reading option that fits none of the datasets. It need not fit them all."""
    formats = {part.table.format for dataset in datasets for part in dataset.parts}
    formats.update(dataset.schema.unit for dataset in datasets)
    given = [option_for(name, value) for name, value in options.given.items()]
    for names, (heeding, what) in _HEEDED_BY.items():
        for option in given:
            if option in names.split() and formats and formats.isdisjoint(heeding):
                raise UsageError(f"{option} is for {what}, and no input is that")
    named = dict.fromkeys(options.types, "--type") | dict.fromkeys(options.fill_down, "--fill-down")
    for name, option in named.items():
        if datasets and not any(dataset.find(name) for dataset in datasets):
            columns = ", ".join(column for dataset in datasets for column in dataset.columns)
            raise UsageError(f"{option}: no column is called {name}; the columns are {columns}")
