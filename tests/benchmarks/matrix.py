"""Every command, interface, kind, format and option of a question, beside its baseline."""

import os
import shutil
import time

from cells import PEERS, Cell, asked, beside, ours, peer, python, top_ten, without_ranks, written
from measuring import Run

ORDERS, WORDS = top_ten("productid", "count(*)"), top_ten("word", 'sum("count")')
QUANTITY = top_ten("StockCode", "sum(Quantity)")
REVENUE = top_ten("StockCode", "sum(Quantity * UnitPrice)")
SHOP, BY_QUANTITY = "top DATA --by StockCode", "top DATA --by StockCode --sum Quantity"
_WORD = r"[\pL\pN][\pL\pM\pN]*(?:''[\pL\pM\pN]+)*"
_PHRASE = rf"{_WORD}(?:[ \n]{_WORD})+"
_MATCHES = "unnest(regexp_extract_all(lower(replace({}, '’', '''')), '{}'))"
_BIGRAMS = f"""
    WITH paragraphs AS (
        SELECT unnest(string_split(content, repeat(chr(10), 2))) AS p FROM read_text('DATA/*')
    ), phrases AS (
        SELECT string_split(replace({_MATCHES.format("p", _PHRASE)}, chr(10), ' '), ' ') AS w
        FROM paragraphs
    )
    SELECT k, count(*) AS v FROM (SELECT unnest(w[:-2]) || ' ' || unnest(w[2:]) AS k FROM phrases)
    GROUP BY k ORDER BY v DESC, k LIMIT 10"""
_MONTHS = """
    SELECT strftime(InvoiceDate, '%Y-%m') AS m, StockCode AS k, sum(Quantity) AS v
    FROM t GROUP BY m, k QUALIFY row_number() OVER (PARTITION BY m ORDER BY v DESC, k) <= 10
    ORDER BY m, v DESC, k"""
_SORT = "sort '{}'/* | uniq -c | sort -rn | head | awk '{{print $2, $3 \",\" $1}}'"

WORKLOADS = [
    asked("orders", "orders", "top orders DATA", ORDERS, 1.1),
    asked(
        "orders --sum",
        "orders",
        "top orders DATA --sum payment",
        top_ten("productid", "sum(payment)"),
        1.15,
    ),
    asked("one-file", "one-file", "top orders DATA", ORDERS, 1.2),
    asked("wide", "wide", "top orders DATA", ORDERS, 0.85),
    asked("words", "words", "top words DATA", WORDS, 0.65),
    asked("words-spaced", "words-spaced", "top words DATA", WORDS, 1.3, peers=["polars"]),
    asked("words-chinese", "words-chinese", "top words DATA", WORDS, 1.3),
    asked("negative", "negative", "top words DATA", WORDS),
    *(
        asked(name, name, "top orders DATA", ORDERS)
        for name in ("flat", "sorted", "long-keys", "small-files")
    ),
    asked("50-columns", "50-columns", "top DATA --by c1 --sum c48", top_ten("c1", "sum(c48)")),
    asked(
        "store",
        "store",
        "top DATA --by 'Order Date:month' --sum Amount",
        top_ten(
            """strftime(strptime("Order Date", '%m/%d/%Y'), '%Y-%m')""",
            "sum(CAST(replace(Amount[2:], ',', '') AS DECIMAL(18, 2)))",
        ),
        1.5,
        peers=(),
    ),
    *(
        beside(
            name,
            lambda data: ours(f"{BY_QUANTITY} -f csv", data, "shop"),
            lambda data, name=name: ours(f"{BY_QUANTITY} --skip-bad -f csv", data, name),
        )
        for name in ("bare-commas", "mixed-ends", "junk-lines")
    ),
]

