"""The exact ranking."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqltopn.lookups.standalone import standalone_rows
from sqltopn.model.account import Account
from sqltopn.model.question import Question
from sqltopn.model.results import Coverage, Ranking, Span
from sqltopn.model.schema import Unit
from sqltopn.ranking import pruning, result
from sqltopn.ranking.items import Words
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.planner import plan_for
from sqltopn.ranking.recent import Recent
from sqltopn.ranking.request import Request, open_request
from sqltopn.ranking.shortcuts import choose_shortcuts, grouped, with_sampled_dates
from sqltopn.reader.cutting import Flow
from sqltopn.reader.reader import Reader, Reading
from sqltopn.reader.scan import Scan
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import chain, render
from sqltopn.runtime.tuning import trace
from sqltopn.values.trouble import Cause, Trouble


class Leaders(NamedTuple):
    """The keys that can be in the answer, and what all keys add up to."""

    plan: Plan
    keys: Stored
    whole: Coverage
    earlier: Coverage | None = None
    spans: tuple[Span, ...] = ()


class Summary(NamedTuple):
    """What some rows add up to, and the number of partial results that --where leaves of them."""

    whole: Coverage = Coverage()
    results: int = 0


def top(engine: Engine, source: Source, question: Question) -> Ranking:
    dataset, request = open_request(engine, source, question)
    reader = Reader(engine, source.cover(dataset, request.columns))
    leaders, account = find_leaders(reader, request)
    return replace(rank(engine, source, leaders, account), reuse=source.reuse(reader.dataset))


def find_leaders(reader: Reader, request: Request) -> Reading[Leaders]:
    return reader.run(
        request.likely_fields,
        lambda scan: _leaders(scan, plan_for(scan.engine, scan.dataset, request)),
    )


def _leaders(scan: Scan, plan: Plan) -> Leaders:
    engine = scan.engine
    engine.begin("Ranking")
    if plan.recent:
        return _recent_leaders(scan, plan, plan.recent)
    shortcuts = choose_shortcuts(scan.sample, plan)
    if buckets := pruning.proven_buckets(scan, plan, shortcuts):
        return _leaders_among(engine, plan, buckets, only="hot")
    return _leaders_among(engine, plan, store_partials(scan, plan, shortcuts.late))


def _recent_leaders(scan: Scan, plan: Plan, recent: Recent) -> Leaders:
    engine = scan.engine
    for attempt in with_sampled_dates(scan.sample, plan), plan:
        periods = store_partials(scan, attempt, choose_shortcuts(scan.sample, attempt).late)
        if attempt.recent and attempt.recent.holds(engine, periods):
            break
        trace("sampled dates failed")
    spans, counted = recent.spans(engine, periods), engine.store(plan.in_span(periods.name))
    engine.drop(periods)
    leaders = _leaders_among(engine, plan.narrowed, counted)._replace(spans=spans)
    if recent.with_previous and (earlier := leaders.earlier):  # Its rows are from the same files.
        whole = replace(leaders.whole, rows=leaders.whole.rows + earlier.rows)
        return leaders._replace(whole=whole, earlier=replace(earlier, rows=0))
    return leaders


def _leaders_among(engine: Engine, plan: Plan, counted: Stored, only: str = "true") -> Leaders:
    partials = split_keys(engine, plan, counted)
    sides = summarize(engine, plan, counted, partials, "earlier" if plan.has_sides else "0")
    keys = engine.store(plan.leaders_of(f"(FROM {partials} WHERE {only})"))
    engine.drop(counted)
    return Leaders(plan, keys, sides[0].whole, sides[1].whole if plan.has_sides else None)


def store_partials(scan: Scan, plan: Plan, late: Collection[str]) -> Stored:
    """A partial result for every key. The `late` terms are worked out only for groups of rows."""
    if late:
        trace("group first")
        grouping, of_groups = grouped(plan, late)
        try:
            with scan.groups(grouping) as groups:
                return _combined(scan.engine, of_groups, groups)
        except Trouble as trouble:
            # An early term comes before the filter, so it may fail on a row that is not kept.
            may_be_a_term = trouble.cause in (Cause.FAILED_QUERY, Cause.MALFORMED_LINE)
            if not (may_be_a_term and plan.question.conditions and grouping.early):
                raise
            trace("filter first")
    with scan.rows(plan.fields) as rows:
        return _combined(scan.engine, plan, rows)


def _combined(engine: Engine, plan: Plan, rows: str) -> Stored:
    steps = {"records": plan.records("input"), "partials": plan.combine("records")}
    return engine.store(chain(input=rows, **steps))


def split_keys(engine: Engine, plan: Plan, partials: Stored) -> Stored:
    """A partial result for each item or word. Each different cell is split only once."""
    return engine.store(plan.merge(items_of(engine, plan, partials))) if plan.items else partials


def items_of(engine: Engine, plan: Plan, stored: Stored) -> str:
    """Records or partial results, for each item or word if their key has several."""
    if isinstance(plan.items, Words):
        plan.items.segment(engine, stored)
    return f"({plan.split(stored.name)})" if plan.items else stored.name


def summarize(
    engine: Engine, plan: Plan, counted: Stored, summed: Stored, by: str
) -> Mapping[int, Summary]:
    """For each value of the SQL `by`, also those that no row has."""
    is_row = f"{plan.items.key} IS NULL" if isinstance(plan.items, Words) else "true"
    tables = {"counted": f"(FROM {counted} WHERE {is_row})", "summed": summed}
    sql = render("rank/summary", by=by, kept=plan.kept, total=plan.total("true"), **tables)
    found = {key: Summary(Coverage(*whole), results) for key, *whole, results in engine.rows(sql)}
    return defaultdict(Summary, found)


def rank(engine: Engine, source: Source, leaders: Leaders, account: Account) -> Ranking:
    plan, whole = leaders.plan, leaders.whole
    account.require_rows(whole.rows + (leaders.earlier or Coverage()).rows)
    placed = engine.store(plan.placed(leaders.keys.name))
    coverage = render(
        "rank/coverage",
        placed=placed,
        shown=plan.shown,
        total=plan.total(plan.shown),
        n=plan.question.limit,
    )
    records_shown, shown, cut_ties = engine.row(coverage)
    rows = result.result(plan, placed.name, f"CAST('{whole.total or 0}' AS DOUBLE)")
    word = source.options.word_name
    return Ranking(
        source.schema,
        plan.question,
        sum(not file.group for file in source.files),
        whole,
        Coverage(total=shown, records=records_shown),
        cut_ties,
        account,
        result.roles(plan),
        leaders.earlier,
        unit=word if source.schema.unit is Unit.WORD else source.schema.unit,
        item=(word if isinstance(plan.items, Words) else "item") if plan.items else None,
        spans=leaders.spans,
        relation=Relation(engine, rows),
    )


def top_sql(engine: Engine, source: Source, question: Question) -> str:
    """The ranking as one statement for plain DuckDB. It depends on the files' layouts and types."""
    dataset, request = open_request(engine, source, question)
    reader = Reader(engine, dataset, Flow.UNCUT)
    view = reader.view(
        request.likely_fields, lambda typed: plan_for(engine, typed, request).fields
    ).outcome
    plan = plan_for(engine, view.dataset, request)
    if isinstance(plan.items, Words):
        plan.items.refuse_chinese(engine, plan.records(f"({view.rows(plan.fields)})"))
    steps = {"input": standalone_rows(view, plan.fields), "records": plan.records("input")}
    steps["partials"] = plan.combine("records")
    if plan.recent:
        steps["in_span"], plan = plan.in_span("partials"), plan.narrowed
    if plan.items:
        steps["items"] = plan.merge(f"({plan.split(list(steps)[-1])})")
    return chain(
        **steps,
        totals=plan.totals(list(steps)[-1]),
        leaders=plan.leaders("totals"),
        placed=plan.placed("leaders"),
        result=result.result(plan, "placed", "(SELECT sum(value) FROM totals)") + ";",
    )
