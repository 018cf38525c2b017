"""A log as a format. DuckDB judges which lines fit, and Python only finds their numbers."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Self

from sqltopn.formats.base import (
    Cells,
    Expectation,
    Locator,
    by_rising_number,
    cell_name,
    named_columns,
    with_table,
)
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.lines import Lines, whole_lines
from sqltopn.formats.logs.access import AccessLog
from sqltopn.formats.logs.named_fields import NamedFields
from sqltopn.formats.logs.pattern import Pattern
from sqltopn.formats.logs.shape import Shape
from sqltopn.formats.span import BOM, Span
from sqltopn.formats.text_file import TextFile
from sqltopn.model.account import Skip
from sqltopn.model.options import ReadOptions
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import render
from sqltopn.stores.base import File
from sqltopn.stores.held import taken_out
from sqltopn.values.trouble import Cause, fail

_OPENING, _TELLING_LINES = 2**16, 40
_OTHER_LOGS = "For a log of another format, see --pattern; for a table, give its --delimiter."


@dataclass(frozen=True, kw_only=True)
class Log(Lines):
    """A mended part still has the lines that do not fit, and its scan passes over them."""

    shape: Shape

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        shape = None if file.pick else _shape_of(engine, file, expected.options)
        if not shape or (expected.schema.columns and not isinstance(shape, Pattern)):
            return None
        part, notices = cls.of_file(file, expected, shape=shape), list[str]()
        if isinstance(shape, NamedFields):
            text, newline = part.text, part.newline

            def blocks() -> Iterator[bytes]:
                return whole_lines(text.utf8_chunks(), newline, lambda _: file.name)

            shape = shape.with_layouts_in(blocks())
            if len(shape.layouts) > 1:
                copy = taken_out(engine, file, shape.numbered(blocks()))
                as_copied = replace(expected.options, encoding="utf-8")
                part = cls.of_file(copy, expected._replace(options=as_copied), shape=shape)
                notices.append(f"{file.name}: its #Fields change; those a row lacks are missing")
        fields = shape.fields
        return with_table(
            part,
            format=shape.name,
            columns=named_columns(file, [field.name for field in fields], expected),
            storage=tuple(field.storage for field in fields),
            notices=tuple(notices),
        )

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        shape = parts[0].shape
        fields = {cell_name(at): field for at, field in enumerate(shape.fields)}
        rows = render(
            "read/log",
            cells=",\n    ".join(f"{field.sql} AS {name}" for name, field in fields.items()),
            lines=shape.prepared(parts[0].select_lines(paths)),
            fits=shape.fits,
            is_ignored="true" if parts[0].original else shape.is_ignored,
            refuse=fail(Cause.MALFORMED_LINE),
        )
        return Cells(rows, {n: f.last_step.format(n) for n, f in fields.items() if f.last_step})

    @property
    def scan_key(self) -> Hashable:
        return super().scan_key, self.shape, bool(self.original)

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        """A scan cannot count what it leaves out, so for a pattern that takes one of its own."""
        if not isinstance(self.shape, Pattern):
            return super().survey(engine, log)
        part = self.mend(engine, log)
        with part._unfit_lines(engine) as lines:
            if count := lines.count():
                what = "that --pattern does not match"
                log.skips.append(Skip(self.file.name, "unmatched", what, count))
        return part

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        part = replace(self, original=self)
        if self.is_misread(engine) or not self.is_utf8():
            part = super().well_formed(engine, log)
        if not log.is_sample and not isinstance(self.shape, Pattern):
            fault, locate = Fault(Damage.ROW, self.shape.complaint(), _OTHER_LOGS), None
            with part._unfit_lines(engine, f"NOT ({self.shape.is_ignored})") as lines:
                for number, text in lines.stream():
                    locate = locate or Lines.locator(part, engine)
                    log.add(fault, *locate(number, text))
        return part

    @contextmanager
    def _unfit_lines(self, engine: Engine, wanted: str = "true") -> Iterator[Relation]:
        """The number in the part, and the text, of each."""
        with Engine(parent=engine) as helper, self.open() as path:
            numbered = (
                f"SELECT row_number() OVER () AS number, * FROM ({self.select_lines([path])})"
            )
            lines = self.shape.prepared(numbered)
            sql = render("read/log_unfit", lines=lines, fits=self.shape.fits, wanted=wanted)
            yield Relation(helper, sql)

    def locator(self, engine: Engine) -> Locator:
        @cache
        def locator() -> Locator:
            with self._unfit_lines(engine) as lines:
                unfit = {number for (number,) in lines.select("number").stream()}
            rows = (line for at, line in enumerate(self.lines(), 1) if at not in unfit)
            pick = by_rising_number(rows)
            return lambda row, _: pick(row)

        return lambda row, cells: locator()(row, cells)

    def in_place(self) -> Self | None:
        """DuckDB itself drops a BOM, and takes gzip. A log that grows is read as it is by then."""
        file, text = self.file.outermost, self.text
        is_own = not self.file.temporary and text.start == TextFile.of(file).start
        is_plain = text.is_utf8 and text.compression in (None, "gzip") and not self.is_quoted
        if is_own and is_plain and file.local_path and text.head(self.rows_start) in (b"", BOM):
            return replace(self, span=Span.of(file), rows_start=0, is_packed=text.is_packed)
        return None


def _shape_of(engine: Engine, file: File, options: ReadOptions) -> Shape | None:
    if options.pattern is not None:
        return Pattern.checked(engine, options.pattern)
    if options.delimiter or options.header is not None:
        return None
    with TextFile.of(file, options.encoding)._replace(errors="replace").open() as stream:
        for _ in islice(stream, options.skip_lines):
            pass
        start = stream.read(_OPENING).removeprefix("\ufeff").replace("\r", "\n")
    lines = list(islice(filter(str.strip, start.split("\n")), _TELLING_LINES))
    return NamedFields.of(lines) or AccessLog.of(lines)
