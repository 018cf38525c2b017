"""Tell from the first lines of a file how its fields are separated and quoted."""

import re
from collections import Counter
from itertools import islice

from sqltopn.errors import InputError
from sqltopn.formats.delimited.describing import lists
from sqltopn.formats.delimited.describing.cells import SAMPLE_ROWS, Rows
from sqltopn.formats.delimited.records import LINE, Dialect, extent, fits, is_rule, records
from sqltopn.formats.delimited.tidy import tidy_rows
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.values.amounts import is_amount, is_number
from sqltopn.values.text import WHITESPACE

# Among equals the earlier wins: commas and spaces also occur inside fields.
_DELIMITERS = "\x01\t;|, "
_FIRST_LINES = re.compile(rb"(?:[^\n]*+\n){1,%d}+" % SAMPLE_ROWS)
_WORDS_AND_COUNTS = re.compile(rb'(?:[^\x00-\x1f",;|]++\t[0-9]++\r?\n)++')
_QUOTED_BY_CHANCE = 10
# Of two ways to split a list, the one that gives only keys and counts is the likelier.
_WIDER_LIST = 0.9
_UNIQ_COUNT = re.compile(r"(?=[ 0-9]{3}[0-9] |[ 0-9]{6}[0-9]+ ) *[0-9]+ ")


def obvious_dialect(start: bytes, schema: Schema, options: ReadOptions) -> Dialect | None:
    """Find the dialect of a plain table or list, whose first lines all have the same separators.

    No other could score as well, and no line is a title, so few of them need to be split. That
    counts where files come by the thousand.
    """
    lines = _FIRST_LINES.match(start)
    if not lines or options.columns or options.quotes is False or options.escape:
        return None
    first = start[: start.index(b"\n") + 1]
    delimiters = [mark for mark in _DELIMITERS.rstrip() if ord(mark) in first]
    has_enough = lines.end() == len(start) or lines[0].count(b"\n") == SAMPLE_ROWS
    if not has_enough or len(delimiters) != 1 or options.delimiter not in (None, *delimiters):
        return None
    if schema.is_list:
        is_list = not options.quotes and _WORDS_AND_COUNTS.fullmatch(lines[0])
        return Dialect("\t", quoted=False) if is_list else None
    dialect = Dialect(delimiters[0], quoted=True)
    cells = next(records(first, dialect)).cells or []
    is_full = len(cells) > 1 and cells[-1]
    newline = b"\r\n" if first.endswith(b"\r\n") else b"\n"
    is_plain = is_full and tidy_rows(dialect, len(cells)).count_if_plain(lines[0], newline)
    return dialect if is_plain else None


def choose_dialect(start: bytes, schema: Schema, options: ReadOptions) -> Dialect:
    """Split the first lines in each possible way, and choose the one that makes the most sense."""
    every_line = (line[0].decode() for line in LINE.finditer(start))
    filled = (line for line in every_line if line.strip(WHITESPACE) and not is_rule(line))
    lines = list(islice(filled, 2 * SAMPLE_ROWS))
    text, usual = "".join(lines), "\t" if schema.is_list else ","
    has_fixed_width = bool(schema.columns) and not schema.is_list
    possible = _DELIMITERS.rstrip() if has_fixed_width else _DELIMITERS
    if _tabs_are_padding(text):
        possible = possible.replace("\t", "")
    delimiters = options.delimiter or [mark for mark in possible if mark in text] or usual
    candidates = [way for mark in delimiters for way in _variants(mark, lines, schema, options)]

    samples = {dialect: _rows(text, dialect) for dialect in candidates}
    scores = {dialect: _score(rows, dialect, schema, options) for dialect, rows in samples.items()}
    best, *rivals = (dialect for dialect in candidates if scores[dialect] == max(scores.values()))
    if options.delimiter:
        return best
    if not scores[best]:  # Nothing fits. Pick what will make the best message about the first row.
        is_likely = schema.columns and not best.spaced
        return best if is_likely else _variants(usual, lines, schema, options)[0]
    for rival in rivals:
        if _reads_two_ways(best, rival, samples[best], schema):
            raise InputError(
                f"its fields may be separated by {best.delimiter!r} or by "
                f"{rival.delimiter!r}.\nSay which with --delimiter."
            )
    return best


def _tabs_are_padding(text: str) -> bool:
    """Tell whether each tab borders a comma or semicolon, as most must, or else a line's end."""
    if "\t" not in text or re.search(r"[^,;\s] *\t[ \t]*[^,;\s]", text):
        return False
    return 2 * len(re.findall(r"\t *[,;]|[,;] *\t", text)) >= len(re.findall(r"\t+", text))