KINDS = [
    asked(
        "prose",
        "prose",
        "top text DATA",
        top_ten("w", "count(*)").replace(
            "FROM t", f"FROM (SELECT {_MATCHES.format('line', _WORD)} AS w FROM t)"
        ),
        0.6,
        peers=["chdb"],
        chdb=top_ten("arrayJoin(splitByNonAlpha(lower(replace(line, '’', 'q'))))", "count(*)"),
    ),
    asked(
        "prose --ngram 2",
        "prose",
        "top text DATA --ngram 2",
        _BIGRAMS,
        peers=(),
    ),
    asked("lines", "log", "top lines DATA", top_ten("line", "count(*)")),
    beside(
        "lines, against sort",
        lambda data: Run(["sh", "-c", _SORT.format(data["log"])]),
        lambda data: ours("top lines DATA -f csv", data, "log"),
        0.4,
    ),
]


def _frame(library, work):
    """Loading the frame is timed on both sides."""
    load = f"import {library}; t = {library}.read_parquet({{!r}})"
    return lambda data: python(
        f"{load.format(str(data['orders-parquet']))}\nfor k, v in {work}: print(k, v, sep=',')"
    )


_CALAMINE = """
import collections, python_calamine
totals = collections.Counter()
for row in python_calamine.load_workbook({!r}).get_sheet_by_index(0).to_python()[1:]:
    totals[row[1]] += row[3]
for k, v in sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))[:10]: print(k, v, sep=',')
"""

FORMATS = [
    asked("gzip", "gzip", "top orders DATA", ORDERS, 1.15),
    asked("zstd", "zstd", "top orders DATA", ORDERS),
    beside(
        "zip",
        lambda data: peer("duckdb", ORDERS, data, "gzip"),
        lambda data: ours("top orders DATA -f csv", data, "zip"),
    ),
    asked("parquet", "orders-parquet", "top orders DATA", ORDERS),
    asked("words-parquet", "words-parquet", "top words DATA", WORDS),
    asked(
        "partitions",
        "shop-hive",
        "top DATA --by Country --sum Quantity",
        top_ten("Country", "sum(Quantity)"),
        peers=(),
    ),
    asked("jsonl", "shop-jsonl", BY_QUANTITY, QUANTITY, 1.5),
    asked("json", "shop-json", BY_QUANTITY, QUANTITY, peers=()),
    beside(
        "xlsx",
        lambda data: python(_CALAMINE.format(str(data["workbook"] / "shop.xlsx"))),
        lambda data: ours(f"{BY_QUANTITY} -f csv", data, "workbook"),
    ),
    *(
        beside(
            library,
            _frame(library, f"__import__('duckdb').sql({ORDERS!r}).fetchall()"),
            _frame(library, "(row[1:] for row in __import__('sqltopn').top('orders', t).rows)"),
        )
        for library in ("pandas", "polars")
    ),
]


def question(options, sql, target=2.5, peers=("polars", "chdb")):
    arguments = f"top DATA {options}" if "--by" in options else f"{SHOP} {options}"
    return asked(f"shop {options}", "shop", arguments, sql, target, peers)


def _more(columns):
    return QUANTITY.replace(" FROM t", f", {columns} FROM t")


_AGAINST = """
    WITH now AS (SELECT StockCode AS k, sum(Quantity) AS v FROM t GROUP BY k),
    before AS (
        SELECT StockCode AS k, sum(Quantity) AS p, rank() OVER (ORDER BY p DESC) AS r
        FROM t GROUP BY k
    )
    SELECT k, v, p, v - p AS c, r FROM now JOIN before USING (k) ORDER BY {} DESC, k LIMIT 10"""
_SINCE = "InvoiceDate >= '2010-12-02'"

