"""Where a result goes: standard output, or a file that appears whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sqltopn.errors import OutputError, UsageError
from sqltopn.output.status import status
from sqltopn.output.text import Screen, safe_lines
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import literal, render


class Destination(NamedTuple):
    """A format, and a file or else standard output, which shows at most `row_limit` rows.

    `way_out` tells the user how to get past a file that exists, in the terms of their interface.
    """

    format: str = "table"
    path: Path | None = None
    force: bool = False
    raw: bool = False
    row_limit: int | None = None
    # If the caller has the file's draft, and gives it its name once all is known to be well.
    draft: Path | None = None
    way_out: str = "add --force to replace it"

    def check(self, others: Iterable[Path | None] = ()) -> None:
        """Refuse, before any work is done, the files that must not be written."""
        paths = [path for path in (self.path, *others) if path]
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise UsageError("two outputs have the same file name")
        for path in paths:
            if not path.parent.is_dir():
                raise OutputError(f"{path}: there is no folder {path.parent}")
            if not path.exists():
                continue
            if not path.is_file():
                raise OutputError(f"{path}: is not a regular file")
            if not self.force:
                raise OutputError(f"{path}: exists already; {self.way_out}")


# For the files that are written beside no output, and by callers that have no --force.
NO_OUTPUT = Destination(way_out="remove it, or name another file")


class Envelope(NamedTuple):
    """What stands around some lines, and in their place if there are none."""

    start: str = ""
    between: str = "\n"
    end: str = "\n"
    empty: str = ""

    @property
    def options(self) -> str:
        """Return the same as options for DuckDB's COPY, which takes no empty prefix."""
        start, between, end, _ = map(literal, self)
        return f", PREFIX {start}, NEW_LINE {between}, SUFFIX {end}" if self.start else ""


@dataclass(frozen=True)
class Sink:
    """What a writer writes to. It leaves in `notices` what the user should be told."""

    engine: Engine
    destination: Destination
    notices: list[str] = field(default_factory=list)

    @property
    def screen(self) -> Screen:
        return Screen() if self.destination.path else Screen.of_stdout()

    def text(self, chunks: Iterable[str], escaped: bool = False) -> None:
        """Write text. On a terminal its control characters are spelled out, unless `escaped`."""
        if self.destination.path:
            with self.file() as draft, draft.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(chunks)
            return
        if sys.stdout is None:
            raise OutputError("standard output is closed; name a file with -o")
        escape = sys.stdout.isatty() and not escaped
        for chunk in chunks:
            status.hide()
            try:
                sys.stdout.buffer.write((safe_lines(chunk) if escape else chunk).encode())
                sys.stdout.buffer.flush()
            except BrokenPipeError:
                raise  # The reader has all that it wants, which is no failure.
            except OSError as error:
                raise OutputError(f"cannot write to standard output: {error.strerror}") from error

    def lines(self, lines: Relation, envelope: Envelope) -> None:
        """Write a column of ready lines. Nothing shows before the first."""
        if self.destination.path or self.destination.draft:
            with self.file() as draft:
                path = literal(str(draft))
                copy = render("write/lines", lines=lines.sql, path=path, envelope=envelope.options)
                if self.engine.row(copy) == (0,):
                    draft.write_text(envelope.empty, encoding="utf-8", newline="")
            return
        is_first = True
        for batch in lines.batches():
            before, is_first = envelope.start if is_first else envelope.between, False
            self.text([before + envelope.between.join(map(itemgetter(0), batch))])
        self.text([envelope.empty if is_first else envelope.end])

    @contextmanager
    def printed_file(self) -> Iterator[Path]:
        """Give a temporary file, whose text goes to standard output once it is complete."""
        draft = self.engine.scratch.new_path()
        yield draft
        with draft.open(encoding="utf-8", newline="") as stream:
            self.text(iter(lambda: stream.read(2**18), ""))

    @contextmanager
    def file(self) -> Iterator[Path]:
        """Give a hidden file beside the path, which takes its name once it is safely on disk."""
        if self.destination.draft:
            yield self.destination.draft
            return
        path, drafts = self.destination.path, self.engine.scratch.drafts
        target = Path(os.path.realpath(path or ""))
        draft = target.with_name(f".sqltopn-{os.urandom(8).hex()}.tmp")
        drafts.add(draft)
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            self.engine.check()
            self.destination.check()
            os.replace(draft, target)
        except OSError as error:
            raise OutputError(f"{path}: cannot write it: {error.strerror}") from error
        except duckdb.IOException as error:
            raise OutputError(f"{path}: cannot write it: {error}") from error
        finally:
            draft.unlink(missing_ok=True)
            drafts.discard(draft)
