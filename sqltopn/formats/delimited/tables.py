"""Several tables in one file, with blank lines between them: refuse them, or pick one."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, dropwhile, islice, takewhile, tee
from operator import attrgetter

from sqltopn.errors import InputError
from sqltopn.formats.base import Expectation
from sqltopn.formats.delimited.dialects import choose_dialect
from sqltopn.formats.delimited.first_column import Style, style_of_first_column
from sqltopn.formats.delimited.layout import YEAR, Layout, is_value
from sqltopn.formats.delimited.quotes import in_quotes
from sqltopn.formats.delimited.records import Dialect, Record, fits, records
from sqltopn.formats.delimited.start import read_start
from sqltopn.formats.several_tables import SeveralTables
from sqltopn.formats.span import OVERLAP, WINDOW, Span
from sqltopn.formats.text_file import TextFile
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File
from sqltopn.stores.picks import as_typed
from sqltopn.values.base import is_missing
from sqltopn.values.labels import is_labelled

_LINES_AHEAD = 30


def picked_table(engine: Engine, file: File, expected: Expectation) -> tuple[int, int]:
    """For FILE[N]: the number of lines above that table, and the offset at which it ends."""
    text = TextFile.of(file, expected.options.encoding)
    dialect = choose_dialect(read_start(text, 0).data, expected.schema, expected.options)
    whole = Span.of(text.unpacked(engine) if text.is_packed else file)
    edges = [*_table_starts(engine, whole, dialect), whole.end]
    if file.pick not in [str(number) for number in range(1, len(edges))]:
        raise InputError(
            f"{file.name}: a file of text takes the number of a table, and this one has "
            f"{plural(len(edges) - 1, 'table')}"
        )
    start, end = edges[int(file.pick or 0) - 1 :][:2]
    return whole.line_at(start) - 1, end


def refuse_second_table(engine: Engine, span: Span, layout: Layout) -> None:
    """After a blank line, words where the table has numbers or dates are another one's header."""
    if not layout.value_positions or not layout.ends_at_a_gap:
        return
    first_column = cache(lambda: style_of_first_column(span.file, layout))  # Seldom needed.
    # The blank line may end the span before this one.
    wider = span.between(max(layout.start, span.start - 4096), span.end)
    for offset, ahead in _gaps(engine, wider, layout.dialect):
        ahead, again = tee(ahead)
        header = _other_header(ahead, layout, first_column)
        if not header or _is_quoted(span.file, offset, layout.dialect):
            continue
        starts = _table_starts(engine, Span.of(span.file), layout.dialect)
        pick = as_typed(span.file, str(bisect_right(starts, offset)))
        line = span.line_at(offset) + sum(record.end < header.end for record in again)
        can_pick = len(starts) > 1 and not span.file.name.endswith("]")  # A sheet is a pick itself.
        remedy = f"Pick one by its number, as in {pick}" if can_pick else "Save each apart"
        raise SeveralTables(
            f"{span.file.name}:{line}: a second table seems to start here, after a blank line\n"
            f"  {header.text.strip()[:200]}\n"
            f"{remedy}. If this is a row, remove the blank line; "
            "if the lines above are titles, use --skip-lines.",
            span.file,
            [str(number) for number, _ in enumerate(starts, 1) if can_pick],
        )


def _other_header(
    ahead: Iterator[Record], layout: Layout, first_column: Callable[[], Style]
) -> Record | None:
    full = (record for record in ahead if len(record.filled) > 1)  # Shorter ones may be titles.
    if not (first := next(full, None)) or not _may_be_header(first.filled):
        return None
    cells = first.cells or []
    values = [cells[at] for at in layout.value_positions] if fits(cells, layout.width) else ["x"]
    if all(is_missing(value) or value.startswith("#") for value in values):
        return None  # Its values are missing, or errors such as #DIV/0!.
    if any(map(is_value, cells)) and (layout.has_years or is_labelled(cells)):
        return None
    if re.fullmatch(r"\S*[0-9]\S*", cells[0]) and first_column() is Style.VALUES:
        return None  # It starts with an id, as the rows do.
    own = [name.lower() for name in layout.header]
    for at, record in enumerate([first, *islice(full, len(layout.titles) + 1)]):
        if [cell.lower() for cell in record.filled] == own:
            return None
        if at and any(map(is_value, record.filled)):
            return first
    return None


def _may_be_header(cells: Sequence[str]) -> bool:
    return all(YEAR.fullmatch(cell) or not is_value(cell) for cell in cells)


def _table_starts(engine: Engine, whole: Span, dialect: Dialect) -> list[int]:
    """A table is a header with rows below it. Any titles above it are its own."""
    opening = dropwhile(attrgetter("blank"), records(whole.file.read(0, OVERLAP), dialect))
    starts, titles = list[int](), list[int]()
    for offset, ahead in chain([(0, islice(opening, _LINES_AHEAD))], _gaps(engine, whole, dialect)):
        block = takewhile(lambda record: not record.blank, ahead)
        full = [record.filled for record in block if len(record.filled) > 1]
        titles.append(offset)
        # The first table may have no header, or titles that hold values.
        is_headed = len(full) > 1 and _may_be_header(full[0])
        if (is_headed or (not starts and len(full) > 2)) and not _is_quoted(
            whole.file, offset, dialect
        ):
            starts.append(titles[0])
        if starts and (len(full) > 1 or not all(map(_may_be_header, full))):
            titles.clear()
    return starts or [0]


def _gaps(engine: Engine, span: Span, dialect: Dialect) -> Iterator[tuple[int, Iterator[Record]]]:
    """Where each run of blank lines ends, and the next records."""
    blank = rb"[ \t%b]*+" % re.escape(dialect.delimiter.encode())
    for offset, window in span.windows():
        engine.check()
        line_end = rb"\n" if b"\n" in window else rb"\r"
        for gap in re.finditer(rb"%b(?:%b[\r\n]++)++" % (line_end, blank), window):
            if gap.start() >= WINDOW or offset + gap.start() >= span.end:
                break
            ahead = records(window, dialect, start=gap.end())
            yield offset + gap.end(), islice(ahead, _LINES_AHEAD)


def _is_quoted(file: File, offset: int, dialect: Dialect) -> bool:
    with file.open() as stream:
        earliest = max(0, offset - OVERLAP)
        return dialect.quoted and in_quotes(stream, earliest, offset, dialect.delimiter)
