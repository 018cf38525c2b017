"""The members of a zip archive. A member's name is only ever shown, and never used as a path."""

import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, cast

from sqltopn.errors import InputError
from sqltopn.formats.text_file import TextFile
from sqltopn.stores.base import File, Fingerprint, Store, partitions_in
from sqltopn.stores.finding import find_members

_WORKBOOK_PARTS = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb"}
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# Before a member's bytes: a signature, fields that the directory repeats, and two lengths.
_LOCAL_HEADER = struct.Struct("<4s22xHH")


class Member(Store):
    """The store of one file in an archive.

    It keeps its entry, since ZipFile would read the whole directory again for each member.
    """

    is_packed = True

    def __init__(self, archive: File, entry: zipfile.ZipInfo, path: str) -> None:
        self.archive, self.entry, self.path = archive, entry, path
        self.name = f"{archive.whole_name}/{path}"

    def open(self, address: str) -> BinaryIO:
        """Skip the header before the member's bytes, and decompress from there."""
        if self.entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{self.name}: it is encrypted. Unpack it with its password first.")
        if self.entry.compress_type not in _METHODS:
            raise InputError(
                f"{self.name}: it is packed by a method that Python lacks, such as Deflate64. "
                "Unpack it first."
            )
        start = self.entry.header_offset
        header = self.archive.read(max(start, 0), start + _LOCAL_HEADER.size)
        signature, *lengths = _LOCAL_HEADER.unpack(header.ljust(_LOCAL_HEADER.size))
        if signature != b"PK\x03\x04":
            raise OSError("a member is not where the directory says")
        stream = self.archive.open()
        stream.seek(start + _LOCAL_HEADER.size + sum(lengths))
        return cast(BinaryIO, _MemberStream(cast(io.BytesIO, stream), "r", self.entry, None, True))

    def file(self) -> File:
        """Give the member as a file, whose address is its path in the archive."""
        return File(
            self.name,
            self,
            self.path,
            Fingerprint(self.entry.file_size, self.entry.CRC),
            temporary=True,
            group=self.archive.group,
            folders=self.archive.folders + partitions_in(self.path.split("/")[:-1]),
            container=self.archive.outermost,
        )


class _MemberStream(zipfile.ZipExtFile):
    """A member's bytes. As in other compressed files, damage raises a bare OSError."""

    def read(self, n: int | None = -1) -> bytes:
        try:
            return super().read(n)
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as damage:
            raise OSError(str(damage) or "it ends early") from None

    def read1(self, n: int | None) -> bytes:  # type: ignore[override]
        return self.read(n)


class Archive:
    """The directory of a zip file. Paths that are not UTF-8 are decoded with `encoding`."""

    def __init__(self, file: File, encoding: str = "utf-8") -> None:
        try:
            with file.open() as stream, zipfile.ZipFile(stream) as archive:
                entries = archive.infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as damage:
            raise InputError(
                f"{file.name}: the archive or workbook is cut short or corrupt ({damage})"
            ) from None
        self._file = file
        self.members = [Member(file, entry, _path_of(entry, encoding)) for entry in entries]

    @property
    def unpacked_size(self) -> int:
        """The bytes of all members. No member gives more than it declares."""
        return sum(member.entry.file_size for member in self.members)

    @property
    def workbook_suffix(self) -> str | None:
        """The suffix of the workbook format that it has, or None for other archives."""
        if b"opendocument.spreadsheet" in next(self.chunks_of("mimetype"), b""):
            return ".ods"
        suffixes = (_WORKBOOK_PARTS.get(member.path) for member in self.members)
        return next(filter(None, suffixes), None)

    def chunks_of(self, path: str) -> Iterator[bytes]:
        """Yield the bytes of the member at this path, or nothing if there is none."""
        for member in self.members:
            if member.path == path:
                yield from TextFile(member.file()).chunks()

    def wanted_files(self, skipped: list[str]) -> list[File]:
        """List the members that the user wants. Hidden ones that could be data join `skipped`."""
        if any(member.path in ("[Content_Types].xml", "mimetype") for member in self.members):
            raise InputError(
                f"{self._file.whole_name}: this is a document, not a table. Save it as plain text."
            )
        files = [member.file() for member in self.members if not member.path.endswith("/")]
        return find_members(self._file, files, skipped)


def _path_of(entry: zipfile.ZipInfo, encoding: str) -> str:
    """Decode an entry's name, with slashes between its folders.

    A Mac writes UTF-8 without saying so, and Windows its own code page and backslashes.
    """
    path = entry.filename
    if not path.isascii() and not entry.flag_bits & _UTF8_NAME:
        # In UTF-16 any even number of bytes decodes, but no archive has its names in that.
        for likely in ("utf-8", encoding) if "/".encode(encoding) == b"/" else ("utf-8",):
            with suppress(UnicodeError):
                path = entry.orig_filename.encode("cp437").decode(likely)
                break
    return path.replace("\\", "/")
