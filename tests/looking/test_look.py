"""`look` gives exact figures, never stops for a value, and suggests commands that work."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
import xlsxwriter
from helpers import FIXTURES, cli, cli_json, write

import sqltopn
from sqltopn import ReadOptions, UsageError

NAMES = ["product name", "it's", 'say "so"', "$HOME", "a`b`", "größe", "x;y!", "--by", "cost as is"]


def random_columns(chance, rows):
    """For each type, a column's values and how they are written."""
    words = chance.sample(["mug", "Pen", "café", "a, b", "x'y", "007x", "日本", "zip"], 5)
    start = date(2026, 1, 1)
    makers = [
        ("text", lambda: chance.choice(words), str),
        ("text", lambda: f"id{chance.randrange(500)}", lambda text: f" {text} "),
        ("number", lambda: chance.randint(-3, 20), chance.choice([str, "{}.0".format])),
        ("number", lambda: Decimal(chance.randrange(9) * 25025) / 100, "${:,.2f}".format),
        (
            "date",
            lambda: start + timedelta(days=chance.randrange(90)),
            chance.choice([str, "{:%m/%d/%Y}".format, "{:%d %b %Y}".format]),
        ),
    ]
    return [
        (kind, [None if at and chance.random() < 0.1 else make() for at in range(rows)], spell)
        for kind, make, spell in makers
    ]


def write_table(chance, copies):
    """In two files. It returns what each column is, by its name."""
    rows = chance.randint(60, 120)
    columns = [column for _ in range(copies) for column in random_columns(chance, rows)]
    names = [f"{name}{at or ''}" for at in range(copies) for name in chance.sample(NAMES, 5)]
    cells = [["" if v is None else spell(v) for v in values] for _, values, spell in columns]
    table = list(zip(*cells, strict=True))
    for name, some in ("my data/a.csv", table[:40]), ("my data/b.csv", table[40:]):
        csv.writer(text := io.StringIO()).writerows([names, *some])
        write(name, text.getvalue())
    return dict(zip(names, columns, strict=True))


def in_bash(command):
    tools = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", command], capture_output=True, text=True, env=os.environ | {"PATH": tools}
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def suggestions_in(printed):
    return re.findall(r"(?m)^  (sqltopn .*)$", printed)


@pytest.mark.seeds(1)
@pytest.mark.parametrize("copies", [1, 4])
def test_figures_equal_plain_pythons_and_every_suggestion_runs(copies, chance, fast_paths):
    columns = write_table(chance, copies)
    look = sqltopn.look("my data", n=4)
    assert [column.name for column in look.columns] == list(columns)
    for found, (kind, values, _) in zip(look.columns, columns.values(), strict=True):
        counts = Counter(value for value in values if value is not None)
        assert (found.type, found.missing, found.distinct) == (
            kind,
            values.count(None),
            len(counts),
        )
        assert (found.min, found.max) == (min(counts), max(counts))
        assert list(found.top) == sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:4]
    assert ("count a wide table" in fast_paths.ran) == (len(columns) > 5)

    for suggestion in look.suggestions:
        assert eval(suggestion.command).rows
    commands = suggestions_in(cli("my data").stdout)
    assert len(commands) == 3
    for command in commands:
        assert "rows read from 2 files" in in_bash(command)


@pytest.mark.parametrize("name", NAMES)
def test_suggestions_can_name_any_column(name):
    rows = [(f"2026-0{at % 4 + 1}-01", "ab"[at % 2], at) for at in range(12)]
    header = [f"{name} day", name, f"{name} amount"]
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    *_, command = suggestions_in(cli(write("t.csv", text.getvalue())).stdout)
    assert "1,2026-01,a,12" in in_bash(f"{command} -f csv")


def test_no_value_stops_it():
    path = write("t.csv", "day,amount,price\n3/4/2026,1,$1\n5/6/2026,TBD,€2\n7/8/2026,3,$3\n")
    day, amount, price = cli_json("look", path)
    assert (day["type"], day["distinct"], "--dates" in day["note"]) == ("date", 3, True)
    assert (amount["type"], amount["min"], amount["max"]) == ("mixed", 1, 3)
    assert amount["stray"] == {"cells": 1, "value": "TBD", "file": "t.csv", "line": 3}
    assert "mixes units" in price["note"]
    settled = sqltopn.look(path, reading=ReadOptions(dates="dmy")).columns[0]
    assert (settled.min, settled.note) == (date(2026, 4, 3), "")


def test_it_says_how_the_file_was_read():
    printed = cli(FIXTURES / "examples" / "report.csv").stdout
    for fact in "4 rows, 3 columns", "commas, header on line 3", "1 title", "1 footer", "totals":
        assert fact in printed


def test_where_narrows_the_figures_and_the_suggestions():
    look = sqltopn.look(FIXTURES / "shop", where="quantity < 0")
    with (FIXTURES / "shop" / "2026-01.csv").open() as january:
        assert look.rows_matched > sum(",-1," in line for line in january) > 0
    assert (look.rows_read, look.columns[3].max) == (960, -1)
    assert eval(look.suggestions[0].command).rows[0][2] < look.rows_matched


