"""Several tables in one file, with blank lines between them: refuse them, or pick one."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, takewhile

from sqltopn.errors import InputError
from sqltopn.formats.base import Expectation
from sqltopn.formats.delimited import quotes
from sqltopn.formats.delimited.describing.cells import Content, is_value, may_be_header
from sqltopn.formats.delimited.describing.dialects import choose_dialect
from sqltopn.formats.delimited.describing.opening import first_column, read_start
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.records import Dialect, Record, compiled, fits, records
from sqltopn.formats.faults import SeveralTables
from sqltopn.formats.span import ByteSpan
from sqltopn.formats.text_file import TextFile
from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File
from sqltopn.stores.picks import as_typed
from sqltopn.values.base import is_missing
from sqltopn.values.labels import is_labelled

_LINES_AHEAD, _BYTES_AHEAD = 30, 2**16
# A date, or a number that is no year, in their commonest spellings. No header has such a cell.
_PLAIN_VALUE = r"""(?:
    \d{4}-\d\d-\d\d | -?[$$]? (?! (?:19|20)\d\d (?!\d) ) \d++ (?:,\d{3})*+ (?:[.,]\d++)?
)"""
# A gap, which is a run of blank lines, with the line feed before it. The group shows whether a row
# of data plainly follows, which spares most gaps a look in Python.
_GAP = rf"""\n (?: (?:\xef\xbb\xbf)? [ \t$separator]*+ [\r\n]++ )++ (?= (?P<row>
    (?: [^$edge"\0]*+ $separator*+ [\r\n]++ ){{0,9}}+      # Lines of one cell may be titles.
    (?: (?: "$quoted_text" | [^$edge"]*+ ) $separator )*?
    $padding (?: {_PLAIN_VALUE} | "{_PLAIN_VALUE}" ) [$edge]
)? )"""


def picked_table(engine: Engine, file: File, expected: Expectation) -> tuple[int, int]:
    """Find the table of FILE[N]: the number of lines above it, and the offset at which it ends."""
    text = TextFile.of(file, expected.options.encoding)
    dialect = choose_dialect(read_start(text, 0).data, expected.schema, expected.options)
    whole = ByteSpan.of(text.unpacked(engine) if text.is_packed else file)
    starts = _table_starts(engine, whole, dialect)
    if file.pick not in [str(number) for number in range(1, len(starts) + 1)]:
        raise InputError(
            f"{file.name}: a file of text takes the number of a table, and this one has "
            f"{plural(len(starts), 'table')}"
        )
    number = int(file.pick or 0)
    return whole.line_at(starts[number - 1]) - 1, [*starts, whole.end][number]


def may_start_table(lines: bytes, dialect: Dialect) -> bool:
    """Tell whether some lines have a gap that no row of data plainly follows."""
    rows_below = compiled(_GAP, dialect).findall(b"\n" + _with_line_feeds(lines))
    return not all(rows_below)


def refuse_second_table(
    engine: Engine, file: File, start: int, block: bytes, layout: Layout
) -> None:
    """Stop at words after a blank line where the table has numbers or dates: they are a header.

    The block has whole rows, from the offset `start` on.
    """
    if not layout.ends_at_a_gap:
        return
    dialect, content = layout.dialect, cache(lambda: first_column(file, layout))
    # A blank line right below the header only sets that apart.
    for offset, is_above_row in _gaps(start, block, dialect, start > layout.start):
        if is_above_row:
            continue
        header = _other_header(_records_at(file, offset, dialect), layout, content)
        if header and not quotes.in_quotes(ByteSpan(file, start, offset), dialect):
            size = len(header.text.encode(errors="surrogateescape"))
            raise _second_table(engine, file, dialect, offset + header.end - size, header.text)


def _second_table(
    engine: Engine, file: File, dialect: Dialect, offset: int, header: str
) -> SeveralTables:
    """Make the error for another table's header, which stands at this offset."""
    starts = _table_starts(engine, ByteSpan.of(file), dialect)
    pick = as_typed(file, str(bisect_right(starts, offset)))
    can_pick = len(starts) > 1 and not file.name.endswith("]")  # A sheet is a pick itself.
    remedy = f"Pick one by its number, as in {pick}" if can_pick else "Save each apart"
    return SeveralTables(
        f"{ByteSpan.of(file).place(offset)}: a second table seems to start here, "
        "after a blank line\n"
        f"  {header.strip()[:200]}\n"
        f"{remedy}. If this is a row, remove the blank line; "
        "if the lines above are titles, use --skip-lines.",
        [[file.picking(str(number))] for number in range(1, len(starts) + 1)] if can_pick else [],
    )


def _other_header(
    below_gap: Iterator[Record], layout: Layout, first_content: Callable[[], Content]
) -> Record | None:
    """Find the header of another table in the records below a gap."""
    full = (record for record in below_gap if len(record.filled) > 1)  # Others may be titles.
    if not (first := next(full, None)) or not may_be_header(first.filled):
        return None
    cells = first.cells or []
    if fits(cells, layout.width):
        values = [cells[at] for at in layout.value_positions]
        if all(is_missing(value) or value.startswith("#") for value in values):
            return None  # It is a row whose values are missing, or errors such as #DIV/0!.
    if any(map(is_value, cells)) and (layout.has_years or is_labelled(cells)):
        return None  # Its years are values.
    if re.fullmatch(r"\S*[0-9]\S*", cells[0]) and first_content() is Content.VALUES:
        return None  # It starts with an id, as the rows do.
    own_names = [name.lower() for name in layout.header]
    for record in [first, *islice(full, len(layout.titles) + 1)]:
        if [cell.lower() for cell in record.filled] == own_names:
            return None
        if record is not first and any(map(is_value, record.filled)):
            return first
    return None


def _table_starts(engine: Engine, whole: ByteSpan, dialect: Dialect) -> list[int]:
    """Find where each table starts. It is a header with rows below it, and any titles above."""
    starts, titles = list[int](), list[int]()
    blocks = quotes.row_blocks(engine, whole, dialect)
    gap_ends = (end for start, block in blocks for end, _ in _gaps(start, block, dialect))
    for offset in [0, *gap_ends]:
        lines = takewhile(lambda line: not line.is_blank, _records_at(whole.file, offset, dialect))
        full = [record.filled for record in lines if len(record.filled) > 1]
        titles.append(offset)
        is_headed = len(full) > 1 and may_be_header(full[0])
        # The first table may have no header, or titles that hold values.
        is_table = is_headed or (not starts and len(full) > 2)
        if is_table and not quotes.in_quotes(whole.between(0, offset), dialect):
            starts.append(titles[0])
        if starts and (len(full) > 1 or not all(map(may_be_header, full))):
            titles.clear()
    return starts or [0]


def _gaps(
    start: int, block: bytes, dialect: Dialect, may_open_with_gap: bool = True
) -> Iterator[tuple[int, bool]]:
    """Yield where each gap ends in a block at this offset, and whether a row plainly follows."""
    lines = quotes.without_quoted_line_feeds(_with_line_feeds(block), dialect)
    before = b"\n" if may_open_with_gap else b" "
    for gap in compiled(_GAP, dialect).finditer(before + lines):
        yield start + gap.end() - len(before), gap["row"] is not None


def _with_line_feeds(lines: bytes) -> bytes:
    """End lines in LF if they end in CR alone. A search for one byte is the fastest."""
    return lines if b"\n" in lines else lines.replace(b"\r", b"\n")


def _records_at(file: File, offset: int, dialect: Dialect) -> Iterator[Record]:
    return islice(records(file.read(offset, offset + _BYTES_AHEAD), dialect), _LINES_AHEAD)
