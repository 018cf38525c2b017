"""Each option of a question."""

from cells import asked, top_ten

from matrix.common import QUANTITY, REVENUE, SHOP

_MONTHS = """
    SELECT strftime(InvoiceDate, '%Y-%m') AS m, StockCode AS k, sum(Quantity) AS v
    FROM t GROUP BY m, k QUALIFY row_number() OVER (PARTITION BY m ORDER BY v DESC, k) <= 10
    ORDER BY m, v DESC, k"""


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
_REVIEWED = r"SELECT unnest(regexp_extract_all(lower(Description), '[\pL\pN]+')) AS k FROM t"
# One scan, as by someone who already knows the last day.
_LAST_DAY = "InvoiceDate >= '2010-12-03'"
_TWO_DAYS = f"""
    SELECT k, v, p, v - p, r FROM (
        SELECT StockCode AS k, sum(Quantity) FILTER ({_LAST_DAY}) AS v,
            coalesce(sum(Quantity) FILTER (NOT {_LAST_DAY}), 0) AS p,
            if(count(*) FILTER (NOT {_LAST_DAY}) = 0, NULL,
                rank() OVER (ORDER BY sum(Quantity) FILTER (NOT {_LAST_DAY}) DESC)) AS r
        FROM t WHERE InvoiceDate >= '2010-12-02' GROUP BY k
    ) ORDER BY v DESC, k LIMIT 10"""
_SINCE = "InvoiceDate >= '2010-12-02'"

QUESTIONS = [
    question("--sum Quantity", QUANTITY, 1.45),
    question("--sum 'Quantity*UnitPrice'", REVENUE, 1.45),
    question(
        f'--sum Quantity --where "{_SINCE}"',
        top_ten("StockCode", "sum(Quantity)", f"WHERE {_SINCE}"),
        1.45,
        ["chdb"],
    ),
    question("--sum Quantity --with Description", _more("mode(Description)"), 1.45, ()),
    question(
        "--sum Quantity --with 'max(UnitPrice)' --with count",
        _more("max(UnitPrice), count(*)"),
        1.45,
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
    question(
        "--measure 'sum(Quantity*UnitPrice)/count' --round 4",
        top_ten("StockCode", "round(sum(Quantity * UnitPrice) / count(*), 4)"),
        1.6,
        (),
    ),
    question("--median Quantity", top_ten("StockCode", "median(Quantity)"), 1.6, ["polars"]),
    question(
        "--sum Quantity --with 'p90(Quantity)' --round 4",
        _more("round(quantile_cont(Quantity, 0.9), 4)"),
        1.6,
        (),
    ),
    question(
        "--sum Quantity --last InvoiceDate:day",
        top_ten("StockCode", "sum(Quantity)", f"WHERE {_LAST_DAY}"),
        1.8,
        (),
    ),
    question("--sum Quantity --last InvoiceDate:day --against previous", _TWO_DAYS, 1.8, ()),
    question(
        "--by Description:words",
        top_ten("k", "count(*)").replace("FROM t", f"FROM ({_REVIEWED})"),
        peers=(),
    ),
    question("--by file", top_ten("filename", "count(*)"), peers=()),
]
