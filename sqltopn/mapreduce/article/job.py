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
from sqltopn.mapreduce.method import Method, WrongKey, held_back
from sqltopn.mapreduce.runner import Runner
from sqltopn.model.account import Account
from sqltopn.model.jobs import Counters, JobResult
from sqltopn.model.numbers import plural
from sqltopn.model.options import JobOptions, ReadOptions, Strategy
from sqltopn.model.question import Measure, Question
from sqltopn.model.results import Coverage
from sqltopn.model.schema import Kind
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.top import Leaders, rank
from sqltopn.reader.cutting import refuse_tiny_splits
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import unpack
from sqltopn.stores.base import File, check_unchanged
from sqltopn.stores.finding import with_lookahead

_MAPPERS = {Kind.ORDERS: tasks.map_orders, Kind.WORDS: tasks.map_words}
_NEVER_ADDED = "the job never adds up a word's lines"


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


def article(
    engine: Engine, runner: Runner, source: Source, n: int, options: JobOptions
) -> JobResult:
    """Run the original job for the source's kind, on splits that are cut as Hadoop cuts them."""
    started, kind = time.perf_counter(), source.schema.kind
    files = list(map(tasks.raw_lines, source.files))
    size = options.split_size
    if options.splits:
        size = max(math.ceil(sum(file.size for file in files) / options.splits), 1)
    refuse_tiny_splits(files, size)
    splits = [split for file in files for split in file.cut(engine, size)]
    mapped = [runner.submit(_MAPPERS[kind], split, n) for split in splits]
    counts = runner.gather("Mapping splits", [runner.item(handle, 0) for handle in mapped])
    partitions = [runner.item(handle, 1) for handle in mapped]
    reducer = runner.submit(tasks.reduce_article, kind, partitions, n)
    ((reduced, sent),) = runner.gather("Reducing", [reducer])
    check_unchanged(source.files)

    lines, records, combined = map(sum, zip(*counts, strict=True))
    printed = engine.store(f"FROM {unpack(engine, reduced.leaders)}")
    plan = Plan(Question(n, [source.schema.key or ""], Measure.COUNT))
    ranking = rank(
        engine, source, Leaders(plan, printed, Coverage(lines, records, None, records)), Account()
    )
    traffic = reduced.traffic
    counters = Counters(
        len(splits), 1, lines, records, combined, traffic.records, traffic.bytes, printed.count
    )
    skipped = f"the job skipped {plural(lines - records, 'line')} for the number of fields"
    notes = [skipped] if lines > records else []
    if options.splits:
        made = plural(len(splits), "split")
        notes.append(f"the job cuts files by bytes, as Hadoop does, so it has {made}")
    seconds = time.perf_counter() - started
    return JobResult(Strategy.ARTICLE, ranking, counters, seconds, tuple(notes), sent=sent)


def _explain(wrong: WrongKey) -> str:
    """Say which of the original job's faults has hit the key."""
    result, ranks, (key,) = wrong.result, wrong.ranks, wrong.key
    if result.ranking.schema.is_list:
        has_skipped = result.counters.map_output_records < result.counters.map_input_records
        if has_skipped and wrong.fault != "repeated":
            return f"{_NEVER_ADDED}, and skips those that are not word<TAB>count"
        return _NEVER_ADDED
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
    own_job=article,
    obstacle=_obstacle,
    weakness="it has the original Hadoop job's faults",
    explain=_explain,
)
