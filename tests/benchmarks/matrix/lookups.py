"""--lookup, beside a join that is written by hand."""

import peers
from cells import Cell, ours, peer, top_ten
from workloads import generated, workload


def _listed(name, source, query):
    @workload(name)
    def make(data, folder):
        copy = f"COPY ({query}) TO '{folder / 'list.csv'}'"
        peers.duckdb(copy, {"t": data.for_peers(source)})


_listed(
    "products",
    "shop",
    """SELECT StockCode, 'kind ' || hash(StockCode) % 40 AS kind,
        round(0.6 * min(UnitPrice), 2) AS cost
    FROM t WHERE hash(StockCode) % 100 > 0 GROUP BY StockCode""",
)
# There is a product for every ten orders, and the list lacks one in a thousand.
generated("many-products", "orders", 0.1, 0)
_listed(
    "long-list",
    "many-products",
    """SELECT DISTINCT trim(productid) AS id, 'Product ' || id AS name,
        'kind ' || hash(id) % 40 AS kind
    FROM t WHERE hash(productid) % 1000 > 0""",
)


def looked_up(name, workloads, arguments, columns, condition, value):
    """The `workloads` are the rows and the list."""

    def runs(data):
        rows, path = workloads[0], data[workloads[1]] / "list.csv"
        join = f"LEFT JOIN read_csv('{path}', columns={columns}, header=true) ON {condition}"
        return {
            "baseline": peer("duckdb", top_ten("kind", value, join), data, rows),
            "sqltopn": ours(f"{arguments.format(path)} --by kind -f csv", data, rows),
        }

    return Cell(name, runs, 1.6)


LOOKUPS = [
    looked_up(
        "lookup",
        ("shop", "products"),
        "top DATA --lookup '{}' --sum 'Quantity*cost'",
        {"code": "VARCHAR", "kind": "VARCHAR", "cost": "DECIMAL(18, 2)"},
        "StockCode = code",
        "sum(Quantity * cost)",
    ),
    looked_up(
        "lookup of a million rows",
        ("many-products", "long-list"),
        "top orders DATA --lookup '{} on productid=id' --sum payment",
        {"id": "VARCHAR", "name": "VARCHAR", "kind": "VARCHAR"},
        "trim(productid) = id",
        "sum(payment)",
    ),
]
