"""Files that hold other files: zip archives, workbooks, and compressed files that are not text."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sqltopn.errors import InputError
from sqltopn.input.formats import BINARY_START
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.base import File
from sqltopn.input.stores.frames import Frame
from sqltopn.input.stores.held import Held, taken_out
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, Unit
from sqltopn.runtime.engine import Engine

_ZIP, _OLD_OFFICE = rb"PK(\x03\x04|\x05\x06)", rb"\xd0\xcf\x11\xe0"
# What is not text can be read only where it can seek.
_NEEDS_A_COPY = re.compile(b"|".join([_ZIP, _OLD_OFFICE, BINARY_START]))
_WRAPPED = "EncryptedPackage".encode("utf-16-le")
_DEEPEST = 4
_MOST_FILES = 200_000
# Real data packs to between a half and a hundredth of its size.
_ALWAYS_ALLOWED, _MOST_TIMES, _MOST_BYTES = 10**9, 500, 10**11


def is_container(file: File) -> bool:
    return bool(file.pick or re.match(b"|".join([_ZIP, _OLD_OFFICE]), TextFile.of(file).start))


class Unpacking:
    """The files of rows that one file stands for. `notices` say what was passed over in it."""

    def __init__(self, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> None:
        self._engine, self._file, self._schema, self._options = engine, file, schema, options
        self._allowed = min(max(_ALWAYS_ALLOWED, _MOST_TIMES * file.size), _MOST_BYTES)
        self._bytes = self._files = 0
        self.notices: list[str] = []
        self.skipped: list[str] = []

    def __iter__(self) -> Iterator[File]:
        return self._within(self._file, depth=1)

    def _within(self, file: File, depth: int) -> Iterator[File]:
        self._engine.check()
        if isinstance(file.store, Frame) and self._schema.is_plain_text:
            # No n-gram reaches from one cell into the next.
            end = "\n\n" if self._schema.unit is Unit.WORD else "\n"
            content = file.store.as_text(self._engine, file.name, end)
            yield replace(Held(content).file(file.name), group=file.group)
            return
        text = TextFile.of(file)
        if text.is_packed and _NEEDS_A_COPY.match(text.start):
            file = taken_out(self._engine, file, self._counted(text))
        if file.only and not re.match(_ZIP, file.start):
            raise InputError(f"{file.name}: this is no zip archive, so it has no {file.only[0]}")
        if re.match(_ZIP, file.start):
            yield from self._in_zip(file, depth)
        elif re.match(_OLD_OFFICE, file.start):
            # An encrypted xlsx is wrapped in the old format.
            is_wrapped = any(_WRAPPED in chunk for chunk in file.chunks(0, file.size))
            yield from self._sheets(file, ".xlsx" if is_wrapped else ".xls")
        else:
            yield file

    def _in_zip(self, file: File, depth: int) -> Iterator[File]:
        from sqltopn.input.containers.archive import Archive  # Most runs need not load zipfile.

        archive = Archive(file, self._options.encoding)
        self._count(archive.unpacked_size, len(archive.entries))
        if suffix := archive.workbook_suffix:
            yield from self._sheets(file, suffix)
            return
        if depth > _DEEPEST:
            raise InputError(f"{file.name}: archives may be nested {_DEEPEST} deep, and no more")
        for member in archive.members(self.skipped):
            yield from self._within(member, depth + 1)

    def _sheets(self, file: File, suffix: str) -> list[File]:
        from sqltopn.input.containers.workbook import sheets_of

        if self._schema.is_plain_text:
            raise InputError(f"{file.name}: this is a workbook, which `sqltopn top table` reads")
        if not file.local_path:
            file = taken_out(self._engine, file, file.chunks(0, file.size))
        return sheets_of(self._engine, file, suffix, self._options, self.notices)

    def _counted(self, text: TextFile) -> Iterator[bytes]:
        for chunk in text.chunks():
            self._count(len(chunk) * bool(text.compression), 0)
            yield chunk

    def _count(self, size: int, files: int) -> None:
        self._bytes, self._files = self._bytes + size, self._files + files
        if self._bytes > self._allowed or self._files > _MOST_FILES:
            raise InputError(
                f"{self._file.name}: it unpacks to more than the limit, which for its size is "
                f"{self._allowed / 10**9:,.0f} GB in {_MOST_FILES:,} files.\n"
                "If you trust it, unpack it yourself, or save its sheets as CSV."
            )
