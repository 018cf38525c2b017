"""--lookup adds columns to rows, never adds or drops one, and does so alike in every mode."""

import csv
import datetime
import gzip
import io
import json
from collections import defaultdict
from contextlib import nullcontext
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pytest
import xlsxwriter
from helpers import ORDERS, WORDS, cli, write

import sqltopn
from sqltopn import InputError, JobOptions, Lookup, OutputError, ReadOptions, UsageError
from sqltopn.ranking.shortcuts import Shortcuts

SALES = "order,product,qty\n1,007,2\n1,12,1\n2,007,3\n3,99,4\n"
PRODUCTS = "product,name,kind,price\n007,Mug,home,$2.50\n12,Pen,desk,$1.00\n13,Cap,wear,$9.00\n"
BY_NAME = [("Mug", 2), ("Pen", 1), (None, 1)]


@pytest.fixture(autouse=True)
def files():
    write("sales.csv", SALES)
    write("products.csv", PRODUCTS)


def top(lookup="products.csv", paths="sales.csv", by="name", reading=None, **question):
    return sqltopn.top(
        paths, lookup=lookup, by=by, reading=ReadOptions(**reading or {}), **question
    )


def rows(result):
    return [row[1:] for row in result.rows]


def write_table(name, header, table):
    """In the format of the name's suffix."""
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    records = [dict(zip(header, row, strict=True)) for row in table]
    if path.suffix == ".jsonl":
        write(name, "".join(json.dumps(record, default=str) + "\n" for record in records))
    elif path.suffix == ".parquet":
        polars.DataFrame(records, infer_schema_length=None).write_parquet(path)
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            book.add_worksheet("Notes").write_column(0, 0, ["note", "none"])
            sheet = book.add_worksheet("Stock on hand")
            for number, row in enumerate([header, *table]):
                sheet.write_row(number, 0, row)
        return f"{name}[Stock on hand]"
    else:
        text = io.StringIO()
        csv.writer(text).writerows([header, *table])
        write(name, text.getvalue())
    return name


# Answers

QUESTIONS = [
    ({"by": "kind"}, lambda r: (r["kind"],), lambda r: 1),
    ({"by": "floor", "sum": "qty"}, lambda r: (r["floor"],), lambda r: r["qty"]),
    ({"by": "shop", "sum": "cost"}, lambda r: (r["shop"],), lambda r: r["cost"]),
    (
        {"by": "products.shop", "per": "shop", "sum": "qty * cost"},
        lambda r: (r["shop"], r["products.shop"]),
        lambda r: r["cost"] and r["qty"] * r["cost"],
    ),
    (
        {"by": "products.shop", "sum": "qty", "where": "cost > 3 and floor <> 'top'"},
        lambda r: (r["products.shop"],) if (r["cost"] or 0) > 3 and r["floor"] == "low" else None,
        lambda r: r["qty"],
    ),
    ({"by": "item", "sum": "qty"}, lambda r: (r["item"],), lambda r: r["qty"]),
]


def random_tables(chance):
    """Writes them, and gives each sale with what it looks up, and the path of the products."""
    products = {
        key: (chance.choice(["home", "desk", "wear", None]), f"s{key % 7}", chance.randint(1, 6))
        for key in chance.sample(range(1, 30), 24)
    }
    listed = [(key, *row) for key, row in products.items()] + [(None, "home", "s1", 2)]
    listed += chance.sample(listed, chance.choice([0, 3]))
    suffix = chance.choice(["csv", "jsonl", "parquet"])
    path = write_table(f"products.{suffix}", ["id", "kind", "shop", "cost"], listed)
    floors = {"home": "top", "desk": "low"}
    write_table("kinds.csv", ["kind", "floor"], floors.items())
    sales = []
    for number in range(3):
        table = [
            (chance.choice([*range(1, 30), None]), f"s{chance.randrange(4)}", chance.randint(1, 9))
            for _ in range(chance.randint(30, 90))
        ]
        write_table(f"sales/{number}.csv", ["item", "shop", "qty"], table)
        for item, shop, qty in table:
            kind, their_shop, cost = products.get(item, (None,) * 3)
            looked_up = {"kind": kind, "products.shop": their_shop, "cost": cost}
            own = {"item": item and str(item), "shop": shop, "qty": qty}
            sales.append(own | looked_up | {"floor": floors.get(kind)})
    return sales, path


