"""A zip archive as a folder. A member's name is only ever shown, and never used as a path."""

import io
import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import BinaryIO, cast

from sqltopn.errors import InputError
from sqltopn.formats.text_file import TextFile
from sqltopn.stores.base import File, Fingerprint, NotFound, Store
from sqltopn.stores.folders import is_hidden, is_marker, refuse_copies
from sqltopn.stores.managed import refuse_superseded, refuse_unfinished
from sqltopn.stores.partitions import partitions_in
from sqltopn.stores.picks import each_once, find_picked

_WORKBOOK_PARTS = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb"}
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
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

    def file(self, path: str) -> File:
        archive = self.archive
        return File(
            f"{archive.whole_name}/{path}",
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
    def __init__(self, file: File, encoding: str = "utf-8") -> None:
        self._file, self._name = file, file.whole_name
        try:
            with file.open() as stream, zipfile.ZipFile(stream) as archive:
                self.entries = {entry: _path_of(entry, encoding) for entry in archive.infolist()}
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
        name, pick = self._name, self._file.pick
        if not {"[Content_Types].xml", "mimetype"}.isdisjoint(self.entries.values()):
            raise InputError(f"{name}: this is a document, not a table. Save it as plain text.")
        taken: list[File] = []
        for wanted in self._file.only or ["*"]:
            taken += find_picked(wanted, lambda path: self._matching(path, skipped))
        names = list(dict.fromkeys(member.whole_name for member in taken))
        if names != [f"{name}/{path}" for path in self._file.only[:1]]:
            refuse_unfinished(names)
            refuse_superseded(self, names, self._folders, {})
        refuse_copies([f"{name}/{path}" for path in self._paths_of(taken)], lambda *_: False)
        taken = each_once(member.picking(pick) if pick else member for member in taken)
        return sorted(taken, key=lambda member: member.address.split("/"))

    def _paths_of(self, members: list[File]) -> list[str]:
        """An archive may hold two entries of one name."""
        entries = {cast(Member, member.store).entry for member in members}
        return [path for entry, path in self.entries.items() if entry in entries]

    def _matching(self, wanted: str, skipped: list[str]) -> list[File]:
        """A path inside the archive may name a member, a folder of them, or be a glob."""
        pattern, taken = wanted.rstrip("/").split("/"), []
        for entry, path in self.entries.items():
            steps = [step for step in path.split("/") if step not in (".", "..")]
            if path.endswith("/") or any(map(is_marker, steps)) or not _starts_like(steps, pattern):
                continue
            if path == wanted or not any(map(is_hidden, steps)):
                taken.append(self._member(entry))
            elif entry.file_size:
                skipped.append(f"{self._name}/{path}")
        if not taken:
            raise NotFound(f"{self._name}: no files found in {'it' if wanted == '*' else wanted}")
        return taken

    @cached_property
    def _folders(self) -> dict[str, dict[str, zipfile.ZipInfo]]:
        """What each holds. Their paths start with the archive's name."""
        folders: dict[str, dict[str, zipfile.ZipInfo]] = {}
        for entry, path in self.entries.items():
            folder = self._name
            for step in filter(None, path.split("/")):
                folders.setdefault(folder, {})[step] = entry
                folder = os.path.join(folder, step)
        return folders

    def shows_folder(self, path: str) -> bool:
        return path in self._folders

    def names(self, folder: str) -> list[str]:
        return list(self._folders.get(folder, ()))

    def read(self, path: str) -> bytes:
        folder, name = os.path.split(path)
        return b"".join(TextFile(self._member(self._folders[folder][name])).chunks())

    def _member(self, entry: zipfile.ZipInfo) -> File:
        member = Member(self._file, entry).file(self.entries[entry])
        if entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{member.name}: it is encrypted. Unpack it with its password first.")
        if entry.compress_type not in _METHODS:
            raise InputError(
                f"{member.name}: it is packed by a method that Python lacks, such as Deflate64. "
                "Unpack it first."
            )
        return member


def _path_of(entry: zipfile.ZipInfo, encoding: str) -> str:
    """A Mac writes UTF-8 without saying so, and Windows its own code page and backslashes."""
    path = entry.filename
    if not path.isascii() and not entry.flag_bits & _UTF8_NAME:
        # In UTF-16 any even number of bytes decodes, but no archive has its names in that.
        for likely in ("utf-8", encoding) if "/".encode(encoding) == b"/" else ("utf-8",):
            with suppress(UnicodeError):
                path = entry.orig_filename.encode("cp437").decode(likely)
                break
    return path.replace("\\", "/")


def _starts_like(steps: list[str], pattern: list[str]) -> bool:
    pairs = zip(steps, pattern, strict=False)
    return len(pattern) <= len(steps) and all(s == p or fnmatchcase(s, p) for s, p in pairs)
