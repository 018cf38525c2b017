"""Find where the true leaders rank within each split.

That explains why a strategy lost one of them, and shows which --keep would have kept it.
"""

from typing import NamedTuple

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.runner import Handle
from sqltopn.mapreduce.stages import Mapped, has_negatives, same_key
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render


class LocalRanks(NamedTuple):
    """How one key does in the splits, if each sends the keys of its first --keep positions."""

    # Its best position in any split.
    best: int = 0
    # How many splits have it, and how many of those send it.
    holders: int = 0
    senders: int = 0
    # The rank that it shared at its best position, if only the tie kept it from being sent.
    tied_for: int = 0


class LeaderRanks(NamedTuple):
    """The exact ranking, the positions of its keys in each split, and the budgets that follow."""

    exact: Handle[Partition]
    positions: list[Handle[Partition]]
    # The smallest --keep at which each leader is sent by some split.
    keep_to_be_sent: int
    # The smallest at which each leader is sent by every split that holds it.
    keep_to_be_whole: int
    # The smallest at which local-top is right.
    smallest_keep: int

    def by_key(self, job: Job) -> dict[Row, LocalRanks]:
        """Sum up how each leader does at the job's budget."""
        return job.run_once("Explaining", ranks_by_key, self.exact, self.positions, job.keep)


def find_leader_ranks(job: Job, leaders: list[Partition]) -> LeaderRanks:
    """Have each split report the positions of the true `leaders`."""
    # Only a negative value that is held back can lift another key above its true total. If there
    # are any, the positions of all keys are needed.
    of_all_keys = any(job.runner.gather("Explaining", job.on_each_split(has_negatives)))
    exact = job.runner.submit(exact_ranking, job.plan, leaders)
    positions = job.on_each_split(positions_in_split, exact, of_all_keys)
    budgets = job.run_once("Explaining", smallest_budgets, exact, positions)
    return LeaderRanks(exact, positions, *budgets)


def exact_ranking(engine: Engine, plan: Plan, leaders: list[Partition]) -> Partition:
    """Pack the keys of the exact ranking, with their values and positions."""
    placed = plan.placed(unpack(engine, leaders))
    columns = f"{plan.key_list}, value, position"
    return pack(engine, f"SELECT {columns} FROM ({placed}) WHERE {plan.shown}")


def positions_in_split(
    engine: Engine, plan: Plan, mapped: Mapped, exact: Partition, of_all_keys: bool
) -> Partition:
    """Pack the positions that the true leaders, or all keys, have in one split."""
    positions = render(
        "mapreduce/positions",
        partials=unpack(engine, [mapped.partials]),
        keys=plan.key_list,
        order=plan.order,
        wanted="true" if of_all_keys else _is_in(plan, unpack(engine, [exact])),
    )
    return pack(engine, positions)


def smallest_budgets(
    engine: Engine, plan: Plan, ranking: Partition, positions: list[Partition]
) -> Row:
    """Return the three budgets of `LeaderRanks`."""
    exact = unpack(engine, [ranking])
    common = {"positions": unpack(engine, positions), "keys": plan.key_list}
    to_be_sent = render("mapreduce/keep_to_send", in_exact=_is_in(plan, exact), **common)
    beats = f"{_sort_key(plan, 'mine')} <= {_sort_key(plan, 'theirs')}"
    to_be_right = render(
        "mapreduce/smallest_keep", exact=exact, same_key=same_key(plan), beats=beats, **common
    )
    return (*engine.row(to_be_sent), *engine.row(to_be_right))


def ranks_by_key(
    engine: Engine, plan: Plan, exact: Partition, positions: list[Partition], keep: int
) -> dict[Row, LocalRanks]:
    query = render(
        "mapreduce/local_ranks",
        positions=unpack(engine, positions),
        keys=plan.key_list,
        in_exact=_is_in(plan, unpack(engine, [exact])),
        keep=keep,
    )
    size = len(plan.keys)
    return {row[:size]: LocalRanks(*row[size:]) for row in engine.rows(query)}


def _is_in(plan: Plan, table: str) -> str:
    """Return SQL for whether the key of `mine` is in the table."""
    return f"EXISTS (FROM {table} AS theirs WHERE {same_key(plan)})"


def _sort_key(plan: Plan, table: str) -> str:
    """Return SQL that is smaller for a row that ranks higher.

    It is a struct, since those compare field by field, with NULL last.
    """
    keys = [] if plan.question.ties else [f"{table}.{key}" for key in plan.keys]
    return f"row({', '.join([f'-{table}.value', *keys])})"
