"""FILE[NAME] for JSON: the list of that name in an object, or in each of several, as an array."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.json.records import TOO_DEEP
from sqltopn.formats.text_file import TextFile
from sqltopn.stores.base import CHUNK, File
from sqltopn.stores.picks import as_typed

# It only has to find where a value ends, so it keeps next to nothing of it.
_SKIPPER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
_SPACE = re.compile(r"[\s\ufeff]*")
_DEEPEST = 32
_MOST_NAMED = 10


class _List(NamedTuple):
    """Its items lie between `start` and `end`. A nested one has a name such as data.items."""

    name: str
    start: int
    end: int


def picked_list(text: TextFile, skip_lines: int) -> Iterator[bytes]:
    """Each item stays on its line, so that faults are placed as in the file."""
    with text._replace(errors="surrogateescape").open() as stream:
        content = "\n" * len(list(islice(stream, skip_lines))) + stream.read()
    position, opening = 0, b"["
    for _, start, end in _picked(text.file, content):
        if _past_space(content, start) < end:
            yield b"\n" * content.count("\n", position, start) + opening
            for at in range(start, end, CHUNK):
                yield content[at : min(at + CHUNK, end)].encode(errors="surrogateescape")
            position, opening = end, b","
    yield b"]" if position else b"\n" * skip_lines + b"[]"


def _picked(file: File, content: str) -> Iterator[_List]:
    position = 0
    try:
        while (position := _past_space(content, position)) < len(content):
            lists: list[_List] = []
            end = _walk(content, position, (), lists)
            if not (found := [one for one in lists if one.name == file.pick]):
                raise _no_such_list(file, content.count("\n", 0, position) + 1, lists)
            yield from found
            position = end
    except json.JSONDecodeError as error:
        reason = error.msg.lower().removesuffix(" at")
        raise InputError(
            f"{file.whole_name}:{error.lineno}: the JSON is broken or cut short: {reason}"
        ) from None
    except RecursionError:
        raise InputError(f"{file.whole_name}: {TOO_DEEP}") from None


def _no_such_list(file: File, line: int, lists: list[_List]) -> InputError:
    names = list(dict.fromkeys(one.name for one in lists if one.name))[:_MOST_NAMED]
    others = ", ".join(as_typed(file, name) for name in names)
    advice = f"It has {others}." if others else f"No object holds any, so leave out [{file.pick}]."
    return InputError(f"{file.whole_name}:{line}: no list is called {file.pick}.\n{advice}")


def _walk(content: str, start: int, keys: tuple[str, ...], lists: list[_List]) -> int:
    """Where the value ends. The lists that it is, or that its objects hold, are added."""
    if not content.startswith("{", start) or len(keys) > _DEEPEST:
        _, end = _SKIPPER.raw_decode(content, start)
        if content.startswith("[", start):
            lists.append(_List(".".join(keys), start + 1, end - 1))
        return end
    position, mark = start, "{"
    if content.startswith("}", end := _past_space(content, start + 1)):
        return end + 1
    while not content.startswith("}", position):
        position = _past(mark, content, position)
        _past('"', content, position)
        key, position = _SKIPPER.raw_decode(content, position)
        position = _past(":", content, _past_space(content, position))
        position, mark = _past_space(content, _walk(content, position, (*keys, key), lists)), ","
    return position + 1


def _past(mark: str, content: str, position: int) -> int:
    if not content.startswith(mark, position):
        raise json.JSONDecodeError(f"Expecting '{mark}'", content, position)
    return _past_space(content, position + 1)


def _past_space(content: str, position: int) -> int:
    return found.end() if (found := _SPACE.match(content, position)) else position
