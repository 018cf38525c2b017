"""Where the leaders stood in each split: it explains a wrong answer, and prices a right one."""

from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.stages import Mapped, has_negatives, same_key
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.partitions import Partition, pack, unpack
from sqltopn.runtime.sql import render


class Standing(NamedTuple):
    """A key's best and worst position in a split, the splits that hold it, and those that send it.

    A split sends the keys of its first --keep positions.
    """

    best: int = 0
    worst: int = 0
    holders: int = 0
    senders: int = 0
    # At its best position: the one that it tied for, if that would have been sent.
    rank: int = 0


@dataclass(frozen=True)
class Standings:
    """Those of the keys of the `exact` ranking. `smallest_keep` is that of local-top."""

    exact: Partition
    of: dict[Row, Standing]
    smallest_keep: int

    @property
    def keep_to_be_sent(self) -> int:
        """The smallest at which each leader is sent by some split."""
        return max((standing.best for standing in self.of.values()), default=1)

    @property
    def keep_to_be_whole(self) -> int:
        """The smallest at which each leader is sent by every split that holds it."""
        return max((standing.worst for standing in self.of.values()), default=1)


def find_standings(job: Job, leaders: list[Partition]) -> Standings:
    runner, plan = job.runner, job.plan
    checks = [runner.submit(has_negative_partials, mapped) for mapped in job.mapped]
    # Only a negative value that is held back can lift an outsider above its true total.
    everyone = any(runner.gather("Explaining", checks))
    exact = runner.submit(exact_ranking, plan, leaders)
    found = [runner.submit(positions, plan, mapped, exact, everyone) for mapped in job.mapped]
    return runner.gather("Explaining", [runner.submit(standings, plan, exact, found, job.keep)])[0]


def has_negative_partials(engine: Engine, mapped: Mapped) -> bool:
    return has_negatives(engine, mapped.partials)


def exact_ranking(engine: Engine, plan: Plan, leaders: list[Partition]) -> Partition:
    placed = plan.placed(unpack(engine, leaders))
    columns = f"{plan.key_list}, value, position"
    return pack(engine, f"SELECT {columns} FROM ({placed}) WHERE {plan.shown}")


def _in_exact(plan: Plan, exact: str) -> str:
    """SQL for whether the key of `mine` is in the exact ranking."""
    return f"EXISTS (FROM {exact} AS theirs WHERE {same_key(plan)})"


def positions(
    engine: Engine, plan: Plan, mapped: Mapped, exact: Partition, everyone: bool
) -> Partition:
    found = render(
        "mapreduce/positions",
        partials=unpack(engine, [mapped.partials]),
        keys=plan.key_list,
        order=plan.order,
        wanted="true" if everyone else _in_exact(plan, unpack(engine, [exact])),
    )
    return pack(engine, found)


def standings(
    engine: Engine, plan: Plan, ranking: Partition, partitions: list[Partition], keep: int
) -> Standings:
    exact = unpack(engine, [ranking])
    in_exact = _in_exact(plan, exact)
    common = {"positions": unpack(engine, partitions), "keys": plan.key_list}
    rows = engine.rows(render("mapreduce/standings", keep=keep, in_exact=in_exact, **common))

    def order(side: str) -> str:  # Structs compare field by field, with NULL last.
        keys = [] if plan.question.ties else [f"{side}.{key}" for key in plan.keys]
        return f"row({', '.join([f'-{side}.value', *keys])})"

    beats = f"{order('mine')} <= {order('theirs')}"
    (smallest,) = engine.row(
        render(
            "mapreduce/smallest_keep", exact=exact, same_key=same_key(plan), beats=beats, **common
        )
    )
    size = len(plan.keys)
    return Standings(ranking, {row[:size]: Standing(*row[size:]) for row in rows}, smallest)
