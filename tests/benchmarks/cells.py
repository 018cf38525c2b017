"""A cell of the matrix: one piece of work, as sqltopn and as each peer does it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from measuring import Run, rows_of
from workloads import SQLTOPN

PEERS = Path(__file__).with_name("peers.py")


class Cell(NamedTuple):
    """`runs` gives the Run of each tool for some Workloads. `target` is a ratio to the baseline."""

    name: str
    runs: object
    target: float = 2.5
    # If so, the ratio is to the fastest of the baseline and the peers.
    against_fastest: bool = False


def without_ranks(printed):
    header, *rows = rows_of(printed)
    return [row[header[0] == "rank" :] for row in rows]


def ours(arguments, data, workload, **run):
    """DATA in the arguments stands for the workload's folder."""
    words = [word.replace("DATA", str(data[workload])) for word in shlex.split(arguments)]
    return Run([SQLTOPN, *words], **{"answer": without_ranks} | run)


def peer(tool, sql, data, workload, **run):
    tables = json.dumps({"t": data.for_peers(workload)})
    return Run(
        [sys.executable, PEERS, tool, sql.replace("DATA", str(data[workload])), tables], **run
    )


def python(script, **run):
    return Run([sys.executable, "-c", script], **run)


def top_ten(key, value, rest="", limit=10, order="DESC"):
    grouped = f"SELECT {key} AS k, {value} AS v FROM t {rest} GROUP BY k"
    return f"{grouped} ORDER BY v {order}, k LIMIT {limit}"


def asked(name, workload, arguments, sql, target=2.5, peers=("polars", "chdb"), **own_sql):
    """The peers get the baseline's SQL, unless they have their own."""

    def runs(data):
        others = {tool: peer(tool, own_sql.get(tool, sql), data, workload) for tool in peers}
        baseline = peer("duckdb", sql, data, workload)
        return {
            "baseline": baseline,
            "sqltopn": ours(f"{arguments} -f csv", data, workload),
            **others,
        }

    return Cell(name, runs, target)


def beside(name, baseline, run, target=2.5):
    """Both are functions from the Workloads to a Run."""
    return Cell(name, lambda data: {"baseline": baseline(data), "sqltopn": run(data)}, target)


def written(name, workload, arguments, suffix, query, target=2.5):
    """Against DuckDB's COPY to that format if it has it, and else to CSV. Rows are counted."""
    form = {"parquet": "parquet", "jsonl": "json", "json": "json"}.get(suffix, "csv")

    def runs(data):
        theirs, mine = data.root / f"theirs.{form}", data.root / f"mine.{suffix}"
        copy = f"COPY ({query}) TO '{theirs}' (FORMAT {form})"
        command = f"{arguments} -o {shlex.quote(str(mine))}" + " -f hadoop" * (suffix == "hadoop")
        return {
            "baseline": peer("duckdb", copy, data, workload, **_writing(theirs)),
            "sqltopn": ours(command, data, workload, **_writing(mine)),
        }

    return Cell(name, runs, target)


def _writing(path):
    return {"before": lambda: path.unlink(missing_ok=True), "answer": lambda _: [_rows_in(path)]}


# For each format with a row a line: the lines that are no rows.
_OTHER_LINES = {".csv": 1, ".tsv": 1, ".md": 2, ".jsonl": 0, ".hadoop": 0, ".txt": 4}


def _rows_in(path):
    """Libraries load in another process, so that this one stays small."""
    if path.suffix in _OTHER_LINES:
        with path.open("rb") as lines:
            return sum(1 for _ in lines) - _OTHER_LINES[path.suffix] - (path.suffix == ".txt")
    sheet = "__import__('python_calamine').load_workbook(path).get_sheet_by_index(0)"
    query = "__import__('duckdb').sql(f'SELECT count(*) FROM {path!r}').fetchall()[0][0]"
    counts = {".html": "open(path).read().count('<tr') - 1", ".xlsx": f"{sheet}.height - 1"}
    count = counts.get(path.suffix, query)
    script = f"path = {os.fspath(path)!r}; print({count})"
    return int(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )
