"""The formats that can be read."""

import re

from sqltopn.errors import InputError
from sqltopn.input.formats.base import Part
from sqltopn.input.formats.delimited.part import Delimited
from sqltopn.input.formats.parquet import Parquet
from sqltopn.input.stores.base import File
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine

# The first that recognises a file gets it. Delimited text takes anything.
FORMATS: list[type[Part]] = [Parquet, Delimited]

_UNREADABLE = {
    rb"PK\x03\x04": "a workbook or a zip archive; save or unpack it as CSV",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or pipe it in with zstdcat",
    rb"%PDF-\d": "a PDF document, not a table",
}


def format_of(file: File) -> type[Part]:
    """A format is told from a file's content, never from its name."""
    for magic, what in _UNREADABLE.items():
        if re.match(magic, file.start):
            raise InputError(f"{file.name}: this is {what}")
    return next(candidate for candidate in FORMATS if candidate.recognises(file.start))


def open_part(engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Part:
    return format_of(file).open(engine, file, schema, options)
