"""Compressed bytes, read to the end of their last stream."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from sqltopn.input.stores.base import CHUNK

_MAGIC = {
    "gzip": rb"\x1f\x8b",
    "xz": rb"\xfd7zXZ\x00",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
}


def compression_of(start: bytes) -> str | None:
    return next((name for name, magic in _MAGIC.items() if re.match(magic, start)), None)


@contextmanager
def decompressed(raw: BinaryIO, compression: str | None) -> Iterator[BinaryIO]:
    """Damage raises EOFError, or an OSError that has no number."""
    if compression is None:
        yield raw
        return
    import bz2
    import gzip
    import lzma
    import zlib

    if compression == "gzip":
        stream: io.BufferedIOBase = gzip.GzipFile(fileobj=raw)
    else:
        new = bz2.BZ2Decompressor if compression == "bzip2" else lzma.LZMADecompressor
        stream = io.BufferedReader(_Streams(raw, new))
    try:
        yield cast(BinaryIO, stream)
    except (zlib.error, lzma.LZMAError) as damage:
        raise OSError(str(damage)) from None


class _Streams(io.RawIOBase):
    """Python's own readers take a damaged second stream, or xz's padding, for the file's end."""

    def __init__(self, raw: BinaryIO, new_decompressor: Callable[[], Any]) -> None:
        self._raw, self._new, self._decompressor = raw, new_decompressor, new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._decompressor.eof:
                packed = self._decompressor.unused_data.lstrip(b"\0")
                while not packed and (more := self._raw.read(CHUNK)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    return 0
                self._decompressor = self._new()
            elif self._decompressor.needs_input and not (packed := self._raw.read(CHUNK)):
                raise EOFError("it ends in the middle of a stream")
            data = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)
