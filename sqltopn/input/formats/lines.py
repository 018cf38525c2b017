"""Plain text in which each line is a row, exactly as it is."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import BinaryIO, Self

from sqltopn.input.faults import Damage, Fault, FaultLog
from sqltopn.input.formats.base import Cells, Expectation, Locator, by_rising_number
from sqltopn.input.formats.span import BOM, Span, after
from sqltopn.input.formats.text_file import LONGEST_LINE, TextFile, too_long
from sqltopn.input.formats.text_part import TextPart, select_texts
from sqltopn.input.stores.base import File
from sqltopn.runtime.engine import Engine

_LONG_GAP = b"\n" * 2**12


@dataclass(frozen=True, kw_only=True)
class Lines(TextPart):
    """A line ends at LF or CRLF, as for `sort`; in a file that has no LF, at CR.

    A mended part has each line in quotes, and lacks the `bad_lines` of its span.
    """

    newline: bytes = b"\n"
    is_quoted: bool = False
    bad_lines: frozenset[int] = frozenset()

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self:
        text = TextFile.of(file, expected.options.encoding)._replace(errors="surrogateescape")
        with text.open() as stream:
            start = stream.read(2**16)
        only_returns = "\r" in start[:-1] and "\n" not in start
        return cls.without_header(text, expected, newline=b"\r" if only_returns else b"\n")

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        lines = select_texts(paths, parts[0].is_quoted)
        # DuckDB checks the bytes of a column only if the query reads it, as this filter does.
        read = "text IS DISTINCT FROM chr(10)"
        cells = "file_index, coalesce(text, '') AS cell_1"
        return Cells(f"SELECT {cells} FROM (\n{lines}\n) WHERE {read}")

    @property
    def scan_key(self) -> Hashable:
        return self.is_quoted

    def row_end(self, stream: BinaryIO, rest: Span, offset: int) -> int:
        return after(stream, self.newline, offset, rest.end)

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        """DuckDB would end a line at any CR, drop a BOM, and stumble over a long line or gap."""
        open_line = 0
        for number, chunk in enumerate(self.span.chunks()):
            engine.check()
            line_end = chunk.rfind(b"\n")
            open_line += len(chunk)
            is_odd = chunk.startswith(_LONG_GAP if number else (_LONG_GAP, BOM))
            if is_odd or ord("\r") in chunk or open_line > LONGEST_LINE:
                return self.mend(engine, log)
            open_line = open_line if line_end < 0 else len(chunk) - line_end
        return self

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        bad_lines: set[int] = set()
        fault = Fault(
            Damage.ROW,
            f"not valid {self.text.encoding} text",
            "If the file has another encoding, name it, as in --encoding cp1252.",
        )

        def good_lines() -> Iterator[bytes]:
            above, first_line = 0, 0
            for block in self._blocks():
                good = block
                if not _decodes(block):
                    first_line, lines = first_line or self._first_line, block.split(b"\n")[:-1]
                    for at in (at for at, line in enumerate(lines) if not _decodes(line)):
                        bad_lines.add(above + at)
                        log.add(fault, first_line + above + at, lines[at].decode(errors="replace"))
                    good = b"".join(line + b"\n" for line in lines if _decodes(line))
                above += block.count(b"\n")
                yield (b'"' + good.replace(b'"', b'""').replace(b"\n", b'"\n"'))[:-1]

        copy = self.holding(engine, good_lines())
        return replace(copy, is_quoted=True, bad_lines=frozenset(bad_lines), original=self)

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines, each with an LF at its end."""
        rest, position = b"", self.span.start
        for chunk in self.span.chunks():
            lines, line_end, rest = (rest + chunk).rpartition(self.newline)
            if max(len(rest), len(lines.partition(self.newline)[0])) > LONGEST_LINE:
                raise too_long(self.span.place(position))
            position += len(chunk)
            yield (lines + line_end).replace(b"\r\n", b"\n").replace(self.newline, b"\n")
        if rest:
            yield rest + b"\n"

    @property
    def _first_line(self) -> int:
        return 1 + self._count(self.span.between(0, self.span.start))

    def _count(self, span: Span) -> int:
        return sum(chunk.count(self.newline) for chunk in span.chunks())

    def locator(self, engine: Engine) -> Locator:
        first_line = (self.original or self)._first_line
        good_line = by_rising_number(first_line + at for at in count() if at not in self.bad_lines)
        return lambda row, cells: (good_line(row), cells)


def _decodes(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False
