"""The first and last records of a file, in which a report shows its totals."""

import json
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from sqltopn.formats.base import Rows
from sqltopn.formats.json.fields import JsonField
from sqltopn.formats.span import Span
from sqltopn.values.labels import EDGE_ROWS, may_have_label

_BYTES = 2**12


def edge_rows(span: Span, fields: Sequence[JsonField]) -> Rows:
    start = span.file.read(span.start, min(span.start + _BYTES, span.end))
    end = span.file.read(max(span.end - _BYTES, span.start), span.end)
    if not may_have_label((start + end).decode(errors="replace")) and b"\\u" not in start + end:
        return []
    first, last = ([row for row in _rows_in(data, fields) if any(row)] for data in (start, end))
    return first[:EDGE_ROWS] + last[-EDGE_ROWS:]


def _rows_in(data: bytes, fields: Sequence[JsonField]) -> Iterator[list[str]]:
    """The bytes may start and end in the middle of a record."""
    text, position = data.decode(errors="replace"), 0
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)
    while (position := text.find("{", position)) >= 0:
        try:
            record, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            position += 1
            continue
        values = (reduce(_member, field.paths[0], record) for field in fields)
        yield [value.strip() if isinstance(value, str) else "" for value in values]


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
