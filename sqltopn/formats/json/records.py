"""Read records in Python: the first and last ones, and all of a file that has bad ones."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import chain
from typing import Any, BinaryIO

from sqltopn.formats.span import BOM, ByteSpan
from sqltopn.values.labels import EDGE_ROWS

_RECORD = re.compile(r'\{\s*"[^"]*"\s*:.*\}')
_SPACE = re.compile(r"[\s\ufeff]*")
# It only has to find where a value ends, so it keeps next to nothing of it.
_SKIPPER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
_NUMBERS_AS_TEXT = json.JSONDecoder(parse_float=str, parse_int=str)
_EDGE_BYTES = 2**12
TOO_DEEP = "a value is nested about 1,000 levels deep or more, which is the limit"


class Framing(StrEnum):
    """How records are set apart, by DuckDB's names. jq prints them `SPREAD` over several lines."""

    LINES = "newline_delimited"
    ARRAY = "array"
    SPREAD = "unstructured"


def framing_of(start: str) -> Framing | None:
    """Tell the framing from a text's start. It is None if the text is not JSON."""
    start = start.lstrip("\ufeff \t\r\n")
    first, second, *_ = *(line.strip() for line in re.split(r"\r\n?|\n", start, maxsplit=2)), ""
    if re.match(r"\[\s*(\{\s*[\"}]|\]\s*$)", start):
        return Framing.ARRAY
    if re.match(r'\{\s*["}]', start):
        if re.search(r"\}[\t;|,][^\"{}\[\]]*[^\"{}\[\],\s]$", first) and "\n" in start:
            return None  # It is a table whose first column holds JSON.
        is_open = first.endswith(("{", "[", ",")) and not second.startswith('{"')
        return Framing.SPREAD if is_open and "\n" in start else Framing.LINES
    # The first line of a log's tail may be cut.
    return Framing.LINES if first.endswith("}") and second.startswith('{"') else _below_text(start)


def _below_text(start: str) -> Framing | None:
    """Tell a log of JSON Lines that starts with text from a table with a stray line of JSON."""
    lines = [line for line in re.split(r" *[\r\n]+ *", start) if line.strip()]
    texts = [line for line in lines if not _RECORD.fullmatch(line)]
    count = sum(bool(_object_in(line.encode())) for line in lines if _RECORD.fullmatch(line))
    is_table = any(sum(mark in text for text in texts) > 0.8 * len(texts) for mark in ",;\t")
    enough = len(texts) + 1 if is_table else min(len(texts), 2 + len(texts) // 20)
    return Framing.LINES if count >= max(enough, 1) else None


def records(stream: BinaryIO, framing: Framing) -> Iterator[tuple[int, bytes]]:
    """Yield each record on one line, after the number of the lines above it.

    Unless they are JSON Lines, nothing shows where records start past a fault, so that raises a
    JSONDecodeError.
    """
    if framing is not Framing.LINES:
        text = stream.read().decode(errors="surrogateescape")
        yield from _spread_records(text, in_array=framing is Framing.ARRAY)
        return
    # The stream ends its lines only at LF, and `splitlines` also at CR.
    for above, line in enumerate(chain.from_iterable(map(bytes.splitlines, stream))):
        if record := line.removeprefix(BOM).strip():
            yield above, record


def _spread_records(text: str, in_array: bool) -> Iterator[tuple[int, bytes]]:
    """Yield the records of an array, or those that only white space sets apart."""
    above, counted = 0, 0
    position = past_space(text, past_space(text, 0) + 1 if in_array else 0)
    while not text.startswith("]", position) if in_array else position < len(text):
        end = past_value(text, position)
        above, counted = above + text.count("\n", counted, position), position
        record = text[position:end].replace("\r", " ").replace("\n", " ")
        yield above, record.encode(errors="surrogateescape")
        position = past_space(text, end)
        if in_array and not text.startswith("]", position):
            if not text.startswith(",", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            position = past_space(text, position + 1)
    if in_array and (more := past_space(text, position + 1)) < len(text):
        raise json.JSONDecodeError("More follows the array", text, more)


def past_space(text: str, position: int) -> int:
    return found.end() if (found := _SPACE.match(text, position)) else position


def past_value(text: str, position: int) -> int:
    """Find where the value at this position ends, or raise a JSONDecodeError."""
    try:
        return _SKIPPER.raw_decode(text, position)[1]
    except RecursionError:
        raise json.JSONDecodeError(TOO_DEEP, text, position) from None


def how_broken(error: json.JSONDecodeError) -> str:
    """Word Python's complaint for the user."""
    return f"the JSON is broken or cut short: {error.msg.lower().removesuffix(' at')}"


def first_objects(start: bytes, framing: Framing) -> Iterator[dict[str, Any] | None]:
    """Parse the records at a file's start. One that is bad, or cut off by the end, gives None."""
    try:
        yield from (_object_in(record) for _, record in records(io.BytesIO(start), framing))
    except json.JSONDecodeError:
        yield None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


_STRICT = json.JSONDecoder(object_pairs_hook=_without_duplicates)


def _object_in(record: bytes) -> dict[str, Any] | None:
    """Parse a record, unless DuckDB would take it for a bad one."""
    try:
        value = _STRICT.decode(record.decode())
        if b"\\u" in record:  # Unlike DuckDB, Python takes half of a surrogate pair.
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def edge_rows(span: ByteSpan, paths: Sequence[Sequence[str]]) -> list[list[str]]:
    """Give the texts at these paths in the first and last records, which may show totals."""
    start = span.file.read(span.start, min(span.start + _EDGE_BYTES, span.end))
    end = span.file.read(max(span.end - _EDGE_BYTES, span.start), span.end)
    found = list(_objects_among(start))[:EDGE_ROWS] + list(_objects_among(end))[-EDGE_ROWS:]
    rows = ([_text_at(record, path) for path in paths] for record in found)
    return list(filter(any, rows))


def _objects_among(data: bytes) -> Iterator[dict[str, Any]]:
    """Yield the whole objects in bytes that may start and end in the middle of one."""
    text, position = data.decode(errors="replace"), 0
    while (position := text.find("{", position)) >= 0:
        try:
            record, position = _NUMBERS_AS_TEXT.raw_decode(text, position)
            yield record
        except (ValueError, RecursionError):
            position += 1


def _text_at(value: Any, path: Sequence[str]) -> str:
    """Give the string or the number at a path of keys, or "" if there is none."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value.strip() if isinstance(value, str) else ""
