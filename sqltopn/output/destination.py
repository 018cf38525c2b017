"""Send a result to standard output or to a file. A file appears whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from sqltopn.errors import OutputError, UsageError
from sqltopn.model.results import Account, Relation, plural
from sqltopn.output.formats import Format, TextWriter, table_chunks
from sqltopn.output.status import status
from sqltopn.output.text import Screen, safe_lines
from sqltopn.runtime.engine import Engine

_SUFFIXES = {f".{form}": form for form in (Format.CSV, Format.TSV, Format.JSON, Format.PARQUET)}
_SUFFIXES |= {".md": Format.MARKDOWN, ".txt": Format.TABLE}


@dataclass(frozen=True)
class Destination:
    """With no `path`, standard output."""

    format: Format = Format.TABLE
    path: Path | None = None
    force: bool = False
    raw: bool = False

    @classmethod
    def choose(
        cls, form: Format | None, path: Path | None, force: bool = False, raw: bool = False
    ) -> "Destination":
        """The format is the one asked for, or else the one that the path's suffix names."""
        by_suffix = _SUFFIXES.get(path.suffix.lower()) if path else Format.TABLE
        chosen = form or by_suffix
        if chosen is None:
            raise UsageError(f"{path}: end the name in {', '.join(_SUFFIXES)}, or give --format")
        if by_suffix is Format.PARQUET and chosen is not Format.PARQUET:
            raise UsageError(f"{path} is named as Parquet, but the format is {chosen}")
        if chosen is Format.PARQUET and not path:
            raise UsageError("Parquet needs a file: -o NAME.parquet")
        return cls(chosen, path, force, raw)

    @property
    def screen(self) -> Screen:
        return Screen() if self.path else Screen.of_stdout()


def check_targets(targets: Iterable[Path | None], inputs: Iterable[str], force: bool) -> None:
    """Refuse, before any work is done, the files that must not be written."""
    paths = [path for path in targets if path]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise UsageError("two outputs have the same file name")
    inputs = list(inputs)
    for path in paths:
        if not path.parent.is_dir():
            raise OutputError(f"{path}: there is no folder {path.parent}")
        if not path.exists():
            continue
        if not path.is_file():
            raise OutputError(f"{path}: is not a regular file")
        if any(os.path.exists(name) and path.samefile(name) for name in inputs):
            raise OutputError(f"{path}: is one of the inputs, which are never overwritten")
        if not force:
            raise OutputError(f"{path}: exists already; add --force to replace it")


@contextmanager
def replacing(engine: Engine, path: Path, force: bool) -> Iterator[Path]:
    """A hidden file beside `path`, which takes its name once it is complete and on disk."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".sqltopn-{os.urandom(8).hex()}.tmp")
    engine.unfinished.add(draft)
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        engine.check()
        check_targets([path], (), force)
        os.replace(draft, target)
    except OSError as error:
        raise OutputError(f"{path}: cannot write it: {error.strerror}") from error
    except duckdb.IOException as error:
        raise OutputError(f"{path}: cannot write it: {error}") from error
    finally:
        draft.unlink(missing_ok=True)
        engine.unfinished.discard(draft)


def send_text(engine: Engine, chunks: Iterable[str], destination: Destination) -> None:
    if destination.path:
        with (
            replacing(engine, destination.path, destination.force) as draft,
            draft.open("w", encoding="utf-8", newline="") as stream,
        ):
            stream.writelines(chunks)
        return
    # A table has escaped its own cells, and the codes that are left in it are its colours.
    escape = sys.stdout.isatty() and destination.format is not Format.TABLE
    for chunk in chunks:
        status.hide()
        sys.stdout.buffer.write((safe_lines(chunk) if escape else chunk).encode())
        sys.stdout.buffer.flush()


def send(relation: Relation, destination: Destination, plain_quotes: bool = False) -> list[str]:
    """Write the rows, and return what the user should be told about that."""
    engine = relation.engine
    engine.begin("Writing")
    if destination.format is Format.PARQUET and destination.path:
        with replacing(engine, destination.path, destination.force) as draft:
            relation.write_parquet(draft)
        return []
    if destination.format is Format.TABLE:
        send_text(engine, table_chunks(relation, destination.screen), destination)
        return []
    writer = TextWriter(relation, destination.raw, plain_quotes)
    send_text(engine, writer.chunks(destination.format), destination)
    if not writer.defused:
        return []
    cells = plural(writer.defused, "cell")
    return [f"put ' before {cells} that a spreadsheet would run as a formula; --raw turns that off"]


def send_rejects(account: Account, path: Path | None, beside: Destination) -> list[str]:
    """Write --rejects, as CSV unless named otherwise, with the output's --force and --raw."""
    if not path or not account.rejects:
        return []
    form = _SUFFIXES.get(path.suffix.lower(), Format.CSV)
    destination = replace(beside, format=Format.CSV if form is Format.TABLE else form, path=path)
    return [f"{path}: {notice}" for notice in send(account.rejects, destination)]
