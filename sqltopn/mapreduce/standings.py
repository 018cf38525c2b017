"""Where the leaders stood in each split: it explains a wrong answer, and prices a right one."""

from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.stages import Mapped, same_key
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine, Row
from sqltopn.runtime.parcels import Parcel, pack, unpack
from sqltopn.runtime.sql import render


class Standing(NamedTuple):
    """A key's best position in any split, the splits that hold it, and those that send it."""

    best: int
    holders: int
    senders: int


@dataclass(frozen=True)
class Standings:
    of: dict[Row, Standing]
    smallest_keep: int


def find_standings(job: Job, leaders: list[Parcel]) -> Standings:
    runner, plan = job.runner, job.plan
    checks = [runner.submit(has_negatives, mapped) for mapped in job.mapped]
    # Only a negative value that is held back can lift an outsider above its true total.
    everyone = any(runner.gather("Explaining", checks))
    found = [runner.submit(positions, plan, mapped, leaders, everyone) for mapped in job.mapped]
    return runner.gather("Explaining", [runner.submit(standings, plan, leaders, found, job.keep)])[
        0
    ]


def has_negatives(engine: Engine, mapped: Mapped) -> bool:
    return bool(engine.rows(f"FROM {unpack(engine, [mapped.partials])} WHERE value < 0 LIMIT 1"))


def _exact(engine: Engine, plan: Plan, leaders: list[Parcel]) -> tuple[str, str]:
    """The exact ranking as a table, and SQL for whether the key of `mine` is in it."""
    exact = engine.store(f"FROM ({plan.placed(unpack(engine, leaders))}) WHERE {plan.shown}")
    return exact.name, f"EXISTS (FROM {exact} AS theirs WHERE {same_key(plan)})"


def positions(
    engine: Engine, plan: Plan, mapped: Mapped, leaders: list[Parcel], everyone: bool
) -> Parcel:
    _, in_exact = _exact(engine, plan, leaders)
    found = render(
        "mapreduce/positions",
        partials=unpack(engine, [mapped.partials]),
        keys=plan.key_list,
        order=plan.order,
        wanted="true" if everyone else in_exact,
    )
    return pack(engine, found)


def standings(
    engine: Engine, plan: Plan, leaders: list[Parcel], parcels: list[Parcel], keep: int
) -> Standings:
    exact, in_exact = _exact(engine, plan, leaders)
    common = {"positions": unpack(engine, parcels), "keys": plan.key_list}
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
    return Standings({row[:-3]: Standing(*row[-3:]) for row in rows}, smallest)
