"""The SQL that reads delimited text as cells."""

from collections.abc import Sequence

from sqltopn.input.formats.base import REFUSE_ROW, cell_name
from sqltopn.input.formats.delimited.layout import Layout
from sqltopn.input.values.text import SQL_WHITESPACE
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import file_list, literal, render

_AMPLE_MEMORY = 500_000_000


def select_cells(
    engine: Engine, layout: Layout, paths: Sequence[str], has_quotes: bool, compression: str | None
) -> str:
    dialect, names = layout.dialect, list(map(cell_name, range(layout.width)))
    read = ["line"] if dialect.spaced else names
    short_of_memory = engine.memory < _AMPLE_MEMORY
    first = read[0]
    if layout.newline == "\r\n":  # A blank line at a buffer's edge leaves its LF in the next cell.
        without_lf = f"nullif(ltrim({first}, chr(10)), '')"
        first = f"CASE WHEN {first} < ' ' AND {first} <> '' THEN {without_lf} ELSE {first} END"
    cells = render(
        "read/csv",
        cells=", ".join([f"{first} AS {read[0]}", *read[1:]]),
        paths=file_list(paths),
        columns=", ".join(f"{name}: 'VARCHAR'" for name in read),
        delimiter=literal("\x1f" if dialect.spaced else dialect.delimiter),
        quote=literal('"' if dialect.quoted and has_quotes else ""),
        newline=literal(layout.newline.encode("unicode_escape").decode()),
        compression=literal(compression or "none"),
        skip=layout.skip,
        # With one column, a blank line is NULL, and must differ from "".
        quoted_nulls=len(read) > 1,
        longest=2**21,
        buffer=2**22 if short_of_memory else 2**25,
    )
    if len(read) == 1:
        cells = f"FROM ({cells}) WHERE {read[0]} IS NOT NULL"
    return _split_at_spaces(cells, layout, names) if dialect.spaced else cells


def _split_at_spaces(lines: str, layout: Layout, names: list[str]) -> str:
    count_at = layout.dialect.count_at
    if count_at is None:
        split = f"regexp_extract_all(line, '[^ ]*[^{SQL_WHITESPACE}][^ ]*')"
        cells = [f"split[{at}]" for at in range(1, layout.width + 1)]
        fits = f"len(split) = {layout.width}"
    else:  # The count is split off, and the word is the rest.
        trimmed, word = "ltrim(line)", "substr(ltrim(line), length(split) + 2)"
        if count_at:
            trimmed, word = "rtrim(line)", "left(rtrim(line), -length(split) - 1)"
        split = f"string_split({trimmed}, ' ')[{-1 if count_at else 1}]"
        cells = [word, "split"] if count_at else ["split", word]
        filled = " AND ".join(f"({name} >= '!' OR trim({name}) <> '')" for name in names)
        fits = f"{filled} AND NOT contains(line, chr(9))"
    named = ", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))
    return render(
        "read/spaced", lines=lines, split=split, cells=named, fits=fits, refuse=REFUSE_ROW
    )
