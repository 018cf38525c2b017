"""`look`, beside Polars' value counts; and work on many different values in little memory."""

import json

from cells import Cell, asked, ours, peer, python, top_ten
from workloads import Layout, rewritten

_VALUE_COUNTS = """
import polars as pl
table = pl.scan_csv({!r}, infer_schema=False)
counts = (table.drop_nulls(name).group_by(name).len() for name in table.collect_schema())
for found in pl.collect_all(counts, engine="streaming"):
    print(found["len"].max())
"""


def _look_at_the_shop(data):
    def answer(printed):
        return [[f"{column['top'][0]['count']:.9g}"] for column in json.loads(printed)]

    return {
        "baseline": python(_VALUE_COUNTS.format(f"{data['shop']}/*")),
        "sqltopn": ours("look DATA -f json", data, "shop", answer=answer),
    }


def _look_at_ids(data):
    def answer(printed):
        return [[f"{json.loads(printed)[0]['distinct']:.9g}"]]

    command = "look DATA --memory-limit 500MB -f json"
    return {
        "baseline": peer("duckdb", "SELECT count(DISTINCT id) FROM t", data, "ids"),
        "sqltopn": ours(command, data, "ids", answer=answer),
    }


_TIMES = Layout("csv", {"route": "VARCHAR", "micros": "BIGINT"}, header=True)
rewritten(
    "ids",
    "orders",
    Layout("csv", {"id": "VARCHAR"}, header=True),
    "SELECT orderid AS id FROM t",
    "HEADER",
)
rewritten(
    "times",
    "orders",
    _TIMES,
    "SELECT '/' || payment % 20 AS route, hash(orderid) % 100000000 AS micros FROM t",
    "HEADER",
)

LOOKS = [Cell("look", _look_at_the_shop, 0.8)]
MEMORY = [
    Cell("look at ids, in 500 MB", _look_at_ids),
    asked(
        "median, in 500 MB",
        "times",
        "top DATA --by route --median micros --memory-limit 500MB",
        top_ten("route", "median(micros)"),
        peers=(),
    ),
]
