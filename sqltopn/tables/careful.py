"""The careful reader: judge rows one by one, keep the good ones and list the rest."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from sqltopn.errors import BadValueError, InputError
from sqltopn.model.options import Kind
from sqltopn.model.results import Account, Relation, plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_pattern, literals, render
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.layout import SEPARATOR_LINE
from sqltopn.tables.names import COLUMNS, KEY, known_names
from sqltopn.tables.numbers import is_number
from sqltopn.tables.pieces import Piece, count_lines
from sqltopn.tables.records import Record, extent, fits, lines_of, split_records


@dataclass
class Tally:
    """What was left out. `rejects` are files of (file, line, reason, text), in order."""

    bad_rows: int = 0
    bad_values: int = 0
    headers: int = 0
    first_header: str = ""
    rejects: tuple[str, ...] = ()

    def __add__(self, later: "Tally") -> "Tally":
        return Tally(
            self.bad_rows + later.bad_rows,
            self.bad_values + later.bad_values,
            self.headers + later.headers,
            self.first_header or later.first_header,
            self.rejects + later.rejects,
        )

    def account(self, engine: Engine, dataset: Dataset) -> Account:
        notices = dataset.notices
        if self.headers:
            what = plural(self.headers, "repeated header line")
            notices.append(f"skipped {what}, starting at {self.first_header}")
        if self.bad_rows or self.bad_values:
            rows, values = plural(self.bad_rows, "bad row"), plural(self.bad_values, "bad value")
            notices.append(f"skipped {rows}; treated {values} as missing")
        rejects = render("read/no_rejects")
        if self.rejects:
            rejects = render("read/rejects", paths=literals(map(file_pattern, self.rejects)))
        return Account(self.bad_rows, self.bad_values, tuple(notices), Relation(engine, rejects))


class CarefulReader:
    """Reads parts of one piece, in order. Without --skip-bad, the first fault raises."""

    def __init__(self, dataset: Dataset, piece: Piece, rejects: Path) -> None:
        self.tally = Tally()
        self._kind, self._skipping = dataset.kind, dataset.options.skipping
        self._piece, self._layout, self._rejects = piece, piece.layout, rejects
        columns = piece.layout.columns
        self._key_at = columns.index(KEY[self._kind]) if self._kind in KEY else None
        self._numbers = [
            (columns.index(column), column, piece.layout.notation(column))
            for column in dataset.numbers
            if column in columns
        ]
        self._header = [cell.lower() for cell in piece.layout.header]
        self._pending: list[tuple[str, int, str, str]] = []
        self._counted_to, self._lines_before = 0, 0

    def read(self, part: Piece, rest_total: Decimal | None = None) -> Iterator[list[str]]:
        """The part's good rows. `rest_total` is given for a last row labelled as a total."""
        self._lines_before += count_lines(part.part(self._counted_to, part.start))
        self._counted_to, line = part.start, self._lines_before + 1
        lines = lines_of(b"".join(part.chunks()).decode())
        width = len(self._layout.columns)
        records = list(split_records(lines, self._layout.dialect, width))
        for index, record in enumerate(records):
            # In a table of one column, "" is how a missing value differs from a blank line.
            blank = record.blank and not (width == 1 and '"' in record.text)
            if blank or SEPARATOR_LINE.fullmatch(record.text):
                pass
            elif self._is_header(record, line) or self._is_title(records, index):
                self.tally.headers += 1
                self.tally.first_header = self.tally.first_header or self._place(line)
            elif self.judge(record, line, rest_total):
                yield (record.cells or [])[:width]
            line += record.lines
        self.flush()

    def judge(self, record: Record, line: int, rest_total: Decimal | None = None) -> bool:
        """Whether the row counts. A bad value does not cost it that, except as a word's count."""
        cells, width = record.cells, len(self._layout.columns)
        if cells is None:
            return self._bad_row(line, "a quote is not closed where its field ends", record)
        if not fits(cells, width):
            return self._bad_row(
                line, f"expected {plural(width, 'field')}, found {len(cells)}", record
            )
        if self._key_at is not None and not cells[self._key_at]:
            return self._bad_row(line, f"{KEY[self._kind]} is empty", record)
        for at, column, notation in self._numbers:
            value = cells[at]
            if notation.reads(value):
                if rest_total is not None and notation.parse(value) >= rest_total:
                    return self._bad_row(line, "this is the total of the rows above it", record)
                continue
            reason = f"{column} is not a number: {value[:60]}" if value else f"{column} is empty"
            if is_number(value):
                reason = f"{column} {value} is not written like the file's first numbers"
                reason += " (--decimal names the decimal mark)"
            if self._kind is Kind.WORDS:
                return self._bad_row(line, reason, record)
            if value:
                self._reject(line, reason, record, BadValueError, "treat such values as missing")
                self.tally.bad_values += 1
        return True

    def flush(self) -> None:
        if self._pending:
            with self._rejects.open("a", encoding="utf-8", errors="replace", newline="") as stream:
                csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(self._pending)
            self.tally.rejects, self._pending = (str(self._rejects),), []

    def _place(self, line: int) -> str:
        return f"{self._piece.file.name}:{line}"

    def _bad_row(self, line: int, reason: str, record: Record) -> bool:
        self._reject(line, reason, record, InputError, "leave such rows out")
        self.tally.bad_rows += 1
        return False

    def _reject(
        self, line: int, reason: str, record: Record, error: type[InputError], remedy: str
    ) -> None:
        text = record.text.rstrip("\r\n")
        if not self._skipping:
            shown = text[:200].replace("\n", "\\n") + ("…" if len(text) > 200 else "")
            title = line == 1 and not fits(record.cells or [], len(self._layout.columns))
            raise error(
                f"{self._place(line)}: {reason}\n  {shown}\n"
                f"Fix it, or add --skip-bad to {remedy} (--rejects FILE lists them)."
                + (" If it is a title, use --skip-lines." if title else "")
            )
        self._pending.append((self._piece.file.name, line, reason, text))

    def _is_header(self, record: Record, line: int | None = None) -> bool:
        cells = record.cells or []
        cells = cells[: extent(cells)]
        if cells and tuple(cells) == self._layout.header:
            return True
        lowered = [cell.lower() for cell in cells]
        if len(cells) > 1 and sorted(lowered) == sorted(self._header):
            same_order = lowered == self._header
        elif names := known_names(cells, self._kind):
            own = COLUMNS[self._kind]
            same_order = names == [name if name in own else "" for name in self._layout.columns]
        else:
            return False
        if not same_order and line:
            raise InputError(
                f"{self._place(line)}: a header here puts the columns in another order.\n"
                "This looks like several files joined; pass them separately."
            )
        return True

    def _is_title(self, records: list[Record], index: int) -> bool:
        """Whether the lines from here are shaped like the file's titles, with a header below."""
        titles = self._layout.titles
        if not titles or extent(records[index].cells or []) not in map(len, titles):
            return False
        nearby = records[index : index + 3 * len(titles) + 1]
        filled = [record for record in nearby if not record.blank]
        return any(
            self._is_header(record)
            and [extent(r.cells or []) for r in filled[:count]] == list(map(len, titles[-count:]))
            for count, record in enumerate(filled[1 : len(titles) + 1], 1)
        )
