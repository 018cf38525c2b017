"""One table in every format gives one ranking."""

import csv
import io
import json
import subprocess
import sys
import zipfile
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from helpers import FIXTURES, cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, Question

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ITEMS = ["mug", "007", "17850", 'say "hi", now', "two\nlines", "茶杯", "=1+1", "a=b/c%", "NULL"]
NAMES = ["item", "region", "day", "amount"]


def random_rows(chance):
    return [
        (
            chance.choice(ITEMS),
            chance.choice(["north", "New Zealand", "a/b=c", None]),
            date(2026, chance.randint(1, 3), chance.randint(1, 28)),
            chance.choice([None, 1.422, 0.1, -25.0, 1204.5, chance.randrange(10**6) / 100]),
        )
        for _ in range(40)
    ]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([NAMES, *rows])
    return text.getvalue()


def as_records(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


def as_arrow(rows):
    return pa.Table.from_pylist(as_records(rows))


def write_workbook(name, rows):
    with xlsxwriter.Workbook(
        name, {"strings_to_formulas": False, "default_date_format": "d/m/yy"}
    ) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([NAMES, *rows]):
            sheet.write_row(number, 0, row)
    return name


def write_partitions(folder, rows):
    for region in {row[1] for row in rows}:
        value = "__HIVE_DEFAULT_PARTITION__" if region is None else quote(region, safe="")
        path = write(f"{folder}/region={value}/0.parquet", "")
        pq.write_table(as_arrow([r for r in rows if r[1] == region]).drop_columns("region"), path)
    return folder


def write_zip(name, rows):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/first.csv", as_csv(rows[:20]))
        archive.write(write_workbook("rest.xlsx", rows[20:30]))
        pq.write_table(as_arrow(rows[30:]), "rest.parquet")
        archive.write("rest.parquet")
        archive.writestr("__MACOSX/a/._first.csv", b"\0\5\x16\7")
    return name


def every_format(rows):
    lines = "".join(json.dumps(record, default=str) + "\n" for record in as_records(rows))
    return [
        write("t.csv", as_csv(rows)),
        write_workbook("t.xlsx", rows),
        write("t.jsonl", lines),
        write("packed", zstd.compress(lines.encode())),
        write("t.json", json.dumps(as_records(rows), default=str, indent=1)),
        write_partitions("hive", rows),
        write_zip("t.zip", rows),
        pd.DataFrame(rows, columns=NAMES),
        pl.from_arrow(as_arrow(rows)),
        as_arrow(rows),
    ]


@pytest.mark.seeds(1)
def test_one_table_in_every_format_gives_one_ranking(chance, runner):
    rows, totals = random_rows(chance), Counter()
    for item, region, day, amount in rows:
        if day >= date(2026, 1, 15) and amount is not None:
            totals[region, f"{day:%Y-%m}", item] += Decimal(str(amount))
    question = summed("amount", by="item", per=["region", "day:month"], n="all")
    question = replace(question, where=["day >= '2026-01-15'", "amount is not null"])
    inputs, job = every_format(rows), replace(runner, split_size=1500)
    for one in inputs if runner.scheduler is None else ():
        assert {row[:-1]: row[-1] for row in ranked("table", one, question)} == totals, one
    together = sqltopn.map_reduce("table", inputs, question, job=job)
    assert together.rows_read == len(rows) * len(inputs)
    assert {row[1:-1]: row[-1] / len(inputs) for row in together.rows} == totals


@pytest.mark.seeds(1)
def test_every_format_works_in_sql_export_and_compare(chance, runner):
    rows = random_rows(chance)
    inputs = every_format(rows)
    query = "select count(*), count(region), typeof(max(amount)) from t"
    ((count, regions, kind),) = sqltopn.sql(query, tables={"t": inputs}).rows
    assert (count, regions) == (40 * len(inputs), sum(bool(r[1]) for r in rows) * len(inputs))
    assert kind.startswith("DECIMAL")
    sqltopn.export(inputs, "all.parquet")
    exported = pq.read_table("all.parquet")
    assert exported.column_names == NAMES
    assert Counter(exported["item"].to_pylist()) == Counter(row[0] for row in rows * len(inputs))
    assert sqltopn.compare(inputs, Question(by="item"), job=runner, strategies="tput").matches


def test_numbers_that_a_format_stores_do_not_depend_on_the_decimal_mark():
    rows = [("mug", "north", date(2026, 1, 1), 1.422)]
    pq.write_table(as_arrow(rows), "t.parquet")
    inputs = [
        "t.parquet",
        write_workbook("t.xlsx", rows),
        write("j", '{"item":"mug","amount":1.422}'),
    ]
    question = summed("amount", by="item")
    assert ranked("table", inputs, question) == [("mug", Decimal("4.266"))]
    inputs.append(write("german", "item;amount\nmug;1.422\n"))
    assert ranked("table", inputs, question, decimal=",") == [("mug", Decimal("1426.266"))]


def test_equal_dates_truths_and_numbers_are_one_key_in_a_mixed_run():
    frame = pd.DataFrame({"day": pd.to_datetime(["2026-01-31"]), "ok": True, "id": 7.0, "n": 1})
    frame.to_csv("t.csv", index=False), frame.to_excel("t.xlsx", index=False)
    frame.to_json("t.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_parquet("hive", partition_cols=["id"])
    inputs = [frame, "t.csv", "t.xlsx", "t.jsonl", "hive"]
    assert ranked("table", inputs, Question(by=["day", "ok", "id"])) == [
        ("2026-01-31", "true", "7", 5)
    ]


def test_split_counts_the_items_of_lists():
    inputs = [
        pl.DataFrame({"tags": [["x", "y"], []]}),
        write("j", '{"tags": ["x"]}\n{"tags": "y;z"}'),
    ]
    assert ranked("table", inputs, Question(by="tags", split=";")) == [("x", 2), ("y", 2), ("z", 1)]


def test_only_folders_below_the_path_are_columns_and_a_files_own_column_wins():
    write("y=0/t/year=2025/_day=1/a.csv", "item,qty\nmug,1\n")
    write("y=0/t/year=2026/_day=2/b.csv", "item,qty,Year\nmug,2,1999\n")
    expected = "item,qty,Year,_day\nmug,1,2025,1\nmug,2,1999,2\n"
    for path in ("y=0/t", "y=0/t/", "y=0/t/*/*/*.csv", "./y=0//t/year=*"):
        assert cli("export", path, "-f", "csv").stdout == expected
    assert cli("export", "y=0/t/year=2025/_day=1/a.csv", "-f", "csv").stdout == "item,qty\nmug,1\n"
    assert ranked("table", "y=0/t", Question(by="item", where="year > 2000")) == [("mug", 1)]


def test_row_of_bare_separators_is_blank_though_its_folder_has_a_value():
    write("t/year=2025/a.csv", "item,qty\nmug,1\n,\nitem,qty\npen,2\n")
    assert ranked("table", "t", Question(by="year")) == [("2025", 2)]


def test_zstd_is_read_to_the_end_of_its_last_frame_or_is_an_error():
    frames = zstd.compress(b"a\t1\n") + zstd.compress(b"a\t2\n" * 1000)
    assert ranked("words", write("whole", frames)) == [("a", 2001)]
    with pytest.raises(InputError, match="cut short or corrupt"):
        ranked("words", write("cut", frames[:-3]))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frame_is_read_where_it_lies_and_its_faults_are_placed_by_row(make, workplace, monkeypatch):
    frame = make({"word": ["a", "b", "a"], "count": ["1", "2", "many"], "n": [1.5, None, 2.0]})
    copied = []
    monkeypatch.setattr(
        Path, "open", lambda *a, _open=Path.open, **k: copied.append(a) or _open(*a, **k)
    )
    assert ranked("table", frame, summed("n", by="word")) == [("a", 3.5), ("b", None)]
    assert not [path for path, *_ in copied if workplace in path.parents]
    with pytest.raises(InputError, match="frame:3: count is not a number: many"):
        sqltopn.map_reduce("words", frame, job=sqltopn.JobOptions(split_size=1))
    with pytest.raises(InputError, match="only a data frame of one column can stand for text"):
        ranked("text", frame)


def test_pandas_index_categories_and_objects():
    frame = pd.DataFrame({"size": pd.Categorical(["S", "L", "S"], ["S", "L"]), "n": [1, 2, 3]})
    assert ranked("table", frame, Question(by="size", where="size > 'M'")) == [("S", 2)]
    binned = frame.assign(bin=pd.cut(frame["n"], [0, 2, 9]), month=pd.Period("2026-01"))
    assert ranked("table", binned, Question(by=["month", "bin"], n=1)) == [("2026-01", "(0, 2]", 2)]
    sums = frame.groupby("size", observed=True).sum()
    assert ranked("table", sums, summed("n", by="size")) == [("S", 4), ("L", 2)]
    objects = pd.DataFrame(
        {"k": "a", "n": pd.Series([1] * 5001 + [0.5] + [1] * 5000, dtype=object)}
    )
    assert ranked("table", objects, summed("n", by="k")) == [("a", Decimal("10001.5"))]


def test_series_is_text_and_frames_stand_beside_each_other():
    for series in (
        pd.Series(["to be", None, "or not to be"]).rename_axis("id"),
        pl.Series(["to be", None, "or not to be"]),
    ):
        assert ranked("text", series, Question(n=2), ngram=2) == [("to be", 2), ("not to", 1)]
    now, before = pl.DataFrame({"k": ["a", "a"]}), pd.DataFrame({"k": ["a"]})
    assert ranked("table", now, Question(by="k", against=before)) == [("a", 2, 1, 1, 1)]
    with pytest.raises(InputError, match="can be read only once"):
        ranked("table", pa.table({"k": ["a"]}).to_reader(), Question(by="k"))


def test_commands_import_only_the_libraries_that_their_files_need():
    heavy = {"python_calamine", "rjieba", "stop_words", "pandas", "polars", "pyarrow", "backports"}
    script = (
        "import sys, sqltopn;"
        f"sqltopn.top('orders', {str(FIXTURES / 'orders')!r});"
        f"sqltopn.top('text', {write('f', 'to be')!r});"
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "_duckdb" in loaded.stdout.split()
    assert {"duckdb", *heavy}.isdisjoint(loaded.stdout.split())


def test_polars_frame_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import polars, sqltopn;"
        "print(sqltopn.top(polars.DataFrame({'k': ['a']}), sqltopn.Question(by='k')).rows)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[(1, 'a', 1)]\n", done.stderr


@pytest.mark.parametrize(
    "zone", ["Asia/Kolkata", "dateutil/Asia/Kolkata", timezone(timedelta(hours=5.5), "CST")]
)
def test_period_of_a_frame_is_that_of_its_own_time_zone(zone):
    moments = pd.to_datetime(["2026-01-31 18:45"], utc=True).tz_convert(zone)
    frame = pd.DataFrame({"at": moments})
    others = [pl.from_pandas(frame)] if isinstance(zone, str) else []
    for rows in [frame, frame.astype("category"), pa.table(frame), *others]:
        assert sqltopn.top(rows, by="at:hour").rows == [(1, "2026-02-01 00", 1)]
