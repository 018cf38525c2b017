"""The benchmark's data. Each workload is made on first use, and kept for later runs."""

import gzip
import random
import shutil
import subprocess
import sys
import zipfile
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import shop
import texts
from shapes import COLUMNS, SHAPES

SQLTOPN = str(Path(sys.executable).with_name("sqltopn"))
# The rows of most workloads. Those with wider rows have a share of that.
ROWS = 10_000_000


class Layout(NamedTuple):
    """What the peers are told of the files."""

    form: str
    columns: dict
    delimiter: str = ","
    header: bool = False
    quote: str = ""
    escape: str | None = None


ORDER_COLUMNS = {"orderid": "VARCHAR", "userid": "VARCHAR", "payment": "BIGINT"}
ORDERS = Layout("csv", ORDER_COLUMNS | {"productid": "VARCHAR"})
WORDS = Layout("csv", {"word": "VARCHAR", "count": "BIGINT"}, "\t")
SHOP = Layout("csv", shop.COLUMNS, header=True, quote='"')
LINES = Layout("csv", {"line": "VARCHAR"}, "\x01")
PARQUET = Layout("parquet", {})
MAKERS = {}


def workload(name, layout=None, glob="*"):
    def register(make):
        MAKERS[name] = make, layout, glob
        return make

    return register


class Workloads:
    def __init__(self, root, rows=ROWS):
        self.root, self.rows = root, rows

    def __getitem__(self, name):
        folder = self.root / f"{name}-{self.rows}"
        if not folder.exists():
            print(f"making {folder.name} ...", file=sys.stderr)
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            # In another process, since a child's peak memory counts from that of its parent.
            maker = get_context("fork").Process(target=MAKERS[name][0], args=(self, draft))
            maker.start()
            maker.join()
            if maker.exitcode:
                sys.exit(f"could not make {name}")
            draft.rename(folder)
        return folder

    def for_peers(self, name):
        _, layout, glob = MAKERS[name]
        return [f"{self[name]}/{glob}", *layout]


def sqltopn(*arguments):
    subprocess.run([SQLTOPN, *map(str, arguments)], check=True, capture_output=True)


def generated(name, kind, keys_a_row, skew, files=10):
    @workload(name, ORDERS if kind == "orders" else WORDS)
    def make(data, folder):
        keys = max(100, int(keys_a_row * data.rows))
        recipe = ["--rows", data.rows, "--keys", keys, "--skew", skew, "--files", files]
        sqltopn("generate", kind, folder, *recipe)


generated("orders", "orders", 0.001, 1)
generated("one-file", "orders", 0.001, 1, files=1)
generated("daily", "orders", 0.001, 1, files=30)
generated("year", "orders", 0.001, 1, files=365)
generated("wide", "orders", 5, 1)
generated("daily-wide", "orders", 5, 1, files=30)
generated("daily-words", "words", 0.5, 0, files=30)
generated("flat", "orders", 0.3, 0)
generated("words", "words", 0.5, 0)


@workload("small-files", ORDERS)
def small_files(data, folder):
    files = data.rows // 1000
    sqltopn("generate", "orders", folder, "--files", files, "--rows", 20 * files)


