"""Options for the layouts of real exports. Each test follows the advice of the error."""

import gzip
import json
import re
import shlex

import pytest
from caching import settled  # noqa: F401
from helpers import cli, write

import sqltopn
from sqltopn import InputError, JobOptions, ReadOptions, UsageError


def sums(path, by="item", **reading):
    asked = {"by": by, "sum": "n", "reading": ReadOptions(**reading)}
    rows = sqltopn.top(path, **asked).rows
    assert sqltopn.map_reduce(path, job=JobOptions(split_size=20_000), **asked).rows == rows
    return {key: total for _, key, total in rows}


@pytest.mark.parametrize("whole", [0, 9000])
def test_short_rows_need_pad_rows(whole):
    write("f", "item,n,note,tag\n" + "cap,1,x,y\n" * whole + 'mug,5\r\npen,7,"a\nb"\nmug,1,,z\n')
    with pytest.raises(InputError, match="--pad-rows") as stop:
        sums("f")
    assert "--skip-bad" not in str(stop.value)
    assert sums("f", pad_rows=True) == {"mug": 6, "pen": 7} | ({"cap": whole} if whole else {})


def test_one_short_row_is_a_bad_row_and_padding_takes_no_long_one():
    with pytest.raises(InputError, match="--skip-bad"):
        sums(write("f", "item,n,note\nmug,5\npen,7,x\ncap,1,y\n"))
    with pytest.raises(InputError, match="f:4: expected 3 fields, found 4"):
        sums(write("f", "item,n,note\nmug,5\npen\ncap,1,y,z\nmug,1\n"), pad_rows=True)


SURVEY = "2026-01-01,5,mug\n2026-01-02,7,pen\n"


@pytest.mark.parametrize(
    "header",
    [
        "day,n,item\n,,Response\n",
        'day,n,item\nStart Date,How many?,Which?\n"{""id"":""a""}","{""id"":""b""}",c\n',
        "Our survey\n\nday,n,item\ndate,pieces,\n",
    ],
)
def test_more_header_rows_stop_the_run_for_their_number(header):
    with pytest.raises(InputError, match="--header-rows") as stop:
        sums(write("f", header + SURVEY))
    height = int(re.search(r"--header-rows (\d)", str(stop.value))[1])
    assert sums("f", header_rows=height) == {"mug": 5, "pen": 7}
    assert sums(write("f", (header + SURVEY) * 2), header_rows=height) == {"mug": 10, "pen": 14}


@pytest.mark.parametrize(
    ("shorter", "height"),
    [
        ("item,n\ncap,900\npen,2\n", 2),
        ("item,n\ncap,2020\npen,2\n", 2),
        ("item,n\ncap,900\n", 2),
        ("item,n\ncap,900\npen,TBD\nink,2\n", 3),
        (",n\ncap,1999\npen,2001\n", 2),
        ("cap,900\npen,2\n", 1),
    ],
)
def test_header_rows_never_drop_a_row_of_data(shorter, height):
    write("in/a", "item,n\n" + "What?,How many?\n" * (height - 1) + "mug,1\n")
    write("in/b", shorter)
    with pytest.raises(InputError, match=r"in/b: --header-rows \d would drop .* \(cap, "):
        sums("in", header_rows=height, skip_bad=True)


@pytest.mark.parametrize("lower", [",2024,2025", "name,2024,2025", "name,2026-01-31,2026-02-28"])
def test_years_and_dates_can_be_part_of_a_header_above_numbers(lower):
    assert sums(write("f", f"item,n,\n{lower}\nmug,5,1\n"), header_rows=2) == {"mug": 5}


@pytest.mark.parametrize("line", ["{}\n", "{},\n", "{},\nMarch,\n,\n"])
def test_title_that_only_a_later_section_has_is_no_row(line):
    write("f", "item,n\n" + "mug,1\n" * 5000 + "\n" + line.format("Returns") + "item,n\nmug,2\n")
    assert sums("f") == {"mug": 5002}
    assert any("(Returns" in notice for notice in sqltopn.top("f", by="item").notices)


def test_notice_names_the_other_titles_above_a_repeated_header():
    write("f", "\n".join(f"{title}\nitem,n\nmug,1\n" for title in ("Sales", "Returns", "Gifts")))
    result = sqltopn.top("f", by="item", sum="n")
    assert result.rows == [(1, "mug", 3)]
    assert any("same table (Returns; Gifts)" in note for note in result.notices)


@pytest.mark.parametrize(
    "memo", ['Gift for "cake"; ref 1', 'a "b", c', '5" nail', 'say "hi"', '"hi" all', 'B" "C', '5"']
)
@pytest.mark.parametrize(("before", "copies"), [(0, 3), (300, 1)])
def test_quote_that_is_not_doubled_is_a_letter(memo, before, copies):
    rows = '"x","a ""b""","1"\n' * before + f'"x ""y""","{memo}","1,200.00"\r\n' * copies
    found = sums(write("f", f'"note","item","n"\n{rows}x,"pen",2\n'), decimal=".")
    assert (found[memo], found["pen"]) == (1200 * copies, 2)