def expected(sales, key_of, value_of, n):
    values = defaultdict(list)
    for sale in sales:
        if key := key_of(sale):
            values[key] += filter(None, [value_of(sale)])
    totals = [(*key, sum(own) if own else None) for key, own in values.items()]
    totals.sort(key=lambda row: (row[:-2], -(row[-1] or 0), row[-2] is None, row[-2]))
    by_group = defaultdict(list)
    for row in totals:
        by_group[row[:-2]].append(row)
    return [row for own in by_group.values() for row in own[:n]]


def notice_on(title, column, keys):
    shown = [key or "missing" for key in sorted({key or "" for key in keys})]
    examples = ", ".join(shown[:3]) + " and others" * (len(shown) > 3)
    return f"{title} has no match for {len(keys)} rows ({column} {examples})"


@pytest.mark.seeds(6)
def test_every_mode_agrees_with_plain_python(chance, request, fast_paths, any_shortcuts):
    sales, path = random_tables(chance)
    asked, key_of, value_of = QUESTIONS[request.node.callspec.params["chance"] % len(QUESTIONS)]
    asked = asked | {"lookup": [f"{path} on item=id", "kinds.csv"], "n": 3}
    answer = expected(sales, key_of, value_of, 3)
    notices = [
        notice_on(path, "item", [sale["item"] for sale in sales if not sale["cost"]]),
        notice_on("kinds.csv", "kind", [sale["kind"] for sale in sales if not sale["floor"]]),
    ]
    job = JobOptions(split_size=chance.choice([300, 10_000]))
    strategy = chance.choice(["plain", "combine", None])
    results = [sqltopn.top("sales", **asked) for _ in range(3)]
    results.append(sqltopn.map_reduce("sales", job=job, strategy=strategy, **asked))
    for result in results:
        assert rows(result) == answer
        assert [notice for notice in result.notices if "no match" in notice] == notices
    assert "count unmatched rows" in fast_paths.ran or "group first" in fast_paths.ran
    assert [row[1:] for row in duckdb.sql(sqltopn.top_sql("sales", **asked)).fetchall()] == answer


def test_pruning_counts_unmatched_rows_once(fast_paths, force_shortcuts):
    force_shortcuts(lambda sample, plan: Shortcuts(hot={0}))
    keys = [1] * 90 + [2] * 40 + list(range(3, 200))
    write_table("many.csv", ["id", "qty"], [(key, 1) for key in sorted(keys, key=str)[::-1]])
    write_table("names.csv", ["id", "name"], [(key, f"n{key}") for key in range(198)])
    result = top("names.csv", "many.csv", n=2)
    assert rows(result) == [("n1", 90), ("n2", 40)]
    assert result.notices == ("names.csv has no match for 2 rows (id 198, 199)",)
    assert {"prune", "count unmatched rows"} <= fast_paths.ran


def test_jobs_get_the_lookup(runner):
    write("more.csv", "order,product,qty\n4,12,NA\n5,98,1\n")
    write("products.csv", PRODUCTS + "14,Hat,wear,cheap\n")
    paths, reading = ["sales.csv", "more.csv"], ReadOptions(skip_bad=True)
    asked = {"lookup": "products.csv", "by": "name", "sum": "qty*price", "reading": reading}
    result = sqltopn.map_reduce(paths, job=runner, **asked)
    assert rows(result) == [("Mug", Decimal("12.5")), ("Pen", 1), (None, None)]
    assert result.notices == sqltopn.top(paths, **asked).notices
    assert result.notices == (
        "read 1 cell such as NA or - as missing",
        "treated 1 bad value as missing: 1 in 4 rows of products.csv (25.0%)",
        "products.csv has no match for 2 rows (product 98, 99)",
    )
    comparison = sqltopn.compare(paths, job=runner, strategies="combine", **asked)
    assert [row[1:] for row in comparison.exact] == rows(result)


def test_earlier_files_are_looked_up_too():
    write("before.csv", "order,product,qty\n1,12,5\n")
    assert rows(top(sum="qty", against="before.csv", n=3)) == [
        ("Mug", 5, 0, 5, None),
        (None, 4, 0, 4, None),
        ("Pen", 1, 5, -4, 1),
    ]


