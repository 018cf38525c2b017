"""The exact ranking that `compare` holds the strategies against.

It must not repeat their mistakes, so it uses neither their partial results nor their tasks. It
reads the files again, cuts them in other places, and deals out the keys by another hash.
"""

from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.mapping import MapTask
from sqltopn.mapreduce.stages import Advice, Mapped, SplitReport
from sqltopn.model.account import Account
from sqltopn.model.results import Coverage
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import find_leaders, split_keys
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.reader import Reader
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.partitions import Partition, pack, pack_apart, unpack
from sqltopn.runtime.sql import chain


def exact_leaders(job: Job) -> list[Partition]:
    """In this process, it is just what `top` computes."""
    engine, runner, plan, shares = job.engine, job.runner, job.plan, job.reducers
    if job.options.is_local:
        leaders = find_leaders(Reader(engine, job.mapper.dataset), job.mapper.request).outcome
        return [pack(engine, f"FROM {leaders.keys}")]
    task = MapTask(tally_splits, job.options.split_size * 3 // 2 + 1)
    tallies = job.mapper.run(runner, task).mapped
    dealt = [runner.submit(deal, plan, tally, shares) for tally in tallies]
    rankers = [
        runner.submit(rank_share, plan, [runner.part(partitions, share) for partitions in dealt])
        for share in range(shares)
    ]
    return runner.gather("Ranking exactly", rankers)


def tally_splits(engine: Engine, splits: Dataset, plan: Plan, advice: Advice) -> list[Mapped]:
    return [_tally(engine, splits.only([part]), plan, advice) for part in splits.parts]


def _tally(engine: Engine, split: Dataset, plan: Plan, advice: Advice) -> Mapped:
    """One plain GROUP BY, with none of the map task's short cuts. The job has the account."""

    def tally(scan: Scan) -> Stored:
        with scan.rows(plan.fields) as rows:
            steps = {"input": rows, "records": plan.records("input")}
            counted = engine.store(chain(**steps, partials=plan.combine("records")))
        return split_keys(engine, plan, counted)

    partials, _ = Reader(engine, split, advice.flow, has_all_rows=False).run((), tally)
    kept = pack(engine, plan.only_kept(partials.name))
    engine.drop(partials)
    return Mapped(SplitReport(Coverage(), partials.count, Account()), kept)


def deal(engine: Engine, plan: Plan, tally: Mapped, shares: int) -> list[Partition]:
    """A --per group is ranked as a whole, so all its keys go to one share."""
    if shares == 1:
        return [tally.partials]
    share = f"md5_number(concat({', '.join(plan.per or plan.keys)})) % {shares}"
    keys = engine.store(f"SELECT *, {share} AS share FROM {unpack(engine, [tally.partials])}")
    return pack_apart(engine, f"FROM {keys}", "share", shares)


def rank_share(engine: Engine, plan: Plan, partitions: list[Partition]) -> Partition:
    return pack(engine, plan.leaders_of(f"({plan.merge(unpack(engine, partitions))})"))
