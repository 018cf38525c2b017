"""DuckDB's scan and the careful reader must give any bytes one meaning.

Otherwise a row's meaning would depend on whether a line near it is bad.
"""

import random
from bisect import bisect
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest
from helpers import write
from shapes import SHAPES

import sqltopn
from sqltopn import ReadOptions
from sqltopn.formats.delimited import part, tidy
from sqltopn.formats.delimited.describing import dialects, tables
from sqltopn.formats.delimited.records import records
from sqltopn.formats.delimited.repairing import mending
from sqltopn.model.schema import SCHEMAS
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literals
from sqltopn.values import census

FILES_FOR_EACH_SEED = 12
HEADERS = {
    "orders": ["orderid", "userid", "payment", "productid"],
    "words": ["word", "count"],
    "table": ["k", "n", "note"],
}


class RandomFile:
    """Awkward rows that are all acceptable or, if `damaged`, random scraps among them."""

    def __init__(self, chance, kind, damaged):
        self.chance, self.header = chance, HEADERS[kind]
        self.mark = chance.choice(",;\t " if kind == "words" else ",,;\t|")
        self.end = chance.choice(["\n", "\r\n", "\r"])
        self.quoting = kind != "words" or self.mark in ",;"
        plain = [["1" if name in ("payment", "count", "n") else "w" * 20 for name in self.header]]
        rows = [list(map(self.cell, self.header)) for _ in range(6)]
        for _ in range(chance.randint(1, 3) if damaged else 0):
            chance.choice(rows)[chance.randrange(len(self.header))] = self.scraps()
        lines = map(self.mark.join, [self.header, *plain * 110, *rows])
        self.text = self.end.join(lines) + chance.choice(["", self.end, self.end * 2])

    def cell(self, column):
        chance = self.chance
        if column in ("payment", "count", "n"):
            return chance.choice(["1", "20", "-3", "0.5"])
        letters = ["a", "é", "苹", "1", "\\", "'", "#", "\0", " "]
        if self.quoting and chance.random() < 0.5:
            inside = [*letters, '""', self.mark, self.mark, "\n", self.end]
            text = "".join(chance.choices(inside, k=chance.randint(0, 3)))
            return f'"x{text}"'
        padding = chance.choice(["", "", " ", "\xa0", "\ufeff"])
        return padding + "x" + "".join(chance.choices([*letters, '"'], k=chance.randint(0, 2)))

    def scraps(self):
        scraps = ["a", "1", '"', '"', '"a"', '""', " ", "\t", "\ufeff", "\\", "\r", "\n"]
        size = self.chance.choice([0, 1, 1, 2, 4])
        return "".join(self.chance.choices([*scraps, self.mark, self.end], k=size))


def read(kind, mark):
    given = {"tables": {"table": "f"}} if kind == "table" else {kind: "f"}
    try:
        reading = ReadOptions(delimiter=mark, skip_bad=True)
        return [
            sqltopn.sql(f'from "{name}"', **given, reading=reading) for name in (kind, "rejects")
        ]
    except sqltopn.InputError as refusal:
        return [str(refusal)]


@pytest.mark.seeds(1)
@pytest.mark.parametrize("kind", HEADERS)
def test_duckdb_and_the_careful_reader_agree(kind, chance, monkeypatch, steps):
    fast, survey = 0, part.survey
    for number in range(FILES_FOR_EACH_SEED):
        file = RandomFile(chance, kind, damaged=number % 3 == 0)
        write("f", file.text)
        usual = read(kind, file.mark)
        fast += "copy the good rows" not in steps()

        with monkeypatch.context() as patch:  # No row is tidy, so Python reads them all.
            patch.setattr(
                part, "survey", lambda *given: survey(*given)._replace(needs_mending=True)
            )
            patch.setattr(tidy.TidyRows, "count_if_plain", lambda *_: False)
            patch.setattr(tidy.TidyRows, "end_of_run", lambda self, data, start, end: start)
            assert read(kind, file.mark) == usual, Path("f").read_bytes()[-200:]
        assert "copy the good rows" in steps() or isinstance(usual[0], str)
    assert fast >= FILES_FOR_EACH_SEED * 0.6


