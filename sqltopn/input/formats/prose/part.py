"""Prose as a format."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from sqltopn.input.faults import FaultLog
from sqltopn.input.formats.plain_text import PlainText, select_texts
from sqltopn.input.formats.prose.blocks import blocks, word_end
from sqltopn.input.formats.prose.chinese import has_chinese
from sqltopn.input.formats.prose.words import Wording
from sqltopn.input.formats.span import BOM, Span
from sqltopn.input.formats.text_file import TextFile, not_text
from sqltopn.input.stores.base import File
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, literals, render

_WORD_LIST = re.compile(rb"(?:[^\n]*\n)?(?:[^\s,]+[\t ,]+[0-9]+ *\r?\n){5,}[^\n]*")


@dataclass(frozen=True, kw_only=True)
class Prose(PlainText):
    """DuckDB is fed the text in blocks, since a line may be of any length."""

    wording: Wording = Wording()
    # Whether the span is a copy of what DuckDB would be fed.
    is_in_blocks: bool = False
    # Whether DuckDB reads the file whole, as it must when nothing feeds it.
    is_standalone: bool = False

    @classmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        text = TextFile.of(file, options.encoding)._replace(longest_line=None)
        remark = f"{file.name} looks like a list of words and counts, which `top words` adds up"
        return replace(
            cls.of(text, schema, options),
            wording=Wording(options.ngram, options.keep_case, options.stop_word_set),
            remarks=(remark,) * bool(_WORD_LIST.fullmatch(text.start)),
        )

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        return parts[0].wording.select(parts[0]._texts(engine, paths), kept="file_index")

    @classmethod
    def counted_cells(
        cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str], names: Sequence[str]
    ) -> str:
        files = "file_index" if "file_index" in names else "0"
        pieces = render("read/pieces", texts=parts[0]._texts(engine, paths), files=files)
        return parts[0].wording.select(pieces, kept="file_index, weight")

    def _texts(self, engine: Engine, paths: Sequence[str]) -> str:
        if not self.is_standalone:
            return select_texts(engine, paths, quoted=self.wording.size > 1)
        index = f"list_position({literals(paths)}, filename) - 1"
        return f"SELECT {index} AS file_index, content AS text FROM read_text({file_list(paths)})"

    @property
    def is_best_counted(self) -> bool:
        return self.wording.size == 1

    def row_end(self, stream: BinaryIO, rest: Span, offset: int) -> int:
        return word_end(stream, rest, offset)

    def rewritten(self) -> Iterator[bytes]:
        """An n-gram may run over a line's end, so then each block is one quoted text."""
        for block in blocks(self.span, self.wording.size):
            if self.wording.size > 1:
                yield b'"%b"\n' % block.replace(b'"', b",")
            else:
                yield block.replace(b"\r", b" ") + b"\n"

    @property
    def path(self) -> str | None:
        return self.span.file.local_path if self.is_in_blocks or self.is_standalone else None

    def lasting(self, engine: Engine) -> Self:
        return replace(super().lasting(engine), is_in_blocks=True)

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        """Prose has no rows that could be left out, so bytes that do not decode stop the run."""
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

    def in_users_file(self) -> Self | None:
        if self.file.temporary or self.text.packed or self.skipped_bytes > len(BOM):
            return None
        whole = Span.of(self.file)
        texts = (chunk.decode(errors="ignore") for chunk in whole.chunks())
        if any(map(has_chinese, texts)):
            return None
        return replace(self, span=whole, is_in_blocks=False, is_standalone=True)
