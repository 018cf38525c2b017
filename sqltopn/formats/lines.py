"""Plain text in which each line is a row, exactly as it is."""

import io
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Self

import stringzilla

from sqltopn.formats.base import Cells, Expectation, Locator, locator_of
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.span import BOM, ByteSpan, after, all_end_in
from sqltopn.formats.text_file import LONGEST_LINE, TextFile, too_long
from sqltopn.formats.text_part import TextPart, opening_of, select_texts
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File

_LONG_GAP = b"\n" * 2**12


@dataclass(frozen=True, kw_only=True)
class Lines(TextPart):
    """A line ends at LF or CRLF, as for `sort`; in a file that has no LF, at CR.

    A mended part has each line in quotes, and lacks those that do not decode.
    """

    newline: bytes = b"\n"
    # Whether DuckDB is told that every line ends in CRLF.
    has_crlf: bool = False
    is_quoted: bool = False

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        return cls.of_file(file, expected)

    @classmethod
    def of_file(cls, file: File, expected: Expectation, **others: Any) -> Self:
        text = TextFile.of(file, expected.options.encoding)._replace(errors="surrogateescape")
        start = opening_of(text)
        newline = b"\r" if "\r" in start[:-1] and "\n" not in start else b"\n"
        has_crlf = "\r\n" in start
        return cls.without_header(text, expected, newline=newline, has_crlf=has_crlf, **others)

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        # DuckDB checks the bytes of a column only if the query reads it, as this filter does.
        read = "text <> chr(10)"
        lines = parts[0].select_lines(paths)
        return Cells(f"SELECT file_index, text AS cell_1 FROM (\n{lines}\n) WHERE {read}")

    def select_lines(self, paths: Sequence[str]) -> str:
        """Give a SELECT of each line's `file_index` and `text`."""
        # Only the SQL for plain DuckDB reads a packed part.
        compression = self.text.compression if self.is_packed else None
        texts = select_texts(paths, self.is_quoted, self.has_crlf, compression)
        return f"SELECT file_index, coalesce(text, '') AS text FROM (\n{texts}\n)"

    @property
    def scan_key(self) -> Hashable:
        return self.is_quoted, self.has_crlf, self.is_packed

    def row_end(self, stream: BinaryIO, rest: ByteSpan, offset: int) -> int:
        return after(stream, self.newline, offset, rest.end)

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        return self.mend(engine, log) if self.is_misread(engine) else self

    def is_misread(self, engine: Engine) -> bool:
        """Look for a stray CR, a BOM, and a very long line or gap, all of which DuckDB misreads."""
        open_line, before = 0, b"\n"
        for number, chunk in enumerate(self.span.chunks()):
            engine.check()
            line_end = chunk.rfind(b"\n")
            open_line += len(chunk)
            is_odd = chunk.startswith(_LONG_GAP if number else (_LONG_GAP, BOM))
            has_odd_ends = _has_odd_crlf(before + chunk) if self.has_crlf else ord("\r") in chunk
            if is_odd or has_odd_ends or open_line > LONGEST_LINE:
                return True
            open_line, before = open_line if line_end < 0 else len(chunk) - line_end, chunk[-1:]
        return before == b"\r"

    def is_utf8(self) -> bool:
        return all(map(_decodes, self._blocks()))

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        """Log the lines that do not decode, and copy the others in quotes."""
        if not self.is_utf8():
            hint = "If the file has another encoding, name it, as in --encoding cp1252."
            fault = Fault(Damage.ROW, f"not valid {self.text.encoding} text", hint)
            for number, line in self._numbered_lines():
                if not _decodes(line):
                    log.add(fault, number, line.decode(errors="replace"))
        copy = self.holding(engine, map(_quoted_lines, self._blocks()))
        return replace(copy, has_crlf=False, is_quoted=True, original=self)

    def _blocks(self) -> Iterator[bytes]:
        span = self.span
        return whole_lines(span.chunks(), self.newline, lambda at: span.place(span.start + at))

    def _numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield each line of the span after its number in the file."""
        above = self.span.between(0, self.span.start)
        first = 1 + sum(chunk.count(self.newline) for chunk in above.chunks())
        lines = (line for block in self._blocks() for line in block.split(b"\n")[:-1])
        yield from enumerate(lines, first)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Give the number in the file, and the text, of each line that DuckDB gets."""
        numbered = (self.original or self)._numbered_lines()
        return ((number, line.decode()) for number, line in numbered if _decodes(line))

    def locator(self, engine: Engine) -> Locator:
        return locator_of(self.lines())


def whole_lines(
    chunks: Iterable[bytes], newline: bytes, place: Callable[[int], str]
) -> Iterator[bytes]:
    """Yield blocks of lines that each end in LF. `place` names an offset for an error."""
    rest, position = b"", 0
    for chunk in chunks:
        lines, line_end, rest = (rest + chunk).rpartition(newline)
        if max(len(rest), len(lines.partition(newline)[0])) > LONGEST_LINE:
            raise too_long(place(position))
        position += len(chunk)
        block = lines + line_end
        yield block.replace(b"\r\n", b"\n").replace(newline, b"\n") if b"\r" in block else block
    if rest:
        yield rest + b"\n"


def _quoted_lines(block: bytes) -> bytes:
    """Write those lines of a block that decode as CSV, each in quotes."""
    if not _decodes(block):
        block = b"".join(line for line in io.BytesIO(block) if _decodes(line))
    return (b'"' + block.replace(b'"', b'""').replace(b"\n", b'"\n"')).removesuffix(b'"')


def _has_odd_crlf(data: bytes) -> bool:
    """Look for a blank line, and for a lone CR or LF between the first and last bytes."""
    inner = data.removeprefix(b"\n").removesuffix(b"\r")
    return stringzilla.contains(data, b"\n\r") or not all_end_in(b"\r\n", inner)


def _decodes(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False
