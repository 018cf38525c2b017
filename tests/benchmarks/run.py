"""Benchmark sqltopn beside its peers. Needs the extras `dev`, `all` and `bench`.

python tests/benchmarks/run.py --data FOLDER [--rows N...] [NAME...]
"""

import argparse
import compileall
import re
import sys
from importlib.util import find_spec
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

from matrix import GROUPS
from measuring import race
from suites import SUITES
from workloads import ROWS, Workloads

PEERS = ("polars", "chdb")


def measure(cell, data, repeat, with_peers):
    """Its ratio to the baseline, and a line that says so."""
    runs = {name: run for name, run in cell.runs(data).items() if with_peers or name not in PEERS}
    figures = race(cell.name, runs, repeat)
    mine, baseline = figures.pop("sqltopn"), figures.pop("baseline")
    rivals = [figures[name] for name in PEERS if name in figures and cell.against_fastest]
    ratio = mine.seconds / min(rival.seconds for rival in [baseline, *rivals])
    target = cell.target if data.rows >= ROWS else 2.5
    others = "".join(f"  {name} {found.seconds:.2f}" for name, found in figures.items())
    return ratio, (
        f"{ratio:5.2f} {'>' if ratio > target else ' '} {target:<4} "
        + f"{cell.name[:44]:<44}{data.rows:>11,}"
        + "".join(
            f"{f.seconds:7.2f}{f.cpu_seconds:6.2f}{f.megabytes:6.0f}" for f in (mine, baseline)
        )
        + others
    )


def run_matrix(cells, arguments):
    lines = []
    for rows in arguments.rows:
        data = Workloads(arguments.data.resolve(), rows)
        for cell in cells:
            lines.append(measure(cell, data, arguments.repeat, not arguments.no_peers))
            print(lines[-1][1], file=sys.stderr, flush=True)
    print(f"\nratio target {'':44}      scale sqltopn s, CPU s, MB; baseline; seconds of others")
    print(*(line for _, line in sorted(lines, reverse=True)), sep="\n")


def main():
    suites = "\n".join(f"  {name:<12}{suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"groups of the matrix: {', '.join(GROUPS)}\n\nother suites:\n{suites}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="a group, a suite, or a pattern for cells"
    )
    parser.add_argument("--data", type=Path, required=True, help="where the workloads are kept")
    parser.add_argument("--rows", type=int, nargs="+", default=[ROWS // 100, ROWS])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true", help="leave out Polars and chDB")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(find_spec("sqltopn").origin).parent, quiet=1)
    names = [name for name in arguments.names or GROUPS if name not in SUITES]
    cells = [
        cell
        for group, members in GROUPS.items()
        for cell in members
        if any(name == group or re.fullmatch(name, cell.name) for name in names)
    ]
    if names and not cells:
        parser.error(f"no group, suite or cell is called {names[0]}")
    if cells:
        run_matrix(cells, arguments)
    for name in SUITES.keys() & arguments.names:
        SUITES[name](arguments.data.resolve(), arguments.repeat)


if __name__ == "__main__":
    main()
