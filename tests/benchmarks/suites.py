"""Measurements that have no baseline: growth with the rows, traffic, and clusters."""

import json

from cells import ours
from measuring import race, run_once
from workloads import ROWS, Workloads

KINDS = {"orders": "orders", "wide": "orders", "words": "words"}


def show(title, runs, repeat, same_answer=True):
    figures = race(title, runs, repeat, same_answer)
    first = next(iter(figures.values()))
    print(f"\n{title:<34}seconds  ratio   peak MB  ratio")
    for name, (seconds, _, megabytes) in figures.items():
        print(
            f"  {name:<32}{seconds:7.2f}{seconds / first.seconds:7.2f}"
            f"{megabytes:10.0f}{megabytes / first.megabytes:7.2f}",
            flush=True,
        )


def scale(root, repeat):
    """Ten times the rows. Needs 20 GB of disk."""
    sizes = [Workloads(root, rows) for rows in (ROWS, 10 * ROWS)]
    works = [(name, f"top {kind} DATA -f csv") for name, kind in KINDS.items()]
    works += [
        ("orders", f"export orders DATA --force -o {root}/all.{s}") for s in ("csv", "parquet")
    ]
    for name, arguments in works:
        runs = {f"{d.rows:,} rows": ours(arguments, d, name, answer=str) for d in sizes}
        show(f"{name}: {arguments.split()[0]} {arguments[-7:]}", runs, repeat, same_answer=False)


def traffic(root, _):
    """What each strategy ships."""
    counters = root / "counters.json"
    for name in ("wide", "words"):
        print(f"\n{name}")
        sketches = ["count-min", *["space-saving"] * (name != "words")]  # That one only counts.
        for strategy in ("plain", "combine", "tput", "local-top", "refine", *sketches):
            arguments = f"mapreduce {KINDS[name]} DATA --strategy {strategy} --counters {counters}"
            run_once(ours(f"{arguments} --force", Workloads(root), name))
            sent = json.loads(counters.read_text())
            print(
                f"  {strategy:<13} ships {sent['shuffled_records']:>12,} records,"
                f"{sent['shuffled_bytes']:>14,} bytes, from {sent['splits']} splits",
                flush=True,
            )


def cluster(root, repeat):
    """One and two one-thread Dask workers on 100 million rows. Peak memory is the client's."""
    from dask_cluster import running_cluster

    data = Workloads(root, 10 * ROWS)
    with running_cluster(1, root) as one, running_cluster(2, root) as two:
        for name, kind in KINDS.items():
            runs = {
                label: ours(f"mapreduce {kind} DATA --scheduler {found.address} -f csv", data, name)
                for label, found in (("2 workers", two), ("1 worker", one))
            }
            show(f"cluster, {name}", runs, repeat)


SUITES = {suite.__name__: suite for suite in (scale, traffic, cluster)}
