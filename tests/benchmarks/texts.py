"""Prose and log lines for the benchmark."""

import random
from itertools import accumulate

_SYLLABLES = [a + b for a in ["", *"bcdfghklmnprstvw", "th", "st"] for b in [*"aeiou", "an", "er"]]
_ENDINGS = [" "] * 78 + ["\n"] * 8 + [", "] * 7 + [". "] * 5 + ["’s ", ".\n\n"]
_BATCH = 100_000


def _zipf(chance, items):
    weights = list(accumulate(1 / rank for rank in range(1, len(items) + 1)))
    return lambda: chance.choices(items, cum_weights=weights, k=_BATCH)


def write_prose(folder, count):
    """So many words of 80,000, in one file, with capitals and punctuation."""
    chance = random.Random(0)
    sizes = (1 + (rank > 20) + (rank > 1000) + (rank > 20_000) for rank in range(80_000))
    draw = _zipf(chance, ["".join(chance.choices(_SYLLABLES, k=size)) for size in sizes])
    with (folder / "prose.txt").open("w") as file:
        for _ in range(count // _BATCH):
            endings = chance.choices(_ENDINGS, k=_BATCH)
            pieces = zip([".", *endings], draw(), endings, strict=False)
            file.write("".join((w.title() if "." in last else w) + end for last, w, end in pieces))


def write_log(folder, count):
    chance = random.Random(0)
    pages = ("/".join(chance.choices(_SYLLABLES, k=4)) for _ in range(100_000))
    draw = _zipf(chance, [f"GET /{page}.html\n" for page in pages])
    with (folder / "requests.log").open("w") as file:
        for _ in range(count // _BATCH):
            file.writelines(draw())
