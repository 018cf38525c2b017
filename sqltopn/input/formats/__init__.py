"""The formats that can be read."""

import re

from sqltopn.errors import InputError
from sqltopn.input.formats import parquet
from sqltopn.input.formats.base import Part
from sqltopn.input.formats.delimited.part import Delimited
from sqltopn.input.formats.frame import DataFrame
from sqltopn.input.formats.json.part import Json
from sqltopn.input.formats.lines import Lines
from sqltopn.input.formats.prose.part import Prose
from sqltopn.input.formats.sheet import Sheet
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.base import File
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema

# Of those that give what a schema counts, the first that recognises a file gets it.
FORMATS: list[type[Part]] = [DataFrame, Sheet, parquet.Parquet, Json, Delimited, Lines, Prose]
# How the formats that are not text start.
BINARY_STARTS = [parquet.MAGIC]

_UNREADABLE = {
    rb"%PDF-\d": "a PDF document; save its text, as with pdftotext",
    rb"(?s).{257}ustar[\0 ]": "a tar archive; unpack it first",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive other than zip; unpack it first",
    rb"SQLite format 3\0": "an SQLite database; export its table as CSV",
}


def format_of(file: File, schema: Schema, options: ReadOptions) -> type[Part]:
    """A format is told from a file's content, never from its name."""
    start = TextFile.of(file).start
    for magic, what in _UNREADABLE.items():
        if re.match(magic, start):
            raise InputError(f"{file.name}: this is {what}")
    if schema.is_plain_text and parquet.Parquet.recognises(file, options):
        raise InputError(f"{file.name}: this is a Parquet file, which `sqltopn top table` reads")
    suitable = (candidate for candidate in FORMATS if candidate.unit is schema.unit)
    return next(candidate for candidate in suitable if candidate.recognises(file, options))
