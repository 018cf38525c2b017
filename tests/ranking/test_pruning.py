"""The top N without a total for every key."""

from collections import Counter
from pathlib import Path

import oracle
import pytest

import sqltopn
from sqltopn.ranking.shortcuts import Shortcuts


@pytest.mark.seeds(3)
def test_any_choice_of_hot_buckets_gives_the_plain_answer(chance, force_shortcuts, steps):
    for attempt in range(10):
        case = oracle.Case(chance, boundable=True, folder=f"in{attempt}", n=chance.randint(1, 3))
        buckets = chance.choice([4, 16, 256])
        hot = chance.sample(range(buckets), chance.randint(0, buckets))
        chosen = Shortcuts(hot=hot, keeps_records=attempt % 2, buckets=buckets)
        force_shortcuts(lambda *_, chosen=chosen: chosen)
        result = sqltopn.top(*case.arguments)
        assert oracle.exactly(result.rows) == case.answer
        assert result.rows_read == len(case.rows)
    assert "prune" in steps()


@pytest.mark.parametrize(
    ("kind", "recipe", "expected"),
    [
        ("orders", sqltopn.Recipe(2, 300_000, 50_000_000, 1), ["prune"]),
        ("words", sqltopn.Recipe(2, 1_600_000, 2_000_000), ["prune"]),
        ("orders", sqltopn.Recipe(2, 300_000, 50_000_000), []),
        ("orders", sqltopn.Recipe(2, 300_000, 1_000, 1), []),
    ],
    ids=["skewed", "heavy values", "flat", "few keys"],
)
def test_pruning_is_chosen_only_for_many_uneven_keys(kind, recipe, expected, steps):
    counts = Counter()
    for path in sqltopn.generate(kind, "in", recipe):
        for line in Path(path).read_text().splitlines():
            first, last = line.split()
            counts[last if kind == "orders" else first] += 1 if kind == "orders" else int(last)
    leaders = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:10]
    assert [row[1:] for row in sqltopn.top(kind, "in").rows] == leaders
    assert [step for step in steps() if "prun" in step] == expected