def test_tables_of_one_file_are_listed_and_each_can_be_looked_at():
    with xlsxwriter.Workbook("shop.xlsx") as book:
        for name, rows in ("Orders 2026", 3), ("Returns", 1):
            book.add_worksheet(name).write_column(0, 0, ["item", *["mug"] * rows])
    write("reply.json", json.dumps({"page": 1, "items": [{"a": 1}, {"a": 2}]}))
    write("two.csv", "item,qty\nmug,1\npen,2\n\nshop,staff\nnorth,4\n")
    for path, tables in {
        "shop.xlsx": {"shop.xlsx[Orders 2026]": 3, "shop.xlsx[Returns]": 1},
        "reply.json": {"reply.json[items]": 2},
        "two.csv": {"two.csv[1]": 2, "two.csv[2]": 1},
    }.items():
        assert {table.name: table.rows for table in sqltopn.look(path).tables} == tables
    assert "3 rows" in in_bash(suggestions_in(cli("shop.xlsx").stdout)[0])


@pytest.mark.parametrize("width", [3, 300])
def test_it_fits_80_columns_and_a_page_keeps_text_as_text(width):
    names = [f"a rather long name of a column, number {at}" for at in range(width)]
    rows = [[f"<b>{at % 3}\x1b[31m" + "long " * 30] * width for at in range(9)]
    csv.writer(text := io.StringIO()).writerows([names, *rows])
    look = sqltopn.look(write("t.csv", text.getvalue()))
    body = repr(look).partition("Try next")[0]
    assert max(map(len, body.splitlines())) <= 80
    assert "\x1b" not in body
    look.write("look.html")
    page = Path("look.html").read_text()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;1") >= width


def test_a_word_that_is_no_path_is_taken_for_a_command():
    assert "Did you mean 'top'?" in cli("tpo", "x.csv", status=2).stderr
    assert "sales.cvs" in cli("sales.cvs", status=1).stderr
    assert "sqltopn look" in cli("top", write("t.csv", "a,b\nx,y\n"), status=2).stderr


def test_number_of_values_is_checked():
    with pytest.raises(UsageError, match="-n takes"):
        sqltopn.look(FIXTURES / "shop", n=0)


def test_shell_looks_at_a_table_and_suggests_its_own_commands():
    shop = f"shop={FIXTURES / 'shop'}"
    printed = cli("shell", "--table", shop, stdin=".look shop").stdout
    commands = "\n".join(re.findall(r"(?m)^  (\.top .*)$", printed))
    assert cli("shell", "--table", shop, stdin=commands).stdout.count("960 rows read") == 3


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 10:00:00 INFO started\n2026-03-01 10:00:01 INFO ready\n",
        "Mar  1 10:00:00 host cron: started\nMar  1 10:00:01 host cron: done\n",
        "2026-03-01 10:00:01,123 INFO started ok\n2026-03-01 10:00:02,004 INFO ready\n",
        "081109 203615 148 INFO got block, then two\n  at Node.run\n081109 203616 148 INFO done\n",
        'http 2026-03-01T10:00:01Z lb 200 "GET /" "Mozilla (X11; Linux) (KHTML, like Gecko)"\n' * 2,
        "2026-03-01 10:00:01, Info    CBS    Loaded\n2026-03-01 10:00:02, Info    CBS    Done\n",
    ],
)
def test_unknown_log_points_to_pattern(text):
    with pytest.raises(sqltopn.InputError, match="--pattern") as stop:
        sqltopn.look(write("app.log", text))
    assert "--skip-bad" not in str(stop.value)


def test_folder_of_different_tables_is_listed():
    for month in "12":
        write(f"shop/sales{month}.csv", "day,code,qty\n1,a,2\n2,b,3\n")
    write("shop/products.csv", "code,name\na,Mug\n")
    look = sqltopn.look("shop")
    assert [(table.name, table.rows) for table in look.tables] == [
        ("shop/products.csv", 1),
        ("shop/sales1.csv and 1 other file", 4),
    ]
    assert look.suggestions[0].command == "sqltopn.look(['shop/sales1.csv', 'shop/sales2.csv'])"


def test_suggestions_have_no_constant_key_and_add_up_no_ids_or_times():
    rows = (f"UK,{'abc'[n % 3]},{n + 1},{1767225600 + n * n},{90210 + n % 7}" for n in range(40))
    look = sqltopn.look(write("t.csv", "\n".join(["country,shop,seq,when,area", *rows])))
    commands = " ".join(suggestion.command for suggestion in look.suggestions)
    assert "by='shop'" in commands
    assert "country" not in commands
    assert "sum=" not in commands


def test_infinite_date_is_no_date():
    days = "select unnest(['2026-01-01', '2026-01-02', 'infinity'])::date as day"
    sqltopn.sql(f"copy ({days}) to 't.parquet'")
    (day,) = sqltopn.look("t.parquet").columns
    assert (day.type, day.max, day.stray.value) == ("mixed", date(2026, 1, 2), "infinity")
