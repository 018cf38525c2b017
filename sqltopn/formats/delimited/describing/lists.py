"""Find the key and the count among the columns of a word list."""

import re
from collections import Counter
from collections.abc import Sequence

from sqltopn.errors import InputError
from sqltopn.formats.delimited.describing.cells import Rows
from sqltopn.formats.delimited.records import Dialect, extent, fits
from sqltopn.model.schema import Schema, loose
from sqltopn.values.amounts import is_amount, is_number

_KEY_NAMES = re.compile("word|term|token|type|form|lemma|n-?gram|词|词语")
_COUNT_NAMES = re.compile("(raw|abs)?(counts?|freq(uency)?)|n|occurrences|tokens|词频|次数")
_WHOLE = re.compile(r"[0-9]+|[0-9]{1,3}(?:[,. ][0-9]{3}){2,}|[0-9]{1,3},[0-9]{3}")
_LONGEST_TAG = 5


def columns_of(rows: Rows, dialect: Dialect, schema: Schema) -> Sequence[str]:
    """Name a list's columns in their order, going by its first rows."""
    usual = usual_rows(rows)
    is_wide = len(usual[0]) > 2 and 2 * len(usual) > len(rows) and number_positions(usual)
    if is_wide and not any(map(schema.named_by, rows[:10])):
        return _columns_of_wide_list(usual, schema)
    lead = sum(is_number(row[0]) - is_number(row[1]) for row in rows if fits(row, 2))
    counts_come_first = lead > 0 if dialect.count_at is None else dialect.count_at == 0
    return schema.columns[::-1] if counts_come_first else schema.columns


def usual_rows(rows: Rows) -> list[list[str]]:
    """Give the rows of the commonest length, less any last columns that are empty in all."""
    size = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    usual = [row for row in rows if len(row) == size]
    width = max(map(extent, usual), default=0)
    return [row[:width] for row in usual]


def number_positions(rows: Rows) -> list[int]:
    """Find the columns that mostly hold numbers, in rows of one length."""
    columns = enumerate(zip(*rows, strict=True))
    return [at for at, cells in columns if 2 * sum(map(is_amount, cells)) >= len(cells)]


def has_spaced_columns(rows: Rows) -> bool:
    """Tell whether spaces separate three columns or more. If not, they may be part of the key."""
    usual = usual_rows(rows)
    if 2 * len(usual) <= len(rows) or len(usual[0]) < 3:
        return False
    numbers = number_positions(usual)
    return len(numbers) > 1 or (len(numbers) == 1 and 0 < numbers[0] < len(usual[0]) - 1)


def _columns_of_wide_list(rows: Rows, schema: Schema) -> list[str]:
    """Name the key and the count, and no other column. The first of the rows may be a header."""
    has_header = not any(map(is_amount, rows[0]))
    header, body = (list(map(loose, rows[0])), rows[1:]) if has_header else ([], rows)
    columns, numbers = list(zip(*body, strict=True)), number_positions(body)
    counts = [at for at in numbers if _are_counts(columns[at])]
    texts = [at for at in range(len(columns)) if at not in numbers and any(columns[at])]
    if len(counts) == 1 and len(texts) == 2:  # A part of speech is short, and follows the word.
        words, tags = (columns[at] for at in texts)
        only_tags_recur = 2 * len(set(tags)) <= len(tags) < 2 * len(set(words))
        if max(map(len, tags)) <= _LONGEST_TAG and (only_tags_recur or texts[1] > counts[0]):
            texts.pop()
    keys = [at for at, name in enumerate(header) if name == schema.key]
    keys = keys or [at for at in texts if header and _KEY_NAMES.fullmatch(header[at])] or texts
    counts = [at for at in numbers if header and _COUNT_NAMES.fullmatch(header[at])] or counts
    if len(keys) != 1 or len(counts) != 1:
        raise InputError(
            f"it has {len(rows[0])} columns ({', '.join(rows[0])[:200]}), and does not show which "
            f"are the {schema.key} and its {schema.number}.\nName them in order with --columns, as "
            f"in --columns rank,{schema.key},{schema.number}, or rank it as a `table`."
        )
    names = [""] * len(rows[0])
    names[keys[0]], names[counts[0]] = schema.key or "", schema.number or ""
    return names


def _are_counts(cells: Sequence[str]) -> bool:
    """Tell whether cells are whole numbers, but not ranks: 1, 2, 3, with any ties, or from 0."""
    numbers = list(filter(is_number, cells))
    if not numbers or not all(map(_WHOLE.fullmatch, numbers)):
        return False
    if not all(map(str.isdigit, numbers)) or int(numbers[0]) > 1:
        return True
    ranks = list(map(int, numbers))
    tied_or_next = (rank in (ranks[at - 1], ranks[0] + at) for at, rank in enumerate(ranks) if at)
    return not all(tied_or_next) or (len(ranks) > 1 and ranks[-1] == ranks[0])
