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
    reading = _changed(call.files.reading)
    if "delimiter" in reading:
        reading["delimiter"] = _SEPARATORS.get(reading["delimiter"], reading["delimiter"])
    words = [*kinds, *map(without_credentials, paths), *_words({**call.options, **reading})]
    return " ".join(["sqltopn", call.command, *map(_quoted, words)])


def for_the_shell(table: str) -> Spelling:
    """Spell dot-commands for a table of the shell, which has its reading options already."""
    return lambda call: " ".join(
        [f".{call.command}", *map(_quoted, [table, *_words(call.options)])]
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
    if changed := _changed(reading):
        arguments.append(f"reading=sqltopn.ReadOptions({', '.join(_keywords(changed))})")
    return f"sqltopn.{call.command}({', '.join(arguments)})"


def _changed(reading: ReadOptions) -> dict[str, Any]:
    """Return the options that were given, but for --rejects, which must not be written again."""
    reading, usual = replace(reading, skip_bad=reading.skipping, rejects=None), ReadOptions()
    given = {own.name: getattr(reading, own.name) for own in fields(reading) if own.repr}
    return {name: value for name, value in given.items() if value != getattr(usual, name)}


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    """Spell Python's keywords as the words of a command line."""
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
    """Quote a word as people would. Only the $'...' of bash and zsh can show what is invisible."""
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
