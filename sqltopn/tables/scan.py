"""Build the SELECT that reads pieces in place and raises on anything that needs a closer look."""

import dataclasses
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from sqltopn.model.options import Kind
from sqltopn.runtime.sql import file_pattern, identifier, literal, literals, render
from sqltopn.tables.column_types import ColumnType, Seen
from sqltopn.tables.dataset import Dataset
from sqltopn.tables.guard import LOOK_CLOSER, PADDING, guard
from sqltopn.tables.layout import Layout
from sqltopn.tables.names import KEY
from sqltopn.tables.numbers import MOST_DIGITS, TWO_WAYS, Notation
from sqltopn.tables.pieces import Cleaning, Piece
from sqltopn.tables.records import SQL_WHITESPACE

_EXACT_STORED = re.compile(r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT|DECIMAL\(.*\)")
# Past this many changes of layout, files are grouped by layout and lose their order.
_MOST_RUNS = 64


class Form(Enum):
    RAW = auto()  # The text in the file.
    GROUPED = auto()  # The same, from a caller who will pass its groups to Table.check_groups.
    TEXT = auto()  # Trimmed, in NFC, and NULL if empty.
    TYPED = auto()  # As the dataset's type for the column, else as TEXT.
    DIGITS = auto()  # A number, spelled as SQL spells it.
    SEEN = auto()  # What sort of value it is.
    FILE = auto()  # Not a column: the name of the row's file.
    POSITION = auto()  # Not a column: the row's number in a Parquet file.


class Field(NamedTuple):
    column: str
    form: Form


def clean_text(cell: str, cleaning: Cleaning = Cleaning.UNICODE, never_empty: bool = False) -> str:
    if cleaning is Cleaning.NONE:
        return cell
    if cleaning is Cleaning.SPACES:
        return f"trim({cell})" if never_empty else f"nullif(trim({cell}), '')"
    return render("read/clean_text", cell=cell, space=SQL_WHITESPACE)


def select(
    dataset: Dataset, pieces: Sequence[Piece], paths: Sequence[str], fields: dict[str, Field]
) -> str:
    """The rows of the pieces, which DuckDB finds at `paths`, with one column for each field."""
    found = [
        (piece, path) for piece, path in zip(pieces, paths, strict=True) if piece.layout.columns
    ]
    runs = [list(run) for _, run in groupby(found, lambda pair: _signature(pair[0]))]
    if len(runs) > _MOST_RUNS:
        merged: dict[object, list[tuple[Piece, str]]] = {}
        for run in runs:
            merged.setdefault(_signature(run[0][0]), []).extend(run)
        runs = list(merged.values())
    scans = [_Scan(dataset, *map(list, zip(*run, strict=True))).sql(fields) for run in runs]
    if not scans:
        nothing = (f"{_missing(dataset, field)} AS {name}" for name, field in fields.items())
        return f"SELECT {', '.join(nothing)} WHERE false"
    return "\nUNION ALL\n".join(scans)


def _signature(piece: Piece) -> object:
    layout = piece.layout if piece.whole else replace(piece.layout, skip=0)
    rows = (piece.start, piece.end) if piece.file.parquet else None
    return layout, piece.checked, rows, _compression(piece)


def _compression(piece: Piece) -> str:
    """We read unpacked copies. Only the SQL that --show-sql prints names an archive."""
    return (piece.path == piece.file.path and piece.file.compression) or "none"


def _missing(dataset: Dataset, field: Field) -> str:
    typed = field.form is Form.TYPED and field.column in dataset.types
    other = "INTEGER" if field.form is Form.SEEN else "VARCHAR"
    return f"CAST(NULL AS {dataset.types[field.column].sql if typed else other})"


@dataclass
class _Scan:
    """Pieces that one call of read_csv or read_parquet can read."""

    dataset: Dataset
    pieces: list[Piece]
    paths: list[str]
    wholes: dict[str, str] = dataclasses.field(default_factory=dict, init=False)

    @property
    def layout(self) -> Layout:
        return self.pieces[0].layout

    @property
    def checked(self) -> bool:
        return self.pieces[0].checked

    def sql(self, fields: dict[str, Field]) -> str:
        columns = ",\n    ".join(
            f"{self._field(field)} AS {name}" for name, field in fields.items()
        )
        conditions = " AND ".join(self._conditions(fields.values())) or "true"
        source = self._source()
        if self.wholes:
            file_index = "" if source.startswith("(") else "file_index, "  # Subqueries have it.
            wholes = ", ".join(f"{cast} AS {name}" for name, cast in self.wholes.items())
            source = f"(SELECT *, {file_index}{wholes} FROM {source})"
        return render("read/scan", columns=columns, source=source, conditions=conditions)

    def _as_bigint(self, column: str) -> str:
        """The cell as BIGINT. DuckDB shares no work inside CASE, so a subquery casts it once."""
        cast = f"TRY_CAST({self._text(column)} AS BIGINT)"
        if self.layout.stored_types:
            return cast
        name = identifier(f" {column}")  # No column's own name starts with a space.
        self.wholes[name] = cast
        return name

    def _name(self, column: str) -> str:
        """The column's name inside the scan, where DuckDB's own columns must stay visible."""
        return identifier(
            f"{column} " if column.lower() in ("file_index", "file_row_number") else column
        )

    def _source(self) -> str:
        layout, dialect = self.layout, self.layout.dialect
        paths = literals(map(file_pattern, self.paths))
        names = [self._name(column) for column in layout.columns]
        if layout.stored_types:
            return render("read/parquet", paths=paths, names=", ".join(names))
        scan = render(
            "read/csv",
            paths=paths,
            columns=", ".join(
                f"{name}: 'VARCHAR'" for name in (["line"] if dialect.spaced else names)
            ),
            delimiter=literal("\x1f" if dialect.spaced else dialect.delimiter),
            quote=literal('"' if dialect.quoted and any(p.has_quotes for p in self.pieces) else ""),
            newline=literal(layout.newline.encode("unicode_escape").decode()),
            compression=literal(_compression(self.pieces[0])),
            skip=layout.skip if self.pieces[0].whole else 0,
            buffer=2**22 if self.dataset.short_of_memory else 2**25,
        )
        if layout.newline == "\r\n":
            scan = render("read/crlf", scan=scan, first="line" if dialect.spaced else names[0])
        return self._split_at_spaces(scan, names) if dialect.spaced else scan

    def _split_at_spaces(self, scan: str, names: list[str]) -> str:
        dialect = self.layout.dialect
        if dialect.count_at is None:
            split = f"regexp_extract_all(line, '[^ ]*[^{SQL_WHITESPACE}][^ ]*')"
        else:
            pattern = r"^([^\t]*) ([^ \t]+) *$" if dialect.count_at else r"^ *([^ \t]+) ([^\t]*)$"
            split = f"[regexp_extract(line, '{pattern}', 1), regexp_extract(line, '{pattern}', 2)]"
        cells = ", ".join(f"cells[{at}] AS {name}" for at, name in enumerate(names, 1))
        return render(
            "read/spaced", scan=scan, split=split, cells=cells, width=len(names), fail=LOOK_CLOSER
        )

    def _stored_type(self, column: str) -> str:
        types = self.layout.stored_types
        return types[self.layout.columns.index(column)] if types else "VARCHAR"

    def _text(self, column: str) -> str:
        name = self._name(column)
        return name if self._stored_type(column) == "VARCHAR" else f"CAST({name} AS VARCHAR)"

    def _field(self, field: Field) -> str:
        column, form = field
        if form is Form.FILE:
            return f"{literals(piece.file.name for piece in self.pieces)}[file_index::BIGINT + 1]"
        if form is Form.POSITION:
            return "file_row_number + 1"
        if column not in self.layout.columns:
            return _missing(self.dataset, field)
        cell = self._text(column)
        cleaning = max(piece.cleaning for piece in self.pieces)
        text = clean_text(cell, cleaning, never_empty=column == KEY.get(self.dataset.kind))
        found = self.dataset.types.get(column, ColumnType(Seen.TEXT))
        if form in (Form.RAW, Form.GROUPED):
            return cell
        if form is Form.DIGITS:
            return self._number(column, None)
        if form is Form.SEEN:
            return self._classify(column)
        if form is Form.TYPED and found.stored:
            return self._name(column)
        if form is Form.TYPED and found.numeric:
            return self._number(column, found)
        return (
            text if form is Form.TEXT or found.sql == "VARCHAR" else f"CAST({text} AS {found.sql})"
        )

    def _number(self, column: str, found: ColumnType | None) -> str:
        """The cell as `found`, or as plain digits. DuckDB's casts round, so patterns come first."""
        target = found.sql if found else "VARCHAR"
        if _EXACT_STORED.fullmatch(self._stored_type(column)):
            return f"CAST({self._name(column)} AS {target})"
        cell, notation = self._text(column), self.layout.notation(column)
        # Until a piece is checked, its numbers may need more places than `found` has.
        scale = found.scale if found and not self.checked else None
        strict = not self.checked and (found is not None or column in self.dataset.numbers)
        bad = LOOK_CLOSER if strict else "NULL"
        shortcuts = ""
        if notation is Notation.UNDECIDED or not self.dataset.types[column].scale:
            whole = self._as_bigint(column)
            tests = [f"CAST({whole} AS VARCHAR) = {cell}"]
            if self.dataset.kind is Kind.WORDS:  # Most words are rare.
                tests.insert(0, f"strlen({cell}) = 1 AND {whole} > 0")
            for test in tests:
                shortcuts += (
                    render("read/whole_number", plain=test, whole=whole, type=target) + "\n"
                )
        if notation is Notation.UNDECIDED:
            two_ways = literal(PADDING + TWO_WAYS + PADDING)
            shortcuts += f"    WHEN regexp_full_match({cell}, {two_ways}) THEN {bad}\n"
        return render(
            "read/number",
            cell=cell,
            type=target,
            shortcuts=shortcuts,
            simple=literal(notation.pattern(found.scale if found else MOST_DIGITS, grouped=False)),
            with_point=cell if notation.mark == "." else f"replace({cell}, ',', '.')",
            pattern=literal(PADDING + notation.pattern(scale) + PADDING),
            mark=notation.mark,
            blank=literal(PADDING),
            when_blank=bad if self.dataset.kind is Kind.WORDS else "NULL",
            when_bad=bad,
        )

    def _classify(self, column: str) -> str:
        notation = self.layout.notation(column)
        unclear = "false"
        if notation is Notation.UNDECIDED:
            comma = literal(PADDING + Notation.COMMA.pattern() + PADDING)
            unclear = f"regexp_full_match({self._text(column)}, {comma})"
        return render(
            "read/classify",
            whole=self._as_bigint(column),
            cell=self._text(column),
            cleaned=clean_text(self._text(column), max(piece.cleaning for piece in self.pieces)),
            digits=self._number(column, None),
            unclear=unclear,
            padding=PADDING,
            **{sort.name.lower(): sort.value for sort in Seen if sort.name},
        )

    def _conditions(self, fields: Collection[Field]) -> list[str]:
        piece, kind = self.pieces[0], self.dataset.kind
        conditions = []
        if piece.file.parquet:
            if piece.end is not None:
                conditions.append(f"file_row_number BETWEEN {piece.start} AND {piece.end - 1}")
            if kind is Kind.TABLE:
                return conditions
        elif self.checked:
            return []

        fail = "false" if self.checked else LOOK_CLOSER
        if kind is Kind.TABLE:
            # A blank row or a repeated header shows in every cell, so those in use will do.
            used = {self.layout.columns[0], *(field.column for field in fields)}
            watched = [column for column in self.layout.columns if column in used]
        else:
            watched = (
                [] if Field(KEY[kind], Form.GROUPED) in fields and not self.checked else [KEY[kind]]
            )
        if watched:
            conditions.append(guard(kind, self.pieces, list(map(self._text, watched)), fail))
        counted = Field("count", Form.TYPED) in fields or Field("count", Form.DIGITS) in fields
        if kind is Kind.WORDS and (piece.file.parquet or not counted):
            count = self._number("count", None)
            conditions.append(f"CASE WHEN {count} IS NULL THEN {fail} ELSE true END")
        return conditions
