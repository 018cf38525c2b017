"""Spell a suggestion for the front end that it is to be pasted into."""

import glob
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqltopn.errors import shell_word, without_credentials
from sqltopn.model.options import Files, option_for
from sqltopn.model.schema import TABLE, Kind

_MOST_PATHS = 3
_SEPARATORS = {"\t": "tab", " ": "space", "\x01": "\\x01"}


class Invocation(NamedTuple):
    """A command on some files. Its `options` are named as the keywords of Python are."""

    command: str
    files: Files
    options: Mapping[str, Any]


Spelling = Callable[[Invocation], str]


def for_a_terminal(call: Invocation) -> str:
    """Spell a command line. It names the kind if that is unusual, or if a path is like one."""
    kind, paths = call.files.kind, _as_glob([str(path) for path in call.files.paths])
    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    kinds = [kind] if kind is not TABLE.kind or paths[0] in list(Kind) else []
    reading = call.files.reading.without_rejects.given
    if "delimiter" in reading:
        reading["delimiter"] = _SEPARATORS.get(reading["delimiter"], reading["delimiter"])
    words = [*kinds, *map(without_credentials, paths), *_words({**call.options, **reading})]
    return " ".join(["sqltopn", call.command, *map(shell_word, words)])


def for_the_shell(table: str) -> Spelling:
    """Spell dot-commands for a table of the shell, which has its reading options already."""
    return lambda call: " ".join(
        [f".{call.command}", *map(shell_word, [table, *_words(call.options)])]
    )


def for_python(call: Invocation) -> str:
    """Spell a call of the API. A data frame is called `frame`."""
    kind, paths, reading = call.files
    names = [repr(without_credentials(p)) if isinstance(p, str) else "frame" for p in paths]
    arguments = [] if kind is TABLE.kind else [repr(str(kind))]
    arguments += [
        names[0] if len(names) == 1 else f"[{', '.join(names)}]",
        *_keywords(call.options),
    ]
    if changed := reading.without_rejects.given:
        arguments.append(f"reading=sqltopn.ReadOptions({', '.join(_keywords(changed))})")
    return f"sqltopn.{call.command}({', '.join(arguments)})"


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    """Spell Python's keywords as the words of a command line."""
    for name, value in options.items():
        option = option_for(name, value)
        if isinstance(value, bool):
            yield option
            continue
        if name == "columns":
            value = ",".join(value)
        elif isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        for one in value if isinstance(value, list | tuple) else [value]:
            yield from (option, str(one))


def _as_glob(paths: Sequence[str]) -> Sequence[str]:
    """Turn many paths back into the pattern that the shell made them from, if there is one."""
    if len(paths) <= _MOST_PATHS or len(set(map(os.path.dirname, paths))) > 1:
        return paths
    start = _shared_start(paths)
    end = _shared_start([path[len(start) :][::-1] for path in paths])[::-1]
    pattern = f"{start}*{end}"
    is_hidden = os.path.basename(start).startswith(("_", "."))  # A pattern would pass over those.
    is_plain = all(map(os.path.isfile, paths)) and not is_hidden
    return [pattern] if is_plain and sorted(glob.glob(pattern)) == sorted(paths) else paths


def _shared_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071 - a part of a name is wanted
