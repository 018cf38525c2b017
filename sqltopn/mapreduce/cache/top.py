"""`top` with a cache: a map phase, and then a merge of the partial results of all files."""

from dataclasses import replace
from pathlib import Path

from sqltopn.input.dataset import Source
from sqltopn.input.reader import Reading
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.cache.mapper import CachingMapper
from sqltopn.mapreduce.cache.merging import merged_leaders
from sqltopn.mapreduce.mapping import MappedSplit, MapTask
from sqltopn.mapreduce.runner import LocalRunner
from sqltopn.model.question import Question
from sqltopn.model.results import Coverage, Ranking
from sqltopn.ranking.top import Leaders, find_leaders, rank
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import unpack
from sqltopn.runtime.tasks import Pool

# Smaller than a job's, so that one large file keeps several threads busy.
_SPLIT_SIZE = 2**25


def cached_top(engine: Engine, source: Source, question: Question, cache: Path) -> Ranking:
    task = MapTask(stages.map_splits, _SPLIT_SIZE, (False,))
    mapper = CachingMapper(engine, source, question, task, cache)
    if mapper.request.is_repeatable:
        reading = _by_map_tasks(engine, mapper)
    else:  # Nothing can be kept, and in one query all rows see the same time.
        reading = find_leaders(engine, mapper.really_opened(), mapper.request)
    return replace(rank(engine, source, reading.outcome, reading.account), reuse=mapper.reuse)


def _by_map_tasks(engine: Engine, mapper: CachingMapper) -> Reading[Leaders]:
    asked = mapper.request.question
    # A file is mapped alike on either side of --against, so today's entry serves tomorrow too.
    mapper.request = mapper.request._replace(question=replace(asked, against=(), movers=False))
    with Pool(engine) as pool:
        dataset, plan, splits = mapper.run(LocalRunner(pool))
        parcels = [split.handle.result().partials for split in splits]
    dataset.check_unchanged()

    plan = replace(plan, question=asked)
    partials = unpack(engine, parcels)
    if asked.against:
        current = sum(not split.file.group for split in splits)
        partials = f"(SELECT *, file_index >= {current} AS earlier FROM {partials})"
    engine.begin("Ranking")
    results = sum(split.report.keys for split in splits)
    keys = merged_leaders(engine, plan.after_filter, partials, len(splits), results)
    leaders = Leaders(plan, keys, _whole(splits, 0), _whole(splits, 1) if asked.against else None)
    return Reading(leaders, sum((split.report.account for split in splits), dataset.account))


def _whole(splits: list[MappedSplit], group: int) -> Coverage:
    return sum((split.report.whole for split in splits if split.file.group == group), Coverage())
