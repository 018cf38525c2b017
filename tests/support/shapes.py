"""Valid files whose content looks suspect to a quick test of bytes.

Each has the columns id, k, n and note. The benchmark times them, and a test requires that they
stay on the fast path.
"""

import csv
import hashlib
import io
import json
from typing import NamedTuple

COLUMNS = {"id": "BIGINT", "k": "VARCHAR", "n": "BIGINT", "note": "VARCHAR"}
_WORDS = "the a good bad mug works well broke after two days would buy again great price"


def sentence(chance, words=8):
    return " ".join(chance.choices(_WORDS.split(), k=words)).capitalize() + "."


def review(chance):
    """Nearly half have paragraphs, and some have tabs or quoted words."""
    middle = chance.choices(["\n\n", ' "a" "b" ', "\t", " "], [9, 3, 2, 6])[0]
    return sentence(chance) + middle + sentence(chance)


def _written(**options):
    def line(row):
        text = io.StringIO()
        csv.writer(text, **options).writerow(row)
        return text.getvalue()

    return line


def _bare(row):
    return ",".join(map(str, row)) + "\n"


def _with_backslashes(row):
    return _bare([*row[:3], json.dumps(row[3])])


def _with_gaps(row):
    return _written()(row) + ("\r\n" if row[2] in range(100) else "")


def _json(row):
    return json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n"


def _json_with_nulls(row):
    return _json([None if row[0] > 1000 else row[0], *row[1:]])


class Shape(NamedTuple):
    """`note` makes the last cell of a row, and `line` writes the row."""

    note: object
    line: object = _written()
    escape: str | None = None

    @property
    def is_json(self):
        return self.line in (_json, _json_with_nulls)

    @property
    def header(self):
        return "" if self.is_json else self.line(list(COLUMNS))

    def rows(self, chance, count):
        return [
            [number, f"p{chance.randrange(500)}", chance.randint(1, 500), self.note(chance)]
            for number in range(count)
        ]


SHAPES = {
    "reviews": Shape(review),
    "quoted-reviews": Shape(review, _written(quoting=csv.QUOTE_ALL)),
    "crlf-reviews": Shape(lambda chance: review(chance).replace("\n", "\r\n")),
    "reviews-in-groups": Shape(review, _with_gaps),
    "json-in-cells": Shape(lambda chance: json.dumps({"a": [sentence(chance), ""]}, indent=2)),
    "markup": Shape(lambda chance: f"\n  <p>{sentence(chance)}</p>\n\n"),
    "inch-marks": Shape(lambda chance: f'{chance.randint(1, 9)}" nail', _bare),
    "apostrophes": Shape(lambda chance: f"'{sentence(chance)}'"),
    "backslashes": Shape(lambda chance: f'{sentence(chance)} "a", b\\c', _with_backslashes, "\\"),
    "json-floats": Shape(lambda chance: chance.random() / 100, _json),
    "json-hashes": Shape(lambda chance: hashlib.md5(chance.randbytes(4)).hexdigest(), _json),
    "json-nulls": Shape(sentence, _json_with_nulls),
}
