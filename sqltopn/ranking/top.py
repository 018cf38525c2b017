"""Run a question on one machine, and return its exact ranking."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqltopn.lookups.dataset import JoinedDataset
from sqltopn.lookups.joins import joined, own_fields
from sqltopn.lookups.reading import JoinedReader
from sqltopn.lookups.rows import read_lookups
from sqltopn.model.account import Account
from sqltopn.model.formulas import Measure
from sqltopn.model.question import Question
from sqltopn.model.results import Coverage, IncompletePeriod, Ranking, Span
from sqltopn.model.schema import Unit
from sqltopn.ranking import misleading, pruning, result
from sqltopn.ranking.items import Words
from sqltopn.ranking.periods import Timeline
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.planner import plan_for
from sqltopn.ranking.request import Request, open_request, resolve
from sqltopn.ranking.shortcuts import choose_shortcuts, grouped, with_sampled_dates
from sqltopn.reader.cutting import Flow
from sqltopn.reader.reader import Reading
from sqltopn.reader.scan import Scan
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import chain, render
from sqltopn.runtime.tuning import trace


class Leaders(NamedTuple):
    """The keys that can be in the answer, and what all keys add up to."""

    plan: Plan
    keys: Stored
    whole: Coverage
    earlier: Coverage | None = None
    spans: tuple[Span, ...] = ()
    incomplete: tuple[IncompletePeriod, ...] = ()
    period_column: str | None = None


class Summary(NamedTuple):
    """What some rows add up to, and the number of partial results that --where leaves of them."""

    whole: Coverage = Coverage()
    results: int = 0


def top(engine: Engine, source: Source, question: Question) -> Ranking:
    """Answer a question about a source."""
    dataset, request = open_request(engine, source, question)
    covered = source.cache.cover(dataset.own, dataset.columns_to_read(request.columns))
    dataset = noting_repeats(engine, JoinedDataset.of(covered, dataset.joins), request)
    reader = JoinedReader(engine, dataset)
    leaders, account = find_leaders(reader, request)
    return replace(rank(engine, source, leaders, account), reuse=source.cache.reuse(reader.dataset))


def noting_repeats(engine: Engine, dataset: JoinedDataset, request: Request) -> JoinedDataset:
    """Add a notice for each lookup whose rows count several times in a sum of only its columns.

    An order's freight is then added once for each of its lines. It takes a scan to find out.
    """
    asked, notices = request.question, []
    for join in dataset.joins:
        if not (summed := request.sums_of_only(join.names)):
            continue
        (key,) = (name for name, theirs in join.names.items() if theirs == join.theirs.column)
        question = Question(
            1, key, Measure.COUNT, where=asked.where, last=asked.last, against=asked.earlier_paths
        )
        counting = resolve(engine, dataset, question)
        leaders = find_leaders(JoinedReader(engine, dataset), counting).outcome.keys
        repeated = f"SELECT key_1, value FROM {leaders} WHERE key_1 IS NOT NULL AND value > 1"
        for value, times in engine.rows(f"{repeated} ORDER BY value DESC, key_1 LIMIT 1"):
            notices.append(
                f"the sum of {summed[0]} counts a row of {join.title} once for each match, "
                f"as {times:,} times for {join.theirs.column} {value[:60]}"
            )
    return replace(dataset, account=dataset.account + Account(other_notices=tuple(notices)))


def find_leaders(reader: JoinedReader, request: Request) -> Reading[Leaders]:
    """Scan the dataset for the keys that can be in the answer."""
    return reader.run(
        request.likely_fields,
        lambda scan: _leaders(scan, plan_for(scan.engine, scan.dataset, request)),
    )


def _leaders(scan: Scan, plan: Plan) -> Leaders:
    """Find the leaders in one scan, by pruning if that can prove them."""
    engine = scan.engine
    engine.begin("Ranking")
    if plan.timeline:
        return _leaders_of_periods(scan, plan, plan.timeline)
    shortcuts = choose_shortcuts(scan.sample, plan)
    if buckets := pruning.proven_buckets(scan, plan, shortcuts):
        return _leaders_among(engine, plan, buckets, only="hot")
    return _leaders_among(engine, plan, store_partials(scan, plan, shortcuts.after_grouping))


def _leaders_of_periods(scan: Scan, plan: Plan, timeline: Timeline) -> Leaders:
    """Find the leaders of a plan with a timeline.

    It first assumes the latest date of a sample, and scans again without it if that was wrong.
    """
    engine = scan.engine
    for attempt in with_sampled_dates(scan.sample, plan), plan:
        periods = store_partials(
            scan, attempt, choose_shortcuts(scan.sample, attempt).after_grouping
        )
        if attempt.timeline and attempt.timeline.assumption_holds(engine, periods):
            break
        trace("sampled dates failed")
    spans, incomplete = timeline.describe(engine, periods)
    counted = engine.store(plan.in_span(periods.name))
    engine.drop(periods)
    leaders = _leaders_among(engine, plan.narrowed, counted)
    if timeline.is_against_previous and (timeline.key or any(not p.covered for p in incomplete)):
        leaders = leaders._replace(earlier=None)  # The steps have no one total before them.
    names = dict(zip(plan.keys, plan.question.columns[plan.question.layout.keys], strict=True))
    period_column = names[timeline.key] if timeline.key else None
    return leaders._replace(spans=spans, incomplete=incomplete, period_column=period_column)


def _leaders_among(engine: Engine, plan: Plan, counted: Stored, only: str = "true") -> Leaders:
    """Rank the partial results that meet the SQL `only`, and add up all of them."""
    partials = split_keys(engine, plan, counted)
    if plan.question.earlier_paths:
        misleading.require_shared_periods(engine, plan, partials)
    sides = summarize(engine, plan, counted, partials, "earlier" if plan.has_sides else "0")
    keys = engine.store(plan.leaders_of(f"(FROM {partials} WHERE {only})"))
    engine.drop(counted)
    return Leaders(plan, keys, sides[0].whole, sides[1].whole if plan.has_sides else None)


def store_partials(scan: Scan, plan: Plan, after_grouping: Collection[str]) -> Stored:
    """Store a partial result for every key.

    If some terms can wait until `after_grouping`, the reader pre-aggregates the rows first.
    """
    engine = scan.engine
    if after_grouping:
        trace("group first")
        grouping, plan = grouped(engine, plan, after_grouping)
        reading = scan.groups(grouping)
    else:
        reading = scan.rows(plan.fields)
    with reading as rows:
        return engine.store(plan.over_records(rows, plan.combine("records")))


def split_keys(engine: Engine, plan: Plan, partials: Stored) -> Stored:
    """Store a partial result for each item or word. Each different cell is split only once."""
    return engine.store(plan.merge(items_of(engine, plan, partials))) if plan.items else partials


def items_of(engine: Engine, plan: Plan, stored: Stored) -> str:
    """Return a source with the stored rows repeated for each item or word of their keys."""
    if isinstance(plan.items, Words):
        plan.items.segment(engine, stored)
    return f"({plan.split(stored.name)})" if plan.items else stored.name


def summarize(
    engine: Engine, plan: Plan, counted: Stored, summed: Stored, by: str
) -> Mapping[int, Summary]:
    """Add up the rows for each value of the SQL `by`. One that no row has gets zeros."""
    is_row = f"{plan.items.key} IS NULL" if isinstance(plan.items, Words) else "true"
    columns = plan.filter_columns
    counts = [f"sum(rows) FILTER (verdict = {place})" for place, _ in enumerate(columns, 1)]
    sql = render(
        "rank/summary",
        counted=f"(FROM {counted} WHERE {is_row})",
        summed=summed,
        by=by,
        kept=plan.kept,
        total=plan.total("true"),
        lacking=f"[{', '.join(counts)}]",
    )
    summaries = defaultdict[int, Summary](Summary)
    for side, results, rows, matched, total, records, lacks in engine.rows(sql):
        by_column = Counter({name: n for name, n in zip(columns, lacks, strict=True) if n})
        summaries[side] = Summary(Coverage(rows, matched, total, records, by_column), results)
    return summaries


def rank(engine: Engine, source: Source, leaders: Leaders, account: Account) -> Ranking:
    """Check the leaders, put them in order, and return them with all facts about the ranking."""
    plan, whole = leaders.plan, leaders.whole
    rows_read = whole.rows
    if leaders.earlier and plan.question.earlier_paths:
        rows_read += leaders.earlier.rows
    account.require_rows(rows_read)
    misleading.require_matches(source, account, rows_read)
    misleading.require_field_of_items(plan, whole)
    placed = engine.store(plan.placed(leaders.keys.name))
    misleading.refuse_varying_numbers(engine, plan, placed)
    coverage = render(
        "rank/coverage",
        placed=placed,
        shown=plan.shown,
        total=plan.total(plan.shown),
        n=plan.question.limit,
    )
    records_shown, shown, cut_ties = engine.row(coverage)
    rows, roles = result.result(plan, placed.name, f"CAST('{whole.total or 0}' AS DOUBLE)")
    word = source.options.word_name
    return Ranking(
        source.schema,
        plan.question,
        sum(not file.group for file in source.files),
        whole,
        Coverage(total=shown, records=records_shown),
        cut_ties,
        account,
        roles,
        leaders.earlier,
        unit=word if source.schema.unit is Unit.WORD else source.schema.unit,
        item=(word if isinstance(plan.items, Words) else "item") if plan.items else None,
        spans=leaders.spans,
        incomplete=leaders.incomplete,
        period_column=leaders.period_column,
        growth=result.exact_growth(engine, plan, placed.name),
        relation=Relation(engine, rows),
    )


def top_sql(engine: Engine, source: Source, question: Question) -> str:
    """Write the ranking as one statement for plain DuckDB, for these files' layouts and types."""
    from sqltopn.lookups.standalone import standalone_rows

    dataset, request = open_request(engine, source, question)
    reader = JoinedReader(engine, dataset, Flow.UNCUT)
    view = reader.view(
        request.likely_fields, lambda typed: plan_for(engine, typed, request).fields
    ).outcome
    dataset = JoinedDataset.of(view.dataset, dataset.joins)
    plan = plan_for(engine, dataset, request)
    read_lookups(engine, dataset, plan.fields)
    if isinstance(plan.items, Words):
        rows = joined(engine, dataset, plan.fields, view.rows(own_fields(dataset, plan.fields)))
        plan.items.refuse_chinese(engine, plan.records(f"({rows})"))
    steps = {
        "input": standalone_rows(view, dataset, plan.fields),
        "records": plan.records("input"),
        "partials": plan.combine("records"),
    }
    if plan.timeline:
        steps["in_span"], plan = plan.in_span("partials"), plan.narrowed
    if plan.items:
        steps["items"] = plan.merge(f"({plan.split(list(steps)[-1])})")
    return chain(
        **steps,
        totals=plan.totals(list(steps)[-1]),
        leaders=plan.leaders("totals"),
        placed=plan.placed("leaders"),
        result=result.result(plan, "placed", "(SELECT sum(value) FROM totals)")[0] + ";",
    )
