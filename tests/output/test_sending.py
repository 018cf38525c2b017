"""Which commands write workbooks, pages, pictures and JSON Lines, and which refuse."""

import json
import os
from decimal import Decimal
from pathlib import Path

import pytest
from helpers import ORDERS, cli, write
from readers import cells_of, hostile_ranking, notes_of, read_page, sheet_rows, svg_texts, text_of

import sqltopn


def test_json_lines_have_one_exact_object_each():
    result = hostile_ranking()
    result.write("top.jsonl")
    lines = Path("top.jsonl").read_text().splitlines()
    assert [json.loads(line, parse_float=Decimal) for line in lines] == result.dicts()
    sqltopn.sql("select '{\n\"a\": 1}'::json as j").write("nested.jsonl")
    assert list(map(json.loads, Path("nested.jsonl").read_text().splitlines())) == [{"j": {"a": 1}}]
    sqltopn.sql("from range(0)").write("none.jsonl")
    assert Path("none.jsonl").read_text() == ""


def test_picture_of_mere_rows_is_refused_before_any_work():
    done = cli("sql", "from orders", "--orders", "absent", "-o", "x.png", status=2)
    assert "png draws a ranking" in done.stderr
    with pytest.raises(sqltopn.UsageError, match="svg draws a ranking"):
        sqltopn.export("orders", "absent", "x.svg")
    with pytest.raises(sqltopn.UsageError, match="pdf draws a ranking"):
        sqltopn.sql("select 1").write("x.pdf")


def test_missing_extra_is_refused_before_any_work(monkeypatch):
    write("site/matplotlib.py", "raise ImportError('it is not here')")
    monkeypatch.setenv("PYTHONPATH", "site")
    assert "extra `charts`" in cli("top", "orders", "absent", "-o", "x.png", status=1).stderr


def test_more_rows_than_a_sheet_holds_are_refused_even_from_an_endless_query():
    done = cli("sql", "from range(1000000000000)", "-o", "x.xlsx", status=1)
    assert ("a sheet holds 1,048,575 rows" in done.stderr, os.listdir()) == (True, [])


def test_shell_exports_the_last_ranking_comparison_or_rows():
    script = """
        .top orders --sum payment -n 2
        .export top.svg
        .export top.xlsx
        .compare orders -n 1 --strategy combine
        .export compare.html
        .export compare.json
        select count(*) as n from orders;
        .export rows.html
        .export rows.png
    """
    orders = write("o", ORDERS + "o7,bad\n")
    done = cli("shell", "--orders", orders, "--rejects", "bad.xlsx", stdin=script, status=1)
    assert "png draws a ranking" in done.stderr
    assert svg_texts("top.svg")[:5] == ["Top 2: total payment by productid", "B", "101", "A", "35"]
    assert sheet_rows("top.xlsx")[1:] == [(1, "B", 101), (2, "A", 35)]
    assert "skipped 1 bad row" in notes_of("top.xlsx")
    assert "gives the exact ranking" in text_of(read_page("compare.html"))
    compared = json.loads(Path("compare.json").read_text())
    assert list(compared["strategies"]) == ["combine"]
    assert cells_of(read_page("rows.html")) == [["n"], ["6"]]
    assert "skipped 1 bad row" in text_of(read_page("rows.html"))
    assert sheet_rows("bad.xlsx")[1][:2] == ("o", 7)