QUESTIONS = [
    question("--sum Quantity", QUANTITY, 1.3),
    question("--sum 'Quantity*UnitPrice'", REVENUE, 1.3),
    question(
        f'--sum Quantity --where "{_SINCE}"',
        top_ten("StockCode", "sum(Quantity)", f"WHERE {_SINCE}"),
        1.3,
        ["chdb"],
    ),
    question("--sum Quantity --with Description", _more("mode(Description)"), 1.3, ()),
    question(
        "--sum Quantity --with 'max(UnitPrice)' --with count",
        _more("max(UnitPrice), count(*)"),
        1.3,
    ),
    question(
        "--avg Quantity --round 2",
        top_ten("StockCode", "avg(Quantity)")
        .replace("avg(Quantity) AS v", "round(avg(Quantity), 2)")
        .replace("BY v", "BY avg(Quantity)"),
        peers=(),
    ),
    question("--max InvoiceDate", top_ten("StockCode", "max(InvoiceDate)")),
    question("--min UnitPrice --bottom", top_ten("StockCode", "min(UnitPrice)", order="ASC")),
    question("--distinct InvoiceNo", top_ten("StockCode", "count(DISTINCT InvoiceNo)")),
    question("--sum Quantity --per InvoiceDate:month", _MONTHS, peers=()),
    question(
        "--by Description --split ' '",
        top_ten("k", "count(*)", "WHERE k <> ''").replace(
            "FROM t", "FROM (SELECT unnest(string_split(Description, ' ')) AS k FROM t)"
        ),
        peers=(),
    ),
    question("--by Country --ignore-case", top_ten("lower(Country)", "count(*)")),
    question(
        "--sum Quantity --min-rows 20", QUANTITY.replace("BY k ", "BY k HAVING count(*) >= 20 ", 1)
    ),
    question(
        "--sum Quantity --ties",
        QUANTITY.replace(
            "ORDER BY", "QUALIFY rank() OVER (ORDER BY v DESC) <= 10 ORDER BY"
        ).removesuffix("LIMIT 10"),
        peers=(),
    ),
    question(
        "--sum Quantity --share",
        _more("v / sum(v) OVER (), sum(v) OVER (ORDER BY v DESC, k) / sum(v) OVER ()"),
        peers=(),
    ),
    question("--sum Quantity --against DATA", _AGAINST.format("v"), peers=()),
    question("--sum Quantity --against DATA --movers", _AGAINST.format("c"), peers=()),
    question("--by file", top_ten("filename", "count(*)"), peers=()),
]

_API = """
import sqltopn
for _, k, v in sqltopn.top({!r}, by='StockCode', sum='Quantity').rows: print(k, v, sep=',')
"""


def _shop_baseline(data):
    return peer("duckdb", QUANTITY, data, "shop")


def _exact_side(printed):
    return [row[2:4] for row in without_ranks(printed) if row[0] == "exact"]


def _in_shell(script):
    return lambda data: ours("shell --table t=DATA -f csv", data, "shop", stdin=script)


COMMANDS = [
    asked("sql", "shop", f'sql "{QUANTITY}" --table t=DATA', QUANTITY, 1.6),
    beside("shell, SQL", _shop_baseline, _in_shell(QUANTITY + ";"), 1.6),
    beside("shell, .top", _shop_baseline, _in_shell(".top t --by StockCode --sum Quantity"), 1.6),
    beside("Python", _shop_baseline, lambda data: python(_API.format(str(data["shop"])))),
    asked("mapreduce, shop", "shop", BY_QUANTITY.replace("top", "mapreduce"), QUANTITY, peers=()),
    asked("mapreduce, wide", "wide", "mapreduce orders DATA", ORDERS, peers=()),
    asked("mapreduce, words", "words", "mapreduce words DATA", WORDS, peers=()),
    beside(
        "compare, against two queries",
        lambda data: peer("duckdb", f"{ORDERS}; {ORDERS}", data, "orders"),
        lambda data: ours(
            "compare orders DATA --strategy local-top -f csv", data, "orders", answer=_exact_side
        ),
    ),
]

_MILLION = "SELECT rank() OVER (ORDER BY v DESC), * FROM ({})".format(
    top_ten("word", 'sum("count")', limit=10**6)
)

