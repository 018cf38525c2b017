"""What lines, prose and JSON share: text with no header, which is read from its start."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from sqltopn.input.formats.span import Span
from sqltopn.input.formats.spanned import Spanned
from sqltopn.input.formats.text_file import TextFile, require_text
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, literal, render


@dataclass(frozen=True, kw_only=True)
class PlainText(Spanned):
    # The bytes of a BOM and of the lines that the user skips.
    skipped_bytes: int = 0

    @classmethod
    def of(cls, text: TextFile, schema: Schema, options: ReadOptions) -> Self:
        require_text(text)
        with text._replace(errors="surrogateescape").open() as stream:
            skipped = "".join(islice(stream, options.skip_lines)) or stream.read(1)
        skipped = skipped if options.skip_lines or skipped == "\ufeff" else ""
        size = len(skipped.encode(errors="surrogateescape" if text.is_utf8 else "surrogatepass"))
        span = Span(text.file, 0 if text.packed else size, text.file.size)
        return cls(file=text.file, columns=schema.columns, text=text, span=span, skipped_bytes=size)

    @property
    def first_row(self) -> int:
        return self.skipped_bytes

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        return replace(super().holding(engine, rows), skipped_bytes=0)

    @property
    def path(self) -> str | None:
        return None if self.skipped_bytes else super().path


def select_texts(engine: Engine, paths: Sequence[str], quoted: bool) -> str:
    """A SELECT of `file_index` and `text`, for each line or else for each quoted text."""
    return render(
        "read/csv",
        cells="text",
        paths=file_list(paths),
        columns="text: 'VARCHAR'",
        delimiter=literal("," if quoted else "\\n"),
        quote=literal('"' * quoted),
        newline=literal("\\n"),
        compression="'none'",
        skip=0,
        quoted_nulls=False,
        longest=2**22 + 8 if quoted else 2**21,
        buffer=2**23,
    )
