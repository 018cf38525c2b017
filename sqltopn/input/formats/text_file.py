"""A file's text, whatever its compression and encoding."""

import codecs
import importlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, TextIO

from sqltopn.errors import InputError
from sqltopn.input.stores.base import CHUNK, File
from sqltopn.input.stores.disk import private_copy
from sqltopn.runtime.engine import Engine

# Each name is also that of the module that reads the format.
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "lzma": rb"\xfd7zXZ\x00",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
}


class TextFile(NamedTuple):
    file: File
    compression: str | None = None
    encoding: str = "utf-8"

    @classmethod
    def of(cls, file: File, encoding: str) -> "TextFile":
        found = (name for name, magic in _COMPRESSIONS.items() if re.match(magic, file.start))
        return cls(file, next(found, None), encoding)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name == "utf-8"

    @property
    def packed(self) -> bool:
        """Whether the file's bytes differ from the UTF-8 text that DuckDB needs."""
        return self.compression is not None or not self.is_utf8

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text, with its line ends and any BOM as they are."""
        module = importlib.import_module(self.compression) if self.compression else None
        damage = (EOFError, zlib.error, getattr(module, "LZMAError", EOFError), OSError)
        try:
            with self.file.open() as raw, module.open(raw) if module else nullcontext(raw) as data:
                yield io.TextIOWrapper(data, self.encoding, newline="")
        except UnicodeError as error:
            sample = getattr(error, "object", b"") if self.is_utf8 else b""
            raise not_text(self.file.name, self.encoding, sample) from None
        except damage as error:
            if getattr(error, "errno", None):  # The system's fault, not the archive's.
                raise
            raise InputError(
                f"{self.file.name}: the archive is cut short or corrupt ({error})"
            ) from None

    def unpacked(self, engine: Engine) -> File:
        """A private UTF-8 copy. DuckDB's own decompression lets some corrupt archives pass."""
        with self.open() as text:
            chunks = iter(lambda: text.read(CHUNK).encode(), b"")
            return private_copy(engine, self.file.name, chunks)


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