@pytest.mark.seeds(2)
def test_obvious_dialect_is_the_one_that_scores_best(chance):
    obvious = 0
    for _ in range(300):
        mark, end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n"])
        usual = chance.choices(["a", "7", "b c", "1,5", '"x;y"', '"p,q"', "", "x|y"], k=4)
        rows = [["k", "n", "m", "z"]] * chance.randint(0, 1) + [usual] * chance.randint(1, 120)
        rows.insert(chance.randrange(len(rows)), chance.choice([usual, usual, ["Title"], []]))
        start = "".join(mark.join(row) + end for row in rows).encode()
        given = start, SCHEMAS[chance.choice(["table", "orders"])], ReadOptions()
        if found := dialects.obvious_dialect(*given):
            obvious += 1
            assert found == dialects.choose_dialect(*given), start[:200]
    assert 30 < obvious < 270


@pytest.mark.seeds(2)
def test_obvious_dialect_of_a_list_is_the_one_that_scores_best(chance):
    obvious = 0
    for _ in range(300):
        words = chance.choices(["a", "b c", "7", "route 66", "1 2 3", " ", "词", '"x"', "p,q"], k=2)
        counts = chance.choices(["1", "20", "007", "1,200", ""], [9, 9, 1, 1, 1], k=2)
        lines = (f"{chance.choice(words)}\t{chance.choice(counts)}\n" for _ in range(120))
        start = "".join(list(lines)[: chance.randint(1, 120)]).encode()
        given = start, SCHEMAS["words"], ReadOptions()
        if found := dialects.obvious_dialect(*given):
            obvious += 1
            assert found == dialects.choose_dialect(*given), start[:200]
    assert 30 < obvious < 270


@pytest.mark.seeds(1)
def test_census_of_shapes_finds_what_one_of_every_cell_does(chance, monkeypatch):
    patterns = ["#", "##.##", "$#,###.##", "(###)", "#.###,##", "##%", "0##", "-#.###", "##.#.##"]
    patterns += ["1##.1##.1##.1##", "2026-0#-1# 1#:##:##.###", "#/#/19## #:## PM", "#e#", "A##"]
    cells = [
        "".join(chance.choice("0012589") if c == "#" else c for c in chance.choice(patterns))
        for _ in range(3000)
    ]

    def take():
        with Engine() as engine:
            rows = f"""SELECT 'f' AS file, unnest({literals(cells)}) AS "0" """
            (found,) = census.take_census(engine, rows, ["c"]).values()
        return {
            name: seen._replace(magnitude=round(seen.magnitude)) for name, seen in found.items()
        }

    by_shape = take()
    monkeypatch.setattr(census, "_shape", lambda text: text)
    assert take() == by_shape and len(by_shape) > 15


@pytest.mark.seeds(2)
def test_small_files_that_are_joined_count_as_they_do_apart(chance, steps):
    expected, end = Counter(), chance.choice(["\n", "\r\n"])
    for number in range(40):
        keys = chance.choices(["a", "é", "b c", "x,y"], k=chance.randint(2, 5))
        expected.update(keys)
        lines = ["k,n", *(f'"{key}",1' if "," in key else f"{key},1" for key in keys)]
        ending = chance.choice(["", end, end * 2, f"{end}(3 rows){end}"])
        write(f"in/{number}.csv", chance.choice(["", "\ufeff"]) + end.join(lines) + ending)
    rows = sqltopn.top("in", by="k", sum="n").rows
    assert {key: total for _, key, total in rows} == expected
    assert "join tiny files" in steps()
    assert len(sqltopn.top("in", by="file", n="all").rows) == 40
    assert "join tiny files" not in steps()


