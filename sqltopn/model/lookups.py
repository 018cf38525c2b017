"""A lookup as the user spells it: PATH, PATH on COL, or PATH on COL=THEIRS."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqltopn.errors import UsageError
from sqltopn.model.options import Input, ReadOptions, inputs_of

_ON = re.compile(r"(?i)\s+on(?:\s+|$)")
_PICK = re.compile(r"\[[^\[\]]*\]$")
_NAME = r'"(?:[^"]|"")+"|[^=]*[^=\s]'
_COLUMNS = re.compile(rf"\s*({_NAME})\s*(?:=\s*({_NAME})\s*)?")


@dataclass(frozen=True)
class Lookup:
    """Adds the columns of the row at `paths` that has the same key. `on` is COL or COL=THEIRS.

    Its `name`, by default that of its file, goes before the columns whose own names are taken.
    With no `reading`, it is read by those of the ranked files' options that suit any file.
    """

    paths: Any
    on: str | None = None
    name: str | None = None
    reading: ReadOptions | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "paths", inputs_of(self.paths))
        if any(isinstance(path, str) and not path for path in self.paths) or (
            self.on is not None and not _COLUMNS.fullmatch(self.on)
        ):
            raise UsageError("--lookup takes 'PATH on COL', or 'PATH on COL=THEIRS'")

    @classmethod
    def spelled(cls, text: str) -> "Lookup":
        """Either half may itself hold the word "on", so a path that exists decides."""
        halves = [(text[: on.start()], text[on.end() :]) for on in _ON.finditer(text)]
        readings = [*(h for h in halves if h[0].count("[") == h[0].count("]")), (text, None)]
        existing = (r for r in reversed(readings) if os.path.exists(_PICK.sub("", r[0])))
        return cls(*next(existing, readings[0]))

    @property
    def columns(self) -> tuple[str, str] | None:
        """Ours and theirs, if they are given."""
        if not (found := _COLUMNS.fullmatch(self.on or "")):
            return None
        return _unquoted(found[1]), _unquoted(found[2] or found[1])


OneLookup = Lookup | Input | os.PathLike[str]


def lookups_of(given: OneLookup | Iterable[OneLookup]) -> tuple[Lookup, ...]:
    """Callers of the API may give one or several, each spelled out or as just its input."""
    if isinstance(given, Lookup):
        return (given,)
    if isinstance(given, str):
        return (Lookup.spelled(given),)
    if isinstance(given, list | tuple):
        return tuple(one for some in given for one in lookups_of(some))
    return (Lookup(given),)


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if re.fullmatch('".+"', name) else name
