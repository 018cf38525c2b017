"""Where the leaders stood in each split: it explains a wrong answer, and prices a right one."""

from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.local_top import keep_of
from sqltopn.mapreduce.parcels import Parcel, pack, unpack
from sqltopn.mapreduce.stages import Mapped, same_key
from sqltopn.model.results import Row
from sqltopn.ranking.query import Query
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, render


class Standing(NamedTuple):
    """A key's best position in any split, the splits that hold it, and those that send it."""

    best: int
    holders: int
    senders: int


@dataclass(frozen=True)
class Standings:
    of: dict[Row, Standing]
    smallest_keep: int


def find_standings(job: Job, leaders: Parcel) -> Standings:
    runner, query = job.runner, job.query
    checks = [runner.submit(has_negatives, mapped) for mapped in job.mapped]
    # Only a negative value that is held back can lift an outsider above its true total.
    everyone = any(runner.gather("Explaining", checks))
    found = [runner.submit(positions, query, mapped, leaders, everyone) for mapped in job.mapped]
    return runner.gather(
        "Explaining", [runner.submit(standings, query, leaders, found, keep_of(job))]
    )[0]


def has_negatives(engine: Engine, mapped: Mapped) -> bool:
    return bool(engine.rows(f"FROM {unpack(engine, [mapped.partials])} WHERE value < 0 LIMIT 1"))


def _store_exact(engine: Engine, query: Query, leaders: Parcel) -> str:
    """Fill the table `exact`, and return SQL for whether the key of `mine` is in it."""
    exact = f"FROM placed WHERE {query.shown}"
    engine.store(
        "exact",
        chain(leaders=f"FROM {unpack(engine, [leaders])}", placed=query.placed(), exact=exact),
    )
    return f"EXISTS (FROM exact AS theirs WHERE {same_key(query)})"


def positions(
    engine: Engine, query: Query, mapped: Mapped, leaders: Parcel, everyone: bool
) -> Parcel:
    in_exact = _store_exact(engine, query, leaders)
    found = render(
        "mapreduce/positions",
        partials=unpack(engine, [mapped.partials]),
        keys=query.key_list,
        order=query.order,
        wanted="true" if everyone else in_exact,
    )
    return pack(engine, found)


def standings(
    engine: Engine, query: Query, leaders: Parcel, parcels: list[Parcel], keep: int
) -> Standings:
    in_exact = _store_exact(engine, query, leaders)
    common = {"positions": unpack(engine, parcels), "keys": query.key_list}
    rows = engine.rows(render("mapreduce/standings", keep=keep, in_exact=in_exact, **common))

    def order(side: str) -> str:  # Structs compare field by field, with NULL last.
        keys = [] if query.question.ties else [f"{side}.{key}" for key in query.keys]
        return f"row({', '.join([f'-{side}.value', *keys])})"

    beats = f"{order('mine')} <= {order('theirs')}"
    (smallest,) = engine.row(
        render("mapreduce/smallest_keep", same_key=same_key(query), beats=beats, **common)
    )
    return Standings({row[:-3]: Standing(*row[-3:]) for row in rows}, smallest)