def _variants(mark: str, lines: list[str], schema: Schema, options: ReadOptions) -> list[Dialect]:
    """List the dialects that are possible with one delimiter, the likelier first."""
    if options.quotes or (options.quotes is None and _is_quoted(mark, lines, schema)):
        return [Dialect(mark, quoted=True, backslashes=options.escape == "\\")]
    plain, text = Dialect(mark, quoted=False), "".join(lines)
    if not schema.is_list or mark != " " or len(options.columns) > 2:
        return [plain]
    if options.columns:
        return [plain._replace(count_at=options.columns.index(schema.number))]
    # Where both ends are numbers the word is first, unless the counts are padded as by `uniq -c`.
    count_first, count_last = plain._replace(count_at=0), plain._replace(count_at=1)
    if all(map(_UNIQ_COUNT.match, lines)) and "\n " in "\n" + text:
        return [count_first, count_last]
    return [plain] if lists.has_spaced_columns(_rows(text, plain)) else [count_last, count_first]


def _is_quoted(mark: str, lines: list[str], schema: Schema) -> bool:
    """Tell whether quotes enclose fields.

    Between a list's tabs or spaces, they do only if every field is quoted, or every word but no
    count, as R writes them.
    """
    has_quotes = '"' in "".join(lines)
    if not schema.is_list or mark not in "\t ":
        return has_quotes or mark != " "
    if not has_quotes:
        return False
    field, lines = '"(?:[^"]|"")*"', [line.strip(WHITESPACE) for line in lines]
    wholly = sum(bool(re.fullmatch(f"{field}(?:[ \t]+{field})+", line)) for line in lines)
    words_only = sum(bool(re.fullmatch(f"{field}[ \t]+[0-9]+", line)) for line in lines)
    # A majority will do, so that a damaged line or a title does not change how the rest is read.
    if 2 * wholly > len(lines):
        return True
    return wholly + words_only == len(lines) and (wholly > 0 or words_only >= _QUOTED_BY_CHANCE)


def _rows(text: str, dialect: Dialect) -> Rows:
    filled = (record for record in records(text.encode(), dialect) if not record.is_blank)
    return [record.cells or [] for record in islice(filled, SAMPLE_ROWS)]


def _score(rows: Rows, dialect: Dialect, schema: Schema, options: ReadOptions) -> float:
    """Give the share of the rows that make sense when split this way."""
    if not rows:
        return 0
    if options.columns and (not schema.is_list or len(options.columns) > 2):
        return sum(fits(row, len(options.columns)) for row in rows) / len(rows)
    if not schema.columns:
        return _table_score(rows, dialect)
    named = next((row for row in rows[:10] if schema.named_by(row)), None)
    if named and extent(named) > 2:
        return sum(fits(row, extent(named)) for row in rows) / len(rows)
    if not schema.is_list:
        return sum(fits(row, len(schema.columns)) for row in rows) / len(rows)
    ends = (0, 1) if dialect.count_at is None else (dialect.count_at,)
    pairs = [row for row in rows if fits(row, 2)]
    counted = sum(any(is_number(row[end]) for end in ends) for row in pairs)
    usual = lists.usual_rows(rows)
    if dialect.count_at is None and len(usual[0]) > 2 and lists.number_positions(usual):
        return max(counted, _WIDER_LIST * len(usual)) / len(rows)
    # A file with only a header has no counts to go by.
    return counted / len(rows) or len(pairs) / len(rows) / (2 * SAMPLE_ROWS)


def _table_score(rows: Rows, dialect: Dialect) -> float:
    """Give the share of the rows that have the commonest width, if that is more than one cell."""
    widths = [len(row) for row in rows]
    width, count = (Counter(w for w in widths if w > 1).most_common(1) or [(0, 0)])[0]
    if not count:
        return 0
    if dialect.spaced:
        # Spaces are common in the values of a single column, so ask for more.
        if widths[0] != width or count <= 0.6 * len(rows):
            return 0
        columns = zip(*(row for row in rows[1:] if len(row) == width), strict=True)
        has_numbers = any(2 * sum(map(is_amount, cells)) > len(cells) for cells in columns)
        return count / len(rows) / 2 if has_numbers else 0
    first = widths.index(width)
    # A single column may have the mark in some of its cells. Titles stand above all such rows.
    is_one_column = widths[0] == 1 and (count < 2 or 2 * count <= len(rows) - first)
    return 0 if is_one_column else count / len(rows)


def _reads_two_ways(best: Dialect, rival: Dialect, rows: Rows, schema: Schema) -> bool:
    """Tell whether a rival that scores as well as the best is a reason to ask the user."""
    if best.delimiter in ("\t", rival.delimiter):
        return False
    if schema.is_list:  # "the 1,234" is not the word "the 1", but "route 66,100" may be a word.
        return best.delimiter == "," and any(re.search(r" \d+$", row[0]) for row in rows if row)
    return not schema.columns and not rival.spaced
