"""Find the files that paths stand for, describe them, and match their columns."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from sqltopn import formats
from sqltopn.errors import InputError, UsageError
from sqltopn.formats.base import Expectation, Part, with_table
from sqltopn.formats.containers import Unpacking
from sqltopn.formats.faults import SeveralTables
from sqltopn.model.account import Account
from sqltopn.model.options import Input, ReadOptions
from sqltopn.model.results import Reuse
from sqltopn.model.schema import Schema, Unit, tidy_names
from sqltopn.reader.dataset import Dataset, find_column
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import is_numeric
from sqltopn.runtime.tasks import RunAll
from sqltopn.stores.base import File
from sqltopn.stores.disk import has_grown
from sqltopn.stores.finding import find_files, notices_on, with_lookahead
from sqltopn.values.columns import FORMS_BY_NAME, Column
from sqltopn.values.fields import Form
from sqltopn.values.stored import Category, Holder, Storage, spelled_as

_MOST_NOTICES = 5
_ASKED_AHEAD = 256


class Described(NamedTuple):
    """The parts of one of the user's files, with notices on it and the names passed over in it."""

    parts: Sequence[Part]
    notices: Sequence[str] = ()
    skipped: Sequence[str] = ()


class Cache:
    """The lack of a cache. `cache/` has a subclass, which is loaded only for --cache."""

    def describe(self, engine: Engine, file: File, expected: Expectation) -> Described:
        """Describe one of the user's files."""
        return describe_file(engine, file, expected)

    def cover(
        self, dataset: Dataset, columns: Collection[str], run_all: RunAll | None = None
    ) -> Dataset:
        """Let a quicker source of the same rows stand in, before these columns are read."""
        return dataset

    def reuse(self, dataset: Dataset) -> Reuse | None:
        """Tell what the cache did for a run that ended with this dataset."""
        return None


@dataclass(frozen=True)
class Source:
    """Files of one kind, as found at `paths`, and how the user wants them read."""

    schema: Schema
    paths: tuple[Input, ...]
    files: tuple[File, ...]
    options: ReadOptions
    notices: tuple[str, ...] = ()
    cache: Cache = field(default_factory=Cache)

    @property
    def names(self) -> list[str]:
        """The paths that are no data frames."""
        return [path for path in self.paths if isinstance(path, str)]

    def beside(self, other: "Source") -> "Source":
        """Add the other's files as group 1. Both are read together, so they agree on types."""
        files = (replace(file, group=1) for file in other.files)
        notices = self.notices + other.notices
        return replace(
            self, paths=self.paths + other.paths, files=(*self.files, *files), notices=notices
        )


def find_source(
    engine: Engine, schema: Schema, paths: Sequence[Input], options: ReadOptions
) -> Source:
    files, notices = find_files(engine, paths)
    return Source(schema, tuple(paths), files, options, notices)


def describe_file(engine: Engine, outer: File, expected: Expectation) -> Described:
    inside = Unpacking(engine, outer, expected.schema, expected.options)
    parts = [formats.describe(engine, file, expected) for file in inside]
    notices = [notice for part in parts for notice in part.table.notices]
    return Described(parts, notices + inside.notices, inside.skipped)


def describe_source(engine: Engine, source: Source, in_full: bool = True) -> Dataset:
    """Describe a source's files as one dataset.

    Unless `in_full`, columns that first show late in a file may be missing.
    """
    schema, options = source.schema, source.options
    options = replace(options, columns=_given_columns(schema, options.columns))
    if schema.unit is Unit.WORD:
        options = with_stop_words(options)
    expected = Expectation(schema, options, in_full)
    parts, notices, skipped = list[Part](), list[str](), list[str]()
    engine.begin("Opening files", len(source.files))
    for found in _each_described(
        engine, source.files, partial(source.cache.describe, engine, expected=expected)
    ):
        parts += found.parts
        notices += found.notices
        skipped += found.skipped
        engine.progress.done += 1
    _refuse_unpacked_copies([part.file for part in parts], source)
    notices += on_stop_words(options)
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"{len(notices) - _MOST_NOTICES:,} more notes like these"]
    account = Account(
        other_notices=(*source.notices, *notices_on(skipped), *notices),
        skips=tuple(skip for part in parts for skip in part.table.skips),
    )
    return matched(schema, options, parts, account)


def with_stop_words(options: ReadOptions) -> ReadOptions:
    if not options.stop_words:
        return options
    from sqltopn.formats.prose.stop_words import stop_words_in

    return replace(options, stop_word_set=stop_words_in(options.stop_words, options.encoding))


def on_stop_words(options: ReadOptions) -> tuple[str, ...]:
    """Give the notice that stop words are left out, if there are any."""
    lists = ", ".join(options.stop_words)
    return (f"left out the stop words of {lists}",) if options.stop_word_set else ()


def _each_described(
    engine: Engine, files: Sequence[File], describe: Callable[[File], Described]
) -> Iterator[Described]:
    """Describe each file. To save time, a part now and then describes the next like it."""
    alike: dict[File, Part] = {}
    for at, file in enumerate(with_lookahead(files)):
        found = Described([alike[file]]) if alike and file in alike else describe(file)
        if at % _ASKED_AHEAD == 0 and found.parts:
            following = files[at + 1 : at + _ASKED_AHEAD]
            alike = {part.file: part for part in found.parts[0].describe_alike(engine, following)}
        yield found


