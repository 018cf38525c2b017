"""Each shape of data, kind and format."""

from cells import asked, beside, ours, peer, python, top_ten, written
from measuring import Run
from shapes import SHAPES

from matrix.common import BY_QUANTITY, ORDERS, QUANTITY, SHOP, WORDS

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
_SORT = "sort '{}'/* | uniq -c | sort -rn | head | awk '{{print $2, $3 \",\" $1}}'"

WORKLOADS = [
    asked("orders", "orders", "top orders DATA", ORDERS, 1.4),
    asked(
        "orders --sum",
        "orders",
        "top orders DATA --sum payment",
        top_ten("productid", "sum(payment)"),
        1.55,
    ),
    asked("one-file", "one-file", "top orders DATA", ORDERS, 1.35),
    asked("wide", "wide", "top orders DATA", ORDERS, 1.0),
    asked("words", "words", "top words DATA", WORDS, 0.7),
    asked("words-spaced", "words-spaced", "top words DATA", WORDS, 1.3, peers=["polars"]),
    asked("words-chinese", "words-chinese", "top words DATA", WORDS, 1.3),
    asked("negative", "negative", "top words DATA", WORDS),
    *(asked(name, name, "top orders DATA", ORDERS) for name in ("flat", "sorted", "long-keys")),
    asked("small-files", "small-files", "top orders DATA", ORDERS, 2.3),
    asked("small-tables", "small-tables", BY_QUANTITY, QUANTITY, 2.3),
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


def _through_each_command(name, shape):
    query, escape = top_ten("k", "sum(n)"), r" --escape '\'" if shape.escape else ""
    ranking, target = f"top DATA --by k --sum n{escape}", 1.5 if shape.is_json else 2.5
    return [
        asked(name, name, ranking, query, target, peers=()),
        asked(f"{name}, sql", name, f"sql '{query}' --table t=DATA{escape}", query, 3, peers=()),
        written(f"{name}, export", name, f"export DATA{escape}", "parquet", "FROM t", 3),
    ]


CONTENT = [cell for name, shape in SHAPES.items() for cell in _through_each_command(name, shape)]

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
    asked("gzip", "gzip", "top orders DATA", ORDERS, 1.25),
    asked("zstd", "zstd", "top orders DATA", ORDERS),
    beside(
        "zip",
        lambda data: peer("duckdb", ORDERS, data, "gzip"),
        lambda data: ours("top orders DATA -f csv", data, "zip"),
    ),
    asked("parquet", "orders-parquet", "top orders DATA", ORDERS),
    asked("small-parquet", "small-parquet", BY_QUANTITY, QUANTITY, 2.0),
    asked("words-parquet", "words-parquet", "top words DATA", WORDS),
    asked(
        "partitions",
        "shop-hive",
        "top DATA --by Country --sum Quantity",
        top_ten("Country", "sum(Quantity)"),
        peers=(),
    ),
    asked("jsonl", "shop-jsonl", BY_QUANTITY, QUANTITY, 1.5),
    asked(
        "jsonl, fractions",
        "shop-jsonl",
        f"{SHOP} --sum UnitPrice",
        top_ten("StockCode", "sum(UnitPrice)"),
        1.5,
    ),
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
