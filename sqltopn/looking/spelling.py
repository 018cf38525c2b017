"""Spell a suggestion for the front end that it is to be pasted into."""

import glob
import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from sqltopn.errors import without_credentials
from sqltopn.model.options import Files, ReadOptions
from sqltopn.model.schema import TABLE, Kind

_MOST_PATHS = 3
_OPTION_NAMES = {"n": "-n", "types": "--type"}
_SEPARATORS = {"\t": "tab", " ": "space", "\x01": "\\x01"}


class Call(NamedTuple):
    """A command on some files. Its `options` are named as the keywords of Python are."""

    command: str
    files: Files
    options: Mapping[str, Any]


Spelling = Callable[[Call], str]


def for_a_terminal(call: Call) -> str:
    kind, paths = call.files.kind, _as_glob([str(path) for path in call.files.paths])
    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    kinds = [kind] * (kind is not TABLE.kind or paths[0] in list(Kind))
    reading = _changed(call.files.reading)
    if "delimiter" in reading:
        reading["delimiter"] = _SEPARATORS.get(reading["delimiter"], reading["delimiter"])
    words = [*kinds, *map(without_credentials, paths), *_words({**call.options, **reading})]
    return " ".join(["sqltopn", call.command, *map(_quoted, words)])


def for_the_shell(table: str) -> Spelling:
    """There, a table has its reading options already."""
    return lambda call: " ".join(
        [f".{call.command}", *map(_quoted, [table, *_words(call.options)])]
    )


def for_python(call: Call) -> str:
    """A data frame is called `frame`."""
    kind, paths, reading = call.files
    names = [repr(without_credentials(p)) if isinstance(p, str) else "frame" for p in paths]
    arguments = [repr(str(kind))] * (kind is not TABLE.kind)
    arguments += [
        names[0] if len(names) == 1 else f"[{', '.join(names)}]",
        *_keywords(call.options),
    ]
    if changed := _changed(reading):
        arguments.append(f"reading=sqltopn.ReadOptions({', '.join(_keywords(changed))})")
    return f"sqltopn.{call.command}({', '.join(arguments)})"


def _changed(reading: ReadOptions) -> dict[str, Any]:
    """Those that were given. The next command must not write the rejects again."""
    reading, usual = replace(reading, skip_bad=reading.skipping, rejects=None), ReadOptions()
    given = {own.name: getattr(reading, own.name) for own in fields(reading) if own.repr}
    return {name: value for name, value in given.items() if value != getattr(usual, name)}


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        option = _OPTION_NAMES.get(name, f"--{name.replace('_', '-')}")
        if isinstance(value, bool):
            yield option if value else f"--no-{name}"
            continue
        if name == "columns":
            value = ",".join(value)
        elif isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        for one in value if isinstance(value, list | tuple) else [value]:
            yield from (option, str(one))


def _quoted(word: str) -> str:
    """As people would write it. Only the $'...' of bash and zsh can show what is invisible."""
    if not word.isprintable():
        visible = (
            chr(b) if 32 <= b < 127 and chr(b) not in "'\\" else f"\\x{b:02x}"
            for b in os.fsencode(word)
        )
        return f"$'{''.join(visible)}'"
    if "'" in word and set(word).isdisjoint('"$`\\!'):
        return f'"{word}"'
    if word.startswith("="):  # To zsh, that is the path of a program.
        return "'" + word.replace("'", "'\\''") + "'"
    return word if word.isalnum() else shlex.quote(word)


def _as_glob(paths: Sequence[str]) -> Sequence[str]:
    """The shell may have made hundreds of paths out of one pattern."""
    if len(paths) <= _MOST_PATHS or len(set(map(os.path.dirname, paths))) > 1:
        return paths
    start = _shared_start(paths)
    end = _shared_start([path[len(start) :][::-1] for path in paths])[::-1]
    pattern = f"{start}*{end}"
    is_plain = all(map(os.path.isfile, paths)) and not os.path.basename(start).startswith(
        ("_", ".")
    )
    return [pattern] if is_plain and sorted(glob.glob(pattern)) == sorted(paths) else paths


def _shared_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071 - a part of a name is wanted
