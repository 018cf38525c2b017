"""A zip archive as a folder. A member's name is only ever shown, and never used as a path."""

import io
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import BinaryIO, cast

from sqltopn.errors import InputError
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.base import File, Fingerprint, Store
from sqltopn.input.stores.folders import is_hidden, is_marker, refuse_copies
from sqltopn.input.stores.partitions import partitions_in

_WORKBOOK_PARTS = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb"}
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED = 0x1
# Before a member's bytes: a signature, fields that the directory repeats, and two lengths.
_LOCAL_HEADER = struct.Struct("<4s22xHH")


@dataclass(frozen=True)
class Member(Store):
    """It keeps its entry, since ZipFile would read the whole directory again for each member."""

    archive: File
    entry: zipfile.ZipInfo

    is_packed = True

    def fingerprint(self, address: str) -> Fingerprint:
        return Fingerprint(self.entry.file_size, self.entry.CRC)

    def open(self, address: str) -> BinaryIO:
        start = self.entry.header_offset
        header = self.archive.read(max(start, 0), start + _LOCAL_HEADER.size)
        signature, *lengths = _LOCAL_HEADER.unpack(header.ljust(_LOCAL_HEADER.size))
        if signature != b"PK\x03\x04":
            raise EOFError("a member is not where the directory says")
        stream = self.archive.open()
        stream.seek(start + _LOCAL_HEADER.size + sum(lengths))
        return cast(BinaryIO, _Checked(cast(io.BytesIO, stream), "r", self.entry, None, True))

    def file(self) -> File:
        archive, path = self.archive, self.entry.filename
        return File(
            f"{archive.name}/{path}",
            self,
            path,
            self.fingerprint(path),
            temporary=True,
            group=archive.group,
            folders=archive.folders + partitions_in(path.split("/")[:-1]),
            container=archive.outermost,
        )


class _Checked(zipfile.ZipExtFile):
    """Damage raises an OSError that has no number, as it does in other compressed files."""

    def read(self, n: int | None = -1) -> bytes:
        try:
            return super().read(n)
        except zipfile.BadZipFile as damage:
            raise OSError(str(damage)) from None

    def read1(self, n: int | None) -> bytes:  # type: ignore[override]
        return self.read(n)


class Archive:
    def __init__(self, file: File) -> None:
        self._file = file
        try:
            with file.open() as stream, zipfile.ZipFile(stream) as archive:
                self.entries = {entry: entry.filename for entry in archive.infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as damage:
            raise InputError(
                f"{file.name}: the archive or workbook is cut short or corrupt ({damage})"
            ) from None

    @property
    def unpacked_size(self) -> int:
        """No member gives more than it declares."""
        return sum(entry.file_size for entry in self.entries)

    @property
    def workbook_suffix(self) -> str | None:
        """If it is a workbook."""
        if b"opendocument.spreadsheet" in next(self.chunks_of("mimetype"), b""):
            return ".ods"
        return next(filter(None, map(_WORKBOOK_PARTS.get, self.entries.values())), None)

    def chunks_of(self, name: str) -> Iterator[bytes]:
        """Nothing, if there is no such member."""
        for entry in (entry for entry, own in self.entries.items() if own == name):
            yield from TextFile(self._member(entry)).chunks()

    def members(self, skipped: list[str]) -> list[File]:
        """By name. Hidden ones that could be data go to `skipped`."""
        name, taken = self._file.name, []
        if not {"[Content_Types].xml", "mimetype"}.isdisjoint(self.entries.values()):
            raise InputError(f"{name}: this is a document, not a table. Save it as plain text.")
        for entry in sorted(self.entries, key=lambda entry: entry.filename.split("/")):
            path = entry.filename.replace("\\", "/")
            steps = [step for step in path.split("/") if step not in (".", "..")]
            if "_delta_log" in steps or path.endswith(".metadata.json"):
                raise InputError(
                    f"{name} holds a Delta or Iceberg table, which keeps rows that were deleted.\n"
                    "Export its current rows with the tool that wrote it, and rank that export."
                )
            if path.endswith("/") or any(map(is_marker, steps)) or not self._is_wanted(steps):
                continue
            if path in self._file.only or not any(map(is_hidden, steps)):
                taken.append(self._member(entry))
            elif entry.file_size:
                skipped.append(f"{name}/{path}")
        if not taken:
            raise InputError(f"{name}: no files found in {' or '.join(self._file.only) or 'it'}")
        refuse_copies([member.name for member in taken], are_one=lambda *_: False)
        return taken

    def _is_wanted(self, steps: list[str]) -> bool:
        """A path inside the archive may name a member, a folder of them, or be a glob."""
        patterns = (wanted.rstrip("/").split("/") for wanted in self._file.only)
        return not self._file.only or any(
            len(pattern) <= len(steps)
            and all(
                step == part or fnmatchcase(step, part)
                for step, part in zip(steps, pattern, strict=False)
            )
            for pattern in patterns
        )

    def _member(self, entry: zipfile.ZipInfo) -> File:
        member = Member(self._file, entry).file()
        if entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{member.name}: it is encrypted. Unpack it with its password first.")
        if entry.compress_type not in _METHODS:
            raise InputError(
                f"{member.name}: it is packed by a method that Python lacks, such as Deflate64. "
                "Unpack it first."
            )
        return member
