"""`compare` with every strategy, against `compare` with the usual ones; and `--splits`."""

import json

from cells import beside, ours


def _exact_side(printed):
    return [list(row.values()) for row in json.loads(printed)["exact"]]


def all_strategies(workload, kind):
    def run(more):
        command = f"compare {kind} DATA {more} -f json"
        return lambda data: ours(command, data, workload, answer=_exact_side)

    return beside(f"compare all, {workload}", run(""), run("--strategy all"), 3)


STRATEGIES = [
    all_strategies("orders", "orders"),
    all_strategies("wide", "orders"),
    all_strategies("words", "words"),
    beside(
        "--splits, against --split-size",
        lambda data: ours("mapreduce orders DATA --split-size 64MiB -f csv", data, "one-file"),
        lambda data: ours("mapreduce orders DATA --splits 10 -f csv", data, "one-file"),
    ),
]
