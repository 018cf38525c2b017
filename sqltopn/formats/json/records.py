"""Read records in Python: the first and last ones, and all of a file that has bad ones."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial, reduce
from typing import Any

from sqltopn.formats.span import BOM, ByteSpan
from sqltopn.values.labels import EDGE_ROWS, may_have_label

_RECORD = re.compile(r'\{\s*"[^"]*"\s*:.*\}')
_SPACE = re.compile(r"[\s\ufeff]*")
# It only has to find where a value ends, so it keeps next to nothing of it.
SKIPPER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
_EDGE_BYTES = 2**12
TOO_DEEP = "a value is nested about 1,000 levels deep or more, which is the limit"


class Framing(StrEnum):
    """How records are set apart, by DuckDB's names. jq prints them `SPREAD` over several lines."""

    LINES = "newline_delimited"
    ARRAY = "array"
    SPREAD = "unstructured"


class BrokenJson(Exception):
    """A fault past which nothing shows where records start."""

    def __init__(self, error: json.JSONDecodeError) -> None:
        self.line, self.reason = error.lineno, error.msg.lower().removesuffix(" at")
        start = max(error.doc.rfind("\n", 0, error.pos) + 1, error.pos - 60)
        self.text = error.doc[start : start + 200].partition("\n")[0]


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
    count = len(_valid_values([line.encode() for line in lines if _RECORD.fullmatch(line)]))
    is_table = any(sum(mark in text for text in texts) > 0.8 * len(texts) for mark in ",;\t")
    enough = len(texts) + 1 if is_table else min(len(texts), 2 + len(texts) // 20)
    return Framing.LINES if count >= max(enough, 1) else None


def records(chunks: Iterable[bytes], framing: Framing) -> Iterator[tuple[int, bytes]]:
    """Yield each record on one line, after the number of the lines above it."""
    if framing is not Framing.LINES:
        text = b"".join(chunks).decode(errors="surrogateescape")
        yield from _spread_records(text, in_array=framing is Framing.ARRAY)
        return
    for above, line in enumerate(_lines(chunks)):
        if record := line.removeprefix(BOM).strip():
            yield above, record


def past_space(text: str, position: int) -> int:
    return found.end() if (found := _SPACE.match(text, position)) else position


def _spread_records(text: str, in_array: bool) -> Iterator[tuple[int, bytes]]:
    """Yield the records of an array, or those that only white space sets apart."""
    past, above, counted = partial(past_space, text), 0, 0
    position = past(past(0) + 1) if in_array else past(0)
    try:
        while not text.startswith("]", position) if in_array else position < len(text):
            _, end = SKIPPER.raw_decode(text, position)
            above, counted = above + text.count("\n", counted, position), position
            record = text[position:end].replace("\r", " ").replace("\n", " ")
            yield above, record.encode(errors="surrogateescape")
            position = past(end)
            if in_array and not text.startswith("]", position):
                if not text.startswith(",", position):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
                position = past(position + 1)
        if in_array and past(position + 1) < len(text):
            raise json.JSONDecodeError("More follows the array", text, past(position + 1))
    except json.JSONDecodeError as error:
        raise BrokenJson(error) from None
    except RecursionError:
        raise BrokenJson(json.JSONDecodeError(TOO_DEEP, text, position)) from None


def first_values(start: bytes, framing: Framing) -> tuple[list[Any], bool]:
    """Parse the valid records at a file's start, and tell whether all are. The last may be cut."""
    found: list[bytes] = []
    try:
        found.extend(record for _, record in records([start], framing))
    except BrokenJson:
        found.append(b"}")  # It stands for the rest, which is not valid.
    values = _valid_values(found[:-1]) + _valid_values(found[-1:])
    return values, len(values) == len(found)


def edge_rows(span: ByteSpan, paths: Sequence[Sequence[str]]) -> list[list[str]]:
    """Give the texts at these paths in the first and last records, if those may show totals."""
    start = span.file.read(span.start, min(span.start + _EDGE_BYTES, span.end))
    end = span.file.read(max(span.end - _EDGE_BYTES, span.start), span.end)
    if not may_have_label((start + end).decode(errors="replace")) and b"\\u" not in start + end:
        return []
    first, last = (list(filter(any, _rows_in(data, paths))) for data in (start, end))
    return first[:EDGE_ROWS] + last[-EDGE_ROWS:]


def _rows_in(data: bytes, paths: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Yield the texts of each record in bytes that may start and end in the middle of one."""
    text, position = data.decode(errors="replace"), 0
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)
    while (position := text.find("{", position)) >= 0:
        try:
            record, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            position += 1
            continue
        values = (reduce(_member, path, record) for path in paths)
        yield [value.strip() if isinstance(value, str) else "" for value in values]


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _valid_values(found: Sequence[bytes]) -> list[Any]:
    """Parse the records that are valid.

    They are parsed five times as fast together, so only a batch that fails is halved.
    """
    with suppress(ValueError, TypeError, RecursionError):
        # Each gets brackets of its own, which show up a line with two values or half of one.
        batch = b"[[%b]]" % b"],[".join(found)
        boxes = json.loads(batch.decode(), object_pairs_hook=_without_duplicates)
        if b"\\u" in batch:  # Unlike DuckDB, Python takes half of a surrogate pair.
            json.dumps(boxes, ensure_ascii=False).encode()
        if len(boxes) == len(found):
            return [value for (value,) in boxes]
    half = len(found) // 2
    return _valid_values(found[:half]) + _valid_values(found[half:]) if half else []


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    waiting: list[bytes] = []
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield from b"".join([*waiting, chunk[:end]]).splitlines()
            waiting = []
        waiting.append(chunk[end:])
    yield from b"".join(waiting).splitlines()
