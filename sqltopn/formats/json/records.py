"""The careful reader of JSON: each record's line and bytes, for samples and for placing faults."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any

from sqltopn.formats.span import BOM

_RECORD = re.compile(r'\{\s*"[^"]*"\s*:.*\}')
_SPACE = re.compile(r"[\s\ufeff]*")
TOO_DEEP = "a value is nested about 1,000 levels deep or more, which is the limit"


class Framing(StrEnum):
    """By DuckDB's names. Objects that take several lines each, as jq prints them, are `SPREAD`."""

    LINES = "newline_delimited"
    ARRAY = "array"
    SPREAD = "unstructured"


class BrokenJson(Exception):
    """Past this point, nothing shows where records start."""

    def __init__(self, error: json.JSONDecodeError) -> None:
        self.line, self.reason = error.lineno, error.msg.lower().removesuffix(" at")
        start = max(error.doc.rfind("\n", 0, error.pos) + 1, error.pos - 60)
        self.text = error.doc[start : start + 200].partition("\n")[0]


def framing_of(start: str) -> Framing | None:
    """None if the text is not JSON."""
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
    """A program's log has lines of text too. But a table may also have a stray line of JSON."""
    lines = [line for line in re.split(r" *[\r\n]+ *", start) if line.strip()]
    texts = [line for line in lines if not _RECORD.fullmatch(line)]
    count = len(valid_values([line.encode() for line in lines if _RECORD.fullmatch(line)]))
    is_table = any(sum(mark in text for text in texts) > 0.8 * len(texts) for mark in ",;\t")
    enough = len(texts) + 1 if is_table else min(len(texts), 2 + len(texts) // 20)
    return Framing.LINES if count >= max(enough, 1) else None


def records(chunks: Iterable[bytes], framing: Framing) -> Iterator[tuple[int, bytes]]:
    """Each record on one line, after the number of the lines above it."""
    if framing is not Framing.LINES:
        yield from _values(b"".join(chunks).decode(errors="surrogateescape"), framing)
        return
    for above, line in enumerate(_lines(chunks)):
        if record := line.removeprefix(BOM).strip():
            yield above, record


def _values(text: str, framing: Framing) -> Iterator[tuple[int, bytes]]:
    decoder, above, counted = json.JSONDecoder(parse_int=len), 0, 0

    def past(position: int) -> int:
        return found.end() if (found := _SPACE.match(text, position)) else position

    in_array = framing is Framing.ARRAY
    position = past(past(0) + in_array)
    try:
        while not text.startswith("]", position) if in_array else position < len(text):
            _, end = decoder.raw_decode(text, position)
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


def valid_values(found: Sequence[bytes]) -> list[Any]:
    """Records are parsed five times as fast together, so only a batch that fails is halved."""
    with suppress(ValueError, TypeError, RecursionError):
        # Each gets brackets of its own, which show up a line with two values or half of one.
        batch = b"[[%b]]" % b"],[".join(found)
        boxes = json.loads(batch.decode(), object_pairs_hook=_without_twins)
        if b"\\u" in batch:  # Unlike DuckDB, Python takes half of a surrogate pair.
            json.dumps(boxes, ensure_ascii=False).encode()
        if len(boxes) == len(found):
            return [value for (value,) in boxes]
    half = len(found) // 2
    return valid_values(found[:half]) + valid_values(found[half:]) if half else []


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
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
