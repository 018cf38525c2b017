"""Run an original job."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from sqltopn.errors import InputError
from sqltopn.formats import describe
from sqltopn.formats.base import Expectation
from sqltopn.formats.containers import is_container
from sqltopn.formats.delimited.part import Delimited
from sqltopn.mapreduce.article import tasks
from sqltopn.mapreduce.job import Job, gather_reports
from sqltopn.mapreduce.method import Method, WrongKey, held_back
from sqltopn.mapreduce.runner import Runner
from sqltopn.mapreduce.stages import Outcome
from sqltopn.model.account import Account
from sqltopn.model.formulas import Measure
from sqltopn.model.numbers import plural
from sqltopn.model.options import JobOptions, ReadOptions
from sqltopn.model.question import Question
from sqltopn.model.schema import Kind
from sqltopn.ranking.plan import Plan
from sqltopn.reader.cutting import refuse_tiny_splits
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, check_unchanged
from sqltopn.stores.finding import with_lookahead

_MAPPERS = {Kind.ORDERS: tasks.map_orders, Kind.WORDS: tasks.map_words}


def _obstacle(engine: Engine, source: Source, question: Question) -> str | None:
    """Return why the original jobs cannot answer the question, or None if they can."""
    if source.schema.kind not in _MAPPERS:
        return "the original jobs read only orders and words"
    if not question.is_default_of(source.schema):
        return "the original jobs answer only the default question, for any N"
    if not all(_is_delimited(engine, file, source) for file in with_lookahead(source.files)):
        return "the original jobs read only delimited text"
    if replace(source.options, skip_bad=False, rejects=None) != ReadOptions():
        return "the original jobs have no options for reading"
    return None


def _is_delimited(engine: Engine, file: File, source: Source) -> bool:
    """Tell whether the original jobs can read the file. Text that is no table to us will do."""
    expected = Expectation(source.schema, source.options, in_full=False)
    with suppress(InputError):
        return not is_container(file) and type(describe(engine, file, expected)) is Delimited
    return True


def _map_raw_lines(
    engine: Engine, runner: Runner, source: Source, n: int, options: JobOptions
) -> Job:
    """Run the original mappers of the source's kind, on splits that are cut as Hadoop cuts them."""
    started, schema = time.perf_counter(), source.schema
    files = tuple(map(tasks.raw_lines, source.files))
    size = options.split_size
    if options.splits:
        size = max(math.ceil(sum(file.size for file in files) / options.splits), 1)
    refuse_tiny_splits(files, size)
    splits = [split for file in files for split in file.cut(engine, size)]
    mapped = [runner.submit(_MAPPERS[schema.kind], split, n) for split in splits]
    return Job(
        engine,
        runner,
        options,
        source,
        Dataset(schema, source.options, files, {}, Account()),
        Plan(Question(n, [schema.key or ""], Measure.COUNT)),
        mapped,
        gather_reports(runner, mapped),
        Account(),
        time.perf_counter() - started,
    )


def _reduce(job: Job) -> Outcome:
    """Run the original reducer, and note where the job has not read the files as we do."""
    outcome = job.run_once("Reducing", tasks.reduce_article, job.source.schema.kind, job.mapped)
    check_unchanged(job.source.files)  # It reads a file to its end, so none may even grow.
    notes = []
    if skipped := job.whole.rows - job.whole.records:
        notes.append(f"the job skipped {plural(skipped, 'line')} for the number of fields")
    if job.options.splits:
        made = plural(len(job.mapped), "split")
        notes.append(f"the job cuts files by bytes, as Hadoop does, so it has {made}")
    return outcome._replace(notes=tuple(notes))


def _explain(wrong: WrongKey) -> str:
    """Say which of the original job's faults has hit the key."""
    result, ranks, (key,) = wrong.result, wrong.ranks, wrong.key
    if result.ranking.schema.is_list:
        return "the job never adds up a word's lines, and skips any that is not word<TAB>count"
    if wrong.fault == "repeated":
        return "the job adds only the partial counts that happen to arrive together"
    if f'"{key}"' in result.sent:
        return "the job does not unquote it"
    sent = result.sent.get(key, [])
    if len(sent) > 1 and sum(sent) > wrong.shown:
        return f"the merge did not add its {len(sent):,} partial counts"
    if wrong.job.options.splits:  # The local ranks are then those of other splits.
        return f"{len(sent):,} of the job's {plural(result.counters.splits, 'split')} sent it"
    if not sent and ranks.best <= result.ranking.question.limit:
        return "the combiners dropped it as a tie, or did not read its lines"
    if len(sent) < ranks.holders:
        return held_back(ranks._replace(senders=len(sent)))
    return "the job drops equal counts, and lines that it cannot split"


ARTICLE = Method(
    "only its own top {n:,}, as in the original Hadoop job",
    _reduce,
    own_map=_map_raw_lines,
    obstacle=_obstacle,
    weakness="it has the original Hadoop job's faults",
    explain=_explain,
)
