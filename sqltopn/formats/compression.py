"""Compressed bytes, read to the end of their last stream."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO, cast

from sqltopn.stores.base import CHUNK

_MAGIC = {
    "gzip": rb"\x1f\x8b",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
}


def compression_of(start: bytes) -> str | None:
    """Name the compression of a file that starts like this, if it has one."""
    return next((name for name, magic in _MAGIC.items() if re.match(magic, start)), None)


@contextmanager
def decompressed(raw: BinaryIO, compression: str | None) -> Iterator[BinaryIO]:
    """Open the bytes inside. Damage raises EOFError, or an OSError that has no number."""
    stream: io.BufferedIOBase | BinaryIO = raw
    damages: tuple[type[Exception], ...] = ()
    if compression == "gzip":
        zlib_ng: Any = import_module("zlib_ng.gzip_ng")  # It is a third faster than Python's own.
        stream, damages = zlib_ng.GzipNGFile(fileobj=raw), (zlib_ng.zlib_ng.error,)
    elif compression == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        # As `zstd --long=31` writes. Only so much of the window is touched as the data fills.
        window = zstd.DecompressionParameter.window_log_max
        any_window = partial(zstd.ZstdDecompressor, options={window: window.bounds()[1]})
        stream, damages = io.BufferedReader(_Streams(raw, any_window)), (zstd.ZstdError,)
    elif compression:
        import bz2
        import lzma

        new = bz2.BZ2Decompressor if compression == "bzip2" else lzma.LZMADecompressor
        stream, damages = io.BufferedReader(_Streams(raw, new)), (lzma.LZMAError,)
    try:
        yield cast(BinaryIO, stream)
    except damages as damage:
        raise OSError(str(damage)) from None


class _Streams(io.RawIOBase):
    """The bytes of several compressed streams, one after another.

    Python's own readers take a damaged second stream, or xz's padding, for the file's end.
    """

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
