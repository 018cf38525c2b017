"""Read a log of any format. DuckDB judges which lines fit; Python only finds their numbers."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from sqltopn.formats.base import (
    Cells,
    Expectation,
    Locator,
    cell_name,
    locator_of,
    named_columns,
    with_table,
)
from sqltopn.formats.faults import FaultLog
from sqltopn.formats.lines import Lines, whole_lines
from sqltopn.formats.logs.access import AccessLog
from sqltopn.formats.logs.base import LogFormat
from sqltopn.formats.logs.named_fields import NamedFieldsLog
from sqltopn.formats.logs.pattern import PatternLog
from sqltopn.formats.span import BOM, ByteSpan
from sqltopn.formats.text_file import TextFile
from sqltopn.formats.text_part import opening_of
from sqltopn.model.account import Skip
from sqltopn.model.options import ReadOptions
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import render
from sqltopn.stores.base import File
from sqltopn.stores.held import taken_out
from sqltopn.values.trouble import Cause, fail

# So many lines show a log's format.
_FIRST_LINES = 40


@dataclass(frozen=True, kw_only=True)
class Log(Lines):
    """Whole lines of a log.

    A scan fails on a bad row until the part is mended. Mending lists those lines but copies
    nothing: from then on the scan passes over them.
    """

    log_format: LogFormat

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        """Describe the file if its first lines show a log, or if --pattern makes it one."""
        log_format = None if file.pick else _log_format_of(engine, file, expected.options)
        # A kind with columns of its own, such as `orders`, is a log only on request.
        if not log_format or (expected.schema.columns and not isinstance(log_format, PatternLog)):
            return None
        part = cls.of_file(file, expected, log_format=log_format)
        if isinstance(log_format, NamedFieldsLog):
            part = part._with_all_layouts(engine, log_format, expected)
        fields = part.log_format.fields
        return with_table(
            part,
            format=log_format.name,
            columns=named_columns(file, [field.name for field in fields], expected),
            storage=tuple(field.storage for field in fields),
            fixed_mark=log_format.decimal_mark,
        )

    def _with_all_layouts(
        self, engine: Engine, log_format: NamedFieldsLog, expected: Expectation
    ) -> Self:
        """Search the whole file for #Fields lines. If they differ, read a numbered copy instead."""

        def blocks() -> Iterator[bytes]:
            return whole_lines(self.text.utf8_chunks(), self.newline, lambda _: self.file.name)

        log_format = log_format.with_directives_in(blocks())
        if len(log_format.layouts) == 1:
            return replace(self, log_format=log_format)
        copy = taken_out(engine, self.file, log_format.numbered(blocks()))
        as_copied = expected._replace(options=replace(expected.options, encoding="utf-8"))
        notice = f"{self.file.name}: its #Fields change; those a row lacks are missing"
        return with_table(self.of_file(copy, as_copied, log_format=log_format), notices=(notice,))

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        """Give SQL for the fields of the lines that fit. Until mended, a bad row fails the scan."""
        log_format = parts[0].log_format
        fields = {cell_name(at): field for at, field in enumerate(log_format.fields)}
        rows = render(
            "read/log",
            cells=",\n    ".join(f"{field.sql} AS {name}" for name, field in fields.items()),
            lines=log_format.prepared(parts[0].select_lines(paths)),
            fits=log_format.fits,
            is_ignored="true" if parts[0].original else log_format.is_ignored,
            refuse=fail(Cause.MALFORMED_LINE),
        )
        steps = {name: field.last_step(name) for name, field in fields.items() if field.last_step}
        return Cells(rows, steps)

    @property
    def scan_key(self) -> Hashable:
        return super().scan_key, self.log_format, bool(self.original)

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        """Check the bytes, and count the lines that the pattern does not match.

        The question's scan cannot count what it leaves out, so that takes a scan of its own.
        """
        if not isinstance(self.log_format, PatternLog):
            return super().survey(engine, log)
        part = self.mend(engine, log)
        with part._unfit_lines(engine, self.log_format.is_ignored) as lines:
            if count := lines.count():
                what = "that the pattern does not match"
                log.skips.append(Skip(self.file.name, "unmatched", what, count))
        return part

    def well_formed(self, engine: Engine, log: FaultLog) -> Self:
        """Log the bad rows. The lines are copied only if DuckDB would misread their bytes."""
        part = replace(self, original=self)
        if self.is_misread(engine) or not self.is_utf8():
            part = super().well_formed(engine, log)
        if not log.is_sample and self.log_format.is_ignored != "true":
            place_of_line = locator_of(part.lines())
            with part._unfit_lines(engine, f"NOT ({self.log_format.is_ignored})") as lines:
                for number, text in lines.stream():
                    log.add(self.log_format.fault, *place_of_line(number, text))
        return part

    @contextmanager
    def _unfit_lines(self, engine: Engine, wanted: str = "true") -> Iterator[Relation]:
        """Find the lines that are no rows and meet a condition: each `number` and `text`."""
        with Engine(parent=engine) as helper, self.open() as path:
            numbered = (
                f"SELECT row_number() OVER () AS number, * FROM ({self.select_lines([path])})"
            )
            lines = self.log_format.prepared(numbered)
            sql = render("read/log_unfit", lines=lines, fits=self.log_format.fits, wanted=wanted)
            yield Relation(helper, sql)

    def locator(self, engine: Engine) -> Locator:
        return locator_of(self._fitting_lines(engine))

    def _fitting_lines(self, engine: Engine) -> Iterator[tuple[int, str]]:
        """Yield the number and text of each line that is a row. It takes a scan to tell which."""
        with self._unfit_lines(engine) as lines:
            unfit = {number for (number,) in lines.select("number").stream()}
        yield from (line for at, line in enumerate(self.lines(), 1) if at not in unfit)

    def in_place(self) -> Self | None:
        """Point at the user's own file, for SQL that plain DuckDB runs later.

        DuckDB itself drops a BOM and takes gzip. A log that grows is read as it is by then.
        """
        file, text = self.file.outermost, self.text
        is_own = not self.file.temporary and text.start == TextFile.of(file).start
        is_plain = text.is_utf8 and text.compression in (None, "gzip") and not self.is_quoted
        if is_own and is_plain and file.local_path and text.head(self.rows_start) in (b"", BOM):
            return replace(self, span=ByteSpan.of(file), rows_start=0, is_packed=text.is_packed)
        return None


def _log_format_of(engine: Engine, file: File, options: ReadOptions) -> LogFormat | None:
    """Tell a log's format from its first lines. Options that describe a table rule out any."""
    if options.pattern is not None:
        return PatternLog.checked(engine, options.pattern)
    if options.delimiter or options.header is not None:
        return None
    start = opening_of(TextFile.of(file, options.encoding), options.skip_lines)
    lines = start.removeprefix("\ufeff").replace("\r", "\n").split("\n")
    lines = list(islice(filter(str.strip, lines), _FIRST_LINES))
    return NamedFieldsLog.of(lines) or AccessLog.of(lines)
