"""Find the leading keys in the partial results of all files, if possible without a total for each.

The bound is that of `tput`, but all partial results are at hand, so there are no rounds.
"""

from sqltopn.mapreduce.stages import same_key, sql_number
from sqltopn.ranking.plan import Plan, can_be_bounded
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import render

# With fewer keys in each split, adding all of them up takes less time than finding a bound.
MANY_KEYS = 20_000
# A bound that leaves more than one in so many of them saves nothing.
WORTH_LEAVING = 20
_LARGEST_N = 500


def merged_leaders(engine: Engine, plan: Plan, partials: str, splits: int, results: int) -> Stored:
    """`partials` has so many `results`, and at most one for a key from each of the `splits`."""
    question, has_many = plan.question, results >= MANY_KEYS * splits
    may_pay = has_many and can_be_bounded(question) and question.limit <= _LARGEST_N
    bounded = _bounded_leaders(engine, plan, partials, splits, results) if may_pay else None
    return bounded or _leaders(engine, plan, partials)


def _leaders(engine: Engine, plan: Plan, partials: str) -> Stored:
    return engine.store(plan.leaders_of(f"({plan.merge(partials)})"))


def _bounded_leaders(
    engine: Engine, plan: Plan, partials: str, splits: int, results: int
) -> Stored | None:
    n, keys = plan.question.limit, plan.key_list
    largest = f"SELECT {keys}, value FROM {partials} ORDER BY value DESC NULLS LAST"
    offers = f"({largest} LIMIT {n * splits})"
    (value,) = engine.row(render("mapreduce/tput_threshold", offers=offers, keys=keys, n=n))
    if not value or value < 0:
        return None
    threshold = sql_number(value)
    is_high = f"value * {splits} >= {threshold}"
    if engine.row(f"SELECT count(*) FROM {partials} WHERE {is_high}")[0] * WORTH_LEAVING > results:
        return None
    contenders = render(
        "cache/contenders", partials=partials, keys=keys, is_high=is_high, same_key=same_key(plan)
    )
    leaders = _leaders(engine, plan, f"({contenders})")
    # Negative values may have pulled keys below the threshold, and so below some that we left out.
    (proven,) = engine.row(f"SELECT count(*) >= {n} FROM {leaders} WHERE value >= {threshold}")
    return leaders if proven else None
