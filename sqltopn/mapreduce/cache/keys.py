"""All that an entry depends on, as digests. If any of them differs, the file is read again."""

import time
from dataclasses import replace
from hashlib import sha256

from sqltopn.input.columns import Field, Form
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import Part
from sqltopn.input.stores.base import File, Fingerprint
from sqltopn.input.stores.disk import DISK, DiskVersion
from sqltopn.input.values.base import Notation, ValueType
from sqltopn.input.values.numbers import BIGINT_DIGITS, NumberType
from sqltopn.mapreduce.mapping import MapTask
from sqltopn.mapreduce.splits import fits_one_split
from sqltopn.model.options import ReadOptions
from sqltopn.model.question import Question
from sqltopn.model.schema import Schema
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.version import __version__

# Raise it with any change to what an entry holds, or to what a file's rows are taken to be.
FORMAT = 3
VERSIONS = FORMAT, __version__, duckdb.__version__
# Some file systems count time in steps this long, so a second change may leave a time as it is.
SECONDS_TO_SETTLE = 2
# The fields of a question that only the stages after the map look at. Any other is in the key.
_AFTER_THE_MAP = {"n", "bottom", "ties", "share", "min_rows", "round", "label", "against", "movers"}


def digest(*facts: object) -> str:
    """The facts must be spelled alike in every process, so they can hold no set."""
    return sha256(ascii(facts).encode()).hexdigest()[:32]


def fingerprint_now(file: File) -> Fingerprint | None:
    """None if nothing could show later that the file is still the same."""
    if file.temporary or file.fingerprint.version is None:
        return None
    if file.store != DISK:
        return file.fingerprint
    # The shell keeps its files for long, and would not notice a new inode or change time.
    return fingerprint_on_disk(file.address)


def fingerprint_on_disk(address: str) -> Fingerprint | None:
    try:
        return DISK.fingerprint(address)
    except (OSError, ValueError):
        return None


def identity(fingerprint: Fingerprint | None) -> str:
    return digest(VERSIONS, fingerprint)


def is_recent(fingerprint: Fingerprint) -> bool:
    if not isinstance(version := fingerprint.version, DiskVersion):
        return False
    return time.time_ns() - max(version.modified, version.changed) < SECONDS_TO_SETTLE * 10**9


def of_question(engine: Engine, schema: Schema, options: ReadOptions, question: Question) -> str:
    """What is known of the work before any file is opened."""
    asked = {name: given for name, given in vars(question).items() if name not in _AFTER_THE_MAP}
    reading = vars(options) | {
        "rejects": bool(options.rejects),
        "stop_word_set": sorted(options.stop_word_set),
    }
    clock = engine.row("SELECT current_setting('TimeZone'), current_setting('Calendar')")
    return digest(schema.kind, reading, asked | {"where": question.conditions}, clock)


def of_work(question: str, file: File, task: MapTask) -> str:
    """A file's name shows in notices, rejects and the column `file`, and its folders in others."""
    size = None if fits_one_split(file.size, task.split_size) else task.split_size
    return digest(
        question, file.name, file.folders, file.only, task.work.__name__, task.arguments, size
    )


def of_cuts(parts: list[Part], task: MapTask) -> str:
    """What was taken out of a file can be larger than it, and be cut though that is not."""
    size = task.split_size
    return digest([None if fits_one_split(part.file.size, size) else size for part in parts])


def of_columns(dataset: Dataset, parts: list[Part]) -> str:
    """How the other files bear on a file's cells: they spell its columns, and may store others."""
    names = [name for part in parts for name in part.all_columns]
    stored = [sorted(dataset[name].stored_types) for name in names]
    return digest(names, stored, [part.may_have_more_columns for part in parts])


def types_read(dataset: Dataset, plan: Plan) -> dict[Field, ValueType]:
    """The counts of a list are checked whatever the question."""
    schema = dataset.schema
    counts = [Field(schema.number or "", Form.NUMBER)] * schema.is_list
    return {wanted: dataset.type_of(wanted) for wanted in (*plan.fields.values(), *counts)}


def of_plan(plan: Plan, types: dict[Field, ValueType]) -> str:
    """What the map tasks compute, and the types that they check every cell against."""
    sql = plan.combine(plan.records("input"))
    return digest(sql, plan.fields, [(kind.sql, _essence(kind)) for kind in types.values()])


def of_marks(dataset: Dataset, parts: list[Part], types: dict[Field, ValueType]) -> str:
    """The decimal marks that a file is read with."""

    def notation(part: Part, column: str, kind: ValueType) -> object:
        found = dataset.notations.get(part.file.name, {}).get(column, Notation())
        # A guess that is not sure only fails on more cells. Those that pass are read alike.
        return found.mark if kind.guessed else found

    numbers = {f.column: kind for f, kind in types.items() if isinstance(kind, NumberType)}
    return digest([notation(part, *number) for part in parts for number in numbers.items()])


def _essence(kind: ValueType) -> ValueType:
    """A number that is larger than any before changes nothing, as long as it fits 64 bits."""
    if not isinstance(kind, NumberType):
        return kind
    digits = max(kind.digits, BIGINT_DIGITS - 1)
    return replace(kind, digits=digits, units=tuple(sorted(kind.units)))
