"""The same top 10 in other tools, with no trimming and no checks: peers.py TOOL QUESTION GLOB

Each prints `key,value` lines. QUESTION is count or payment (of orders), words, or shop.
"""

import sys

ORDERS = ["orderid", "userid", "payment", "productid"]
QUERIES = {
    question: f"SELECT {key} AS k, {value} AS v FROM {{}} GROUP BY k ORDER BY v DESC, k LIMIT 10"
    for question, key, value in [
        ("count", "productid", "count(*)"),
        ("payment", "productid", "sum(payment)"),
        ("words", "word", "sum(n)"),
        ("shop", "StockCode", "sum(Quantity)"),
    ]
}


def baseline(question, files):
    import duckdb

    if question == "words":
        layout = r"delim='\t', columns={'word': 'VARCHAR', 'n': 'BIGINT'}"
    else:
        types = {name: "BIGINT" if name == "payment" else "VARCHAR" for name in ORDERS}
        layout = f"delim=',', columns={types}"
    scan = f"read_csv('{files}', {layout}, header=false, auto_detect=false, quote='', escape='')"
    if question == "shop":
        from shop import COLUMNS

        scan = f"read_csv('{files}', columns={COLUMNS}, header=true, auto_detect=false)"
    connection = duckdb.connect(config={"preserve_insertion_order": False})
    return connection.execute(QUERIES[question].format(scan)).fetchall()


def polars(question, files):
    import polars as pl

    if question == "words":
        key, separator, schema = "word", "\t", {"word": pl.String, "n": pl.Int64}
    else:
        key, separator = "productid", ","
        schema = {name: pl.Int64 if name == "payment" else pl.String for name in ORDERS}
    value = {"count": pl.len(), "payment": pl.sum("payment"), "words": pl.sum("n")}[question]
    scan = pl.scan_csv(files, has_header=False, separator=separator, schema=schema, quote_char=None)
    totals = scan.group_by(key).agg(value.alias("v"))
    return (
        totals.sort(["v", key], descending=[True, False])
        .head(10)
        .collect(engine="streaming")
        .rows()
    )


def chdb(question, files):
    import chdb

    if question == "words":
        scan = f"file('{files}', TabSeparatedRaw, 'word String, n Int64')"
    else:
        columns = "orderid String, userid String, payment Int64, productid String"
        scan = f"file('{files}', CSV, '{columns}')"
    settings = " SETTINGS input_format_csv_detect_header = 0, input_format_tsv_detect_header = 0"
    answer = chdb.query(QUERIES[question].format(scan) + settings, "TabSeparated")
    return [line.split("\t") for line in answer.bytes().decode().splitlines()]


# The shell pipelines. `uniq -c` can only count, so sums go through awk.
_TOP = "| sort -k1,1nr -k2,2 | awk 'NR <= 10 { print $2 \",\" $1 }'"
_SUMS = 'END { for (key in sums) printf "%.0f %s\\n", sums[key], key }\''
PIPELINES = {
    "count": f"cut -d, -f4 FILES | sort -S 1G | uniq -c {_TOP}",
    "payment": f"awk -F, '{{ sums[$4] += $3 }} {_SUMS} FILES {_TOP}",
    "words": f"awk -F'\\t' '{{ sums[$1] += $2 }} {_SUMS} FILES {_TOP}",
}

if __name__ == "__main__":
    tool, question, files = sys.argv[1:]
    for key, value in {"baseline": baseline, "polars": polars, "chdb": chdb}[tool](question, files):
        print(f"{key},{value}")
