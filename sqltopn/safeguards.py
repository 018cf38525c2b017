"""Refuse, before any work is done, an output that is an input or would become one."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from sqltopn.errors import OutputError
from sqltopn.model.options import refuse_url
from sqltopn.reader.sources import Source
from sqltopn.stores.disk import would_find
from sqltopn.stores.finding import is_url
from sqltopn.stores.picks import WILDCARD

# A string, a quoted name or a dotted name. The word before it may show that it is a path (`reader`)
# or a pattern to compare text with (`test`).
_NAME_IN_SQL = re.compile(
    r"(?i)(?:\b(?P<reader>from\s|join\s|read_\w+\s*\([\s\[]*)\s*|\b(?P<test>glob|i?like)\s*)?"
    r"""(?:'(?P<text>(?:[^']|'')*)'|"(?P<quoted>[^"]*)"|(?P<dotted>\w+\.[\w.]+))"""
)


def files_named_in(sql: Iterable[str]) -> Iterator[str]:
    """Yield what SQL could read: the files and globs that it mentions, and the globs' files."""
    for found in _NAME_IN_SQL.finditer("\n".join(sql).replace("\0", "")):
        name = found["text"] or found["quoted"] or found["dotted"] or ""
        name = os.path.expanduser(name.replace("''", "'"))
        may_be_path = found["reader"] or (re.search(r"\.\w|\w/", name) and not found["test"])
        if os.path.isfile(name):
            yield name
        elif may_be_path and WILDCARD.search(name):
            yield name
            yield from glob.glob(name, recursive=True)


def refuse_output(path: Path, sources: Sequence[Source], other_inputs: Sequence[str]) -> None:
    """Refuse a path that is a URL or an input, or that the next run would read as input.

    `other_inputs` are files, and globs as SQL has them.
    """
    refuse_url(path)
    inputs = (file.address for source in sources for file in source.files)
    lists = (name for source in sources for name in source.options.stop_words)
    # 0 is the descriptor of standard input, which may be redirected from the file.
    if path.is_file() and _is_among(path.stat(), [*inputs, *lists, *other_inputs, 0]):
        raise OutputError(f"{path}: is one of the inputs, which are never overwritten")
    for given in (given for source in sources for given in source.names):
        if not is_url(given) and would_find(given, str(path)):
            hidden = path.with_name(f"_{path.name}")
            raise OutputError(
                f"{path}: would be read as input the next time that {given} is.\n"
                f"Write it outside that folder, or to {hidden}, which is passed over."
            )
    for pattern in filter(WILDCARD.search, other_inputs):
        if not os.path.isfile(pattern) and _would_match(pattern, path):
            raise OutputError(
                f"{path}: would be read as input the next time that {pattern} is.\n"
                "Write it to another folder, or under a name that this does not match."
            )


def _would_match(pattern: str, output: Path) -> bool:
    """Tell whether a glob in SQL, as in read_csv('in/*.csv'), will find the output once written.

    The output does not exist yet, so the glob is tested in two halves: its last step against the
    output's name, and the rest against the output's folder. Unlike ours, DuckDB's globs also find
    hidden names.
    """
    folder_pattern, name_pattern = os.path.split(pattern)
    if name_pattern == "**":  # That stands for any name, at any depth.
        folder_pattern, name_pattern = pattern, "*"
    if not fnmatchcase(output.name, name_pattern) or not output.parent.is_dir():
        return False
    # A slash at the end lets only folders match.
    folders = glob.glob(f"{folder_pattern or '.'}/", recursive=True, include_hidden=True)
    return _is_among(output.parent.stat(), folders)


def refuse_redirection(sources: Sequence[Source]) -> None:
    """Refuse to read the file that standard output goes to.

    `> folder/all.csv` makes that file before the command starts, so it is found among the inputs.
    """
    with suppress(OSError):
        output = os.fstat(1)
        for file in (file for source in sources for file in source.files):
            if stat.S_ISREG(output.st_mode) and _is_among(output, [file.address]):
                raise OutputError(
                    f"{file.name}: is standard output, and one of the inputs.\n"
                    "Send the output to a file outside that folder."
                )


def _is_among(file: os.stat_result, others: Iterable[str | int]) -> bool:
    """Tell whether any of the paths or descriptors is this very file, under whatever name."""
    for other in others:
        with suppress(OSError):
            if os.path.samestat(file, os.stat(other)):
                return True
    return False
