"""Pages, read back with html.parser."""

import re
from decimal import Decimal
from pathlib import Path

import pytest
from helpers import FIXTURES, write
from readers import (
    HOSTILE,
    HOSTILE_NAME,
    SPELLED,
    cells_of,
    charts_of,
    hostile_ranking,
    notes_of,
    read_page,
    sheet_rows,
    svg_texts,
    table,
    text_of,
    with_class,
)

import sqltopn


def extents(element):
    """Where each bar starts and how long it is, in percent."""
    styles = (
        dict(re.findall(r"([\w-]+):([\d.]+)%", b.get("style"))) for b in with_class(element, "bar")
    )
    return [(float(style.get("margin-left", 0)), float(style.get("width", 0))) for style in styles]


def assert_inert(page):
    assert not {"script", "i", "img", "a", "link", "r"} & {element.tag for element in page.iter()}
    assert not any({"src", "href"} & set(element.attrib) for element in page.iter())
    assert not re.search(r"url\(|@import", text_of(page.find(".//style")))


def test_ranking_reads_back_with_keys_as_text_and_bars_from_zero():
    result = hostile_ranking()
    result.write("top.html")
    page = read_page("top.html")
    assert_inert(page)
    names, *rows = cells_of(page)
    assert names == result.columns
    assert [row[1] for row in rows] == SPELLED
    assert [Decimal(row[2].replace(",", "")) for row in rows] == [row[2] for row in result.rows]
    assert page.find(".//title").text == f"Top 10: total n by {HOSTILE_NAME}"
    assert "skipped 1 bad row" in text_of(page.find(".//footer"))
    bars = extents(page)
    assert (bars[0], bars[-1]) == ((16.65, 83.35), (0, 16.65))


@pytest.mark.parametrize(("large", "widths"), [(8, [25, 12.5, 100]), (800, [100, 50, 100])])
def test_groups_have_sections_and_one_scale_unless_one_is_dwarfed(large, widths):
    path = table([("g", "k", "n"), ("<x>", "a", 2), ("<x>", "b", 1), ("y", "a", large)])
    sqltopn.top(path, by="k", per="g", sum="n").write("top.html")
    page = read_page("top.html")
    sections = [(text_of(s.find(".//h2")), cells_of(s)[2:]) for s in page.iter("tbody")]
    assert sections == [
        ("g <x>", [["1", "a", "2"], ["2", "b", "1"]]),
        ("g y", [["1", "a", str(large)]]),
    ]
    assert [width for _, width in extents(page)] == widths
    assert ("scale of their own" in text_of(page)) == (large == 800)


def test_movers_state_their_question_and_draw_the_change():
    now = table([("k", "n"), ("a", "1.50"), ("b", 9)], "now.csv")
    before = table([("k", "n"), ("a", 10), ("b", 9)], "before.csv")
    asked = {"by": "k", "sum": "n", "where": "n > 0", "movers": True, "bottom": True}
    sqltopn.top(now, against=before, **asked).write("top.html")
    page = read_page("top.html")
    heading = [text_of(line) for line in page.find(".//header")]
    assert heading == ["Bottom 10: change in total n by k", "Only rows where n > 0"]
    assert cells_of(page)[1] == ["1", "a", "1.5", "10.0", "▼ -8.5", "-85.0%", "1"]
    assert extents(page) == [(0, 100), (0, 0)]


def test_floats_of_very_different_sizes_keep_their_exponents():
    path = table([("k", "n"), ("a", "1e300"), ("b", "1e-300")])
    sqltopn.top(path, by="k", max="n").write("top.html")
    assert [row[2] for row in cells_of(read_page("top.html"))[1:]] == ["1e+300", "1e-300"]


def test_rows_read_back_as_text():
    path = table([(HOSTILE_NAME, "n"), *((key, "") for key in HOSTILE), ("a", "b", "c")])
    sqltopn.export(path, "rows.html", reading=sqltopn.ReadOptions(header=True, skip_bad=True))
    page = read_page("rows.html")
    assert_inert(page)
    assert cells_of(page) == [[HOSTILE_NAME, "n"], *([key, "NULL"] for key in SPELLED)]
    assert "skipped 1 bad row" in text_of(page.find(".//footer"))


def test_inexact_ranking_says_so_above_its_table():
    sqltopn.map_reduce("orders", FIXTURES / "orders", n=3, strategy="local-top").write("j.html")
    assert "Not exact: computed by local-top." in text_of(read_page("j.html").find(".//header"))


def test_comparison_shows_what_was_lost_and_why_in_every_format():
    write("in/a", "<script>\t10\n=b\t6\nc\t5\n")
    write("in/b", "=b\t1\nd\t7\nc\t5\n<script>\t6\n")
    comparison = sqltopn.compare("words", "in", n=2, strategies=["combine", "local-top"])
    for name in ("c.html", "c.xlsx", "c.svg"):
        comparison.write(name)
    headline = "local-top gives a wrong ranking."

    page = read_page("c.html")
    assert_inert(page)
    assert headline in text_of(page.find(".//header"))
    assert "Compared on 2 splits, one for each file." in text_of(page.find(".//header"))
    verdict = dict(zip(*cells_of(page)[::2], strict=True))
    assert [verdict[name] for name in ("budget", "right", "right at")] == ["2", "NO", "3"]
    truth, partial = (
        [[text_of(cell) for cell in line[:3]] for line in card.iter("li")]
        for card in with_class(page, "card")
    )
    assert truth == [["1", "<script>", "16"], ["2", "c", "10"]]
    assert partial == [
        ["1", "<script>", "16"],
        ["2", "d intruding", "7"],
        ["", "c missing really 10", ""],
    ]
    assert extents(with_class(page, "card")[1])[-1] == (0, 62.5)
    assert "c is 2nd overall, but was never better than 3rd in a split" in text_of(page)

    assert ("local-top", 2, "d", 7, "intruding") in [row[:5] for row in sheet_rows("c.xlsx")]
    assert sheet_rows("c.xlsx", "Costs")[-1][:3] == ("local-top", 2, "NO")
    assert headline in notes_of("c.xlsx")
    assert {"local-top: wrong at a budget of 2", "missing, really 10"} < set(svg_texts("c.svg"))


def test_rankings_of_dates_and_of_nothing_are_written_without_bars():
    path = table([("k", "day"), ("a", "2026-01-31"), ("b", "2026-02-01"), ("c", "")])
    for name, where in (("dates", None), ("none", "k = 'z'")):
        result = sqltopn.top(path, by="k", max="day", where=where)
        for suffix in ("html", "xlsx", "svg"):
            result.write(f"{name}.{suffix}")
        assert (extents(read_page(f"{name}.html")), charts_of(f"{name}.xlsx")) == ([], [])
    assert cells_of(read_page("dates.html"))[1] == ["1", "b", "2026-02-01"]
    assert svg_texts("dates.svg")[1:7] == ["b", "2026-02-01", "a", "2026-01-31", "c", "NULL"]
    assert sheet_rows("none.xlsx") == [("rank", "k", "max_day")]
    for name in ("none.html", "none.svg"):
        assert "There are no keys to rank." in Path(name).read_text()
