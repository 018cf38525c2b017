"""Cut prose into blocks for DuckDB, so that no word is cut and no n-gram lost or found twice."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sqltopn.errors import InputError
from sqltopn.formats.prose.chinese import may_be_chinese, segmented
from sqltopn.formats.span import ByteSpan, after
from sqltopn.formats.text_file import LONGEST_LINE

# Some of what cannot be in a word: ASCII's signs, dashes, and Chinese stops and commas.
_SIGN = (
    rb"[\x00-\x08\x0e-\x1b!-&(-/:-@\[-`{-\x7f]"
    rb"|\xe2\x80[\x90-\x95]|\xe3\x80[\x81\x82]|\xef\xbc[\x81\x8c\x9f]"
)
# It is safe to cut after one of these. A CR may be the first half of a line end.
_BOUNDARY = rb"[ \t\n]|\r(?=[^\n])|\xc2\xa0|\xe3\x80\x80|" + _SIGN
# In Chinese that is hard wrapped, a word may go on in the next line. So a line end is no boundary
# if the first byte of a Chinese character, or the end of the block, follows it.
_WRAPPED_BOUNDARY = rb"(?!\n(?![^\xe3-\xf0]))(?:%b)" % _BOUNDARY
_LAST_SIGN = re.compile(rb"(?s).*(?:%b)" % _SIGN)
_LONG_GAP = re.compile(r"\s{8,}")
_LOOK_AHEAD = 2**10


def word_end(stream: BinaryIO, rest: ByteSpan, offset: int, is_wrapped: bool = False) -> int:
    """Find the first place after the offset at which the text can be cut between words."""
    return after(stream, _WRAPPED_BOUNDARY if is_wrapped else _BOUNDARY, offset, rest.end)


def blocks(span: ByteSpan, size: int, is_wrapped: bool = False) -> Iterator[bytes]:
    """Yield blocks that have, once each, the n-grams of `size` words that start in the span.

    A piece is the text between two runs of white space, and an n-gram reaches into `size` of them.
    So if each block starts with the last `size` - 1 pieces before it, it has the n-grams that cross
    the cut, and no earlier one.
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


def _whole_words(span: ByteSpan, chunks: Iterable[bytes], is_wrapped: bool) -> Iterator[bytes]:
    """Regroup chunks of the span into blocks that end between words."""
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


def _segmented(block: bytes, span: ByteSpan, is_wrapped: bool) -> bytes:
    """Put spaces between the block's Chinese words, if it has any."""
    if may_be_chinese(block):
        return _bytes(segmented(_text(block), span.file.name, is_wrapped))
    return block


def _last_pieces(block: bytes, count: int) -> bytes:
    """Give the block's last `count` pieces, which the next block repeats.

    No n-gram reaches across a sign, so only what follows the last one matters.
    """
    text = _text(block[sign.end() :] if (sign := _LAST_SIGN.match(block)) else block)
    pieces = text.rsplit(maxsplit=count)
    return _bytes(_with_short_gaps(text[len(pieces[0]) :] if len(pieces) > count else text))


def _first_pieces(span: ByteSpan, count: int, is_wrapped: bool) -> bytes:
    """Give the span's first `count` pieces, which finish the n-grams that start before it."""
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
    """Shorten long runs of white space, so that what is repeated stays small.

    All that counts of a gap is whether it has no line break, one, or more.
    """
    return _LONG_GAP.sub(lambda gap: " " + "\n" * len(re.findall("\r\n?|\n", gap[0])[:2]), text)


def _text(block: bytes) -> str:
    """Decode a block so that `_bytes` restores it. Bad bytes reach DuckDB, which refuses them."""
    return block.decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
