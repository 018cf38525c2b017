"""Refuse, before any work is done, an output that is an input or would become one."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sqltopn.errors import OutputError
from sqltopn.input.sources import Source
from sqltopn.input.stores import store_of
from sqltopn.model.options import refuse_url

_NAME_IN_SQL = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)"|(\w+\.[\w.]+)""")


def files_named_in(sql: Iterable[str]) -> Iterator[str]:
    """What SQL could read: each text or dotted name in it that is a file, or a glob of files."""
    for found in _NAME_IN_SQL.finditer("\n".join(sql).replace("\0", "")):
        name = os.path.expanduser((found[1] or found[2] or found[3] or "").replace("''", "'"))
        if os.path.isfile(name):
            yield name
        elif re.search(r"\.\w|\w/", name) and re.search(r"[*?\[]", name):
            yield from glob.glob(name, recursive=True)


def refuse_output(path: Path, sources: Sequence[Source], other_inputs: Iterable[str]) -> None:
    refuse_url(path)
    inputs = (file.address for source in sources for file in source.files)
    lists = (name for source in sources for name in source.options.stop_words)
    if path.is_file() and _is_among(path.stat(), [*inputs, *lists, *other_inputs, 0]):
        raise OutputError(f"{path}: is one of the inputs, which are never overwritten")
    for given in (given for source in sources for given in source.names):
        if store_of(given).would_find(given, str(path)):
            hidden = path.with_name(f"_{path.name}")
            raise OutputError(
                f"{path}: would be read as input the next time that {given} is.\n"
                f"Write it outside that folder, or to {hidden}, which is passed over."
            )


def refuse_redirection(sources: Sequence[Source]) -> None:
    """`> folder/all.csv` makes the file before the command starts, so it is among the inputs."""
    with suppress(OSError):
        output = os.fstat(1)
        for file in (file for source in sources for file in source.files):
            if stat.S_ISREG(output.st_mode) and _is_among(output, [file.address]):
                raise OutputError(
                    f"{file.name}: is standard output, and one of the inputs.\n"
                    "Send the output to a file outside that folder."
                )


def _is_among(file: os.stat_result, others: Iterable[str | int]) -> bool:
    for other in others:
        with suppress(OSError):
            if os.path.samestat(file, os.stat(other)):
                return True
    return False
