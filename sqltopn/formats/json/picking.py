"""FILE[NAME] for JSON: the list of that name in an object, or in each of several, as an array."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.json.records import how_broken, past_space, past_value
from sqltopn.formats.text_file import TextFile
from sqltopn.stores.base import CHUNK, File
from sqltopn.stores.picks import as_typed

# The first key of an object or a later one, up to its value.
_NEXT_KEY = re.compile(r'(?:(?<=\{)|(?<!\{)\s*,)\s*("(?:[^"\\]|\\.)*+")\s*:\s*')
_DECODER = json.JSONDecoder()
_DEEPEST = 32
_MOST_NAMED = 10


class _List(NamedTuple):
    """A list whose items lie between `start` and `end`. Its name may be nested: data.items."""

    name: str
    start: int
    end: int


def picked_list(text: TextFile, skip_lines: int) -> Iterator[bytes]:
    """Write the picked lists as one array. Each item stays on its line, for the sake of errors."""
    with text._replace(errors="surrogateescape").open() as stream:
        content = "\n" * len(list(islice(stream, skip_lines))) + stream.read()
    position, opening = 0, b"["
    for _, start, end in _picked(text.file, content):
        if past_space(content, start) < end:
            yield b"\n" * content.count("\n", position, start) + opening
            for at in range(start, end, CHUNK):
                yield content[at : min(at + CHUNK, end)].encode(errors="surrogateescape")
            position, opening = end, b","
    yield b"]" if position else b"\n" * skip_lines + b"[]"


def _picked(file: File, content: str) -> Iterator[_List]:
    """Find the list of the picked name in each of the file's objects."""
    position = 0
    try:
        while (position := past_space(content, position)) < len(content):
            lists: list[_List] = []
            end = _walk(content, position, (), lists)
            if not (found := [one for one in lists if one.name == file.pick]):
                raise _no_such_list(file, content.count("\n", 0, position) + 1, lists)
            yield from found
            position = end
    except json.JSONDecodeError as error:
        raise InputError(f"{file.whole_name}:{error.lineno}: {how_broken(error)}") from None


def _no_such_list(file: File, line: int, lists: list[_List]) -> InputError:
    names = list(dict.fromkeys(one.name for one in lists if one.name))[:_MOST_NAMED]
    others = ", ".join(as_typed(file, name) for name in names)
    advice = f"\nIt has {others}." if others else ""
    return InputError(f"{file.whole_name}:{line}: no list is called {file.pick}.{advice}")


def _walk(content: str, start: int, keys: tuple[str, ...], lists: list[_List]) -> int:
    """Find where a value ends. Add the list that it is, or those that its objects hold."""
    if not content.startswith("{", start) or len(keys) > _DEEPEST:
        end = past_value(content, start)
        if content.startswith("[", start):
            lists.append(_List(".".join(keys), start + 1, end - 1))
        return end
    position = start + 1
    while member := _NEXT_KEY.match(content, position):
        key, _ = _DECODER.raw_decode(content, member.start(1))
        position = _walk(content, member.end(), (*keys, key), lists)
    if not content.startswith("}", position := past_space(content, position)):
        raise json.JSONDecodeError("Expecting a key or '}'", content, position)
    return position + 1
