"""Read each format of file: `describe` tells a file's format, and gives a `Part` of it.

A part knows its `Table` of columns, writes the SQL for its cells, and can be split, sampled and
mended. This package gets bytes from `stores` and the rules for cells from `values`, and writes only
to the engine's scratch folder. It sees one file at a time, and knows nothing of questions.

Other packages import only these modules, apart from the few exceptions in pyproject.toml:

    base        `Part`, `Table`, and the `Expectation` that a file is described by
    text_part   what the parts of all text formats share
    text_file   a file's text, whatever its encoding and compression
    faults      the log of bad rows and values
    containers  the files inside an archive or a workbook
"""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.base import Expectation, Part
from sqltopn.formats.text_file import TextFile
from sqltopn.formats.text_part import OPENING
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Unit
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import START_BYTES, File

# How the formats that are not text start.
BINARY_START = rb"PAR1[^\0]*\0"
_LOG_MARKS = b'] "', b"#Fields", b"#fields"


class Format(NamedTuple):
    """A format, whose `Part` is the class `name` in a `module` of this package.

    That module is loaded only if a file `may_have` the format, going by the file, its first bytes
    and the options. Its `describe` then decides.
    """

    module: str
    name: str
    may_have: Callable[[File, bytes, ReadOptions], object] = lambda *_: True
    # What one row of it is, which must be what the schema counts.
    unit: Unit = Unit.ROW
    # A pattern for the NAME of FILE[NAME], if it takes any.
    picks: str = ""


def _may_be_json(file: File, head: bytes, options: ReadOptions) -> bool:
    """Tell whether a file may be JSON, even with lines of text above its first record."""
    return b"{" in head or b"[" in head[:START_BYTES]


def _may_be_log(file: File, head: bytes, options: ReadOptions) -> bool:
    """Tell whether a file may be a log. Lines that are to be skipped may hide its marks."""
    text = head.replace(b"\0", b"")  # UTF-16 has a zero byte beside each ASCII character.
    has_mark = any(mark in text for mark in _LOG_MARKS)
    return has_mark or options.pattern is not None or options.skip_lines > 0


# They are tried in this order, and the first that can describe a file reads it.
FORMATS = [
    Format(".frame", "FramePart", lambda file, head, _: not head),
    Format(".sheet", "SheetPart", lambda file, head, _: file.container, picks=".+"),
    Format(".parquet", "Parquet", lambda file, head, _: re.match(BINARY_START, head[:START_BYTES])),
    Format(".logs.part", "Log", _may_be_log, picks="(?s).+"),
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
_SCALAR = r'"(?:[^"\\]|\\.)*+"|-?\d[-+.\deE]*+|true|false|null'
_BARE_VALUES = rf"\s*\[(?:[\[\],\s]|{_SCALAR})*+"


def describe(engine: Engine, file: File, expected: Expectation) -> Part:
    """Return a whole file as a part, in the format that its content shows, whatever its name."""
    text, schema, options = TextFile.of(file), expected.schema, expected.options
    start = text.start
    for magic, what in _UNREADABLE.items():
        if re.match(magic, start):
            raise InputError(f"{file.name}: this is {what}")
    if schema.is_plain_text and re.match(BINARY_START, start):
        raise InputError(f"{file.name}: this is a Parquet file, which `sqltopn top table` reads")
    if schema.unit is Unit.ROW and not options.delimiter and options.pattern is None:
        _refuse_false_table(file, start)
    head = start if re.match(BINARY_START, start) else text.head(OPENING)
    for form in (f for f in FORMATS if f.unit is schema.unit and f.may_have(file, head, options)):
        if file.pick and not re.fullmatch(form.picks, file.pick):
            raise InputError(
                f"{file.whole_name}: it has no [{file.pick}] to pick.\nFILE[NAME] is for a "
                "workbook's sheet, a list in a JSON object, or by number a table in a text file."
            )
        part_type: type[Part] = getattr(import_module(form.module, __package__), form.name)
        if part := part_type.describe(engine, file, expected):
            return part
    raise AssertionError(f"no format takes {file.name}")


def _refuse_false_table(file: File, start: bytes) -> None:
    """Refuse HTML, XML and a JSON list of bare values, which would pass for a table of text."""
    is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = start.decode("utf-16" if is_wide else "utf-8-sig", "ignore")
    for magic, what in _MARKUP.items():
        if re.match(rf"(?is)(?:\s|<!--.*?-->)*+(?:{magic})", text):
            raise InputError(
                f"{file.name}: this is {what}, and neither a workbook nor a table of text.\n"
                "If it opens in a spreadsheet program, save it from there as xlsx or CSV."
            )
    ending = r'"[^"]*|\w*' if len(start) == START_BYTES else r"(?<=\])"
    if "," in text and re.fullmatch(rf"{_BARE_VALUES}(?:{ending})", text.rstrip()):
        raise InputError(
            f"{file.name}: this JSON has only bare values, and rows need to be objects.\n"
            "With jq, `jq -rc '.[]'` gives a list's values to `sqltopn top lines`."
        )
