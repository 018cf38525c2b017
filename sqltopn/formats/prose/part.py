"""Read running text as a table with a row for each word or n-gram."""

import codecs
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from sqltopn.formats.base import Cells, Expectation, with_table
from sqltopn.formats.faults import FaultLog
from sqltopn.formats.prose.blocks import blocks, word_end
from sqltopn.formats.prose.chinese import has_chinese, is_hard_wrapped
from sqltopn.formats.prose.words import Wording
from sqltopn.formats.span import BOM, ByteSpan
from sqltopn.formats.text_file import TextFile, not_text
from sqltopn.formats.text_part import TextPart, opening_of, select_texts
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import piped
from sqltopn.runtime.sql import file_list, literals, render
from sqltopn.stores.base import File

# Five or more lines of a word and a count, perhaps below a header.
_WORD_LIST = re.compile(rb"(?:[^\n]*\n)?(?:[^\s,]+[\t ,]+[0-9]+ *\r?\n){5,}[^\n]*")


@dataclass(frozen=True, kw_only=True)
class Prose(TextPart):
    """Whole words of a text. DuckDB is fed them in blocks, since a line may be of any length."""

    wording: Wording
    # Whether it is Chinese whose lines end at a margin, even inside a word.
    is_wrapped: bool = False
    # Whether DuckDB reads the file whole, as it must in SQL that is run without sqltopn.
    is_standalone: bool = False

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self:
        """Describe any text, with a notice if it looks like a list of words and counts."""
        options = expected.options
        text = TextFile.of(file, options.encoding)._replace(longest_line=None)
        wording = Wording(options.ngram, options.keep_case, options.stop_word_set)
        is_wrapped = is_hard_wrapped(opening_of(text))
        part = cls.without_header(text, expected, wording=wording, is_wrapped=is_wrapped)
        notice = f"{file.name} looks like a list of words and counts, which `top words` adds up"
        return with_table(part, notices=(notice,)) if _WORD_LIST.fullmatch(text.start) else part

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        """Give SQL for the words. Single words can also be counted before they are searched for."""
        wording, texts = parts[0].wording, parts[0]._texts(paths)

        def counted(by_file: bool) -> str:
            pieces = render("read/pieces", texts=texts, files="file_index" if by_file else "0")
            return wording.select(pieces, kept="file_index, weight")

        words = wording.select(texts, kept="file_index")
        return Cells(words, counted=counted if wording.size == 1 else None)

    def _texts(self, paths: Sequence[str]) -> str:
        """Give a SELECT of each block's `file_index` and `text`."""
        if not self.is_standalone:
            return select_texts(paths, quoted=self.wording.size > 1)
        index = f"list_position({literals(paths)}, filename) - 1"
        return f"SELECT {index} AS file_index, content AS text FROM read_text({file_list(paths)})"

    def row_end(self, stream: BinaryIO, rest: ByteSpan, offset: int) -> int:
        return word_end(stream, rest, offset, self.is_wrapped)

    def open(self) -> AbstractContextManager[str]:
        """Feed DuckDB the blocks of text, as CSV of one column."""
        own = blocks(self.span, self.wording.size, self.is_wrapped)
        if self.wording.size == 1:
            # Each line is a row, which is the quicker way. DuckDB refuses a mix of line ends.
            return piped(block.replace(b"\r", b" ") + b"\n" for block in own)
        # An n-gram may run over a line's end, so each block is one row, in quotes. A quote in the
        # text would end that row, and so becomes a comma, which parts words just as well.
        return piped(b'"%b"\n' % block.replace(b'"', b",") for block in own)

    @property
    def path(self) -> str | None:
        return self.span.file.local_path if self.is_standalone else None

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        """Stop the run at bytes that do not decode, since prose has no rows to leave out."""
        decoder, position = codecs.getincrementaldecoder("utf-8")(), self.span.start
        for chunk in self.span.chunks():
            engine.check()
            position += len(chunk)
            try:
                decoder.decode(chunk, final=position == self.span.end)
            except UnicodeDecodeError as error:
                offset = position - len(error.object) + error.start
                raise not_text(self.span.place(offset), self.text.encoding, b"") from None
        return replace(self, original=self)

    def in_place(self) -> Self | None:
        """Give the whole file for plain DuckDB, unless it needs unpacking or segmenting."""
        if self.file.temporary or self.text.is_packed or self.rows_start > len(BOM):
            return None
        whole = ByteSpan.of(self.file)
        texts = (chunk.decode(errors="ignore") for chunk in whole.chunks())
        if any(map(has_chinese, texts)):
            return None
        return replace(self, span=whole, is_standalone=True)
