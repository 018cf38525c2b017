"""Learn what columns hold: guess it from a sample of the rows, or settle it by a census of all."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from sqltopn.reader.dataset import Dataset
from sqltopn.reader.notations import (
    mix_of_floats,
    notation_of_file,
    notation_of_neighbours,
    notation_shown,
    read_in,
)
from sqltopn.reader.scan import Scan
from sqltopn.runtime.tuning import trace
from sqltopn.values.base import Notation, Profile, Tally, TextType, cells_of
from sqltopn.values.census import Profiles, merged, take_census
from sqltopn.values.fields import Field
from sqltopn.values.trouble import Cause, Trouble

# Takes a census of some columns: of the named files, or else of all. It may go split by split.
Census = Callable[[Sequence[str], Collection[str]], Sequence[Profiles]]


def guessed(sample: Scan, dataset: Dataset, fields: Iterable[Field]) -> Dataset:
    """Guess from a sample the types of those of the fields' columns that need it."""
    columns = [name for name in dataset.guessed_columns(fields) if dataset[name].profile is None]
    if not columns:
        return dataset
    trace("guess")
    return _with_profiles(dataset, columns, census(sample, columns), {}, is_census=False)


def census(scan: Scan, columns: Sequence[str], files: Collection[str] = ()) -> Profiles:
    with scan.texts(columns, files) as texts:
        return take_census(scan.engine, texts, columns)


def columns_to_settle(dataset: Dataset, trouble: Trouble) -> list[str]:
    """List the columns whose guessed types may have caused the trouble."""
    if trouble.cause is Cause.DOUBTFUL_TYPE:
        return list(trouble.columns)
    if trouble.cause is Cause.MALFORMED_LINE and not trouble.fields:
        return []  # A census met it, and another would only meet it again.
    # While a census is due it may as well take others, but that of a column of text is slow.
    is_located = trouble.cause is Cause.ODD_CELL
    return dataset.guessed_columns(
        wanted
        for wanted in trouble.fields
        if wanted.column in trouble.columns
        or not (is_located and isinstance(dataset.type_of(wanted), TextType))
    )


def settled(dataset: Dataset, columns: Sequence[str], take: Census) -> Dataset:
    """Settle the types of some columns by a census of all their cells."""
    trace("census")
    profiles, fixed = _together(take(columns, ())), _fixed_notations(dataset)
    usual = _usual_marks(dataset)
    unclear = {
        file
        for (file, column), profile in profiles.items()
        if cells_of(profile, "number two ways")
        and not (fixed.get((file, column)) or notation_of_file(profile, usual[file]))
    }
    neighbours = {}
    if unclear and not dataset.schema.columns:
        others = _together(take(list(dataset.columns), unclear))
        neighbours = {file: notation_of_neighbours(others, file, usual[file]) for file in unclear}
    return _with_profiles(dataset, columns, profiles, neighbours, is_census=True)


def _together(several: Sequence[Profiles]) -> Profiles:
    found: dict[tuple[str, str], list[Profile]] = {}
    for profiles in several:
        for key, profile in profiles.items():
            found.setdefault(key, []).append(profile)
    return {key: merged(own) for key, own in found.items()}


def _with_profiles(
    dataset: Dataset,
    columns: Sequence[str],
    profiles: Profiles,
    neighbours: dict[str, Notation | None],
    is_census: bool,
) -> Dataset:
    """Give each file its own decimal mark, and each column the sum of its files' profiles."""
    usual, fixed = _usual_marks(dataset), _fixed_notations(dataset)
    notations = {file: dict(dataset.notations.get(file, {})) for file in usual}
    known = dict(dataset.columns)
    for column in columns:
        own = {file: profiles.get((file, column), {}) for file in usual}
        # A file that shows no mark probably has that of the others, which a scan can then verify.
        likely = (notation_shown(merged(own.values())) or Notation())._replace(sure=False)
        has_two_ways = any(cells_of(found, "number two ways") for found in own.values())
        for file, found in own.items():
            if is_census:
                shown = notation_of_file(found, usual[file]) or neighbours.get(file)
            elif shown := notation_shown(found):
                # Any other mark holds only against few of the likes of 1.125, so a scan must fail
                # on those. Where none has shown, being unsure lets more files share a scan.
                shown = shown._replace(sure=has_two_ways and shown.mark == usual[file])
            notation = fixed.get((file, column)) or shown or likely
            notations[file][column], own[file] = notation, read_in(notation, found)
        floats = {"+floats": Tally(1)} if mix_of_floats(list(own.values())) else {}
        profile = merged([*own.values(), floats])
        known[column] = dataset[column]._replace(profile=profile, settled=is_census)
    return replace(dataset, notations=notations, columns=known)


def _usual_marks(dataset: Dataset) -> dict[str, str]:
    return {part.file.name: part.table.usual_mark for part in dataset.parts}


def _fixed_notations(dataset: Dataset) -> dict[tuple[str, str], Notation]:
    """Find the notations that no value decides, by file and column."""
    return {
        (part.file.name, column): Notation(mark, sure=True)
        for part in dataset.parts
        for column, mark in dataset.fixed_marks(part).items()
        if mark
    }
