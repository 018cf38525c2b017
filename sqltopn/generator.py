"""Write seeded orders and word lists, for trying things out and for benchmarks."""

import random
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from sqltopn.errors import UsageError
from sqltopn.model.schema import Kind
from sqltopn.output.destination import Destination, Sink
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal, literals, render
from sqltopn.runtime.tasks import each

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
_MOST = {"files": 10**5, "rows": 10**12, "keys": 10**9}


@dataclass(frozen=True)
class Recipe:
    """What sample data to make. The fields are named after the options of `generate`.

    `rows` is over all files; without it each has 5,000 to 10,000. `skew` is Zipf's exponent.
    """

    files: int = 10
    rows: int | None = None
    keys: int | None = None
    skew: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            least = 0 if name == "rows" else 1
            if (number := getattr(self, name)) is not None and not least <= number <= most:
                raise UsageError(f"--{name} must be between {least} and {most:,}")
        if not 0 <= self.skew <= 10:
            raise UsageError("--skew must be between 0 and 10")


def generate(
    engine: Engine, kind: Kind, folder: Path, recipe: Recipe, output: Destination
) -> dict[Path, int]:
    """Write the files, and return each one's number of rows."""
    if kind not in (Kind.ORDERS, Kind.WORDS):
        raise UsageError("generate makes orders or words")
    name = "order.data{}" if kind is Kind.ORDERS else "words{}.tsv"
    paths = [folder / name.format(number) for number in range(1, recipe.files + 1)]
    folder.mkdir(parents=True, exist_ok=True)
    output.check(paths)

    chance = random.Random(recipe.seed)
    salt, offset = chance.getrandbits(63), chance.getrandbits(30)
    if recipe.rows is None:
        edges = [0, *accumulate(chance.randint(5_000, 10_000) for _ in paths)]
    else:
        edges = [recipe.rows * index // recipe.files for index in range(recipe.files + 1)]
    keys = recipe.keys or (100 if kind is Kind.ORDERS else 10_000)
    extra = {"users": 1000} if kind is Kind.ORDERS else {"syllables": literals(_SYLLABLES)}

    def write(helper: Engine, job: tuple[Path, tuple[int, int]]) -> int:
        """Write one file, with the rows numbered from its start to its end, and count them."""
        path, (start, end) = job
        popularity = _popularity(keys, recipe.skew)
        rows = render(
            "generate/rows",
            popularity=popularity,
            keys=keys,
            offset=offset,
            salt=salt,
            start=start,
            end=end,
        )
        lines = render(f"generate/{kind}", rows=rows, **extra)
        with Sink(helper, output._replace(path=path)).file() as draft:
            return int(
                helper.row(render("generate/write", lines=lines, path=literal(str(draft))))[0]
            )

    jobs = list(zip(paths, pairwise(edges), strict=True))
    return dict(zip(paths, each(engine, "Generating", write, jobs), strict=True))


def _popularity(keys: int, skew: float) -> str:
    """Return SQL that turns `share`, a uniform draw from 0 to 1, into the rank of a key.

    It inverts the distribution whose density falls as the rank to the power of -skew.
    """
    if skew == 1:
        return f"{keys + 1} ** share - 1"
    power = 1 - skew
    return f"(1 + share * {(keys + 1) ** power - 1!r}::DOUBLE) ** ({1 / power!r}::DOUBLE) - 1"