def test_cached_rows_meet_the_lookup_as_it_is_now(monkeypatch):
    monkeypatch.setattr("sqltopn.cache.folder.SECONDS_TO_SETTLE", 0)
    assert rows(top(cache="cache")) == BY_NAME
    write("products.csv", "product,name\n99,Hat\n")
    result = top(cache="cache")
    assert (rows(result), result.files_reused) == ([(None, 3), ("Hat", 1)], 1)


@pytest.mark.parametrize(
    ("kind", "content", "on", "answer"),
    [
        ("orders", ORDERS, "productid=key", [("x", 3), (None, 3)]),
        ("words", WORDS, "word=key", [(None, 27), ("y", 4)]),
        ("text", "A cat, a dog.\n", "word=key", [("y", 2), (None, 2)]),
        ("lines", "a\nA\nA\n", "line=key", [("x", 2), ("y", 1)]),
    ],
)
def test_every_kind_takes_lookups(kind, content, on, answer):
    lookup = write("groups.csv", "key,group\nA,x\na,y\n") + f" on {on}"
    assert rows(sqltopn.top(kind, write("input", content), lookup=lookup, by="group")) == answer


# Keys

DAY = datetime.date(2026, 1, 31)


@pytest.mark.parametrize(
    ("ours", "suffix", "theirs", "matches"),
    [
        (" caf\u00e9\u00a0", "csv", "cafe\u0301", True),
        ("007", "csv", "7", False),
        ("1.10", "csv", "1.1", False),
        ("7.0", "csv", "7", True),
        ("7", "csv", "7.0", True),
        ("7", "parquet", 7.0, True),
        ("7.50", "jsonl", 7.5, True),
        ("7.0", "xlsx", 7, True),
        ("1/31/2026", "xlsx", DAY, True),
        ("2026-01-31 00:00:00", "parquet", DAY, True),
        ("TRUE", "parquet", True, True),
        ("nan", "parquet", float("nan"), False),
        ("", "csv", "", False),
        ("a", "csv", "A", False),
    ],
)
def test_keys_match_as_they_do_in_by(ours, suffix, theirs, matches):
    path = write_table(f"names.{suffix}", ["key", "name"], [(theirs, "found")])
    sales = write_table("one.csv", ["key", "qty"], [(ours, 1)])
    with nullcontext() if matches else pytest.raises(InputError, match="matches no row's key"):
        assert rows(top(path, sales, reading={"header": True})) == [("found", 1)]


def test_options_decide_which_keys_match():
    write("a.csv", "key,day,qty\nΟΔΟΣ,31.01.2026,1\n")
    write("b.csv", "key,day,name\nοδος,2026-01-31,found\n")
    assert rows(top("b.csv on key", "a.csv", ignore_case=True)) == [("found", 1)]
    assert rows(top("b.csv on day", "a.csv", reading={"types": {"day": "date"}})) == [("found", 1)]


def test_different_rows_of_one_key_stop_the_run():
    write("list/a.csv", "product,name,note\n12,Pen,blue\n13,Cap,\n12, Pen ,blue\n")
    assert rows(top("list")) == [(None, 3), ("Pen", 1)]
    write("list/b.csv", "product,name,note\n\n13,Cap,new\n12,Pen,red\n")
    with pytest.raises(InputError) as error:
        top("list")
    assert str(error.value).splitlines()[:3] == [
        "list: product 12 has two different rows, and a lookup needs one. "
        "The same goes for 1 other key.",
        "  list/a.csv:2: 12,Pen,blue",
        "  list/b.csv:4: 12,Pen,red",
    ]


# Names and spellings


def test_one_file_can_be_looked_up_twice_and_by_itself():
    write("staff.csv", "id,name,boss\n1,Head,\n2,Lead,1\n3,Clerk,2\n4,Temp,2\n")
    lookups = ["staff.csv on boss=id", "staff.csv on staff.boss=id"]
    result = top(lookups, "staff.csv", ["staff.name", "lower(staff_2.name)"], n=1)
    assert rows(result) == [("Lead", "head", 2)]
    assert rows(top(by="products.kind", n=1)) == [("home", 2)]


def test_paths_and_columns_may_hold_the_word_on():
    write("on hand on site.csv", "Ships on day,name\n12,Pen\n")
    assert rows(top('on hand on site.csv ON Product = "ships on day"'))[1] == ("Pen", 1)