@pytest.fixture
def python_records(monkeypatch):
    """The records that the search for a second table and mending have read in Python."""
    read = []

    def counted(*given):
        return (read.append(record) or record for record in records(*given))

    for module in (tables, mending):
        monkeypatch.setattr(module, "records", counted)
    return read


@pytest.mark.parametrize("name", SHAPES)
def test_ordinary_content_stays_on_the_fast_path(name, steps, tune, python_records):
    tune(large_input=0, part_size=300_000, least_part_size=300_000, sample_rows=16)
    shape, totals = SHAPES[name], Counter()
    rows = shape.rows(random.Random(0), 6000)
    write("f", shape.header + "".join(map(shape.line, rows)))
    for _, key, number, _ in rows:
        totals[key] += number
    reading = ReadOptions(escape=shape.escape)
    ranking = sqltopn.top("f", by="k", sum="n", n="all", reading=reading)
    assert {key: total for _, key, total in ranking.rows} == totals
    notes = sqltopn.sql("select note::text from t", tables={"t": "f"}, reading=reading).rows
    assert name == "json-floats" or notes == [(row[3].strip(),) for row in rows]
    taken = set(steps())
    assert "survey beside the scan" in taken
    assert not taken & {"mend", "check the rows", "scan again", "check thoroughly"}
    assert len(python_records) <= (200 if name == "markup" else 0)  # At the edges of the sample.


FAULTS = {
    '1,"k,2,x\r\n': "a quote is not closed",
    '1,k,2,"x\r\n': "a quote is not closed",
    '1,"a" "b" c,2,x\r\n': "a quote is not closed",
    "\r\nitem,colour,size,note\r\n1,red,2,x\r\n": "a second table",
    '\r\n"item","colour","size","note"\r\n1,"red",2,"x"\r\n': "a second table",
}


@pytest.mark.seeds(2)
@pytest.mark.parametrize("fault", [*FAULTS, '1,  "odd",7,x\r\n', '1,"o" "dd",7,x\r\n'])
def test_fault_is_caught_anywhere_among_free_text(fault, chance, tune):
    tune(large_input=0, part_size=400_000, least_part_size=400_000, sample_rows=16)
    shape = SHAPES[chance.choice(["reviews", "quoted-reviews", "crlf-reviews", "json-in-cells"])]
    lines = [shape.header, *map(shape.line, shape.rows(chance, 300) * 25)]
    # Blocks and parts end at about these offsets, where a fault is the easiest to miss.
    ends = list(accumulate(map(len, lines)))
    at = bisect(ends, chance.choice([2**18, ends[-1] // 2, ends[-1], chance.randrange(ends[-1])]))
    at = max(at + chance.randint(-1, 1), 200)
    above = "".join(lines[:at])
    write("f", above + fault + "".join(lines[at:]))
    if fault in FAULTS:
        line = len(above.encode().splitlines()) + 1 + fault.startswith("\r")
        with pytest.raises(sqltopn.InputError, match=f"^f:{line}: {FAULTS[fault]}"):
            sqltopn.top("f", by="k")
    else:
        key = 'o" "dd' if "dd" in fault and "odd" not in fault else "odd"
        assert sqltopn.top("f", by="k", sum="n", where="k < 'p'").rows == [(1, key, 7)]


@pytest.mark.parametrize("last", ['"new york" 2\n', '"new york"  2 \n', ' "new york" 2\n'])
def test_quoted_fields_between_single_spaces_need_no_copy(last, steps):
    write("f", '"k" "n"\n' + '"new york" 1\n"a ""b""" 1\n' * 200 + last)
    assert sqltopn.top("f", by="k", sum="n").rows == [(1, "new york", 202), (2, 'a "b"', 200)]
    assert ("copy the good rows" in steps()) == (last != '"new york" 2\n')
