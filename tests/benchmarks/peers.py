"""Ask another tool, with types declared and no checks: peers.py TOOL SQL TABLES

TABLES is JSON: for each name in the SQL, a glob and its layout (see workloads.Layout).
It prints the rows as CSV, and imports only that tool.
"""

import json
import sys

_SCALES = {"VARCHAR": "String", "BIGINT": "Int64", "DOUBLE": "Float64"}


def duckdb(sql, tables):
    import duckdb

    connection = duckdb.connect(config={"preserve_insertion_order": sql.startswith("COPY")})
    for name, (files, form, columns, delimiter, header, quote, escape) in tables.items():
        scan = {
            "csv": f"read_csv('{files}', columns={columns}, delim='{delimiter}', header={header}, "
            f"quote='{quote}', escape='{escape or quote}', auto_detect=false)",
            "json": f"read_json('{files}', columns={columns})",
            "parquet": f"read_parquet('{files}')",
        }[form]
        sql = sql.replace(f"FROM {name}", f"FROM {scan}")
    rows = connection.execute(sql).fetchall()
    return [] if sql.startswith("COPY") else rows


def polars(sql, tables):
    import polars as pl

    types = {sql: getattr(pl, name) for sql, name in _SCALES.items()}
    types |= {"TIMESTAMP": pl.Datetime, "DECIMAL(18, 2)": pl.Decimal(18, 2)}
    scans = {}
    for name, (files, form, columns, delimiter, header, quote, _) in tables.items():
        schema = {column: types[kind] for column, kind in columns.items()}
        if form == "csv":
            layout = {"separator": delimiter, "has_header": header, "quote_char": quote or None}
            scans[name] = pl.scan_csv(files, schema=schema, **layout)
        else:
            scans[name] = (
                pl.scan_ndjson(files, schema=schema) if form == "json" else pl.scan_parquet(files)
            )
    return pl.SQLContext(scans).execute(sql).collect(engine="streaming").rows()


def chdb(sql, tables):
    import chdb

    types = _SCALES | {"TIMESTAMP": "DateTime", "DECIMAL(18, 2)": "Decimal(18, 2)"}
    for name, (files, form, columns, delimiter, header, *_) in tables.items():
        text = {",": "CSVWithNames" if header else "CSV", "\t": "TabSeparatedRaw"}.get(delimiter)
        reader = {"csv": text or "LineAsString", "json": "JSONEachRow", "parquet": "Parquet"}[form]
        schema = ", ".join(f"`{column}` {types[kind]}" for column, kind in columns.items())
        declared = f", '{schema}'" if form != "parquet" else ""
        sql = sql.replace(f"FROM {name}", f"FROM file('{files}', {reader}{declared})")
    settings = " SETTINGS input_format_csv_detect_header = 0, input_format_tsv_detect_header = 0"
    answer = chdb.query(sql + settings, "TabSeparatedRaw")
    return [line.split("\t") for line in answer.bytes().decode().splitlines()]


if __name__ == "__main__":
    tool, sql, tables = sys.argv[1:]
    for row in globals()[tool](sql, json.loads(tables)):
        print(",".join('"{}"'.format(str(cell).replace('"', '""')) for cell in row))
