"""A zip archive as a folder. A member's name is only ever shown, and never used as a path."""

import io
import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import BinaryIO, cast

from sqltopn.errors import InputError
from sqltopn.formats.text_file import TextFile
from sqltopn.stores.base import File, Fingerprint, NotFound, Store, partitions_in
from sqltopn.stores.exclusions import (
    Folders,
    is_hidden,
    is_marker,
    refuse_copies,
    refuse_superseded,
    refuse_unfinished,
)
from sqltopn.stores.picks import each_once, find_picked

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

    def __init__(self, archive: File, entry: zipfile.ZipInfo) -> None:
        self.archive, self.entry = archive, entry

    def fingerprint(self, address: str) -> Fingerprint:
        return Fingerprint(self.entry.file_size, self.entry.CRC)

    def open(self, address: str) -> BinaryIO:
        """Skip the header before the member's bytes, and decompress from there."""
        start = self.entry.header_offset
        header = self.archive.read(max(start, 0), start + _LOCAL_HEADER.size)
        signature, *lengths = _LOCAL_HEADER.unpack(header.ljust(_LOCAL_HEADER.size))
        if signature != b"PK\x03\x04":
            raise EOFError("a member is not where the directory says")
        stream = self.archive.open()
        stream.seek(start + _LOCAL_HEADER.size + sum(lengths))
        return cast(BinaryIO, _MemberStream(cast(io.BytesIO, stream), "r", self.entry, None, True))

    def file(self, path: str) -> File:
        """Give the member as a file, with its path in the archive at the end of its name."""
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


class _MemberStream(zipfile.ZipExtFile):
    """A member's bytes. As in other compressed files, damage raises a bare OSError."""

    def read(self, n: int | None = -1) -> bytes:
        try:
            return super().read(n)
        except zipfile.BadZipFile as damage:
            raise OSError(str(damage)) from None

    def read1(self, n: int | None) -> bytes:  # type: ignore[override]
        return self.read(n)


class Archive(Folders):
    """The directory of a zip file. `entries` has the path of each, decoded with `encoding`."""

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
        """The bytes of all members. No member gives more than it declares."""
        return sum(entry.file_size for entry in self.entries)

    @property
    def workbook_suffix(self) -> str | None:
        """The suffix of the workbook format that it has, or None for other archives."""
        if b"opendocument.spreadsheet" in next(self.chunks_of("mimetype"), b""):
            return ".ods"
        return next(filter(None, map(_WORKBOOK_PARTS.get, self.entries.values())), None)

    def chunks_of(self, name: str) -> Iterator[bytes]:
        """Yield the bytes of the member at this path, or nothing if there is none."""
        for entry in (entry for entry, own in self.entries.items() if own == name):
            yield from TextFile(self._member(entry)).chunks()

    def members(self, skipped: list[str]) -> list[File]:
        """List the wanted members by name, by the rules for the files in a folder.

        Hidden ones that could be data are added to `skipped`.
        """
        name, pick = self._name, self._file.pick
        if not {"[Content_Types].xml", "mimetype"}.isdisjoint(self.entries.values()):
            raise InputError(f"{name}: this is a document, not a table. Save it as plain text.")
        taken: list[File] = []
        for wanted in self._file.only or ["*"]:
            taken += find_picked(wanted, lambda path: self._matching(path, skipped))
        names = list(dict.fromkeys(member.whole_name for member in taken))
        # One member that the user named is just what was asked for.
        if names != [f"{name}/{path}" for path in self._file.only[:1]]:
            refuse_unfinished(names)
            refuse_superseded(self, names, self._folders, {})
        refuse_copies([f"{name}/{path}" for path in self._paths_of(taken)], lambda *_: False)
        taken = each_once(member.picking(pick) if pick else member for member in taken)
        return sorted(taken, key=lambda member: member.address.split("/"))

    def _paths_of(self, members: list[File]) -> list[str]:
        """List the members' paths, twice for two entries of one name, but not for two picks."""
        entries = {cast(Member, member.store).entry for member in members}
        return [path for entry, path in self.entries.items() if entry in entries]

    def _matching(self, wanted: str, skipped: list[str]) -> list[File]:
        """Find the members that a path inside the archive names: one, a folder, or a glob."""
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
        """The names in each folder, whose path starts with the archive's name.

        With the next three methods, this lets the rules for managed tables look around in the
        archive.
        """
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
        """Give an entry as a file, or raise if it cannot be unpacked."""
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


def _starts_like(steps: list[str], pattern: list[str]) -> bool:
    """Tell whether a path is, or is below, what the glob matches. Both are split at slashes."""
    pairs = zip(steps, pattern, strict=False)
    return len(pattern) <= len(steps) and all(s == p or fnmatchcase(s, p) for s, p in pairs)
