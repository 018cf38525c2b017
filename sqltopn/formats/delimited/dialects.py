"""Tell from the first lines of a file how its fields are separated and quoted."""

import re
from collections import Counter
from itertools import islice

from sqltopn.errors import InputError
from sqltopn.formats.delimited import lists
from sqltopn.formats.delimited.records import LINE, RULE, Dialect, extent, fits, records
from sqltopn.formats.delimited.tidy import tidy_rows
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.values.amounts import is_amount, is_number
from sqltopn.values.text import WHITESPACE

# Among equals the earlier wins: commas and spaces also occur inside fields.
_DELIMITERS = "\x01\t;|, "
SAMPLE_RECORDS = 100
_RULE = re.compile(rf"{RULE}\s*")
_FIRST_LINES = re.compile(rb"(?:[^\n]*+\n){1,%d}+" % SAMPLE_RECORDS)
_WORDS_AND_COUNTS = re.compile(rb'(?:[^\x00-\x1f",;|]++\t[0-9]++\r?\n)++')
_QUOTED_BY_CHANCE = 10
# Of two ways to split a list, the one that gives only keys and counts is the likelier.
_WIDER_LIST = 0.9
_UNIQ_COUNT = re.compile(r"(?=[ 0-9]{3}[0-9] |[ 0-9]{6}[0-9]+ ) *[0-9]+ ")

Rows = list[list[str]]


def obvious_dialect(start: bytes, schema: Schema, options: ReadOptions) -> Dialect | None:
    """That of a plain table or list, whose first lines all have the separators of the very first.

    No other could score as well, and no line is a title, so few of them need to be split.
    """
    if options.columns or options.quotes is False or options.escape:
        return None
    lines = _FIRST_LINES.match(start)
    if not lines or (lines.end() < len(start) and lines[0].count(b"\n") < SAMPLE_RECORDS):
        return None
    if not (found := _dialect_of_line(start[: start.index(b"\n") + 1])):
        return None
    dialect, width = found
    is_allowed = options.delimiter in (None, dialect.delimiter)
    if schema.is_list:
        is_plain = is_allowed and not options.quotes and _WORDS_AND_COUNTS.fullmatch(lines[0])
        return Dialect("\t", quoted=False) if is_plain else None
    return dialect if is_allowed and tidy_rows(dialect, width, False).all_of(lines[0]) else None


def _dialect_of_line(line: bytes) -> tuple[Dialect, int] | None:
    """With its number of cells, if it has one sort of separator and its last cell is filled."""
    marks = [mark for mark in _DELIMITERS.rstrip() if ord(mark) in line]
    if len(marks) != 1:
        return None
    dialect = Dialect(marks[0], quoted=True)
    cells = next(records(line, dialect)).cells or []
    return (dialect, len(cells)) if len(cells) > 1 and cells[-1] else None


def choose_dialect(start: bytes, schema: Schema, options: ReadOptions) -> Dialect:
    every_line = (line[0].decode() for line in LINE.finditer(start))
    filled = (
        x for x in every_line if x.strip(WHITESPACE) and not ("--" in x and _RULE.fullmatch(x))
    )
    lines = list(islice(filled, 2 * SAMPLE_RECORDS))
    text = "".join(lines)
    usual = "\t" if schema.is_list else ","
    fixed_width = bool(schema.columns) and not schema.is_list
    possible = _DELIMITERS.rstrip() if fixed_width else _DELIMITERS
    if _tabs_are_padding(text):
        possible = possible.replace("\t", "")
    delimiters = options.delimiter or [mark for mark in possible if mark in text] or usual
    candidates = [d for mark in delimiters for d in _variants(mark, lines, schema, options)]
    if len(candidates) == 1 and fixed_width:
        return candidates[0]

    samples = {dialect: _rows(text, dialect) for dialect in candidates}
    scores = {d: _score(rows, d, schema, options) for d, rows in samples.items()}
    top = max(scores.values())
    best, *rivals = (dialect for dialect in candidates if scores[dialect] == top)
    if options.delimiter:
        return best
    if not top:  # Nothing fits. Pick what will make the best message about the first row.
        if schema.columns and not candidates[0].spaced:
            return candidates[0]
        return _variants(usual, lines, schema, options)[0]
    for rival in rivals:
        if _reads_two_ways(best, rival, samples[best], schema):
            raise InputError(
                f"its fields may be separated by {best.delimiter!r} or by "
                f"{rival.delimiter!r}.\nSay which with --delimiter."
            )
    return best


