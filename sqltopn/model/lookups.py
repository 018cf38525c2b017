"""Parse a lookup as the user spells it: PATH, PATH on COL, or PATH on COL=THEIRS."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqltopn.errors import UsageError
from sqltopn.model.options import Input, ReadOptions, inputs_of

_ON = re.compile(r"(?i)\s+on(?:\s+|$)")
# The [NAME] after a path, which picks one table of a file, such as a sheet.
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
        """Parse the text of --lookup.

        A path or a column may itself hold the word "on". So the text is cut after the longest path
        that exists, or else at the first "on" outside square brackets.
        """
        halves = [(text[: on.start()], text[on.end() :]) for on in _ON.finditer(text)]
        cuts = [(path, on) for path, on in halves if path.count("[") == path.count("]")]
        readings = [*cuts, (text, None)]
        existing = [(path, on) for path, on in readings if os.path.exists(_PICK.sub("", path))]
        return cls(*existing[-1]) if existing else cls(*readings[0])

    @property
    def columns(self) -> tuple[str, str] | None:
        """Return the key column of the ranked files and that of the lookup, if they are named."""
        if not (found := _COLUMNS.fullmatch(self.on or "")):
            return None
        return _unquoted(found[1]), _unquoted(found[2] or found[1])


OneLookup = Lookup | Input | os.PathLike[str]


def lookups_of(given: OneLookup | Iterable[OneLookup]) -> tuple[Lookup, ...]:
    """Make Lookups of what the API takes: one or several, as texts, paths or data frames."""
    if isinstance(given, Lookup):
        return (given,)
    if isinstance(given, str):
        return (Lookup.spelled(given),)
    if isinstance(given, list | tuple):
        return tuple(one for some in given for one in lookups_of(some))
    return (Lookup(given),)


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if re.fullmatch('".+"', name) else name
