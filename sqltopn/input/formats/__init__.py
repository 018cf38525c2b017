"""The formats that can be read."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.input.formats.base import Expectation, Part
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.base import File
from sqltopn.model.schema import Unit
from sqltopn.runtime.engine import Engine

# How the formats that are not text start.
BINARY_START = rb"PAR1[^\0]*\0"


class Format(NamedTuple):
    """Its module is loaded only if a file `may_have` it, going by that file and its start."""

    module: str
    name: str
    may_have: Callable[[File, bytes], object] = lambda file, start: True
    # What one row of it is, which must be what the schema counts.
    unit: Unit = Unit.ROW


@cache
def _loaded(form: Format) -> type[Part]:
    part: type[Part] = getattr(import_module(form.module, __package__), form.name)
    return part


# The first that describes a file gets it.
FORMATS = [
    Format(".frame", "DataFrame", lambda _, start: not start),
    Format(".sheet", "Sheet", lambda file, _: file.container),
    Format(".parquet", "Parquet", lambda _, start: re.match(BINARY_START, start)),
    Format(".json.part", "Json", lambda _, start: re.search(rb"[\[{}]", start)),
    Format(".delimited.part", "Delimited"),
    Format(".lines", "Lines", unit=Unit.LINE),
    Format(".prose.part", "Prose", unit=Unit.WORD),
]

_UNREADABLE = {
    rb"%PDF-\d": "a PDF document; save its text, as with pdftotext",
    rb"(?s).{257}ustar[\0 ]": "a tar archive; unpack it first",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive other than zip; unpack it first",
    rb"SQLite format 3\0": "an SQLite database; export its table as CSV",
}


def describe(engine: Engine, file: File, expected: Expectation) -> Part:
    """A format is told from a file's content, never from its name."""
    start, schema = TextFile.of(file).start, expected.schema
    for magic, what in _UNREADABLE.items():
        if re.match(magic, start):
            raise InputError(f"{file.name}: this is {what}")
    if schema.is_plain_text and re.match(BINARY_START, start):
        raise InputError(f"{file.name}: this is a Parquet file, which `sqltopn top table` reads")
    likely = (_loaded(f) for f in FORMATS if f.unit is schema.unit and f.may_have(file, start))
    return next(filter(None, (form.describe(engine, file, expected) for form in likely)))
