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
# So much of a file's start shows whether it is JSON.
JSON_WINDOW = 2**16


class Format(NamedTuple):
    """Its module is loaded only if a file `may_have` it, going by that file and its start."""

    module: str
    name: str
    may_have: Callable[[File, bytes], object] = lambda file, start: True
    # What one row of it is, which must be what the schema counts.
    unit: Unit = Unit.ROW
    # A pattern for the NAME of FILE[NAME], if it takes any.
    picks: str = ""


@cache
def _loaded(form: Format) -> type[Part]:
    part: type[Part] = getattr(import_module(form.module, __package__), form.name)
    return part


def _may_be_json(file: File, start: bytes) -> bool:
    """Lines of text may stand above the first record."""
    return b"[" in start or b"{" in TextFile.of(file).head(JSON_WINDOW) or b"}" in start


# The first that describes a file gets it.
FORMATS = [
    Format(".frame", "DataFrame", lambda _, start: not start),
    Format(".sheet", "Sheet", lambda file, _: file.container, picks=".+"),
    Format(".parquet", "Parquet", lambda _, start: re.match(BINARY_START, start)),
    Format(".json.part", "Json", _may_be_json, picks="(?s).+"),
    Format(".delimited.part", "Delimited", picks=r"\d+"),
    Format(".lines", "Lines", unit=Unit.LINE),
    Format(".prose.part", "Prose", unit=Unit.WORD),
]

_UNREADABLE = {
    rb"%PDF-\d": "a PDF document; save its text, as with pdftotext",
    rb"(?s).{257}ustar[\0 ]": "a tar archive; unpack it first",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive other than zip; unpack it first",
    rb"SQLite format 3\0": "an SQLite database; export its table as CSV",
}
# Many sites export these under the name of a workbook. A list of words may start with a tag too.
_MARKUP = {
    r"<!doctype\s+html|<(html|head|body|meta|style|div|table)\b[^>]*(>\s*(<|\Z)|\Z)": "HTML",
    r"mime-version:.*multipart/related": "HTML",
    r"<\?xml\s|<workbook\s+xmlns": "XML",
}


def describe(engine: Engine, file: File, expected: Expectation) -> Part:
    """A format is told from a file's content, never from its name."""
    start, schema = TextFile.of(file).start, expected.schema
    for magic, what in _UNREADABLE.items():
        if re.match(magic, start):
            raise InputError(f"{file.name}: this is {what}")
    if schema.is_plain_text and re.match(BINARY_START, start):
        raise InputError(f"{file.name}: this is a Parquet file, which `sqltopn top table` reads")
    if schema.unit is Unit.ROW and not expected.options.delimiter:
        _refuse_markup(file, start)
    for form in (f for f in FORMATS if f.unit is schema.unit and f.may_have(file, start)):
        if file.pick and not re.fullmatch(form.picks, file.pick):
            raise InputError(
                f"{file.whole_name}: it has no [{file.pick}] to pick.\nFILE[NAME] is for a "
                "workbook's sheet, a list in a JSON object, or by number a table in a text file."
            )
        if part := _loaded(form).describe(engine, file, expected):
            return part
    raise AssertionError(f"no format takes {file.name}")


def _refuse_markup(file: File, start: bytes) -> None:
    is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = start.decode("utf-16" if is_wide else "utf-8-sig", "ignore")
    for magic, what in _MARKUP.items():
        if re.match(rf"(?is)(?:\s|<!--.*?-->)*+(?:{magic})", text):
            raise InputError(
                f"{file.name}: this is {what}, and neither a workbook nor a table of text.\n"
                "If it opens in a spreadsheet program, save it from there as xlsx or CSV."
            )
