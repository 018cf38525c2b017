"""The exact ranking that `compare` holds the strategies against.

It must not repeat their mistakes, so it uses neither their map tasks nor their partial results. It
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
from sqltopn.runtime.partitions import Partition, pack
from sqltopn.runtime.sql import chain


def exact_leaders(job: Job, mapper: Mapper) -> list[Partition]:
    """Find the true leaders: in this process as `top` does, and on a cluster by a job."""
    if job.options.is_local:
        leaders = find_leaders(JoinedReader(job.engine, mapper.joined), mapper.request).outcome
        return [pack(job.engine, f"FROM {leaders.keys}")]
    own_job = mapper.run(job.options.split_size * 3 // 2 + 1, tally_splits)
    return own_job.shuffle(combined=True, seed=1).leaders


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
