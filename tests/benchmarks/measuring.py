"""Time whole processes, in turn, and print what they took."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Figures:
    seconds: float
    megabytes: float
    ranking: list


def run_once(command):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | {"LC_ALL": "C"}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        for stream in (output, errors):
            stream.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed: {errors.read().decode()}")
        rows = [
            line.replace(" ", "").split(",")[-2:] for line in output.read().decode().splitlines()
        ]
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Figures(seconds, peak, [row for row in rows if row[-1].lstrip("-").isdigit()])


def race(title, commands, repeat, same_ranking=True):
    """Medians over `repeat` rounds, after one to warm the cache. Ratios are to the first."""
    rounds = [{name: run_once(c) for name, c in commands.items()} for _ in range(repeat + 1)]
    expected = next(iter(rounds[0].values())).ranking
    for name, found in (pair for figures in rounds for pair in figures.items()):
        if same_ranking and (found.ranking != expected or not expected):
            sys.exit(f"{title}: {name} gave {found.ranking}, not {expected}")

    print(f"\n{title:<34}seconds  ratio   peak MB  ratio")
    first = None
    for name in commands:
        seconds = statistics.median(figures[name].seconds for figures in rounds[1:])
        megabytes = statistics.median(figures[name].megabytes for figures in rounds[1:])
        first = first or (seconds, megabytes)
        time_ratio, memory_ratio = seconds / first[0], megabytes / first[1]
        print(
            f"  {name:<32}{seconds:7.2f}{time_ratio:7.2f}{megabytes:10.0f}{memory_ratio:7.2f}",
            flush=True,
        )