_BY_HAND = {
    "xlsx": """
import xlsxwriter
with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
    sheet = book.add_worksheet()
    for number, row in enumerate(rows): sheet.write_row(number, 0, row)""",
    "picture": """
from matplotlib.figure import Figure
figure = Figure()
figure.subplots().barh(*zip(*rows))
figure.savefig(path)""",
}


def by_hand(name, arguments, sql, suffix):
    """Against DuckDB's rows, given straight to the library that writes the format."""

    def runs(data):
        path = data.root / f"by-hand.{suffix}"
        tables = {"t": data.for_peers("shop")}
        script = (
            f"import sys; sys.path.append({str(PEERS.parent)!r}); import peers\n"
            f"path, rows = {str(path)!r}, peers.duckdb({sql!r}, {tables!r})"
        )
        run = {"before": lambda: path.unlink(missing_ok=True), "answer": lambda _: [path.exists()]}
        return {
            "baseline": python(script + _BY_HAND.get(suffix, _BY_HAND["picture"]), **run),
            "sqltopn": ours(f"{arguments} -o {path}", data, "shop", **run),
        }

    return Cell(name, runs)


_SOME_ROWS = "SELECT * FROM t LIMIT 50000"

OUTPUTS = [
    by_hand("50,000 rows xlsx", f"sql '{_SOME_ROWS}' --table t=DATA", _SOME_ROWS, "xlsx"),
    *(by_hand(f"top ten {s}", BY_QUANTITY, QUANTITY, s) for s in ("svg", "png", "pdf")),
    written("export csv", "shop", "export DATA", "csv", "FROM t", 1.5),
    written("export parquet", "shop", "export DATA", "parquet", "FROM t", 1.5),
    written("export jsonl", "shop", "export DATA", "jsonl", "FROM t"),
    written("export orders", "orders", "export orders DATA", "parquet", "FROM t"),
    *(
        written(f"million {suffix}", "words", "top words DATA -n 1000000", suffix, _MILLION, 2)
        for suffix in ("csv", "tsv", "json", "jsonl", "md", "hadoop", "txt", "html")
    ),
    written("million parquet", "words", "top words DATA -n 1000000", "parquet", _MILLION),
    *(written(f"top ten {s}", "shop", BY_QUANTITY, s, QUANTITY) for s in ("xlsx", "html")),
]


def daily(name, workload, arguments, sql):
    """One of 30 files is new since the last run. The target is against the fastest peer."""

    def runs(data):
        cache, newest = data.root / "cache", max(data[workload].iterdir())
        command = f"{arguments} --cache {cache} -f csv"

        def add_a_day():
            os.utime(newest)
            time.sleep(2.1)  # A file that has just changed is not kept.

        first = ours(
            command, data, workload, before=lambda: shutil.rmtree(cache, ignore_errors=True)
        )
        found = asked(name, workload, arguments, sql).runs(data)
        uncached = found.pop("sqltopn")
        return found | {
            "uncached": uncached,
            "first run": first,
            "sqltopn": ours(command, data, workload, before=add_a_day),
        }

    return Cell(name, runs, 0.5, against_fastest=True)


CACHE = [
    daily("daily orders", "daily", "top orders DATA", ORDERS),
    daily("daily shop", "daily-shop", f"{SHOP} --sum 'Quantity*UnitPrice'", REVENUE),
    daily("daily wide", "wide", "top orders DATA", ORDERS),
    daily("daily words", "words", "top words DATA", WORDS),
    daily("daily, 365 files", "year", "top orders DATA", ORDERS),
]

GROUPS = {
    "workloads": WORKLOADS,
    "kinds": KINDS,
    "formats": FORMATS,
    "questions": QUESTIONS,
    "commands": COMMANDS,
    "outputs": OUTPUTS,
    "cache": CACHE,
}
