"""Files that hold other files: zip archives, workbooks, and compressed files that are not text.

Of a log, too, only some bytes may count: not the NULs at its start, nor what is added during a run.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from sqltopn.errors import InputError
from sqltopn.formats import BINARY_START
from sqltopn.formats.text_file import LONGEST_LINE, TextFile
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, Unit
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, changed
from sqltopn.stores.disk import has_grown
from sqltopn.stores.frames import Frame
from sqltopn.stores.held import Held, between, taken_out

_ZIP, _OLD_OFFICE = rb"PK(\x03\x04|\x05\x06)", rb"\xd0\xcf\x11\xe0"
# These formats must seek, so they cannot be read straight from a compressed file.
_NEEDS_A_COPY = re.compile(b"|".join([_ZIP, _OLD_OFFICE, BINARY_START]))
# An encrypted xlsx is wrapped in the old format, as a stream of this name.
_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_DEEPEST = 4
_MOST_FILES = 200_000
# Limits against archives that unpack without end. Real data grows by 2 to 100 times.
_ALWAYS_ALLOWED, _MOST_TIMES, _MOST_BYTES = 10**9, 500, 10**11


def is_container(file: File) -> bool:
    """Tell whether the file's rows must be taken out of it: an archive, a workbook, a pick."""
    return bool(file.pick or re.match(b"|".join([_ZIP, _OLD_OFFICE]), TextFile.of(file).start))


class Unpacking:
    """Yields the files of rows that one file stands for, which is mostly just that file.

    Afterwards, `notices` and the `skipped` hidden members say what was passed over in it.
    """

    def __init__(self, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> None:
        self._engine, self._file, self._schema, self._options = engine, file, schema, options
        self._allowed = min(max(_ALWAYS_ALLOWED, _MOST_TIMES * file.size), _MOST_BYTES)
        self._bytes = self._files = 0
        self.notices: list[str] = []
        self.skipped: list[str] = []

    def __iter__(self) -> Iterator[File]:
        return self._within(self._file, depth=1)

    def _within(self, file: File, depth: int) -> Iterator[File]:
        """Yield what a file holds, or else the file. It is inside `depth` - 1 archives."""
        self._engine.check()
        if isinstance(file.store, Frame) and self._schema.is_plain_text:
            # No n-gram reaches from one cell into the next.
            end = "\n\n" if self._schema.unit is Unit.WORD else "\n"
            content = file.store.as_text(self._engine, file.name, end)
            yield replace(Held(content).file(file.name), group=file.group)
            return
        if has_grown(file):
            file = self._pinned(file)
        text = TextFile.of(file)
        if text.start.startswith(b"\0") and self._has_narrow_encoding:
            text = TextFile.of(file := self._without_leading_nuls(text))
        if text.is_packed and _NEEDS_A_COPY.match(text.start):
            file = taken_out(self._engine, file, self._counted(text, text.chunks()))
        if file.only and not re.match(_ZIP, file.start):
            raise InputError(f"{file.name}: this is no zip archive, so it has no {file.only[0]}")
        if re.match(_ZIP, file.start):
            yield from self._in_zip(file, depth)
        elif re.match(_OLD_OFFICE, file.start):
            is_xlsx = any(_ENCRYPTED_XLSX in chunk for chunk in file.chunks(0, file.size))
            yield from self._sheets(file, ".xlsx" if is_xlsx else ".xls")
        else:
            yield file

    @property
    def _has_narrow_encoding(self) -> bool:
        """Whether a line end or a NUL is one byte, as it is not in UTF-16."""
        return b"\n\0".decode(self._options.encoding, "replace") == "\n\0"

    def _pinned(self, file: File) -> File:
        """Limit a file that is growing to the whole lines that it had when it was found."""
        is_text = not (TextFile.of(file).compression or _NEEDS_A_COPY.match(file.start))
        if not (is_text and self._has_narrow_encoding):
            raise changed(file.name)
        start = max(file.size - LONGEST_LINE, 0)
        ending = file.read(start, file.size)
        end = start + (ending.rfind(b"\n") + 1 or ending.rfind(b"\r") + 1)
        return replace(between(file, 0, end), is_pinned=True)

    def _without_leading_nuls(self, text: TextFile) -> File:
        """Leave out the NULs at a file's start.

        A log that is emptied while a program writes to it has NULs where its lines were.
        """
        file, chunks, count, rest = text.file, text.chunks(), 0, b""
        for chunk in chunks:
            self._engine.check()
            rest = chunk.lstrip(b"\0")
            count += len(chunk) - len(rest)
            if rest:
                break
        if not text.is_packed:
            return between(file, count, file.size)
        return taken_out(self._engine, file, self._counted(text, chain([rest], chunks)))

    def _in_zip(self, file: File, depth: int) -> Iterator[File]:
        """Yield the sheets of a zip file that is a workbook, or else what its members hold."""
        from sqltopn.formats.containers.archive import Archive  # Most runs need not load zipfile.

        archive = Archive(file, self._options.encoding)
        self._count(archive.unpacked_size, len(archive.members))
        if suffix := archive.workbook_suffix:
            yield from self._sheets(file, suffix)
            return
        if depth > _DEEPEST:
            raise InputError(f"{file.name}: archives may be nested {_DEEPEST} deep, and no more")
        for member in archive.wanted_files(self.skipped):
            yield from self._within(member, depth + 1)

    def _sheets(self, file: File, suffix: str) -> list[File]:
        """Write the chosen sheets of a workbook as files. `suffix` names its format."""
        from sqltopn.formats.containers.workbook import sheets_of

        if self._schema.is_plain_text:
            raise InputError(f"{file.name}: this is a workbook, which `sqltopn top table` reads")
        if not file.local_path:
            file = taken_out(self._engine, file, file.chunks(0, file.size))
        return sheets_of(self._engine, file, suffix, self._options, self.notices)

    def _counted(self, text: TextFile, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Pass on the text's chunks, and count them towards the limit if it is compressed."""
        for chunk in chunks:
            self._count(len(chunk) if text.compression else 0, files=0)
            yield chunk

    def _count(self, size: int, files: int) -> None:
        """Add unpacked bytes and files to the totals, and raise if those pass their limits."""
        self._bytes, self._files = self._bytes + size, self._files + files
        if self._bytes > self._allowed or self._files > _MOST_FILES:
            raise InputError(
                f"{self._file.name}: it unpacks to more than the limit, which for its size is "
                f"{self._allowed / 10**9:,.0f} GB in {_MOST_FILES:,} files.\n"
                "If you trust it, unpack it yourself, or save its sheets as CSV."
            )
