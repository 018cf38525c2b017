"""Cut a key into several for one row: the items of --split, or the words of COL:words."""

import json
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.formats.prose.chinese import HAN, segmented
from sqltopn.formats.prose.words import Wording
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import identifier, literal, render
from sqltopn.values.text import clean_text

# It wraps SQL for a text so that --ignore-case applies.
Fold = Callable[[str], str]
_CELLS_AT_ONCE = 50_000


class ListItems(NamedTuple):
    """A key that --split cuts into items.

    `readings` has SQL for the items of a cell {0}, for each way in which it may spell a list.
    """

    key: str
    separator: str
    readings: Sequence[str] = ()
    # The user's name for the key, if it is a field of each item, as makers.name is.
    field: str = ""

    def select(self, source: str, folded: Fold) -> str:
        """Return a query that repeats each row of the source for every item of its key."""
        key, separator = self.key, folded(literal(self.separator))
        lists = (f"if(starts_with({key}, '['), {r.format(key)}, NULL)" for r in self.readings)
        pieces = ", ".join([*lists, f"string_split({key}, {separator})"])
        items = f"SELECT *, unnest(coalesce({pieces})) AS piece FROM {source}"
        item = folded(clean_text("piece"))  # JSON may have spelled a capital as an escape.
        cleaned = f"SELECT * EXCLUDE (piece) REPLACE ({item} AS {key}) FROM ({items})"
        return f"FROM ({cleaned}) WHERE {key} IS NOT NULL"


class Words(NamedTuple):
    """A key that is cut into words.

    Few cells of prose are alike, but the pieces between their spaces are. So those are counted
    first, and the pattern for words then has little to search.
    """

    key: str
    wording: Wording
    # SQL for the words that count, and the names by which it calls a word.
    condition: str
    names: Collection[str]

    def pieces(self, records: str, wanted: str) -> str:
        """Return a query that repeats each `wanted` record for every piece of its key.

        Each record also comes once without a key, so that the rows can still be counted.
        """
        pieces = f"string_split({self.key}, ' ')" if self.wording.size == 1 else f"[{self.key}]"
        has_words = f"{wanted} AND {self.key} IS NOT NULL"
        each = f"unnest(list_append(CASE WHEN {has_words} THEN {pieces} END, NULL))"
        return f"SELECT * REPLACE ({each} AS {self.key}) FROM ({records})"

    def select(self, source: str, folded: Fold) -> str:
        """Return a query that repeats each row of the source for every word of its key."""
        record = identifier(" record")  # No name of the user's starts with a space.
        texts = f"SELECT {record}, {record}.{self.key} AS text FROM {source} AS {record}"
        words = self.wording.select(texts, kept=record)
        word = identifier(" word")
        spellings = ", ".join(f"{folded('cell_1')} AS {name}" for name in [word, *self.names])
        named = f"SELECT {record}, {spellings} FROM (\n{words}\n)"
        replaced = f"SELECT {record}.* REPLACE ({word} AS {self.key})"
        return f"{replaced} FROM ({named}) WHERE {self.condition}"

    def segment(self, engine: Engine, pieces: Stored) -> None:
        """Put spaces between the words of any Chinese in the stored pieces."""
        find = f"SELECT rowid, {self.key} FROM {pieces} WHERE rowid > ? AND {self._has_chinese}"
        last = -1
        while cells := engine.rows(f"{find} ORDER BY rowid LIMIT {_CELLS_AT_ONCE}", [last]):
            spaced = [
                {"id": row, "text": segmented(cell, "the column", False)} for row, cell in cells
            ]
            engine.rows(render("rank/segment", pieces=pieces, key=self.key), [json.dumps(spaced)])
            last = cells[-1][0]

    def refuse_chinese(self, engine: Engine, records: str) -> None:
        """Refuse --show-sql for Chinese text, whose words are found in Python."""
        if engine.rows(f"FROM ({records}) WHERE {self._has_chinese} LIMIT 1"):
            raise UsageError("--show-sql: plain DuckDB cannot find the words of Chinese text")

    @property
    def _has_chinese(self) -> str:
        """Return SQL that tests the key for Chinese, after a quick test that it is not ASCII."""
        key = self.key
        return f"strlen({key}) > length({key}) AND regexp_matches({key}, {literal(HAN)})"
