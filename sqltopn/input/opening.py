"""Open a source's files, and match their columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from sqltopn.errors import InputError, UsageError
from sqltopn.input.columns import FORMS_BY_NAME, Column, Form
from sqltopn.input.containers import Contents
from sqltopn.input.dataset import Dataset, Source, find_column
from sqltopn.input.formats import format_of
from sqltopn.input.formats.base import Part
from sqltopn.input.stores import remarks_on, with_lookahead
from sqltopn.input.stores.base import File
from sqltopn.input.stores.partitions import partitions_in
from sqltopn.input.values import stored
from sqltopn.input.values.stored import Sort
from sqltopn.model.account import Account
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, Unit, tidy_names
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import is_numeric

_MOST_REMARKS = 5
_ASKED_AHEAD = 256


class Opened(NamedTuple):
    """What one of the user's files holds, with remarks on it and the names passed over in it."""

    parts: Sequence[Part]
    remarks: Sequence[str]
    skipped: Sequence[str]


Opener = Callable[[Engine, File, Schema, ReadOptions], Opened]


def open_file(engine: Engine, outer: File, schema: Schema, options: ReadOptions) -> Opened:
    contents = Contents(engine, outer, schema, options)
    parts = [format_of(f, schema, options).open(engine, f, schema, options) for f in contents]
    remarks = [remark for part in parts for remark in part.remarks]
    return Opened(parts, remarks + contents.remarks, contents.skipped)


def open_dataset(engine: Engine, source: Source) -> Dataset:
    return with_all_columns(engine, open_in_haste(engine, source))


def open_in_haste(engine: Engine, source: Source, opener: Opener = open_file) -> Dataset:
    """Where a format lets columns first show late in a file, those may be missing."""
    schema, options = source.schema, source.options
    options = replace(options, columns=_given_columns(schema, options.columns))
    if schema.unit is Unit.WORD and options.stop_words:
        from sqltopn.input.formats.prose.stop_words import stop_words_in

        options = replace(
            options, stop_word_set=stop_words_in(options.stop_words, options.encoding)
        )
    parts, remarks, skipped = list[Part](), list[str](), list[str]()
    engine.begin("Opening files", len(source.files))
    for opened in _each_opened(engine, source.files, lambda f: opener(engine, f, schema, options)):
        parts += opened.parts
        remarks += opened.remarks
        skipped += opened.skipped
        engine.progress.done += 1
    _refuse_unpacked_copies([part.file for part in parts], source)
    remarks += _unused_folders(source)
    if options.stop_word_set:
        lists = ", ".join(options.stop_words)
        remarks.append(f"left out {plural(len(options.stop_word_set), 'stop word')} ({lists})")
    if len(remarks) > _MOST_REMARKS:
        remarks[_MOST_REMARKS:] = [f"{len(remarks) - _MOST_REMARKS:,} more notes like these"]
    account = Account(
        remarks=(*source.remarks, *remarks_on(skipped), *remarks),
        skips=tuple(skip for part in parts for skip in part.skipped_at_top),
    )
    return _matched(schema, options, parts, account)


def _each_opened(
    engine: Engine, files: Sequence[File], open_one: Callable[[File], Opened]
) -> Iterator[Opened]:
    """Now and then, a part is asked which of the next files are just like it."""
    alike: dict[File, Part] = {}
    for at, file in enumerate(with_lookahead(files)):
        opened = Opened([alike[file]], (), ()) if alike and file in alike else open_one(file)
        if at % _ASKED_AHEAD == 0 and opened.parts:
            following = files[at + 1 : at + _ASKED_AHEAD]
            alike = {part.file: part for part in opened.parts[0].opened_alike(engine, following)}
        yield opened


def with_all_columns(engine: Engine, dataset: Dataset) -> Dataset:
    if not dataset.may_have_more_columns:
        return dataset
    schema, options = dataset.schema, dataset.options
    engine.begin("Finding the columns")
    parts = [
        part.with_all_columns(engine, schema, options) if part.may_have_more_columns else part
        for part in dataset.parts
    ]
    return _matched(schema, options, parts, dataset.account)


def _unused_folders(source: Source) -> list[str]:
    """A shell that expands sales/* hides that those folders are below one path."""
    named = (file for file in source.files if "=" in file.name and not file.group)
    found = {frozenset(partitions_in(f.name.split("/")[:-1])) - set(f.folders) for f in named}
    if len(found) < 2 or source.schema.columns:
        return []
    keys = ", ".join(sorted({key for partitions in found for key, _ in partitions}))
    return [f"{keys}: key=value folders are columns only below a path; give the folder above them"]


