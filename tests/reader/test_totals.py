"""A report's totals are never counted silently, and data that resembles them is never dropped."""

import csv
import io
import json
import re
import resource
from collections import Counter
from decimal import Decimal

import pandas
import pytest
from helpers import cli, ranked, summed, write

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
    """Give its columns, its rows, the true sums, and whether all that is no data adds up."""
    depth, has_rates = chance.randint(1, 2), chance.random() < 0.4
    lowest, on_top = chance.choice([1, 1, -(10**4)]), chance.random() < 0.25
    has_regions = depth > 1 or chance.random() < 0.6
    label = chance.choice(["{} Total", "Total for {}", "Subtotal", "Total {}", "小计", "Total"])
    # The cell beside a subtotal's label may name its group, so that it is filled like any row.
    names_group = chance.random() < 0.5
    truth, flaws = Counter(), []

    def row(region, item, amounts, error=0):
        rate = [round(sum(amounts) / len(amounts) / 1000, 2)] if has_rates else []
        return [*([region] if has_regions else []), item, *rate, sum(amounts) + error]

    def with_total(rows, region, item, amounts, may_be_stale):
        error = 0
        if may_be_stale and chance.random() < 0.15:
            flaws.append(error := abs(sum(amounts)) // 10 + 1000)
        total = row(region, item, amounts, error)
        return [total, *rows] if on_top else [*rows, total]

    def group(region, depth, may_be_stale):
        rows, amounts = [], []
        for at in range(chance.randint(3, 4) if depth else 0):
            name = f"{region} {chance.choice(['north', 'south', 'east'])}".strip()
            own_rows, own = group(name, depth - 1, may_be_stale=at == 1)
            rows, amounts = rows + own_rows, amounts + own
        for _ in range(0 if depth else chance.choice([1, 2, 5, 30])):
            item, amount = chance.choice(["mug", "pen", "cap"]), chance.randint(lowest, 10**5)
            rows.append(row(region, item, [amount]))
            amounts.append(amount)
            truth[item] += amount
        if not region:
            return rows, amounts
        beside = region if names_group else None
        return with_total(rows, beside, label.format(region), amounts, may_be_stale), amounts

    rows, amounts = group("", depth, False)
    if chance.random() < 0.6:
        grand = chance.choice(["Total", "TOTAL", "Grand Total", "合计", "Total, all regions"])
        rows = with_total(rows, None, grand, amounts, may_be_stale=True)
    if not on_top and not flaws and chance.random() < 0.2:
        rows.append(row(None, chance.choice(["Count", "Net profit"]), [17]))
        flaws.append("summary")
    columns = [*(["region"] if has_regions else []), "item", *(["rate"] if has_rates else []), "n"]
    return columns, rows, truth, not flaws


@pytest.mark.seeds(16)
def test_no_total_or_summary_is_counted_silently(chance):
    columns, rows, truth, adds_up = random_report(chance)
    path, is_job = saved(chance.choice(FORMATS), columns, rows), chance.random() < 0.3
    try:
        found, notices = sums(path, is_job)
    except InputError as stop:
        assert not adds_up
        assert re.search(r"(?s)--skip-bad.*--keep-totals", str(stop))
        found, notices = sums(path, is_job, skip_bad=True)
    assert found == truth
    assert "of totals" in " ".join(notices)


@pytest.mark.parametrize(
    ("form", "label"),
    [
        *((form, "Total") for form in FORMATS),
        *(("csv", label) for label in ("ALL TOTAL", "All", "Summe", "合计")),
        ("jsonl", "合计"),
    ],
)
def test_total_is_found_far_from_both_ends(form, label):
    rows = [["mug", 7]] * 300 + [[label, 3000]] + [["pen", 3]] * 300
    is_job = label == "Total"
    assert sums(saved(form, ["item", "n"], rows), is_job)[0] == {"mug": 2100, "pen": 900}


@pytest.mark.parametrize("half", [30, 40, 41, 300])
def test_total_is_found_among_words_that_resemble_its_label(half):
    rows = "potato,1\n" * half
    assert sums(write("in.csv", f"item,n\n{rows}total,{2 * half}\n{rows}"))[0].keys() == {"potato"}


def test_only_the_ends_of_a_large_file_are_searched():
    half = f"{'m' * 1000},1\n" * 8400
    assert "Total" in sums(write("in.csv", f"item,n\n{half}Total,16800\n{half}"))[0]
    assert "Total" not in sums(write("in.csv", f"item,n\n{half}{half}Total,16800\n"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "item,n,total\n" + "Consumer potato,1,2\nAllen,2,3\nthe sum of all,3,4\n" * 20,
        '{"item": "mug", "n": 1, "total": 2, "Total due" : 3}\n' * 50,
    ],
)
def test_file_without_labels_is_not_judged(text, steps):
    sums(write("in", text))
    assert "judge totals" not in steps()


def test_each_of_several_reports_has_its_own_rows_and_decimal_mark():
    write("in/a", "item\tn\nmug\t1.200\n\t\npen\t0,5\nTotal\t1.200,5\n")
    write("in/b", "item\tn\nTotal\t3.125\nmug\t1.125\npen\t2.0\n")
    write("in/c", "item\tn\nmug\t1\nPaste Total\t9\npen\t2\n")
    assert sums("in")[0] == {"mug": 1202.125, "pen": 4.5, "Paste Total": 9}


@pytest.mark.seeds(10)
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
        assert len(rows) < 400 or not has_days
        assert "--keep-totals" in str(stop)
        assert sums(path, keep_totals=True)[0] == truth


@pytest.mark.parametrize(
    "text",
    [
        "item,qty,n\nmug,1,10\npen,4,20\nTotal,30\n",
        "item,note,n\nmug,x,10\npen,y,20\nTotal,30\n",
        "item,n\nmug,10\nTotal,30\npen,20\n",
        "item,n\nmug,4\nShop,\nmug,6\npen,20\nTotal for Shop,26\nTOTAL,30\n",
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
        ("item,cur,n/mug,USD,10/pen,USD,20/Grand Total,USD,25", 4),
        ("item,cur,n/mug,USD,10/pen,USD,20/Total,USD,31", 4),
        ("in,item,n/N,mug,4/N,pen,8/N,Total,13/S,mug,6/S,pen,12/S,Total,18", 4),
        ("in,item,n/N,mug,10/N,Total,10/S,pen,9/S,pen,11/S,Total,16/,Total,30", 6),
        ("item,n/mug,4/pen,8/Total Income,12/mug,6/pen,12/Total Expenses,19", 7),
        ("item,n/mug,10/Total,33/pen,20", 3),
        ("item,n/mug,10/pen,20/Total sales,31", 4),
        ("in,item,n/N,mug,10/S,pen,20/Total,Total,25", 4),
    ],
)
def test_what_may_be_no_data_stops_the_run_at_its_line(text, line):
    with pytest.raises(InputError, match=rf"(?s)in\.csv:{line}: .*--skip-bad"):
        sums(lines(text))
    assert sums("in.csv", skip_bad=True)[0] == {"mug": 10, "pen": 20}


@pytest.mark.parametrize(
    "text",
    [
        "item,cur,n/mug,USD,10/pen,USD,20/Total,USD,30.01",
        "item,cur,n/mug,USD,10/pen,USD,20/Grand Total,USD,50",
        "item,n/mug,10/pen,20/Total: Campaigns,30/Total: Account,60/Total: Search,50",
        "in,item,n/N,mug,10/N,pen,5/N Total,,15/S,pen,15",
        "in,item,rate,n/N,mug,0.5,4/N,pen,0.1,2/N,All,0.3,6/S,mug,0.2,6/S,pen,0.4,18/S,All,0.3,24",
        "item,n/mug,10/pen,20/Total,30/Monday 5 January 2026,",
    ],
)
def test_total_that_is_rounded_or_of_more_rows_or_beside_a_rate_is_left_out(text):
    found = sqltopn.top(lines(text), by="item", sum="n")
    assert found.rows == [(1, "pen", 20), (2, "mug", 10)]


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
    write("f", '{"item":"a","n":1}\n' * 9000 + '{"item":"Total","n":20,"day":"2026-01-01"}\n')
    assert sums("f")[0] == {"a": 9000, "Total": 20}


def test_total_of_a_large_parquet_file():
    rows = [[f"{hash((at, 1))}", "mug", 1] for at in range(150_000)] + [[None, "Total", 150_000]]
    pandas.DataFrame(rows, columns=["id", "item", "n"]).to_parquet("f", row_group_size=40_000)
    assert sums("f")[0] == {"mug": 150_000}
    rows.insert(75_000, rows.pop())
    pandas.DataFrame(rows, columns=["id", "item", "n"]).to_parquet("f")
    assert sums("f")[0] == {"mug": 150_000}
    rows = [[f"{hash((at, 1))}", "mug", 1] for at in range(300_000)] + [[None, "Total", 300_000]]
    pandas.DataFrame(rows, columns=["id", "item", "n"]).to_parquet("f", row_group_size=40_000)
    assert sums("f")[0] == {"mug": 300_000}


def test_film_whose_year_is_that_of_its_neighbour_is_data():
    films = "item,year,n/Heat,1990,4/Total Recall,1990,7/Up,1990,5/Total Eclipse,1990,2"
    assert len(sums(lines(films))[0]) == 4


@pytest.mark.parametrize(
    "text",
    [
        "day,item,n/2026-01-01,soap,1/2026-01-01,milk,1/2026-01-02,Paste Total,2/2026-01-03,egg,5",
        "day,item,n/2026-01-01,soap,10/2026-01-02,Total (Paris),50/2026-01-03,egg,20",
    ],
)
def test_row_that_may_well_be_data_is_not_dropped_unasked(text):
    with pytest.raises(InputError, match="Total"):
        sums(lines(text))


@pytest.mark.parametrize(
    "text",
    [
        "item,n/North,30/mug,10/pen,20/Grand Total,30",
        "item,size,n/mug,S,1/mug,L,4/mug,,5/pen,S,2/pen,,2/,,7",
        "item,size,n/mug,S,1/mug,L,4/pen,S,2/mug,,5/pen,,2/,S,3/,L,4/,,7",
    ],
    ids=["compact pivot table", "rollup", "cube"],
)
def test_total_below_unmarked_subtotals_stops_and_is_not_to_be_skipped(text):
    with pytest.raises(InputError, match="multiple of this total") as stop:
        sums(lines(text))
    assert "--skip-bad" not in str(stop.value)


def test_a_stale_total_beside_one_that_adds_up_stops_the_run():
    rows = "N,mug,14.38\nN,pen,35.75\nN,ink,23.10\nN,All,58.00\nS,mug,13.39\nS,All,13.39\n"
    write("report.csv", f"area,item,amount\n{rows}")
    question = summed("amount", by="area")
    with pytest.raises(InputError, match="N,All,58"):
        ranked("table", "report.csv", question)
    sums = ranked("table", "report.csv", question, skip_bad=True)
    assert sums == [("N", Decimal("73.23")), ("S", Decimal("13.39"))]
