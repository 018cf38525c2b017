"""The plan for reading some paths: files, layouts and columns. Plain data, cheap to send."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqltopn.errors import InputError, UsageError
from sqltopn.model.options import Kind, ReadOptions
from sqltopn.model.results import plural
from sqltopn.runtime.engine import Engine
from sqltopn.tables.column_starts import read_column_starts
from sqltopn.tables.column_types import ColumnType, Seen, Types
from sqltopn.tables.files import InputFile, find_files
from sqltopn.tables.layout import read_layout
from sqltopn.tables.names import COLUMNS, KEY, NUMBER, SPELLINGS, loose, tidy_names
from sqltopn.tables.pieces import Piece

_AMPLE_MEMORY = 500_000_000


@dataclass(frozen=True)
class Source:
    """Files of one kind, and how the user wants them read."""

    kind: Kind
    files: tuple[InputFile, ...]
    options: ReadOptions

    @classmethod
    def find(
        cls, engine: Engine, kind: Kind, paths: Sequence[str], options: ReadOptions
    ) -> "Source":
        return cls(kind, tuple(find_files(engine, paths)), options)

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]


@dataclass(frozen=True)
class Dataset:
    """`numbers` are the columns that must hold numbers; `inferred` ones get what type fits.

    `types` covers both, and is a guess from the files' starts until it is `measured`.
    """

    kind: Kind
    options: ReadOptions
    pieces: tuple[Piece, ...]
    columns: tuple[str, ...]
    numbers: tuple[str, ...] = ()
    inferred: tuple[str, ...] = ()
    types: Types = field(default_factory=dict)
    measured: bool = False
    short_of_memory: bool = False

    @property
    def files(self) -> list[InputFile]:
        return list(dict.fromkeys(piece.file for piece in self.pieces))

    def check_unchanged(self) -> None:
        for file in self.files:
            file.check_unchanged()

    def column(self, name: str) -> str:
        """The column that the user means by `name`."""
        if not self.columns:  # Only empty files: no rows, under any name.
            return tidy_names([name])[0]
        wanted = SPELLINGS[self.kind].get(loose(name), name)
        for form in (str.lower, loose):
            matches = [column for column in self.columns if form(column) == form(wanted)]
            if len(matches) == 1:
                return matches[0]
        hint = "\nIf that is not the header, see --skip-lines, --delimiter and --no-header."
        raise UsageError(
            f"no column is called {name}; the columns are {', '.join(self.columns)}"
            + (hint if self.kind is Kind.TABLE else "")
        )

    def require(self, columns: Iterable[str]) -> None:
        """A file that lacks a column would be left out of a ranking without anyone noticing."""
        for column in columns:
            for piece in self.pieces:
                if piece.layout.columns and column not in piece.layout.columns:
                    raise InputError(
                        f"{piece.file.name}: no column is called {column}; it has "
                        f"{', '.join(piece.layout.columns)}.\n"
                        "Leave the file out, or name every file's columns with --columns."
                    )

    def typed(self, numbers: Iterable[str] = (), others: Iterable[str] = ()) -> "Dataset":
        """Prepare to read `numbers` as numbers, and `others` as whatever they are in SQL."""
        others = set(others)
        must = set(numbers) | (others & {NUMBER.get(self.kind, "")})
        if self.kind is Kind.WORDS:
            must.add("count")
        types = dict.fromkeys(sorted(must), ColumnType(Seen.NUMBER))
        may = sorted(others - must) if self.kind is Kind.TABLE else []
        for column in may:
            types[column] = ColumnType(stored=self._stored_type(column))
        may = [column for column in may if not types[column].stored]
        if not must and not may:
            return replace(self, types=types)

        pieces = []
        for piece in self.pieces:
            starts = read_column_starts(
                piece.file, piece.layout, self.kind, self.options, sorted(must), may
            )
            for column, start in starts.items():
                textual = start.textual and column not in must
                types[column] |= ColumnType(Seen.TEXT if textual else 0, scale=start.scale)
            notations = tuple((column, start.notation) for column, start in starts.items())
            pieces.append(replace(piece, layout=replace(piece.layout, notations=notations)))
        inferred = tuple(column for column in may if not types[column].seen)
        return replace(
            self, pieces=tuple(pieces), numbers=tuple(sorted(must)), inferred=inferred, types=types
        )

    def _stored_type(self, column: str) -> str | None:
        """The type that every file gives the column, if all are Parquet and agree."""
        found = {
            layout.stored_types[layout.columns.index(column)] if layout.stored_types else None
            for layout in {piece.layout for piece in self.pieces}
            if column in layout.columns
        }
        return found.pop() if len(found) == 1 else None

    @property
    def notices(self) -> list[str]:
        """What was skipped at the top of the files."""
        notices = []
        titled = [piece for piece in self.pieces if piece.layout.titles]
        guessed = [piece for piece in self.pieces if piece.layout.guessed_header]
        if titled:
            layout = titled[0].layout
            what = f"{plural(len(layout.titles), 'title line')} ({layout.titles[0][0][:60]})"
            notices.append(f"{_some(titled)}: skipped {what} above the header")
        if guessed:
            header = ", ".join(guessed[0].layout.header)[:60]
            notices.append(f"{_some(guessed)}: skipped the header ({header})")
        return notices


def _some(pieces: list[Piece]) -> str:
    others = f" and {plural(len(pieces) - 1, 'other file')}" if len(pieces) > 1 else ""
    return pieces[0].file.name + others


def open_dataset(engine: Engine, source: Source) -> Dataset:
    kind, files = source.kind, source.files
    options = replace(source.options, columns=_given_columns(kind, source.options.columns))
    spellings = {name: name for name in COLUMNS.get(kind, ())}
    pieces = []
    engine.begin("Opening files", len(files))
    for file in files:
        engine.check()
        layout = read_layout(engine, file, kind, options)
        if kind is Kind.TABLE:
            names = [name.lower() for name in layout.columns]
            if names and spellings and spellings.keys().isdisjoint(names):
                raise InputError(
                    f"{file.name}: its header ({', '.join(layout.columns)[:200]}) shares no column "
                    "with the files before it.\nLeave it out, or use --columns or --no-header."
                )
            layout = replace(
                layout, columns=tuple(map(spellings.setdefault, names, layout.columns))
            )
        pieces.append(Piece(file, layout, file.path, layout.start))
        engine.progress.done += 1
    short = (engine.limits.memory or _AMPLE_MEMORY) < _AMPLE_MEMORY
    return Dataset(kind, options, tuple(pieces), tuple(spellings.values()), short_of_memory=short)


def _given_columns(kind: Kind, names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(SPELLINGS[kind].get(loose(name), name) for name in names)
    needed = COLUMNS[kind] if kind is Kind.WORDS else [KEY[kind]] if kind in KEY else []
    for name in needed if columns else ():
        if columns.count(name) != 1:
            raise UsageError(
                f"--columns must name {name} once; {kind} has {', '.join(COLUMNS[kind])}"
            )
    return columns
