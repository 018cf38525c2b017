"""Pictures: SVG read back as XML, and PNG as pixels."""

import os
import re
import shlex
import sys
from itertools import groupby
from pathlib import Path

import matplotlib
import pytest
from helpers import FIXTURES, ROOT, cli, write
from PIL import Image
from readers import HOSTILE_NAME, SPELLED, hostile_ranking, svg_texts, table

import sqltopn


def words(counts):
    return write("w", "".join(f"{word}\t{count}\n" for word, count in counts.items()))


@pytest.mark.filterwarnings("error")
def test_svg_has_the_keys_and_values_as_text_whatever_the_users_settings():
    result = hostile_ranking()
    with matplotlib.rc_context({"text.usetex": True}):
        result.write("top.svg")
        assert matplotlib.rcParams["text.usetex"]
    title, *texts = svg_texts("top.svg")
    assert title == f"Top 10: total n by {HOSTILE_NAME}"
    for label, key in zip(texts[:20:2], SPELLED, strict=True):
        start, _, end = label.partition("…")
        assert f"{key} (k{key})".startswith(start) and f"{key} (k{key})".endswith(end)
    assert texts[1:20:2] == [f"{row[2]:,}" for row in result.rows]
    assert "skipped 1 bad row" in texts[-1]


def test_png_bars_are_as_long_as_their_values_and_pdf_is_one_page():
    result = sqltopn.top("words", words({"a": 400, "b": 100, "c": -200}))
    result.write("top.png")
    with Image.open("top.png") as image:
        data, line = image.convert("RGB").tobytes(), image.width * 3
    blue, red = bytes.fromhex("3b82c4"), bytes.fromhex("d9534a")
    rows = (data[start : start + line] for start in range(0, len(data), line))
    lengths = [n for n, _ in groupby(row.count(blue) - row.count(red) for row in rows) if n]
    assert [n / lengths[0] for n in lengths] == pytest.approx([1, 0.25, -0.5], abs=0.01)
    result.write("top.pdf")
    assert re.match(rb"(?s)%PDF.*/Count 1\b.*%%EOF", Path("top.pdf").read_bytes())


def test_key_that_no_font_has_is_refused_except_in_svg(monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    result = sqltopn.top("words", words({"苹": 1}))
    for name in ("top.png", "top.pdf"):
        with pytest.raises(sqltopn.OutputError, match=r"(?s)U\+82F9.*\.svg or \.html"):
            result.write(name)
    assert os.listdir() == ["w"]
    result.write("top.svg")
    assert "苹" in svg_texts("top.svg")


@pytest.mark.filterwarnings("error")
def test_another_installed_font_draws_what_the_first_lacks(monkeypatch):
    other = os.path.join(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(
        "matplotlib.font_manager.findSystemFonts", lambda: [write("bad", "x"), other]
    )
    result = sqltopn.top("words", words({"\N{MATHEMATICAL FRAKTUR CAPITAL A}": 1}))
    result.write("top.pdf")
    assert b"STIXGeneral" in Path("top.pdf").read_bytes()


def test_long_keys_keep_the_ends_that_tell_them_apart():
    sqltopn.top("words", words({"x" * 500 + "one": 2, "x" * 500 + "two": 1})).write("top.svg")
    keys = svg_texts("top.svg")[1:5:2]
    assert [re.fullmatch(r"x{9,50}…x+(\w{3})", key)[1] for key in keys] == ["one", "two"]


@pytest.mark.parametrize("last", [1, -5])
def test_many_keys_become_a_curve_with_some_named(last):
    counts = {f"w{rank}": 10**6 // rank for rank in range(1, 1234)} | {"end": last}
    sqltopn.top("words", words(counts), n="all").write("top.svg")
    texts = svg_texts("top.svg")
    assert [text for text in texts if text in counts] == ["w1", "w10", "w100", "w1000"]
    assert {"rank", "1", "10", "100", "1,000"} < set(texts)


def test_curve_of_movers_is_of_the_change():
    now = words({f"w{n}": 5000 + n for n in range(1, 200)})
    before = write("before", "".join(f"w{n}\t5000\n" for n in range(1, 200)))
    sqltopn.top("words", now, against=before, movers=True, n="all").write("top.svg")
    assert {"change", "2", "200"} < set(svg_texts("top.svg"))


def test_bars_of_movers_are_of_the_change():
    now, before = words({"a": 5, "b": 6}), write("before", "a\t8\n")
    sqltopn.top("words", now, against=before, movers=True).write("top.svg")
    assert svg_texts("top.svg")[1:5] == ["b", "▲ +6 (0 → 6)", "a", "▼ -3, -37.5% (8 → 5)"]


def test_groups_have_panels_with_both_sides_and_too_many_are_refused():
    now = table([("g", "k", "n"), ("x", "a", 5), ("y", "b", 2)], "now.csv")
    before = table([("g", "k", "n"), ("x", "a", 8)], "before.csv")
    sqltopn.top(now, by="k", per="g", sum="n", against=before).write("top.svg")
    assert svg_texts("top.svg")[1:9] == [
        *("now", "previous"),
        *("x", "a", "5, from 8 (▼ -3, -37.5%)"),
        *("y", "b", "2, from 0 (▲ +2)"),
    ]
    many = sqltopn.top(table([("g", "k"), *((n, "a") for n in range(101))]), by="k", per="g")
    with pytest.raises(sqltopn.OutputError, match="100 groups, and there are more"):
        many.write("many.svg")


def test_inexact_ranking_says_so_under_its_title():
    sqltopn.map_reduce("orders", FIXTURES / "orders", n=3, strategy="local-top").write("j.svg")
    assert svg_texts("j.svg")[1] == "Not exact: computed by local-top."


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(sqltopn.OutputError, match="the extra `charts`"):
        sqltopn.top("words", words({"a": 1})).write("top.png")


def test_readme_picture_is_what_its_command_draws():
    command = re.search(r"\$ sqltopn (top .*)", (ROOT / "README.md").read_text())[1]
    cli(*shlex.split(command), "-o", os.path.abspath("top.svg"), cwd=ROOT)
    assert svg_texts("top.svg") == svg_texts(ROOT / "docs" / "top.svg")
