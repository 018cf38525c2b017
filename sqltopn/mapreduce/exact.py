"""The exact ranking that `compare` holds the strategies against.

It must not repeat their mistakes, so it uses neither their partial results nor their tasks. It
reads the files again, cuts them in other places, and shares out the keys by another hash.
"""

from sqltopn.lookups.dataset import JoinedDataset
from sqltopn.lookups.reading import JoinedReader
from sqltopn.mapreduce.job import Job
from sqltopn.mapreduce.mapping import Mapper
from sqltopn.mapreduce.stages import Mapped, ScanHints, SplitReport
from sqltopn.model.account import Account
from sqltopn.model.results import Coverage
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import find_leaders, split_keys
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.partitions import Partition, pack, pack_apart, unpack
from sqltopn.runtime.sql import chain


def exact_leaders(job: Job, mapper: Mapper) -> list[Partition]:
    """Find the true leaders: in this process as `top` does, and on a cluster by a job."""
    engine, runner, plan, shares = job.engine, job.runner, job.plan, job.reducers
    if job.options.is_local:
        leaders = find_leaders(JoinedReader(engine, mapper.joined), mapper.request).outcome
        return [pack(engine, f"FROM {leaders.keys}")]
    tallies = mapper.run(job.options.split_size * 3 // 2 + 1, tally_splits).mapped
    dealt = [runner.submit(share_out, plan, tally, shares) for tally in tallies]
    rankers = [
        runner.submit(rank_share, plan, [runner.item(partitions, share) for partitions in dealt])
        for share in range(shares)
    ]
    return runner.gather("Ranking exactly", rankers)


def tally_splits(
    engine: Engine, splits: JoinedDataset, plan: Plan, hints: ScanHints
) -> list[Mapped]:
    """Total each of the splits on its own."""
    return [_tally(engine, splits.only([part]), plan, hints) for part in splits.parts]


def _tally(engine: Engine, split: JoinedDataset, plan: Plan, hints: ScanHints) -> Mapped:
    """Total a split by one plain GROUP BY, with none of the map task's shortcuts.

    Its account is dropped, since the job has one of the same rows.
    """

    def tally(scan: Scan) -> Stored:
        with scan.rows(plan.fields) as rows:
            steps = {"input": rows, "records": plan.records("input")}
            counted = engine.store(chain(**steps, partials=plan.combine("records")))
        return split_keys(engine, plan, counted)

    partials, _ = JoinedReader(engine, split, hints.flow, has_all_rows=False).run((), tally)
    kept = pack(engine, plan.only_kept(partials.name))
    engine.drop(partials)
    return Mapped(SplitReport(Coverage(), partials.count, Account()), kept)


def share_out(engine: Engine, plan: Plan, tally: Mapped, shares: int) -> list[Partition]:
    """Divide a split's totals among the reducers. All keys of a --per group go to the same."""
    if shares == 1:
        return [tally.partials]
    share = f"md5_number(concat({', '.join(plan.per or plan.keys)})) % {shares}"
    keys = engine.store(f"SELECT *, {share} AS share FROM {unpack(engine, [tally.partials])}")
    return pack_apart(engine, f"FROM {keys}", "share", shares)


def rank_share(engine: Engine, plan: Plan, partitions: list[Partition]) -> Partition:
    """Merge one reducer's share of the totals, and keep its leaders."""
    return pack(engine, plan.leaders_of(f"({plan.merge(unpack(engine, partitions))})"))
