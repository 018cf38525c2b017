"""What the formats of text share: their rows are a span of bytes, which can be cut and copied."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from sqltopn.input.faults import FaultLog
from sqltopn.input.formats.base import Part
from sqltopn.input.formats.span import Span
from sqltopn.input.formats.text_file import TextFile
from sqltopn.input.stores.disk import private_copy
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.pipes import FileRange, piped

_MOST_SAMPLED = 2**22


@dataclass(frozen=True, kw_only=True)
class Spanned(Part):
    """The rows are the `span`, which is in the file or in a private copy."""

    is_read_in_parallel = False

    text: TextFile
    span: Span
    # Once the part is mended: the part before that, whose lines are those of the file.
    original: Self | None = None

    @abstractmethod
    def row_end(self, stream: BinaryIO, rest: Span, offset: int) -> int:
        """Where the row that holds the offset ends."""

    @property
    def first_row(self) -> int:
        """The offset in the text at which the rows begin."""
        return 0

    @property
    def size(self) -> int:
        return self.span.size

    @property
    def packed(self) -> bool:
        """Whether the span is still a whole archive, or in another encoding."""
        return self.text.packed and self.span.file == self.file

    def unpacked(self, engine: Engine) -> Self:
        if not self.packed:
            return self
        copy = self.text.unpacked(engine)
        return replace(self, span=Span(copy, self.first_row, copy.size))

    def count_lines(self, engine: Engine) -> int:
        span = (self.original or self).span
        is_open = span.size > 0 and span.file.read(span.end - 1, span.end) not in b"\r\n"
        return span.count_lines() + is_open

    def splits(self, engine: Engine, size: int) -> list[Self]:
        """By Hadoop's rule, a file is cut while more than 1.1 splits remain."""
        length = self.file.size
        offsets = [at for at in range(size, length, size) if 10 * (length - at) > size]
        return [self] if self.packed else self.cut(offsets)

    def shares(self, count: int) -> list[Self]:
        if self.original:  # Its rows are placed by their number in the whole of that.
            return [self]
        offsets = [self.span.start + self.size * index // count for index in range(1, count)]
        return [part for part in self.cut(offsets) if part.size or part.skipped_at_end] or [self]

    def cut(self, offsets: Sequence[int]) -> list[Self]:
        return [replace(self, span=span) for span in self.span.cut(offsets, self.row_end)]

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        if self.packed:
            with self.text.open() as text:
                size = min(self.first_row + 64 * rows * len(positions), _MOST_SAMPLED)
                start = (text.read(size) + text.readline(size)).encode(errors="replace")
            blocks = [start[self.first_row :]]
        else:
            blocks = self.span.blocks(positions, rows, self.row_end)
        # The survey has not seen these bytes. It will report any that do not decode.
        copy = self.holding(engine, (block.decode(errors="replace").encode() for block in blocks))
        return copy.well_formed(engine, FaultLog.of_sample(engine))

    def mended(self, engine: Engine, log: FaultLog) -> Self:
        return self if self.original else self.well_formed(engine, log)

    @abstractmethod
    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        """The rows that DuckDB reads right, with this part as their `original`."""

    def holding(self, engine: Engine, rows: Iterable[bytes]) -> Self:
        """The same part with these rows, in a private copy."""
        return replace(self, span=Span.of(private_copy(engine, self.file.name, rows)))

    @property
    def is_whole(self) -> bool:
        span = self.span
        return self.packed or (span.start, span.end) == (self.first_row, span.file.size)

    @property
    def path(self) -> str | None:
        return self.span.file.local_path if self.is_whole else None

    def rewritten(self) -> Iterator[bytes] | None:
        """What DuckDB is fed, if there is no `path` and it cannot take the span as it is."""
        return None

    def opened(self) -> AbstractContextManager[str]:
        if self.path:
            return nullcontext(self.path)
        if chunks := self.rewritten():
            return piped(chunks)
        file, start, end = self.span
        on_disk = FileRange(file.local_path, start, end) if file.local_path else None
        return piped(self.span.chunks(), on_disk)

    def lasting(self, engine: Engine) -> Self:
        if self.path:
            return self
        return replace(
            self.holding(engine, self.rewritten() or self.span.chunks()),
            original=self.original or self,
        )

    def in_users_file(self) -> Self | None:
        in_place = self.path and self.span.file == self.file and not self.file.temporary
        return self if in_place else None
