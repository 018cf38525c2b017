"""What the formats of text share: their rows are a span of bytes, which can be cut and copied."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, BinaryIO, Self

from sqltopn.formats.base import Expectation, Part, Table
from sqltopn.formats.faults import FaultLog
from sqltopn.formats.span import ByteSpan
from sqltopn.formats.text_file import TextFile, require_text
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import piped
from sqltopn.runtime.sql import file_list, literal, render
from sqltopn.stores.base import CHUNK
from sqltopn.stores.disk import private_copy
from sqltopn.values.labels import LONGEST_LABEL, MOST_SEARCHED, has_label_in
from sqltopn.values.stored import Storage

# So much of a text's start shows its format.
OPENING = 2**16
_MOST_SAMPLED = 2**22


def opening_of(text: TextFile, skip_lines: int = 0, size: int = OPENING) -> str:
    """Read the first characters below any skipped lines. Bytes that do not decode are replaced."""
    with text._replace(errors="replace").open() as stream:
        for _ in islice(stream, skip_lines):
            pass
        return stream.read(size)


def fits_one_part(length: int, size: int) -> bool:
    """Tell whether to cut no further. By Hadoop's rule, the last part may be a tenth larger."""
    return 10 * length <= 11 * size


@dataclass(frozen=True, kw_only=True)
class TextPart(Part):
    """Rows of text. They are the `span`, which is in the file or in a private copy."""

    is_read_in_parallel = False

    text: TextFile
    span: ByteSpan
    is_packed: bool = False
    # The bytes of the text above its first row: a BOM, skipped lines, titles and a header.
    rows_start: int = 0
    # Once the part is mended: the part before that, whose lines are those of the file.
    original: Self | None = None

    @classmethod
    def of_text(cls, text: TextFile, table: Table, rows_start: int, **others: Any) -> Self:
        span = ByteSpan(text.file, 0 if text.is_packed else rows_start, text.file.size)
        return cls(
            file=text.file,
            table=table,
            is_packed=text.is_packed,
            text=text,
            span=span,
            rows_start=rows_start,
            **others,
        )

    @classmethod
    def without_header(cls, text: TextFile, expected: Expectation, **others: Any) -> Self:
        """Describe a text that has no header, with the columns of the kind."""
        require_text(text)
        lines, columns = expected.options.skip_lines, expected.schema.columns
        with text._replace(errors="surrogateescape").open() as stream:
            skipped = "".join(islice(stream, lines)) or stream.read(1)
        skipped = skipped if lines or skipped == "\ufeff" else ""
        size = len(skipped.encode(errors="surrogateescape" if text.is_utf8 else "surrogatepass"))
        table = Table(cls.__name__, columns, (Storage(),) * len(columns))
        return cls.of_text(text, table, size, **others)

    @abstractmethod
    def row_end(self, stream: BinaryIO, rest: ByteSpan, offset: int) -> int:
        """Find where the row that holds the offset ends."""

    @abstractmethod
    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        """Keep the rows that DuckDB reads right, with this part as their `original`."""

    def has_label(self) -> bool:
        """Search the rows for the label of a total, unless they are too many."""
        return self.size <= MOST_SEARCHED and any(map(has_label_in, self.blocks_to_search()))

    def blocks_to_search(self) -> Iterator[bytes]:
        """Give the rows in blocks that fit the processor's cache, and overlap by a long label."""
        file, start, end = self.span
        for offset in range(start, end, CHUNK):
            yield file.read(offset, min(offset + CHUNK + 8 * LONGEST_LABEL, end))

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        """Give the same part with these rows, in a private copy."""
        span = ByteSpan.of(private_copy(engine, self.file.name, rows))
        return replace(self, span=span, rows_start=0, is_packed=False)

    def unpack(self, engine: Engine) -> Self:
        copy = self.text.unpacked(engine)
        return replace(self, span=ByteSpan(copy, self.rows_start, copy.size), is_packed=False)

    def cut(self, engine: Engine, size: int) -> list[Self]:
        # Hadoop counts from the start of the file, header and all.
        start, end = 0 if self.span.start == self.rows_start else self.span.start, self.span.end
        starts = range(start, end, size)
        offsets = [at + size for at in starts if not fits_one_part(end - at, size)]
        return self.cut_at(offsets) if offsets and self.can_be_cut else [self]

    def cut_at(self, offsets: Sequence[int]) -> list[Self]:
        return [replace(self, span=span) for span in self.span.cut(offsets, self.row_end)]

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        if self.can_be_cut:
            blocks = self.span.blocks(positions, rows, self.row_end)
        else:
            size = min(self.rows_start + 64 * rows * len(positions), _MOST_SAMPLED)
            with self.text._replace(errors="replace").open() as text:
                start = (text.read(size) + text.readline(size)).encode(errors="replace")
            blocks = [start[self.rows_start :]]
        # The survey has not seen these bytes. It will report any that do not decode.
        copy = self.holding(engine, (block.decode(errors="replace").encode() for block in blocks))
        return copy.well_formed(engine, FaultLog.of_sample(engine))

    def mend(self, engine: Engine, log: FaultLog) -> Self:
        return self if self.original else self.well_formed(engine, log)

    def open(self) -> AbstractContextManager[str]:
        if self.path:
            return nullcontext(self.path)
        file, start, end = self.span
        return piped(self.span.chunks(), (file.local_path, start, end) if file.local_path else None)

    def in_place(self) -> Self | None:
        is_own = self.span.file.address == self.file.address and not self.file.temporary
        return self if is_own and self.path else None

    @property
    def size(self) -> int:
        return self.span.size

    @property
    def can_be_cut(self) -> bool:
        """Tell whether `row_end` can find the end of a row from anywhere in the span."""
        return not self.is_packed

    @property
    def is_whole(self) -> bool:
        span = self.span
        return self.is_packed or (span.start, span.end) == (self.rows_start, span.file.size)

    @property
    def path(self) -> str | None:
        return self.span.file.local_path if self.is_whole and not self.rows_start else None


def select_texts(
    paths: Sequence[str], quoted: bool, crlf: bool = False, compression: str | None = None
) -> str:
    """Give a SELECT of `file_index` and `text`, for each line or else for each quoted text."""
    quote = literal('"' if quoted else "")
    return render(
        "read/csv",
        cells="text",
        paths=file_list(paths),
        columns="text: 'VARCHAR'",
        # No line has a line feed. As a delimiter, '\n' would be a backslash and an n.
        delimiter="','" if quoted else "chr(10)",
        quote=quote,
        escape=quote,
        newline=literal("\\r\\n" if crlf else "\\n"),
        compression=literal(compression or "none"),
        skip=0,
        quoted_nulls=False,
        padded=False,
        longest=2**22 + 8 if quoted else 2**21,
        buffer=2**23,
    )
