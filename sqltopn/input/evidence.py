"""Learn what columns hold: from a sample of the rows, or from a census of them all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sqltopn.input.columns import Field
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import Part
from sqltopn.input.scans.checks import LENIENT, MOST_WITNESSES, PICKY, UNCHECKED, Checks
from sqltopn.input.scans.select import opened
from sqltopn.input.values.base import Evidence, Notation, Seen, cells_of, filled_cells
from sqltopn.input.values.census import Findings, merged, take_census
from sqltopn.input.values.notations import mix_of_floats, notation_of_file, notation_shown, read_in
from sqltopn.input.values.stored import Sort
from sqltopn.runtime.engine import Engine

LARGE_INPUT = 2**24
BLOCK_ROWS, _BLOCKS = 2048, 16


def sample_of(engine: Engine, parts: Sequence[Part]) -> tuple[Part, ...]:
    """Small blocks of rows from all over the parts."""
    size = sum(part.size for part in parts)
    rows = BLOCK_ROWS if size >= LARGE_INPUT else BLOCK_ROWS // 8
    step = size // _BLOCKS + 1
    position, blocks = step // 2, []
    for part in parts:
        if positions := range(position, part.size, step):
            blocks.append(part.sample(engine, positions, rows))
        position += len(positions) * step - part.size
    return tuple(blocks)


def with_guesses(
    engine: Engine, dataset: Dataset, fields: Iterable[Field], sample: Callable[[], Sequence[Part]]
) -> Dataset:
    """The dataset, ready to give the fields their types."""
    columns = [column for column in dataset.unsettled(fields) if dataset[column].evidence is None]
    if not columns:
        return dataset
    return guessed(dataset, columns, [findings_in_sample(engine, dataset, columns, sample())])


def findings_in_sample(
    engine: Engine, dataset: Dataset, columns: Sequence[str], sample: Sequence[Part]
) -> Findings:
    # A repeated header can mislead only where values choose the type.
    checks = PICKY if len(columns) < MOST_WITNESSES else LENIENT
    checks = UNCHECKED if dataset.schema.columns else checks
    findings = census_of(engine, dataset.only(sample), columns, checks)
    if any(part.packed for part in dataset.parts):
        # Only their starts were seen. A scan verifies every guess but text, so rule that one out.
        findings = {
            key: {sort: seen for sort, seen in found.items() if sort != "word"}
            for key, found in findings.items()
        }
    return findings


def guessed(dataset: Dataset, columns: Sequence[str], several: Sequence[Findings]) -> Dataset:
    """The dataset with the findings of samples."""
    return _with_findings(dataset, columns, _together(several), {}, is_census=False)


def _together(several: Sequence[Findings]) -> Findings:
    pieces: dict[tuple[str, str], list[Evidence]] = {}
    for found in several:
        for key, evidence in found.items():
            pieces.setdefault(key, []).append(evidence)
    return {key: merged(found) for key, found in pieces.items()}


def census_of(engine: Engine, dataset: Dataset, columns: Sequence[str], checks: Checks) -> Findings:
    with opened(engine, dataset, checks) as select:
        return take_census(engine, select.texts(columns), columns)


def settled(
    engine: Engine, dataset: Dataset, columns: Sequence[str], several: Sequence[Findings]
) -> Dataset:
    """The dataset with the findings of a census, which may have been taken split by split."""
    findings = _together(several)
    usual, fixed = _usual_marks(dataset), _fixed_notations(dataset, columns)
    unclear = {
        file
        for (file, column), evidence in findings.items()
        if (file, column) not in fixed
        and not _own_notation(dataset, evidence, usual[file])
        and cells_of(evidence, "number two ways")
    }
    neighbours = {
        part.file.name: _notation_of_neighbours(engine, dataset, part)
        for part in dataset.parts
        if part.file.name in unclear and not dataset.schema.columns
    }
    return _with_findings(dataset, columns, findings, neighbours, is_census=True)


def _with_findings(
    dataset: Dataset,
    columns: Sequence[str],
    findings: Findings,
    neighbours: dict[str, Notation | None],
    is_census: bool,
) -> Dataset:
    """Each file gets its own decimal mark; after that, the evidence of all can be added up."""
    files = list(dict.fromkeys(file.name for file in dataset.files))
    notations = {file: dict(dataset.notations.get(file, {})) for file in files}
    known, usual = dict(dataset.columns), _usual_marks(dataset)
    fixed = _fixed_notations(dataset, columns)
    for column in columns:
        own = {file: findings.get((file, column), {}) for file in files}
        has_two_ways = any(cells_of(found, "number two ways") for found in own.values())
        # A file that shows no mark probably has that of the others, which a scan can then verify.
        likely = (notation_shown(merged(own.values())) or Notation())._replace(sure=False)
        for file, found in own.items():
            notation = fixed.get((file, column)) or _own_notation(dataset, found, usual[file])
            notation = notation or neighbours.get(file) or likely
            notations[file][column], own[file] = notation, read_in(notation, found)
        # Files share a scan only if their notations agree, and being sure seldom matters.
        if not is_census and not has_two_ways and likely in (notations[f][column] for f in files):
            for file in (f for f in files if notations[f][column].mark == likely.mark):
                notations[file][column] = fixed.get((file, column), likely)
        floats = {"+floats": Seen(1)} if mix_of_floats(list(own.values())) else {}
        evidence = merged([*own.values(), floats])
        known[column] = dataset[column]._replace(evidence=evidence, settled=is_census)
    return replace(dataset, notations=notations, columns=known)


def _usual_marks(dataset: Dataset) -> dict[str, str]:
    marks = {file.name: "." for file in dataset.files}
    return marks | {part.file.name: part.usual_mark for part in dataset.parts}


def _fixed_notations(dataset: Dataset, columns: Sequence[str]) -> dict[tuple[str, str], Notation]:
    """For each file and column whose format stores numbers as such, whatever --decimal says."""
    wanted = set(columns)
    return {
        (part.file.name, column): Notation(part.stored_mark, sure=True)
        for part in dataset.parts
        for position, column in enumerate(part.columns)
        if column in wanted and part.stored_sort(position) is Sort.NUMBER
    }


def _own_notation(dataset: Dataset, evidence: Evidence, usual: str) -> Notation | None:
    given = dataset.options.decimal
    return Notation(given, sure=True) if given else notation_of_file(evidence, usual)


def _notation_of_neighbours(engine: Engine, dataset: Dataset, part: Part) -> Notation | None:
    """Other columns of numbers speak for an undecided one, if the separator agrees with them.

    On their own they can mislead: "8,10" may be a list of sizes, and 1.2 a version.
    """
    start = dataset.only([part.sample(engine, [0], BLOCK_ROWS)])
    columns = census_of(engine, start, part.columns, LENIENT).values()
    shown = {
        notation_shown(found)
        for found in columns
        if cells_of(found, "number") == filled_cells(found)
    }
    usual = Notation(part.usual_mark, sure=True)
    return usual if shown - {None} == {usual} else None
