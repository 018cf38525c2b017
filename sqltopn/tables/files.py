"""Find the files that paths stand for, and open them as text."""

import glob
import importlib
import io
import os
import re
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from sqltopn.errors import InputError
from sqltopn.model.options import ReadOptions
from sqltopn.runtime.engine import Engine

CHUNK = 2**18
# Each name is also that of the module that reads the format.
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "lzma": rb"\xfd7zXZ\x00",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
}
_UNREADABLE = {
    rb"PK\x03\x04": "a workbook or a zip archive; save or unpack it as CSV",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or pipe it in with zstdcat",
    rb"%PDF-\d": "a PDF document, not a table",
}


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the run began. `name` is what the user calls it."""

    name: str
    path: str
    size: int
    modified: int
    compression: str | None
    parquet: bool
    temporary: bool

    def check_unchanged(self) -> None:
        try:
            now = os.stat(self.path)
        except OSError as error:
            raise InputError(f"{self.name}: cannot see {self.path}: {error.strerror}") from None
        if (now.st_size, now.st_mtime_ns) != (self.size, self.modified):
            raise InputError(f"{self.name}: changed during the run; try again when it is complete")


def find_files(engine: Engine, paths: Sequence[str]) -> list[InputFile]:
    """Each file once, in the order of the paths and then by name."""
    if not paths:
        raise InputError("no paths were given")
    found: dict[tuple[int, int], InputFile] = {}
    for path in paths:
        names = _expand(path)
        if not names:
            raise InputError(f"{path}: no files found")
        for name in names:
            engine.check()
            status = os.stat(0 if name == "-" else name)
            if (status.st_dev, status.st_ino) not in found:
                in_place = name != "-" and stat.S_ISREG(status.st_mode)
                found[status.st_dev, status.st_ino] = _describe(engine, name, in_place)
    return list(found.values())


def _expand(path: str) -> list[str]:
    if path == "-":
        return [path]
    if os.path.lexists(path):
        return list(_walk(path, set())) if os.path.isdir(path) else [path]
    pattern = os.path.expanduser(path)
    names = []
    matches = sorted(glob.glob(pattern, recursive=True), key=len, reverse=True)
    # A link that loops makes ** find a file many times; keep its shortest name.
    for match in sorted({os.path.realpath(match): match for match in matches}.values()):
        # As in a folder, Hadoop's markers count only where the pattern spells them out.
        if match.count("/_") + match.startswith("_") <= pattern.count("/_") + pattern.startswith(
            "_"
        ):
            names += _expand(match)
    return names


def _walk(folder: str, above: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, above | {real})
        elif stat.S_ISREG(entry.stat().st_mode):
            yield entry.path


def _describe(engine: Engine, name: str, in_place: bool) -> InputFile:
    path = os.path.realpath(name) if in_place else _spool(engine, name)
    awkward = not path.isprintable() or "\\" in path  # DuckDB cannot be told such a path.
    if awkward:
        link = engine.new_path()
        link.symlink_to(path)
        path = str(link)
    with open(path, "rb", buffering=0) as stream:
        status = os.fstat(stream.fileno())
        start = stream.read(64)
    for magic, what in _UNREADABLE.items():
        if re.match(magic, start):
            raise InputError(f"{name}: this is {what}")
    compression = next((c for c, magic in _COMPRESSIONS.items() if re.match(magic, start)), None)
    parquet = start.startswith(b"PAR1") and b"\0" in start
    shown = "stdin" if name == "-" else name
    return InputFile(
        shown,
        path,
        status.st_size,
        status.st_mtime_ns,
        compression,
        parquet,
        awkward or not in_place,
    )


def _spool(engine: Engine, name: str) -> str:
    """A pipe can be read only once, and a run may need several passes."""
    copy = engine.new_path()
    source = open(0, "rb", buffering=0, closefd=False) if name == "-" else open(name, "rb", 0)  # noqa: SIM115
    with source, copy.open("wb") as target:
        while chunk := source.read(CHUNK):
            engine.check()
            target.write(chunk)
    return str(copy)


def not_text(place: str, encoding: str, sample: bytes) -> InputError:
    """The error for bytes that do not decode, or that hold NULs."""
    if b"\0" in sample:
        return InputError(
            f"{place}: this is a binary file, or text in an encoding such as UTF-16.\n"
            "If it is text, name the encoding, as in --encoding utf-16."
        )
    return InputError(
        f"{place}: not valid {encoding} text.\n"
        "Name the file's encoding, as in --encoding gbk or --encoding cp1252."
    )


@contextmanager
def open_text(file: InputFile, options: ReadOptions) -> Iterator[TextIO]:
    """The file's text, decompressed, with its line ends and any BOM as they are."""
    opener = importlib.import_module(file.compression) if file.compression else io
    damage = (EOFError, zlib.error, getattr(opener, "LZMAError", EOFError), OSError)
    try:
        with opener.open(file.path, "rt", encoding=options.encoding, newline="") as stream:
            yield stream
    except UnicodeError as error:
        sample = b"" if not options.utf8 else getattr(error, "object", b"")
        raise not_text(file.name, options.encoding, sample) from None
    except damage as error:
        if getattr(error, "errno", None):  # The system's fault, not the archive's.
            raise
        raise InputError(f"{file.name}: the archive is cut short or corrupt ({error})") from None


def is_packed(file: InputFile, options: ReadOptions) -> bool:
    """Whether the bytes on disk differ from the UTF-8 text that DuckDB needs."""
    return not file.parquet and (file.compression is not None or not options.utf8)


def unpack(engine: Engine, file: InputFile, options: ReadOptions) -> str:
    """A private UTF-8 copy. DuckDB's own decompression lets some corrupt archives pass."""
    copy = engine.new_path()
    with open_text(file, options) as source, copy.open("w", encoding="utf-8", newline="") as target:
        while text := source.read(CHUNK):
            engine.check()
            target.write(text)
    return str(copy)
