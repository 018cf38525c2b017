"""A report's totals are never counted silently, and data that resembles them is never dropped."""

import csv
import io
import json
import resource
from collections import Counter

import pandas
import pytest
from helpers import cli, write

import sqltopn
from sqltopn import InputError, JobOptions, ReadOptions

FORMATS = ["csv", "jsonl", "json", "parquet", "frame", "xlsx"]


def saved(form, columns, rows):
    if form == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([columns, *rows])
        return write("in.csv", text.getvalue())
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    if form.startswith("json"):
        lines = "\n".join(map(json.dumps, records))
        return write("in.json", json.dumps(records, indent=1) if form == "json" else lines)
    frame = pandas.DataFrame(records)
    if form == "frame":
        return frame
    if form == "xlsx":
        frame.to_excel("in.xlsx", index=False)
    else:
        frame.to_parquet("in.parquet", row_group_size=50)
    return f"in.{form}"


def sums(path, is_job=False, **reading):
    asked = {"by": "item", "sum": "n", "n": 1000, "reading": ReadOptions(**reading)}
    if is_job:
        result = sqltopn.map_reduce(path, job=JobOptions(split_size=200), **asked)
    else:
        result = sqltopn.top(path, **asked)
    return {key: total for _, key, total in result.rows if total is not None}, result.notices


def random_report(chance):
    """Its columns, its rows, the true sums, and whether all that is no data adds up."""
    has_regions, adds_up = chance.random() < 0.5, True
    label = chance.choice(["{} Total", "Total for {}", "Subtotal", "Total {}", "小计"])
    rows, truth = [], Counter()

    def add(text, amount, region=None):
        rows.append([region, text, amount][not has_regions :])

    for region in chance.sample(["north", "south", "east", "west"], chance.randint(2, 4)):
        if chance.random() < 0.3:
            add(region, None)
        amounts = [chance.randint(1, 10**5) for _ in range(chance.choice([1, 2, 5, 200]))]
        for amount in amounts:
            add(item := chance.choice(["mug", "pen", "cap"]), amount, region)
            truth[item] += amount
        is_right = chance.random() < 0.9
        add(label.format(region), sum(amounts) + (not is_right))
        adds_up &= is_right
    is_right = chance.random() < 0.85
    add(chance.choice(["Total", "TOTAL", "Grand Total", "合计"]), truth.total() - (not is_right))
    if has_summary := chance.random() < 0.2:
        add(chance.choice(["Count", "Net profit"]), 17)
    columns = ["region", "item", "n"][not has_regions :]
    return columns, rows, truth, adds_up and is_right and not has_summary


@pytest.mark.seeds(20)
def test_no_total_or_summary_is_counted_silently(chance):
    columns, rows, truth, adds_up = random_report(chance)
    path, is_job = saved(chance.choice(FORMATS), columns, rows), chance.random() < 0.3
    if adds_up:
        found, notices = sums(path, is_job)
        assert found == truth
        assert "of totals" in " ".join(notices)
        return
    with pytest.raises(InputError, match=r"(?s)--skip-bad.*--keep-totals"):
        sums(path, is_job)
    assert sums(path, is_job, skip_bad=True)[0] == truth


@pytest.mark.seeds(20)
def test_data_that_resembles_totals_is_never_dropped(chance):
    """Small numbers often add up by chance."""
    has_days = chance.random() < 0.5
    items = ["mug", "Paste Total", "Total Wine", "Total", "Sum insured", "All"]
    rows = [
        [f"2026-01-{chance.randint(1, 28):02}", chance.choice(items), chance.randint(1, 6)]
        for _ in range(chance.choice([12, 40, 400]))
    ]
    truth = Counter()
    for _, item, amount in rows:
        truth[item] += amount
    columns, rows = ["day", "item", "n"][not has_days :], [row[not has_days :] for row in rows]
    path = saved(chance.choice(FORMATS), columns, rows)
    try:
        assert sums(path)[0] == truth
    except InputError as stop:
        assert not has_days
        assert "--keep-totals" in str(stop)
        assert sums(path, keep_totals=True)[0] == truth


@pytest.mark.parametrize(
    "text",
    [
        "item,qty,n\nmug,1,10\npen,4,20\nTotal,30\n",
        "item,note,n\nmug,x,10\npen,y,20\nTotal,30\n",
        "item,n\nmug,10\nTotal,30\npen,20\n",
        "item,n\nmug,4\nShop,\nmug,6\npen,20\nTotal for Shop,26\n",
        "item,n\n" + "mug,0.001\n" * 10_000 + "Subtotal,10\n" + "pen,0.5\n" * 40 + "Total,30\n",
    ],
    ids=["short", "short among text", "sorted by name", "after loose rows", "far down"],
)
def test_total_may_be_short_and_stand_anywhere(text):
    assert sums(write("in.csv", text))[0] == {"mug": 10, "pen": 20}


def test_short_total_that_does_not_add_up_stops_the_run():
    with pytest.raises(InputError, match=r"in\.csv:4: this may be a total"):
        sums(write("in.csv", "item,note,n\nmug,x,10\npen,y,20\nAcme Total,7\n"))


