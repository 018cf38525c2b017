"""A file's text, whatever its compression and encoding."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TextIO

from sqltopn.errors import InputError
from sqltopn.input.formats.compression import compression_of, decompressed
from sqltopn.input.stores.base import CHUNK, File
from sqltopn.input.stores.disk import private_copy
from sqltopn.runtime.engine import Engine

LONGEST_LINE = 2_000_000


class TextFile(NamedTuple):
    file: File
    compression: str | None = None
    encoding: str = "utf-8"

    @classmethod
    def of(cls, file: File, encoding: str) -> "TextFile":
        return cls(file, compression_of(file.start), encoding)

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
        try:
            with self.file.open() as raw, decompressed(raw, self.compression) as data:
                yield io.TextIOWrapper(data, self.encoding, newline="")
        except UnicodeError as error:
            sample = getattr(error, "object", b"") if self.is_utf8 else b""
            raise not_text(self.file.name, self.encoding, sample) from None
        except (EOFError, OSError) as error:
            if getattr(error, "errno", None):  # The system's fault, not the archive's.
                raise
            raise InputError(
                f"{self.file.name}: the archive is cut short or corrupt ({error})"
            ) from None

    def unpacked(self, engine: Engine) -> File:
        """A private UTF-8 copy. DuckDB's own decompression lets some corrupt archives pass."""
        with self.open() as text:
            return private_copy(engine, self.file.name, self._chunks(text))

    def _chunks(self, text: TextIO) -> Iterator[bytes]:
        """A small archive can hold one endless line, so that is refused on the way."""
        open_line = 0
        while chunk := text.read(CHUNK).encode():
            line_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            open_line = len(chunk) - line_end - 1 + (open_line if line_end < 0 else 0)
            if open_line > LONGEST_LINE:
                raise too_long(self.file.name)
            yield chunk


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a line is over 2 MB, which is the limit. Is this a table of text?")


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