@pytest.mark.parametrize(
    ("lookup", "advice"),
    [
        ("products.csv on", "--lookup takes 'PATH on COL'"),
        ("products.csv on prodct", "the rows have no column prodct"),
        ("products.csv on order,product", "Name one column of each"),
        ("ids.csv on product", "ids.csv has no column product"),
        ("ids.csv on id=product", "For COL, the rows have order, product, qty"),
        ("ids.csv", "--lookup 'ids.csv on COL=THEIRS'"),
        ("sales.csv", "share several columns"),
        (["products.csv", "on", "product"], "put it in quotes"),
        (["-", "- on id"], "standard input can be read only once"),
    ],
)
def test_mistakes_show_the_right_spelling(lookup, advice):
    write("ids.csv", "id,name\n12,Pen\n")
    with pytest.raises(UsageError, match=advice):
        top(lookup)


def test_tables_with_different_columns_suggest_a_lookup():
    write("sales.csv", SALES + "4,12,1\n" * 9)
    with pytest.raises(InputError, match="give it to --lookup"):
        top((), ["sales.csv", "products.csv"])
    with pytest.raises(InputError, match="is the lookup, and also among the files to rank"):
        top("products.csv on product", ".")


# Reading


def test_data_frames_and_compressed_files_are_lookups():
    frame = polars.DataFrame({"id": ["007", "12"], "name": ["Mug", "Pen"]})
    assert rows(top(Lookup(frame, on="product=id"))) == BY_NAME
    assert rows(top(frame.rename({"id": "Product"}))) == BY_NAME
    assert rows(top(Path(write("list.gz", gzip.compress(PRODUCTS.encode()))))) == BY_NAME


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_options_for_the_layout_of_the_rows_leave_the_lookup_alone(encoding):
    write("raw.txt", "Käufe\n1|007\n2|12\n".encode("cp1252"))
    write("names.csv", "product,name,size\n007,Tüte,10\n12,,9\n".encode(encoding))
    layout = {"delimiter": "|", "header": False, "columns": "order,product", "skip_lines": 1}
    by_column = {"types": {"size": "text"}, "fill_down": "name", "encoding": "cp1252"}
    result = top("names.csv", "raw.txt", reading=layout | by_column, where="size > '5'")
    assert rows(result) == [("Tüte", 1)]


def test_faults_name_the_lookups_own_lines():
    write("products.csv", PRODUCTS + "14,Hat,wear,cheap\n")
    assert rows(top()) == BY_NAME
    with pytest.raises(InputError, match=r"products\.csv:5: price is not a number: cheap"):
        top(sum="price")
    write("products.csv", PRODUCTS + "14,Hat\n")
    with pytest.raises(InputError, match=r"products\.csv:5: "):
        top()
    assert rows(top(reading={"rejects": "bad.csv"})) == BY_NAME
    assert "products.csv,5," in Path("bad.csv").read_text()


def test_a_failing_expression_names_the_row_that_looked_it_up():
    with pytest.raises(sqltopn.QueryError, match=r"sales\.csv:2: --by"):
        top(by="cast(name as date)")


def test_no_output_replaces_or_joins_a_lookup():
    write("list/a.csv", PRODUCTS)
    with pytest.raises(OutputError, match="is one of the inputs"):
        top().write("products.csv", force=True)
    with pytest.raises(OutputError, match="would be read as input"):
        top("list", reading={"rejects": "list/bad.csv"})


def test_command_line_takes_a_lookup_from_standard_input():
    done = cli("top", "sales.csv", "--lookup", "- on product", "--by", "name", stdin=PRODUCTS)
    assert "Mug" in done.stdout
    assert "stdin has no match for 1 row (product 99)" in done.stderr


def test_shell_looks_up_files_and_tables():
    script = """create table kinds as select 'home' as kind, 'upstairs' as floor;
        .top sales --lookup products.csv --lookup kinds --by floor -n 1 -f csv
        .export products.csv --force"""
    done = cli("shell", "--table", "sales=sales.csv", stdin=script, status=1)
    assert "1,upstairs,2" in done.stdout
    assert "kinds has no match for 2 rows (kind missing, desk)" in done.stderr
    assert Path("products.csv").read_text() == PRODUCTS