def _refuse_unpacked_copies(files: Sequence[File], source: Source) -> None:
    """A folder often holds both an archive and what was unpacked from it."""

    def likeness(file: File) -> tuple[int, str, int]:
        return file.group, file.name.rpartition("/")[2], file.size

    members = {
        likeness(file): file
        for file in files
        if file.store.is_packed and file.size and file.outermost.name not in source.names
    }
    for file in files if members else ():
        if (member := members.get(likeness(file))) and not file.container:
            checksum = 0
            for chunk in file.chunks(0, file.size):
                checksum = crc32(chunk, checksum)
            if checksum == member.fingerprint.version:
                raise InputError(
                    f"{file.name} is a copy of {member.name}, and would count twice.\n"
                    "Move one away, or name each file on its own."
                )


def _matched(
    schema: Schema, options: ReadOptions, parts: Sequence[Part], account: Account
) -> Dataset:
    spellings = {name: name for name in schema.columns}
    if not schema.columns:
        parts = [_with_shared_names(part, spellings) for part in parts]
        parts = [_with_folders(part, spellings) for part in parts]
    columns = _describe_columns(schema, options, list(spellings.values()), parts)
    return Dataset(schema, options, tuple(parts), columns, account)


def _with_shared_names(part: Part, spellings: dict[str, str]) -> Part:
    """Columns are matched without regard to case. `spellings` gains those that are new."""
    names = [name.lower() for name in part.columns]
    if names and spellings and spellings.keys().isdisjoint(names) and not part.is_sparse:
        raise InputError(
            f"{part.file.name}: its header ({', '.join(part.columns)[:200]}) shares no column "
            "with the files before it.\nLeave it out, or use --columns, --header or --no-header."
        )
    columns = tuple(map(spellings.setdefault, names, part.columns))
    return part if columns == part.columns else replace(part, columns=columns)


def _with_folders(part: Part, spellings: dict[str, str]) -> Part:
    """Each key=value folder is a column, unless the file has its own of that name."""
    if not part.file.folders or not part.columns:
        return part
    named = ((tidy_names([key])[0], value) for key, value in part.file.folders)
    constants = {spellings.setdefault(name.lower(), name): value for name, value in named}
    return replace(part, constants=tuple(c for c in constants.items() if c[0] not in part.columns))


def _describe_columns(
    schema: Schema, options: ReadOptions, names: list[str], parts: Sequence[Part]
) -> dict[str, Column]:
    declared = dict.fromkeys(schema.columns, Form.TEXT) | {schema.number or "": Form.NUMBER}
    by_user = {
        find_column(schema, names, name): FORMS_BY_NAME[kind]
        for name, kind in options.types.items()
    }
    holders: dict[str, list[tuple[Part, int]]] = {name: [] for name in names}
    for part in parts:
        for position, name in enumerate(part.columns):
            holders.get(name, []).append((part, position))
    in_folders: dict[str, list[frozenset[bool]]] = {}
    for name, value in (constant for part in parts for constant in part.constants):
        in_folders.setdefault(name, []).append(stored.float_hint([value or ""]))
    columns = {}
    for name, found in holders.items():
        types = frozenset(part.stored_type(position) for part, position in found)
        types |= {""} if name in in_folders else set()
        hints = [hint for part, position in found if (hint := part.float_hint(position))]
        hints += in_folders.get(name, ())
        sorts = {part.stored_sort(position) for part, position in found}
        is_mixed = len({part.format_name for part, _ in found}) + (name in in_folders) > 1
        may_mix = len(hints) > 1 and len(frozenset().union(*hints)) > 1
        reasons = (part.unreadable.get(position, "") for part, position in found)
        columns[name] = Column(
            name,
            declared=by_user.get(name) or declared.get(name),
            declared_by_user=name in by_user,
            is_count=schema.is_list and name == schema.number,
            is_final=schema.is_plain_text,
            stored_types=types,
            holds_lists=Sort.LIST in sorts,
            spelled_as=next((s for s in (Sort.DATE, Sort.TRUTH) if is_mixed and s in sorts), None),
            may_mix_floats=may_mix and not all(map(is_numeric, types)),
            unreadable=max(reasons, default=""),
            date_order=options.dates,
        )
    return columns


def _given_columns(schema: Schema, names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(map(schema.column_called, names))
    for name in schema.required if columns and not schema.is_plain_text else ():
        if columns.count(name) != 1:
            raise UsageError(
                f"--columns must name {name} once; {schema.kind} has {', '.join(schema.columns)}"
            )
    return columns