def described_again(engine: Engine, dataset: Dataset, names: Collection[str] = ()) -> Dataset:
    """Describe the named files, or else all, in full and from their own bytes."""
    expected, parts = Expectation(dataset.schema, dataset.options), list[Part]()
    engine.begin("Finding the columns")
    for outer, run in groupby(dataset.parts, lambda part: part.file.outermost):
        own = list(run)
        is_short = any(part.is_cached or not part.table.is_complete for part in own)
        is_short = is_short or has_grown(outer)
        is_wanted = not names or any(part.file.name in names for part in own)
        parts += describe_file(engine, outer, expected).parts if is_short and is_wanted else own
    again = matched(dataset.schema, dataset.options, parts, dataset.account)
    return replace(again, is_for_sql=dataset.is_for_sql)


def _refuse_unpacked_copies(files: Sequence[File], source: Source) -> None:
    """Stop if a folder holds both an archive and what was unpacked from it."""

    def likeness(file: File) -> tuple[int, str, int]:
        return file.group, file.name.rpartition("/")[2], file.size

    # A member's version is its checksum.
    members = {
        likeness(file): file
        for file in files
        if file.container and file.fingerprint.version and file.container.name not in source.names
    }
    for file in files:
        if members and not file.container and (member := members.get(likeness(file))):
            checksum = 0
            for chunk in file.chunks(0, file.size):
                checksum = crc32(chunk, checksum)
            if checksum == member.fingerprint.version:
                raise InputError(
                    f"{file.name} is a copy of {member.name}, and would count twice.\n"
                    "Move one away, or name each file on its own."
                )


def matched(
    schema: Schema, options: ReadOptions, parts: Sequence[Part], account: Account
) -> Dataset:
    """Make one dataset of described parts, whose columns are matched by their names."""
    spellings = {name: name for name in schema.columns}
    if not schema.columns:
        parts = [_with_shared_names(part, spellings, parts) for part in parts]
        parts = [_with_folders(part, spellings) for part in parts]
    columns = _describe_columns(schema, options, list(spellings.values()), parts)
    return Dataset(schema, options, tuple(parts), columns, account)


def files_by_columns(parts: Sequence[Part]) -> dict[frozenset[str], list[File]]:
    """Group the files that have the same columns, in any order and case. Empty ones are in none."""
    groups: dict[frozenset[str], list[File]] = {}
    for part in parts:
        if columns := frozenset(map(str.lower, part.table.columns)):
            groups.setdefault(columns, []).append(part.file)
    return groups


def _with_shared_names(part: Part, spellings: dict[str, str], every: Sequence[Part]) -> Part:
    """Spell a part's columns as earlier files do, in any case. `spellings` gains the new ones."""
    own = part.table.columns
    names = [name.lower() for name in own]
    if names and spellings and spellings.keys().isdisjoint(names) and not part.table.is_sparse:
        raise SeveralTables(
            f"{part.file.name}: its header ({', '.join(own)[:200]}) shares no column with the "
            "files before it.\nIf it only calls them something else, name every file's columns "
            "with --columns. If it is another table, leave it out, or give it to --lookup.",
            list(files_by_columns(every).values()),
        )
    columns = tuple(map(spellings.setdefault, names, own))
    return part if columns == own else with_table(part, columns=columns)


def _with_folders(part: Part, spellings: dict[str, str]) -> Part:
    """Add a column for each key=value folder, unless the file has its own of that name."""
    if not part.file.folders or not (own := part.table.columns):
        return part
    named = ((tidy_names([key])[0], value) for key, value in part.file.folders)
    constants = {spellings.setdefault(name.lower(), name): value for name, value in named}
    return with_table(part, constants=tuple(c for c in constants.items() if c[0] not in own))


def _describe_columns(
    schema: Schema, options: ReadOptions, names: list[str], parts: Sequence[Part]
) -> dict[str, Column]:
    declared = dict.fromkeys(schema.columns, Form.TEXT) | {schema.number or "": Form.NUMBER}
    given = {find_column(schema, names, name): kind for name, kind in options.types.items()}
    holders: dict[str, list[Holder]] = {name: [] for name in names}
    for part in parts:
        for name, holder in holders_in(part):
            holders.get(name, []).append(holder)
    columns = {}
    for name, found in holders.items():
        storages = {holder.storage for holder in found}
        types = frozenset(storage.sql_type for storage in storages)
        categories = {category for storage in storages for category in storage.categories}
        point_zero = [holder.storage.point_zero for holder in found if holder.storage.point_zero]
        may_mix = len(point_zero) > 1 and len(frozenset().union(*point_zero)) > 1
        faults = (f"{file}: {own.unreadable}" for file, _, own in found if own.unreadable)
        form, _, date_format = given.get(name, "").partition(":")
        columns[name] = Column(
            name,
            declared=FORMS_BY_NAME.get(form) or declared.get(name),
            declared_by_user=name in given,
            is_count=schema.is_list and name == schema.number,
            is_final=schema.is_plain_text,
            stored_types=types,
            holds_lists=Category.LIST in categories,
            joins_values=any(storage.joins_values for storage in storages),
            spelled_as=spelled_as(found),
            may_mix_floats=may_mix and not all(map(is_numeric, types)),
            unreadable=next(faults, ""),
            date_order=options.dates,
            date_format=date_format,
        )
    return columns


def holders_in(part: Part) -> Iterator[tuple[str, Holder]]:
    """Yield the name of each of a part's columns, and how its file or folder stores that."""
    for name, storage in zip(part.table.columns, part.table.storage, strict=True):
        yield name, Holder(part.file.name, part.table.format, storage)
    for name, value in part.table.constants:
        yield name, Holder(part.file.name, "folder", Storage.of_texts([value or ""]))


def _given_columns(schema: Schema, names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(map(schema.column_called, names))
    for name in schema.required:
        if columns and not schema.is_plain_text and columns.count(name) != 1:
            raise UsageError(
                f"--columns must name {name} once; {schema.kind} has {', '.join(schema.columns)}"
            )
    return columns