@workload("small-tables", SHOP)
def small_tables(data, folder):
    header, *rows = min(data["shop"].iterdir()).read_text().splitlines(keepends=True)
    for number in range(max(data.rows // 10_000, 10)):
        (folder / f"{number}.csv").write_text(
            "".join([header, *rows[200 * number : 200 * (number + 1)]])
        )


def rewritten(name, source, layout, query, options, glob="*"):
    """Each file of the source, through a query and DuckDB's own writer."""

    @workload(name, layout, glob)
    def make(data, folder):
        import peers

        for path in sorted(data[source].iterdir()):
            copy = f"COPY ({query}) TO '{folder / path.stem}{path.suffix[1:]}' ({options})"
            peers.duckdb(copy, {"t": [str(path), *MAKERS[source][1]]})


_PLAIN, _TABS = "HEADER false, QUOTE ''", "HEADER false, QUOTE '', DELIMITER '\t'"
_CHINESE = "translate(word, 'abdefgiklmnoprstu', '的一是在不了有和人这中大为上个国我')"
_LONG_KEY = "'Größe und Farbe: ' || repeat('茶杯 ', 8) || trim(productid) || ' — édition spéciale'"
_FIFTY = {f"c{number}": ("BIGINT", "VARCHAR")[number % 2] for number in range(50)}
_CELLS = ", ".join(
    f"{'chr(107) || ' * (at % 2)}(hash(orderid, {at}) % 1000) AS {name}"
    for at, name in enumerate(_FIFTY)
)
_IN_JSON = Layout("json", {"StockCode": "VARCHAR", "Quantity": "BIGINT", "UnitPrice": "DOUBLE"})
_TENTH = "WHERE hash(orderid) % 10 = 0"
rewritten("orders-parquet", "orders", PARQUET, "FROM t", "FORMAT parquet")
rewritten("small-parquet", "small-tables", PARQUET, "FROM t", "FORMAT parquet")
rewritten("words-parquet", "words", PARQUET, "FROM t", "FORMAT parquet")
rewritten(
    "words-spaced", "words", WORDS._replace(delimiter=" "), "FROM t", f"{_PLAIN}, DELIMITER ' '"
)
rewritten("words-chinese", "words", WORDS, f"SELECT {_CHINESE}, count FROM t", _TABS)
rewritten(
    "negative",
    "words",
    WORDS,
    "SELECT word, count * if(hash(word, count) % 2, 1, -1) FROM t",
    _TABS,
)
rewritten("sorted", "wide", ORDERS, "FROM t ORDER BY productid", _PLAIN)
rewritten(
    "long-keys",
    "orders",
    ORDERS,
    f"SELECT * REPLACE ({_LONG_KEY} AS productid) FROM t WHERE hash(orderid) % 3 = 0",
    _PLAIN,
)
rewritten(
    "50-columns",
    "orders",
    Layout("csv", _FIFTY, header=True),
    f"SELECT {_CELLS} FROM t {_TENTH}",
    "HEADER",
)
rewritten("shop-jsonl", "shop", _IN_JSON, "FROM t", "FORMAT json")
rewritten("shop-json", "shop", _IN_JSON, "FROM t", "FORMAT json, ARRAY true")
rewritten("shop-hive", "shop", PARQUET, "FROM t", "FORMAT parquet, PARTITION_BY Country", "*/*/*")


def shop_files(name, files):
    workload(name, SHOP)(
        lambda data, to: shop.write_shop(to, files, max(16, data.rows * 54 // 10**6) // files or 1)
    )


shop_files("shop", 4)
shop_files("daily-shop", 30)
workload("store", SHOP._replace(columns=shop.STORE_COLUMNS))(
    lambda data, folder: shop.write_store(folder, max(data.rows * 4 // 10, 100_000))
)
workload("prose", LINES)(lambda data, folder: texts.write_prose(folder, 2 * data.rows))
workload("log", LINES)(lambda data, folder: texts.write_log(folder, data.rows))


def changed(name, source, change, suffix=""):
    """Each file of the source, through a function of its bytes."""

    @workload(name, MAKERS[source][1])
    def make(data, folder):
        for path in sorted(data[source].iterdir()):
            (folder / (path.name + suffix)).write_bytes(change(path.read_bytes()))


def _zstd(content):
    from importlib import import_module

    return import_module(
        "backports.zstd" if sys.version_info < (3, 14) else "compression.zstd"
    ).compress(content)


def _with_lines(content, extra, places):
    lines = content.splitlines(keepends=True)
    for at in sorted(places(len(lines)), reverse=True):
        lines[at] += extra
    return b"".join(lines)


def _quoted_crlf(content):
    header, _, rows = content.partition(b"\n")
    return header + b"\n" + rows.replace(b"\n", b"\r\n")


def _two_places(count):
    return random.Random(0).sample(range(1, count), 2)


changed("gzip", "orders", lambda content: gzip.compress(content, 6), ".gz")
changed("zstd", "orders", _zstd, ".zst")
changed(
    "bare-commas", "shop", lambda c: _with_lines(c, b",,,,,,,\n", lambda n: range(999, n, 1000))
)
changed("mixed-ends", "shop", _quoted_crlf)
changed("junk-lines", "shop", lambda c: _with_lines(c, b"export resumed\n", _two_places))


def shaped(name, shape):
    """One file of 20 bytes for each of the usual rows, whose content looks suspect throughout."""
    layout = Layout("csv", COLUMNS, header=True, quote='"', escape=shape.escape)

    @workload(name, Layout("json", COLUMNS) if shape.is_json else layout)
    def make(data, folder):
        rows = "".join(map(shape.line, shape.rows(random.Random(0), 20_000)))
        copies = 20 * data.rows // len(rows) + 1
        (folder / name).write_text(shape.header + rows * copies, newline="")


for name, shape in SHAPES.items():
    shaped(name, shape)


@workload("zip")
def zipped(data, folder):
    with zipfile.ZipFile(folder / "orders.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(data["orders"].iterdir()):
            archive.write(path, path.name)


@workload("workbook")
def workbook(data, folder):
    rows = f"select * from t limit {max(data.rows // 50, 20_000)}"
    sqltopn("sql", rows, "--table", f"t={data['shop']}", "-o", folder / "shop.xlsx")