@pytest.mark.parametrize("row", ['"a "b" c","1","2"', '"a "b"\nc",1', '"a "b" c,1'])
def test_quote_that_is_not_doubled_needs_a_whole_row_on_one_line(row):
    with pytest.raises(InputError, match="f:3: "):
        sums(write("f", f"item,n\nmug,1\n{row}\npen,2\n"))


def test_row_without_values_can_be_data():
    write("f", f"day,n,item\n,,cap\n{SURVEY}")
    assert sums("f", header_rows=1) == {"mug": 5, "pen": 7, "cap": None}
    for text in (f"day,n,item\nNA,NA,cap\n{SURVEY}", f"day,n,item\n,,cap\n{SURVEY},,cap\n"):
        assert sums(write("f", text)) == {"mug": 5, "pen": 7, "cap": None}


def test_name_is_the_first_filled_cell_of_a_tall_header():
    write("f", ",Sales,\nitem,EUR,n\nmug,1,5\npen,1,7\n")
    reading = ReadOptions(header_rows=2)
    assert sqltopn.sql("from t", tables={"t": "f"}, reading=reading).columns == [
        "item",
        "Sales",
        "n",
    ]


@pytest.mark.parametrize("lines", [1, 5_000])
def test_fill_down_stays_within_a_file(lines, fast_paths):
    write("in/a", "item,n\nmug,1\n" + ",1\n" * lines + ",\n\npen,2\n ,3\n")
    write("in/b", "item,n\n,100\ncap,1\nitem,n\n,1\nTotal,102\n")
    assert sums("in", fill_down="ITEM") == {"mug": lines + 1, "pen": 5, "cap": 2, None: 100}


@pytest.mark.parametrize(
    "text",
    [
        "item,n\nmug,1\n,2\npen,7,oops\n,4\n,8\ncap,16\n,32\n",
        'item,n\nmug,1\n,2\n"pen,7\n,4\n,8\ncap,16\n,32\nTotal,63\n',
        '{"item":"mug","n":1}\n{"n":2}\n{"item":"pen"\n{"n":12}\n{"item":"cap","n":16}\n{"n":32}\n',
    ],
)
def test_fill_down_does_not_reach_past_a_bad_row(text):
    write("in/a", text)
    write("in/b", text)
    assert sums("in", fill_down="item", skip_bad=True) == {"mug": 6, None: 24, "cap": 96}


def test_fill_down_takes_the_value_of_a_total():
    write("f", "item,kind,n\nmug,Total,3\n,a,1\n,b,2\npen,Total,12\n,a,4\n,b,8\n")
    assert sums("f", fill_down="item") == {"mug": 3, "pen": 12}


def test_fill_down_in_other_formats_and_through_the_cache(settled):  # noqa: F811
    rows = [{"item": "mug", "n": 1}, {"n": 2}, {"item": "pen", "n": 4}, {"item": "", "n": 8}]
    write("f.json", json.dumps(rows))
    sqltopn.export("f.json", "f.parquet")
    for path in ("f.json", "f.json", "f.parquet"):
        found = sqltopn.top(
            path, by="item", sum="n", cache="c", reading=ReadOptions(fill_down="item")
        )
        assert found.rows == [(1, "pen", 12), (2, "mug", 3)]
    with pytest.raises(UsageError, match="--fill-down: no column is called itme"):
        sums("f.json", fill_down="itme")


TABLES = (
    '# Days\nday,users\n1,5\n2,7\n\n3,1\n\n# Items\n\nitem,n,note\nmug,4,"a\n\nb,c\nd"\npen,9,\n'
    "\nitem,2025\ncap,TBD\nink,3\npad,4\n"
)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_table_is_picked_by_the_number_that_the_error_shows(pack):
    write("f", pack(TABLES.encode()))
    error = cli("top", "f", "--by", "day", status=1).stderr
    (pick,) = shlex.split(re.search(r"as in (\S+)\.", error)[1])
    assert sums(pick) == {"pen": 9, "mug": 4}
    assert sqltopn.top("f[1]", by="day", sum="users").rows == [
        (1, "2", 7),
        (2, "1", 5),
        (3, "3", 1),
    ]
    assert "f[3]:18: " in cli("top", "f[3]", "--by", "item", "--sum", "2025", status=1).stderr
    assert "has 3 tables" in cli("top", "f[4]", "--by", "item", status=1).stderr


def test_year_after_a_blank_line_is_data_in_a_table_of_years():
    assert sums(write("f", "item,n\nmug,2024\npen,1999\n\ncap,2025\nink,2001\n"))["cap"] == 2025
