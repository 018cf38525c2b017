"""Cut prose into blocks for DuckDB, so that no word is cut and no n-gram lost or found twice."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sqltopn.errors import InputError
from sqltopn.formats.prose.chinese import may_be_chinese, segmented
from sqltopn.formats.span import Span, after
from sqltopn.formats.text_file import LONGEST_LINE

# Some of what cannot be in a word: ASCII's signs, dashes, and Chinese stops and commas.
_SIGN = (
    rb"[\x00-\x08\x0e-\x1b!-&(-/:-@\[-`{-\x7f]"
    rb"|\xe2\x80[\x90-\x95]|\xe3\x80[\x81\x82]|\xef\xbc[\x81\x8c\x9f]"
)
# It is safe to cut after one of these. A CR may be the first half of a line end.
_BOUNDARY = rb"[ \t\n]|\r(?=[^\n])|\xc2\xa0|\xe3\x80\x80|" + _SIGN
# In Chinese that is hard wrapped, a word may go on in the next line.
_WRAPPED_BOUNDARY = rb"(?!\n(?![^\xe3-\xf0]))(?:%b)" % _BOUNDARY
_LAST_SIGN = re.compile(rb"(?s).*(?:%b)" % _SIGN)
_LONG_GAP = re.compile(r"\s{8,}")
_LOOK_AHEAD = 2**10


def word_end(stream: BinaryIO, rest: Span, offset: int, is_wrapped: bool = False) -> int:
    return after(stream, _WRAPPED_BOUNDARY if is_wrapped else _BOUNDARY, offset, rest.end)


def blocks(span: Span, size: int, is_wrapped: bool = False) -> Iterator[bytes]:
    """For n-grams of `size` words: those that start in the span.

    Such an n-gram reaches into `size` pieces between white space. So if each block starts with
    the last `size` - 1 pieces before it, it has the n-grams that cross the cut, and no earlier one.
    """
    own = _whole_words(span, span.chunks(), is_wrapped)
    if size == 1:
        yield from own
        return
    tail = b""
    for block in own:
        yield tail + block
        tail = _last_pieces(tail + block, size - 1)
    yield tail + _first_pieces(span.between(span.end, span.file.size), size - 1, is_wrapped)


def _whole_words(span: Span, chunks: Iterable[bytes], is_wrapped: bool) -> Iterator[bytes]:
    last_boundary = re.compile(rb"(?s).*(?:%b)" % (_WRAPPED_BOUNDARY if is_wrapped else _BOUNDARY))
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        end = found.end() if (found := last_boundary.match(data)) else 0
        block, rest = data[:end], data[end:]
        if len(rest) > LONGEST_LINE // 2:
            raise InputError(
                f"{span.file.name}: 1 MB of it has no space or punctuation, which is the limit "
                "for a word. Is this text?"
            )
        yield _segmented(block, span, is_wrapped)
    yield _segmented(rest, span, is_wrapped)


def _segmented(block: bytes, span: Span, is_wrapped: bool) -> bytes:
    if not may_be_chinese(block):
        return block
    return _bytes(segmented(_text(block), span.file.name, is_wrapped))


def _last_pieces(block: bytes, count: int) -> bytes:
    """No n-gram reaches across a sign, so only what follows the last one matters."""
    text = _text(block[sign.end() :] if (sign := _LAST_SIGN.match(block)) else block)
    pieces = text.rsplit(maxsplit=count)
    return _bytes(_with_short_gaps(text[len(pieces[0]) :] if len(pieces) > count else text))


def _first_pieces(span: Span, count: int, is_wrapped: bool) -> bytes:
    text = ""
    for block in _whole_words(
        span, span.file.chunks(span.start, span.end, _LOOK_AHEAD), is_wrapped
    ):
        text = _with_short_gaps(text + _text(block))
        if found := re.match(rf"(?:\s*+\S++){{{count}}}", text):
            return _bytes(found[0])
        if _LAST_SIGN.match(block):
            break
    return _bytes(text)


def _with_short_gaps(text: str) -> str:
    """All that counts of a gap is whether it has one line break, or more."""
    return _LONG_GAP.sub(lambda gap: " " + "\n" * len(re.findall("\r\n?|\n", gap[0])[:2]), text)


def _text(block: bytes) -> str:
    """Bytes that do not decode pass through to DuckDB, which refuses them."""
    return block.decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
