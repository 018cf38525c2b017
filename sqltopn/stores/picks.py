"""FILE[NAME]: a path that picks a sheet, a list or a table out of each file that it stands for."""

import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress

from sqltopn.errors import InputError
from sqltopn.stores.base import File, NotFound

WILDCARD = re.compile(r"[*?\[]")
_PICK = re.compile(r"(?s)(.+)\[([^\[\]]+)\]")
# Three letters in a row show a NAME, and no class of a glob, though *[Sales] does match a.xls.
_WORD = re.compile(r"[^\W\d]{3}")


def split_pick(path: str) -> tuple[str, str | None]:
    """Split FILE[NAME] into its two parts. Any other path has no NAME."""
    found = _PICK.fullmatch(path)
    return (found[1], found[2]) if found else (path, None)


def find_picked(path: str, find: Callable[[str], list[File]]) -> list[File]:
    """Find the files of a path whose end may be a [NAME], or just look like one.

    A path that exists as written wins, and so does a glob such as part-[0-3].
    """
    whole, pick = split_pick(path)
    if pick is None:
        return find(path)
    as_written: list[File] = []
    with suppress(NotFound):
        as_written = find(path)
    if any(f"[{pick}]" in file.name or not _WORD.search(pick) for file in as_written):
        return as_written
    try:
        return [file.picking(pick) for file in find(whole)]
    except NotFound:
        if as_written:
            return as_written
        raise


def each_once(files: Iterable[File]) -> list[File]:
    """Drop the files that repeat.

    Two picks of one file are two inputs. A pick beside the whole file could count twice, so it is
    refused.
    """
    inputs: dict[tuple[object, str | None], File] = {}
    for file in files:
        pick = file.pick and file.pick.strip().lower()
        inputs.setdefault(((file.address, file.only), pick), file)
    for (identity, pick), file in inputs.items():
        if pick and (identity, None) in inputs:
            raise InputError(
                f"{file.name} is given beside all of {file.whole_name}, and could count twice.\n"
                "Give only one of the two, or a [NAME] for each."
            )
    return list(inputs.values())


def as_typed(file: File, pick: str) -> str:
    """Spell FILE[NAME] for advice, with quotes, since a shell takes the brackets for a glob."""
    name = "/dev/stdin" if file.whole_name == "stdin" else file.whole_name
    return shlex.quote(f"{name}[{pick}]")
