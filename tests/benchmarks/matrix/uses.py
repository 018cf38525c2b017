"""Each command, interface and output, and the cache."""

import os
import shlex
import shutil
import time

from cells import PEERS, Cell, asked, beside, ours, peer, python, top_ten, without_ranks, written
from measuring import Run, run_once

from matrix.common import BY_QUANTITY, ORDERS, QUANTITY, REVENUE, SHOP, WORDS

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


_MADE_UP = """COPY (
    SELECT uuid(), 'U' || hash(i, 1) % 5000, hash(i, 2) % 2000, floor(10000 ** random())::INTEGER
    FROM range({}) AS rows(i)
) TO '{}' (HEADER false)"""


def _generating(data):
    theirs, mine = data.root / "theirs.csv", data.root / "generated"

    def lines_in(*paths):
        return [sum(1 for path in paths for _ in path.open("rb"))]

    copy = _MADE_UP.format(data.rows, theirs)
    return {
        "baseline": peer("duckdb", copy, data, "orders", answer=lambda _: lines_in(theirs)),
        "sqltopn": ours(
            f"generate orders {mine} --rows {data.rows}",
            data,
            "orders",
            before=lambda: shutil.rmtree(mine, ignore_errors=True),
            answer=lambda _: lines_in(*mine.iterdir()),
        ),
    }


COMMANDS = [
    asked("sql", "shop", f'sql "{QUANTITY}" --table t=DATA', QUANTITY, 1.9),
    beside("shell, SQL", _shop_baseline, _in_shell(QUANTITY + ";"), 1.9),
    beside("shell, .top", _shop_baseline, _in_shell(".top t --by StockCode --sum Quantity"), 1.9),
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
    Cell("generate", _generating),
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


def _counted(run):
    return Run(["sh", "-c", f"{shlex.join(map(str, run.command))} | wc -l"])


_SOME_ROWS = "SELECT * FROM t LIMIT 50000"

OUTPUTS = [
    by_hand("50,000 rows xlsx", f"sql '{_SOME_ROWS}' --table t=DATA", _SOME_ROWS, "xlsx"),
    *(by_hand(f"top ten {s}", BY_QUANTITY, QUANTITY, s) for s in ("svg", "png", "pdf")),
    written("export csv", "shop", "export DATA", "csv", "FROM t", 2.0),
    written("export parquet", "shop", "export DATA", "parquet", "FROM t", 2.0),
    beside(
        "export to a pipe",
        lambda data: _counted(peer("duckdb", "COPY (FROM t) TO '/dev/stdout'", data, "shop")),
        lambda data: _counted(ours("export DATA -f csv", data, "shop")),
    ),
    written("export jsonl", "shop", "export DATA", "jsonl", "FROM t"),
    written("export orders", "orders", "export orders DATA", "parquet", "FROM t"),
    *(
        written(f"million {suffix}", "words", "top words DATA -n 1000000", suffix, _MILLION, 2)
        for suffix in ("csv", "tsv", "json", "jsonl", "md", "hadoop", "txt", "html")
    ),
    written("million parquet", "words", "top words DATA -n 1000000", "parquet", _MILLION),
    *(written(f"top ten {s}", "shop", BY_QUANTITY, s, QUANTITY) for s in ("xlsx", "html")),
]


def _with_cache(arguments, data, workload, before):
    """Our runs without a cache, with an empty one, and with one that `before` has prepared."""
    cache = data.root / "cache"
    command = f"{arguments} --cache {cache} -f csv"
    return {
        "uncached": ours(f"{arguments} -f csv", data, workload),
        "first run": ours(
            command, data, workload, before=lambda: shutil.rmtree(cache, ignore_errors=True)
        ),
        "sqltopn": ours(command, data, workload, before=before),
    }


def daily(name, workload, arguments, sql):
    """One of the files is new since the last run. The target is against the fastest peer."""

    def runs(data):
        def add_a_day():
            os.utime(max(data[workload].iterdir()))
            time.sleep(2.1)  # A file that has just changed is not kept.

        peers = asked(name, workload, arguments, sql).runs(data)
        return peers | _with_cache(arguments, data, workload, add_a_day)

    return Cell(f"new file, {name}", runs, 0.6, against_fastest=True)


def new_question(name, workload, arguments, earlier, sql=None):
    """An `earlier` question has cached its columns. With no `sql`, the baseline is no cache."""

    def runs(data):
        def ask_the_earlier():
            shutil.rmtree(cache := data.root / "cache", ignore_errors=True)
            run_once(ours(f"{earlier} --cache {cache}", data, workload))

        found = _with_cache(arguments, data, workload, ask_the_earlier)
        if not sql:
            return {"baseline": found.pop("uncached"), **found}
        return asked(name, workload, arguments, sql).runs(data) | found

    return Cell(f"new question, {name}", runs, 0.6, against_fastest=True)


_REVENUE = f"{SHOP} --sum 'Quantity*UnitPrice'"
_PRICES = f"{SHOP} --avg UnitPrice --with 'max(Quantity)'"
_ORDERS, _RAREST = "top orders DATA", "top orders DATA --bottom"
CACHE = [
    daily("orders", "daily", _ORDERS, ORDERS),
    daily("shop", "daily-shop", _REVENUE, REVENUE),
    daily("wide", "daily-wide", _ORDERS, ORDERS),
    daily("words", "daily-words", "top words DATA", WORDS),
    daily("365 files", "year", _ORDERS, ORDERS),
    new_question("orders", "orders", _ORDERS, _RAREST, ORDERS),
    new_question("shop", "shop", _REVENUE, _PRICES, REVENUE),
    new_question("wide", "wide", _ORDERS, _RAREST, ORDERS),
    new_question("words", "words", "top words DATA", "top words DATA --max count", WORDS),
    new_question("gzip", "gzip", _ORDERS, _RAREST, ORDERS),
    new_question("xlsx", "workbook", _REVENUE, _PRICES),
]
