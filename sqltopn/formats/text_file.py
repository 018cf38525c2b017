"""A file's text, whatever its compression and encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple, TextIO

from sqltopn.errors import InputError
from sqltopn.formats.compression import compression_of, decompressed
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import CHUNK, START_BYTES, File
from sqltopn.stores.disk import private_copy

LONGEST_LINE = 2_000_000


class TextFile(NamedTuple):
    """A file, and how to make text of it. `errors` is for bytes that do not decode."""

    file: File
    compression: str | None = None
    encoding: str = "utf-8"
    errors: str = "strict"
    # Some formats have no limit.
    longest_line: int | None = LONGEST_LINE

    @classmethod
    def of(cls, file: File, encoding: str = "utf-8") -> "TextFile":
        start = cls(file).start if file.store.is_packed else file.start
        return cls(file, compression_of(start), encoding)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name == "utf-8"

    @property
    def is_packed(self) -> bool:
        """Whether the file is not the plain UTF-8 text that DuckDB needs."""
        return self._is_compressed or not self.is_utf8

    @property
    def _is_compressed(self) -> bool:
        return self.compression is not None or self.file.store.is_packed

    @property
    def start(self) -> bytes:
        """Its first bytes, once they are decompressed."""
        return self.head(START_BYTES) if self._is_compressed else self.file.start

    def head(self, size: int) -> bytes:
        with self._bytes() as data:
            return data.read(size)

    @contextmanager
    def _bytes(self) -> Iterator[BinaryIO]:
        try:
            with self.file.open() as raw, decompressed(raw, self.compression) as data:
                yield data
        except (EOFError, OSError) as error:
            if getattr(error, "errno", None):  # The system's fault, not the archive's.
                raise
            cause = str(error) or "it ends early"
            raise InputError(
                f"{self.file.name}: the archive is cut short or corrupt ({cause})"
            ) from None

    def chunks(self) -> Iterator[bytes]:
        """Yield its bytes, decompressed."""
        with self._bytes() as data:
            yield from iter(lambda: data.read(CHUNK), b"")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Open the text, with its line ends and any BOM as they are."""
        try:
            with self._bytes() as data:
                yield io.TextIOWrapper(data, self.encoding, self.errors, newline="")
        except UnicodeError as error:
            sample = getattr(error, "object", b"") if self.is_utf8 else b""
            raise not_text(self.file.name, self.encoding, sample) from None

    def unpacked(self, engine: Engine) -> File:
        """Make a private UTF-8 copy. DuckDB's own decompression lets some corrupt files pass."""
        return private_copy(engine, self.file.name, self._within_limit(self.utf8_chunks()))

    def utf8_chunks(self) -> Iterator[bytes]:
        return self.chunks() if self.is_utf8 else self._transcoded()

    def _transcoded(self) -> Iterator[bytes]:
        """Yield the text as UTF-8. A byte that `errors` lets through stays invalid, to be found."""
        with self.open() as text:
            while chunk := text.read(CHUNK):
                yield chunk.encode(errors="surrogatepass")

    def _within_limit(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Pass on the chunks, but refuse an endless line, which a small archive can hold."""
        open_line = 0
        for chunk in chunks:
            line_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            open_line = len(chunk) - line_end - 1 + (open_line if line_end < 0 else 0)
            if self.longest_line and open_line > self.longest_line:
                raise too_long(self.file.name)
            yield chunk


def require_text(text: TextFile) -> None:
    """Refuse a start with many NULs, or some among other odd bytes. A log may hold one run."""
    start = text.start.decode(text.encoding, "replace").rstrip("\0")
    runs = len(re.findall("\0+", start))
    # The last character may be cut in two.
    if runs > max(1, len(start) // 5) or (runs and re.search("[\1-\6\ufffd]", start[:-1])):
        raise not_text(text.file.name, text.encoding, b"\0")


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a line is over 2 MB, which is the limit. Is this a table of text?")


def not_text(place: str, encoding: str, sample: bytes) -> InputError:
    """Make the error for bytes that do not decode, or that hold NULs."""
    if b"\0" in sample:
        return InputError(
            f"{place}: this is a binary file, or text in an encoding such as UTF-16.\n"
            "If it is text, name the encoding, as in --encoding utf-16."
        )
    return InputError(
        f"{place}: not valid {encoding} text.\n"
        "Name the file's encoding, as in --encoding gbk or --encoding cp1252."
    )
