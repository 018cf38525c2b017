"""--splits N: deal out the rows, in their order, to N splits that have equally many.

The files are read first, so it works alike for all: those that cannot be cut by bytes, many small
ones, and cached ones.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

from sqltopn.mapreduce import stages
from sqltopn.mapreduce.mapping import MapOutput, Mapper, MapTask
from sqltopn.mapreduce.runner import Runner
from sqltopn.mapreduce.stages import Mapped, Read
from sqltopn.model.options import JobOptions
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import unpack


def map_equal_splits(
    mapper: Mapper, runner: Runner, options: JobOptions, keeps_records: bool
) -> MapOutput:
    plan, pieces, reports, account = mapper.run(
        runner, MapTask(stages.read_splits, options.split_size)
    )
    *starts, total = accumulate((report.whole.rows for report in reports), initial=0)
    count = max(min(options.splits or 1, total), 1)
    mapped = []
    for start, stop in pairwise(total * number // count for number in range(count + 1)):
        first = bisect_right(starts, start) - 1
        own = pieces[first : max(bisect_left(starts, stop), first + 1)]
        skip = start - starts[first]
        mapped.append(runner.submit(map_rows, plan, own, skip, stop - start, keeps_records))
    pending = [runner.part(handle, Mapped._fields.index("report")) for handle in mapped]
    return MapOutput(plan, mapped, runner.gather("Mapping splits", pending), account)


def map_rows(
    engine: Engine, plan: Plan, pieces: list[Read], skip: int, count: int, keeps_records: bool
) -> Mapped:
    rows = unpack(engine, [piece.records for piece in pieces])
    records = engine.store(f"FROM {rows} LIMIT {count} OFFSET {skip}")
    counted = engine.store(plan.combine(records.name))
    return stages.passed_on(engine, plan, counted, records if keeps_records else None, 1)[0]