def test_row_below_the_last_total_can_be_dropped_or_kept():
    write("in.csv", "item,n\nmug,10\npen,20\nTotal,30\ncap,3\n")
    with pytest.raises(InputError, match=r"(?s)in\.csv:5: .*--skip-bad.*--keep-totals.*--where"):
        sums("in.csv")
    assert sums("in.csv", skip_bad=True)[0] == {"mug": 10, "pen": 20}
    reading = ReadOptions(keep_totals=True)
    kept = sqltopn.top("in.csv", by="item", sum="n", where="item <> 'Total'", reading=reading)
    assert [row[1:] for row in kept.rows] == [("pen", 20), ("mug", 10), ("cap", 3)]


def test_total_in_a_word_list_is_a_word():
    write("w", "the\t90\nsum\t2\nof\t70\nsubtotal\t70\nin\t3\ntotal\t3\n")
    assert len(sqltopn.top("words", "w").rows) == 6


def test_a_year_of_reports_needs_few_open_files():
    for day in range(140):
        write(f"in/{day}.csv", f"item,n\nmug,{day + 1}\npen,2\nTotal,{day + 3}\n")
    done = cli(
        *["top", "in", "--by", "item", "--sum", "n", "-f", "csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)),
    )
    assert done.stdout.splitlines()[1:] == [f"1,mug,{sum(range(141))}", "2,pen,280"]


def lines(text):
    return write("in.csv", text.replace("/", "\n") + "\n")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("item,cur,n/mug,USD,10/pen,USD,20/Total,USD,30/Count,,2", 5),
        ("item,cur,n/mug,USD,10/pen,USD,20/Grand Total,USD,50", 4),
        ("item,cur,n/mug,USD,10/pen,USD,20/Total,USD,30.01", 4),
        ("in,item,n/N,mug,4/N,pen,8/N,Subtotal,12.01/S,mug,6/S,pen,12/S,Subtotal,18", 4),
        ("item,n/mug,10/pen,20/Total: Campaigns,30/Total: Account,60/Total: Search,50", 5),
        ("item,n/mug,10/pen,20/Total Income,30.01", 4),
        ("item,n/mug,4/pen,8/Total Income,12/mug,6/pen,12/Total Expenses,18.01", 7),
        ("item,n/mug,4/pen,9/Total Sales,13/Gross Profit,70/mug,6/pen,11/Total Costs,17", 5),
        ("item,n/mug,10/pen,20/Colgate Total,30", 4),
    ],
)
def test_what_may_be_no_data_stops_the_run_at_its_line(text, line):
    with pytest.raises(InputError, match=rf"(?s)in\.csv:{line}: .*--skip-bad"):
        sums(lines(text))
    assert sums("in.csv", skip_bad=True)[0] == {"mug": 10, "pen": 20}


@pytest.mark.parametrize(
    "text",
    [
        "item,cur,n/Paste Total,USD,12/mug,USD,10/pen,USD,25/Total,USD,47",
        "item,n/mug,10/Paste Total,12/pen,25/,47",
        "item,n/,47/mug,10/Paste Total,12/pen,25",
        "item,n/mug,10/Paste Total,12/pen,25/Total général,47",
    ],
)
def test_product_called_total_is_part_of_the_total(text):
    assert sums(lines(text))[0] == {"mug": 10, "Paste Total": 12, "pen": 25}


def test_total_of_figures_that_we_cannot_add_up_stops_the_run():
    with pytest.raises(InputError, match=r"in\.csv:4: this may be a total"):
        sqltopn.top(lines("item,time/mug,1:30:00/pen,0:45:00/Total,2:15:00"), by="item")


def test_field_that_only_the_last_record_has_counts_for_every_question():
    write("f", '{"item":"a","n":1}\n' * 9000 + '{"item":"Total","n":20000,"day":"2026-01-01"}\n')
    assert sums("f")[0] == {"a": 9000, "Total": 20000}


def test_total_of_a_large_parquet_file():
    rows = [[f"{hash((at, 1))}", "mug", 1] for at in range(150_000)] + [[None, "Total", 150_000]]
    pandas.DataFrame(rows, columns=["id", "item", "n"]).to_parquet("f", row_group_size=40_000)
    assert sums("f")[0] == {"mug": 150_000}


@pytest.mark.parametrize(
    "text",
    [
        "region,item,n\nnorth,mug,10\nnorth,pen,5\nnorth Total,,15\nsouth,cap,4\n",
        "region,item,n\nnorth,mug,10\nnorth,pen,5\nnorth Total,,15\n",
        "item,n\nmug,10\npen,5\nTotal,15\n" + "cap,4\n" * 30,
    ],
)
def test_lone_total_that_adds_up_is_never_counted_silently(text):
    with pytest.raises(InputError, match=r"t\.csv:4: this adds up like a total"):
        sqltopn.top(write("t.csv", text), by="item", sum="n")
