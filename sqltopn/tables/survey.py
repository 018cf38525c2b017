"""One quick pass over a piece's bytes, for the faults that DuckDB's strict scan keeps quiet about.

That scan checks UTF-8 only in the columns that a query reads, drops everything after a quote
that is never closed, and can drop a last line that is too long.
"""

import codecs
import os
import re
from dataclasses import replace

from sqltopn.runtime.engine import Engine
from sqltopn.tables.files import CHUNK, not_text
from sqltopn.tables.layout import too_long
from sqltopn.tables.pieces import Cleaning, Piece, place
from sqltopn.tables.quotes import has_odd_quotes, may_end_in_quotes
from sqltopn.tables.records import LONGEST_LINE, fits, lines_of, split_records

_TOTAL = re.compile(r"(?i)[\[(<*_ ]*((grand )?totals?|合计|总计|合計|總計)[\])>*_:： ]*")


def survey(engine: Engine, piece: Piece, for_keys: bool = False) -> Piece:
    """Refuse what cannot be read, and note if the piece is suspect. `for_keys` costs a bit more."""
    if piece.file.parquet:
        return piece
    dialect = piece.layout.dialect
    # Searching for a byte's number is several times as fast as for a string of one byte.
    quote, space = b'" '
    padding = [byte for byte in b"\t\v\f" if chr(byte) != dialect.delimiter]
    cleaning, suspect, quotes_end = Cleaning.NONE if for_keys else Cleaning.UNICODE, False, 0
    position, stop = piece.start, piece.stop
    with open(piece.path, "rb", buffering=0) as stream:
        while position < stop:
            engine.check()
            chunk, size = _whole_lines(stream.fileno(), piece, position, stop)
            if not chunk.isascii():
                cleaning = Cleaning.UNICODE
                try:
                    codecs.utf_8_decode(chunk[:size], "strict", True)
                except UnicodeDecodeError as error:
                    raise not_text(place(piece, position + error.start), "utf-8", b"") from None
            if dialect.quoted and quote in chunk:
                cleaning, quotes_end = Cleaning.UNICODE, position + size
                suspect = suspect or has_odd_quotes(chunk[:size], dialect.delimiter, position == 0)
            if cleaning < Cleaning.UNICODE and any(map(chunk.__contains__, padding)):
                cleaning = Cleaning.UNICODE
            if cleaning < Cleaning.SPACES and space in chunk:
                cleaning = Cleaning.SPACES
            position += size
        suspect = suspect or may_end_in_quotes(stream, piece.start, quotes_end, dialect.delimiter)
    return replace(piece, cleaning=cleaning, has_quotes=quotes_end > 0, suspect=suspect)


def _whole_lines(descriptor: int, piece: Piece, position: int, stop: int) -> tuple[bytes, int]:
    """Some bytes from `position`, and how many of them make whole lines."""
    chunk = os.pread(descriptor, min(CHUNK, stop - position), position)
    if len(chunk) < CHUNK:
        return chunk, stop - position
    if size := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r") + 1:
        return chunk, size
    chunk = os.pread(descriptor, min(LONGEST_LINE + 1, stop - position), position)
    line_end = re.search(rb"[\r\n]", chunk)
    if not line_end and len(chunk) > LONGEST_LINE:
        raise too_long(place(piece, position))
    return chunk, line_end.end() if line_end else len(chunk)


def total_row_start(piece: Piece) -> int | None:
    """In a whole file of words: the offset of its last row, if that is labelled as a total."""
    layout, end = piece.layout, piece.stop
    begin = max(piece.start, end - 4096)
    tail = b"".join(piece.part(begin, end).chunks()).decode(errors="surrogateescape")
    for line in reversed(lines_of(tail)):
        end -= len(line.encode(errors="surrogateescape"))
        record = next(split_records([line], layout.dialect))
        if not record.blank:
            cells = record.cells or []
            labelled = fits(cells, len(layout.columns)) and _TOTAL.fullmatch(
                cells[layout.columns.index("word")]
            )
            return end if labelled and end > begin else None
    return None
