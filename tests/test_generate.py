"""Sample data."""

import re
from collections import Counter
from pathlib import Path

from helpers import cli, write

import sqltopn
from sqltopn import Recipe

ORDER = re.compile(
    r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12},U\d{11},\d+, (\d{8})"
)


def contents(kind, folder, **recipe):
    return [path.read_text() for path in sqltopn.generate(kind, folder, Recipe(**recipe))]


def test_default_orders_have_the_shape_of_the_original_input():
    cli("generate", "orders", "in")
    files = [Path(f"in/order.data{number}").read_text().splitlines() for number in range(1, 11)]
    assert all(5_000 <= len(lines) <= 10_000 for lines in files)
    products = {ORDER.fullmatch(line)[1] for lines in files for line in lines}
    assert products == {str(product) for product in range(21010100, 21010200)}


def test_the_seed_decides_the_data():
    first = contents("words", "a", files=3, rows=1000, seed=5)
    assert sum(text.count("\n") for text in first) == 1000
    assert first == contents("words", "b", files=3, rows=1000, seed=5)
    assert first != contents("words", "c", files=3, rows=1000, seed=6)


def test_skew_makes_a_few_keys_common():
    def top_share(skew):
        (text,) = contents("orders", f"skew{skew}", files=1, rows=5000, skew=skew)
        return max(Counter(text.split()[1::2]).values()) / 5000

    assert top_share(0) < 0.02 < 0.1 < top_share(1) < 0.4 < top_share(2)


def test_nothing_is_overwritten_without_force():
    write("in/order.data2", "mine")
    assert "--force" in cli("generate", "orders", "in", "--rows", "10", status=1).stderr
    assert [path.read_text() for path in Path("in").iterdir()] == ["mine"]
    cli("generate", "orders", "in", "--rows", "10", "--force")
    assert ORDER.match(Path("in/order.data2").read_text())
