"""Benchmark sqltopn beside its peers. Needs the extras `bench` and `cluster`.

python tests/benchmarks/run.py --data FOLDER [SUITE...]
"""

import argparse
import compileall
import json
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from measuring import race, run_once
from peers import PIPELINES, QUERIES
from workloads import SQLTOPN, Workloads

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))
# The product with pruning turned off: what defeating data is measured against.
UNPRUNED = (
    "from sqltopn.ranking import pruning; pruning.LARGEST_N = 0;"
    "from sqltopn.cli.main import main; main()"
)


def ours(question, folder, *options, command="top"):
    kind = "words" if question == "words" else "orders"
    measure = ["--sum", "payment"] if question == "payment" else []
    return [SQLTOPN, command, kind, folder, *measure, *options, "-f", "csv"]


def peer(tool, question, folder):
    if tool == "pipeline":
        return ["sh", "-c", PIPELINES[question].replace("FILES", f"'{folder}'/*")]
    return [sys.executable, HERE / "peers.py", tool, question, f"{folder}/*"]


def top(data, repeat, tools=("polars", "chdb", "pipeline")):
    """The exact top 10 beside hand-tuned DuckDB, Polars, chDB and a shell pipeline."""
    for name, question in [
        ("orders", "count"),
        ("orders", "payment"),
        ("one-file", "count"),
        ("wide", "count"),
        ("words", "words"),
        ("small", "count"),
    ]:
        folder = data[name]
        commands = {
            "baseline": peer("baseline", question, folder),
            "sqltopn": ours(question, folder),
        }
        if (name, question) == ("orders", "count"):
            commands["sqltopn, from Parquet"] = ours(question, data["parquet"])
        commands |= {tool: peer(tool, question, folder) for tool in tools}
        race(f"{name} --sum payment" if question == "payment" else name, commands, repeat)


def quick(data, repeat):
    """The same, beside hand-tuned DuckDB alone."""
    top(data, repeat, tools=())


def shop(data, repeat):
    """A real table's shape, through `top` and `sql`."""
    folder = data["shop"]
    ranking = ["top", "table", folder, "--by", "StockCode", "--sum", "Quantity"]
    commands = {
        "baseline": peer("baseline", "shop", folder),
        "top": [SQLTOPN, *ranking, "-f", "csv"],
        "sql": [SQLTOPN, "sql", QUERIES["shop"].format("t"), "--table", f"t={folder}", "-f", "csv"],
    }
    race("shop", commands, repeat)


def unprunable(data, repeat):
    """Data that defeats pruning."""
    for name in ("flat", "sorted", "heavy-last", "negative"):
        question = "words" if name == "negative" else "count"
        command = ours(question, data[name])
        commands = {
            "sqltopn, plain query": [sys.executable, "-c", UNPRUNED, *command[1:]],
            "sqltopn": command,
            "baseline": peer("baseline", question, data[name]),
        }
        race(name, commands, repeat)


def dirty(data, repeat):
    """Bad lines, and many small files."""
    clean = ours("count", data["orders"])
    race(
        "20 bad lines",
        {"clean": clean, "--skip-bad": ours("count", data["few-bad"], "--skip-bad")},
        repeat,
    )
    one_clean = ours("count", data["orders"] / "order.data1")
    all_bad = ours("count", data["all-bad"], "--skip-bad")
    race("1 million rows", {"clean": one_clean, "all bad": all_bad}, repeat, same_ranking=False)
    files = {f"{count:,} files": ours("count", data[f"files-{count}"]) for count in (1_000, 10_000)}
    race("20 rows a file", files, repeat, same_ranking=False)


def mapreduce(data, repeat):
    """The exact strategies, and what each ships."""
    for name, question in (("wide", "count"), ("words", "words")):
        commands = {"baseline": peer("baseline", question, data[name])}
        commands["default (tput)"] = ours(question, data[name], command="mapreduce")
        commands["combine"] = ours(
            question, data[name], "--strategy", "combine", command="mapreduce"
        )
        race(f"mapreduce, {name}", commands, repeat)
        print_traffic(question, data[name])


def print_traffic(question, folder, strategies=("plain", "combine", "tput", "local-top")):
    for strategy in strategies:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "counters.json")
            run_once(
                ours(
                    question,
                    folder,
                    "--strategy",
                    strategy,
                    "--counters",
                    path,
                    command="mapreduce",
                )
            )
            counters = json.loads(path.read_text())
        print(
            f"  {strategy:<10} ships {counters['shuffled_records']:>12,} records,"
            f"{counters['shuffled_bytes']:>14,} bytes, from {counters['splits']} splits",
            flush=True,
        )


def scale(data, repeat):
    """Ten times the rows. Needs 15 GB of disk."""
    for name, question in (("orders", "count"), ("wide", "count"), ("words", "words")):
        small, large = data[name], data[f"{name}-100m"]
        commands = {"10 million": ours(question, small), "100 million": ours(question, large)}
        if name == "words":
            commands["100 million, --memory-limit 1GB"] = ours(
                question, large, "--memory-limit", "1GB"
            )
        race(f"{name}, rows", commands, repeat, same_ranking=False)
    print_traffic("count", data["wide-100m"], ("combine", "tput", "local-top"))


def cluster(data, repeat):
    """One and two one-thread Dask workers on 100 million rows. Peak memory is the client's."""
    from dask_cluster import running_cluster

    with running_cluster(1, data.root) as one, running_cluster(2, data.root) as two:
        for name, question in (("orders", "count"), ("wide", "count"), ("words", "words")):
            folder = data[f"{name}-100m"]
            commands = {
                label: ours(question, folder, "--scheduler", found.address, command="mapreduce")
                for label, found in (("2 workers", two), ("1 worker", one))
            }
            race(f"cluster, {name}", commands, repeat)


SUITES = {
    suite.__name__: suite
    for suite in (top, quick, shop, unprunable, dirty, mapreduce, scale, cluster)
}


def main():
    listing = "\n".join(f"  {name:<12}{suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"suites:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", default=["top"], metavar="SUITE")
    parser.add_argument("--data", type=Path, required=True, help="where the workloads are kept")
    parser.add_argument("--repeat", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {unknown.pop()}")
    compileall.compile_dir(Path(find_spec("sqltopn").origin).parent, quiet=1)
    for name in arguments.suites:
        SUITES[name](Workloads(arguments.data.resolve()), arguments.repeat)


if __name__ == "__main__":
    main()