def _tabs_are_padding(text: str) -> bool:
    """Whether each tab borders a comma or semicolon, as most must, or else a line's end."""
    if "\t" not in text or re.search(r"[^,;\s] *\t[ \t]*[^,;\s]", text):
        return False
    return 2 * len(re.findall(r"\t *[,;]|[,;] *\t", text)) >= len(re.findall(r"\t+", text))


def _variants(mark: str, lines: list[str], schema: Schema, options: ReadOptions) -> list[Dialect]:
    quoted = Dialect(mark, quoted=True, backslashes=options.escape == "\\")
    if options.quotes or (options.quotes is None and _is_quoted(mark, lines, schema)):
        return [quoted]
    if not schema.is_list or mark != " ":
        return [Dialect(mark, quoted=False)]
    plain = Dialect(mark, quoted=False)
    if len(options.columns) > 2:
        return [plain]
    # Where both ends are numbers the word is first, unless the counts are padded as by `uniq -c`.
    padded = all(_UNIQ_COUNT.match(line) for line in lines) and "\n " in "\n" + "".join(lines)
    in_doubt = not padded and not options.columns
    if in_doubt and lists.has_spaced_columns(_rows("".join(lines), plain)):
        return [plain]
    ends = (
        [options.columns.index(schema.number)] if options.columns else [0, 1] if padded else [1, 0]
    )
    return [plain._replace(count_at=end) for end in ends]


def _is_quoted(mark: str, lines: list[str], schema: Schema) -> bool:
    has_quotes = '"' in "".join(lines)
    if schema.is_list and mark in "\t ":
        return has_quotes and _words_are_quoted([line.strip(WHITESPACE) for line in lines])
    return mark != " " or has_quotes


def _words_are_quoted(lines: list[str]) -> bool:
    """Every field is, or every word but no count, as R writes them. Else a quote is a letter."""
    field = '"(?:[^"]|"")*"'
    wholly = sum(bool(re.fullmatch(f"{field}(?:[ \t]+{field})+", line)) for line in lines)
    words_only = sum(bool(re.fullmatch(f"{field}[ \t]+[0-9]+", line)) for line in lines)
    # A majority will do, so that a damaged line or a title does not change how the rest is read.
    if 2 * wholly > len(lines):
        return True
    return wholly + words_only == len(lines) and (wholly > 0 or words_only >= _QUOTED_BY_CHANCE)


def _rows(text: str, dialect: Dialect) -> Rows:
    filled = (record for record in records(text.encode(), dialect) if not record.blank)
    return [record.cells or [] for record in islice(filled, SAMPLE_RECORDS)]


def _score(rows: Rows, dialect: Dialect, schema: Schema, options: ReadOptions) -> float:
    """The share of the rows that make sense when split this way."""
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
    return counted / len(rows) or len(pairs) / len(rows) / (2 * SAMPLE_RECORDS)


def _table_score(rows: Rows, dialect: Dialect) -> float:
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
    if widths[0] == 1 and (count < 2 or 2 * count <= len(rows) - first):
        return 0
    return count / len(rows)


def _reads_two_ways(best: Dialect, rival: Dialect, rows: Rows, schema: Schema) -> bool:
    if best.delimiter in ("\t", rival.delimiter):
        return False
    if schema.is_list:  # "the 1,234" is not the word "the 1", but "route 66,100" may be a word.
        return best.delimiter == "," and any(re.search(r" \d+$", row[0]) for row in rows if row)
    return not schema.columns and not rival.spaced
