"""Add a lookup's columns to a dataset: find the key on both sides, and name the others."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqltopn.errors import InputError, UsageError
from sqltopn.lookups.dataset import Join, JoinedDataset
from sqltopn.lookups.files import LookupSource, lookups_in
from sqltopn.model.schema import loose
from sqltopn.reader.dataset import Dataset, find_column
from sqltopn.reader.sources import Source, describe_source, holders_in, matched
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import unique_names
from sqltopn.values.fields import Field, Form, Use
from sqltopn.values.stored import Category, Holder, is_temporal, spelled_as

_LAYOUT_OPTION = re.compile(
    r"--(no-)?(delimiter|header|quotes|escape|columns|sheet|skip-lines|pad|pattern|encoding)"
)


@contextmanager
def advice_for_lookups() -> Iterator[None]:
    """Amend an error about a lookup's files, if it suggests an option that cannot reach them."""
    try:
        yield
    except InputError as error:
        if not _LAYOUT_OPTION.search(str(error)):
            raise
        raise InputError(
            f"{error}\nHere such an option would apply to the rows. For a lookup, give it to "
            "`sqltopn export`, and look up the output."
        ) from None


def describe_with_lookups(engine: Engine, source: Source) -> JoinedDataset:
    """Describe a source and any lookups. With none, columns that show late may be missing."""
    lookups = lookups_in(source)
    # A column that first shows late in a file would take its name from that of a lookup.
    dataset = JoinedDataset.of(describe_source(engine, source, in_full=bool(lookups)), ())
    if dataset.columns:
        for lookup in lookups:
            dataset = _with_lookup(engine, dataset, lookup)
    return dataset


def _with_lookup(engine: Engine, dataset: JoinedDataset, found: LookupSource) -> JoinedDataset:
    """Describe a lookup, name its columns, and find the key on both sides."""
    with advice_for_lookups():
        lookup = describe_source(engine, found.source)
    if not lookup.columns:
        raise InputError(f"{found.title}: is empty, so there is nothing to look up")
    names = _names_of_columns(dataset, lookup, found.name)
    join = Join(lookup, found.title, found.name, found.ignores_case, names)
    _refuse_lookup_among_rows(dataset, join)
    join.lookup = _with_options_for_columns(JoinedDataset.of(dataset, [*dataset.joins, join]), join)
    ours, theirs = _named_keys(dataset, join, *found.on) if found.on else _shared_key(dataset, join)
    dataset.require([ours])
    with advice_for_lookups():
        join.lookup.require([theirs])
    join.spelled_as = _spelling((dataset, ours), (join.lookup, theirs))
    join.ours = _key_field(dataset, ours, join.spelled_as)
    join.theirs = _key_field(join.lookup, theirs, join.spelled_as)
    return JoinedDataset.of(dataset, [*dataset.joins, join])


def _names_of_columns(dataset: Dataset, lookup: Dataset, prefix: str) -> dict[str, str]:
    """Map a free name to each of a lookup's columns: its own, or else that with the prefix."""
    taken = set(map(loose, [*dataset.columns, *dataset.schema.spellings]))
    wanted = (f"{prefix}.{own}" if loose(own) in taken else own for own in lookup.columns)
    names = unique_names([*dataset.columns, *wanted])[len(dataset.columns) :]
    return dict(zip(names, lookup.columns, strict=True))


def _with_options_for_columns(joined: JoinedDataset, join: Join) -> Dataset:
    """Apply --type and --fill-down to a lookup's columns, by the names that a question uses."""
    given, lookup = joined.options, join.lookup
    named = (*given.types, *given.fill_down)
    own = {name: theirs for name in named if (theirs := join.names.get(joined.find(name) or ""))}
    types = {own[name]: kind for name, kind in given.types.items() if name in own}
    filled = [own[name] for name in given.fill_down if name in own]
    options = replace(
        lookup.options,
        types={**lookup.options.types, **types},
        fill_down=[*lookup.options.fill_down, *filled],
    )
    return matched(lookup.schema, options, lookup.parts, lookup.account) if own else lookup


def _refuse_lookup_among_rows(dataset: JoinedDataset, join: Join) -> None:
    """Stop if the lookup is among the ranked files, unless a table is its own lookup."""
    own = {(file.address, file.pick) for file in join.lookup.files if not file.temporary}
    is_among = any((file.address, file.pick) in own for file in dataset.files)
    if is_among and set(dataset.own.columns) - set(join.lookup.columns):
        raise InputError(
            f"{join.title}: is the lookup, and also among the files to rank.\n"
            "Move it out of their folder, or name them with a glob that leaves it out."
        )


def _shared_key(dataset: Dataset, join: Join) -> tuple[str, str]:
    """Find the one column that the rows and the lookup both have, as each side spells it."""
    shared = [(ours, theirs) for theirs in join.lookup.columns if (ours := dataset.find(theirs))]
    if len(shared) != 1:
        what = "several columns" if shared else "no column's name"
        raise _unknown_key(dataset, join, f"{join.title} and the rows share {what}")
    return shared[0]


def _named_keys(dataset: Dataset, join: Join, ours: str, theirs: str) -> tuple[str, str]:
    """Find the columns that the user has named as the key: that of the rows, and the lookup's."""
    our_key = dataset.find(ours)
    their_key = find_column(dataset.schema, join.lookup.columns, theirs) or join.lookup.find(theirs)
    if not our_key:
        raise _unknown_key(dataset, join, f"the rows have no column {ours}")
    if not their_key:
        raise _unknown_key(dataset, join, f"{join.title} has no column {theirs}")
    return our_key, their_key


def _unknown_key(dataset: Dataset, join: Join, problem: str) -> UsageError:
    """Make the error that asks for the key. It suggests none, since names alone can mislead."""
    ours, theirs = (", ".join(side.columns)[:500] for side in (dataset, join.lookup))
    return UsageError(
        f"--lookup: {problem}.\n"
        f"Name one column of each as the key: --lookup {shlex.quote(f'{join.title} on COL=THEIRS')}"
        f"\nFor COL, the rows have {ours}. For THEIRS, {join.title} has {theirs}."
    )


def _spelling(*sides: tuple[Dataset, str]) -> Category | None:
    """Choose what the keys are compared as, as if both sides' files had them in one column."""
    declared = {side[name].declared for side, name in sides if side[name].declared_by_user}
    if Form.TEXT in declared:
        return Category.TEXT
    if Form.DATE in declared:
        return Category.DATE
    holders = [holder for side, name in sides for holder in _holders(side, name)]
    stored = {category for holder in holders for category in holder.storage.categories}
    types = {holder.storage.sql_type for holder in holders}
    if len(stored) == 1 and len(types) > 1 and all(types):  # Such as a date and a timestamp.
        return stored.pop()
    return spelled_as(holders)


def _holders(dataset: Dataset, column: str) -> list[Holder]:
    if isinstance(dataset, JoinedDataset) and (join := dataset.join_of(column)):
        return _holders(join.lookup, join.names[column])
    return [holder for part in dataset.parts for name, holder in holders_in(part) if name == column]


def _key_field(dataset: Dataset, column: str, spelling: Category | None) -> Field:
    has_written_dates = spelling is Category.DATE and not is_temporal(dataset[column].stored_type)
    return Field(column, Form.TEXT, Use.DATE_KEY if has_written_dates else Use.QUERY)
