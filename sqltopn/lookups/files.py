"""Find the files of lookups, and choose the options that they are read by."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqltopn.errors import InputError, UsageError, without_credentials
from sqltopn.formats.text_file import TextFile
from sqltopn.model.lookups import Lookup
from sqltopn.model.options import Files, ReadOptions
from sqltopn.model.question import Question
from sqltopn.model.schema import TABLE
from sqltopn.reader.sources import Source, find_source
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import unique_names
from sqltopn.stores.base import File
from sqltopn.stores.picks import split_pick

# All other options describe the layout of the ranked files, and could misread another file.
_FOR_ANY_FILE = "decimal", "dates", "keep_totals", "skip_bad", "rejects"
_STANDARD_INPUT = "-", "/dev/stdin"


class LookupSource(NamedTuple):
    """A lookup's files. `on` is our key and theirs, as the user named them; see also `Join`."""

    source: Source
    title: str
    name: str
    on: tuple[str, str] | None
    ignores_case: bool


@dataclass(frozen=True)
class JoinedSource(Source):
    """The files to rank, and those of the question's lookups."""

    lookups: tuple[LookupSource, ...] = ()


def lookups_in(source: Source) -> tuple[LookupSource, ...]:
    return source.lookups if isinstance(source, JoinedSource) else ()


def find_lookups(
    engine: Engine, ranked: Files | Source, question: Question
) -> tuple[LookupSource, ...]:
    if not question.lookup:
        return ()
    paths = [*ranked.paths, *question.against, *(p for one in question.lookup for p in one.paths)]
    named = [split_pick(path)[0] for path in paths if isinstance(path, str)]
    if "on" in named[1:]:
        raise UsageError("--lookup takes one argument, so put it in quotes: --lookup 'PATH on COL'")
    if sum(path in _STANDARD_INPUT for path in named) > 1:
        raise UsageError("standard input can be read only once: as the lookup, or as the rows")
    options = ranked.reading if isinstance(ranked, Files) else ranked.options
    sources = [_source_of(engine, lookup, options) for lookup in question.lookup]
    names = unique_names(map(_name_of, question.lookup, sources))
    caseless = question.ignore_case
    return tuple(
        LookupSource(
            source, lookup.name or _title_of(source) or name, name, lookup.columns, caseless
        )
        for lookup, source, name in zip(question.lookup, sources, names, strict=True)
    )


def _source_of(engine: Engine, lookup: Lookup, options: ReadOptions) -> Source:
    shared = ReadOptions(**{name: getattr(options, name) for name in _FOR_ANY_FILE})
    source = find_source(engine, TABLE, lookup.paths, lookup.reading or shared)
    # Most encodings would take UTF-8 too, and garble it.
    if lookup.reading or options.encoding == "utf-8" or all(map(_is_utf8, source.files)):
        return source
    return replace(source, options=replace(shared, encoding=options.encoding))


def _is_utf8(file: File) -> bool:
    try:
        with TextFile.of(file).open() as text:
            return not any("\0" in chunk for chunk in iter(lambda: text.read(2**20), ""))
    except InputError:
        return False


def _title_of(source: Source) -> str:
    """Return what messages call a lookup. A data frame has no title."""
    if not source.names:
        return ""
    return source.files[0].name if len(source.files) == 1 else without_credentials(source.names[0])


def _name_of(lookup: Lookup, source: Source) -> str:
    """Name a lookup in one word, after its sheet, its file or its folder."""
    pick = next((file.pick for file in source.files if file.pick and not file.pick.isdigit()), "")
    stem = _title_of(source).rstrip("/").rpartition("/")[2].partition(".")[0]
    return lookup.name or re.sub(r"\W+", "_", pick or stem).strip("_") or "lookup"
