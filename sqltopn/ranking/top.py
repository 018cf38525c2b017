"""The exact ranking."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqltopn.input.cutting import Flow
from sqltopn.input.reader import Reader, Reading
from sqltopn.input.scan import Scan
from sqltopn.input.sources import Source
from sqltopn.input.standalone import standalone_rows
from sqltopn.input.trouble import Cause, Trouble
from sqltopn.model.account import Account
from sqltopn.model.question import Question
from sqltopn.model.results import Coverage, Ranking
from sqltopn.model.schema import Unit
from sqltopn.ranking import pruning, result
from sqltopn.ranking.bind import Request, open_request
from sqltopn.ranking.plan import Plan
from sqltopn.ranking.shortcuts import choose_shortcuts, grouped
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
        request.likely_fields, lambda scan: _leaders(scan, request.plan(scan.engine, scan.dataset))
    )


def _leaders(scan: Scan, plan: Plan) -> Leaders:
    engine = scan.engine
    engine.begin("Ranking")
    shortcuts = choose_shortcuts(scan.sample, plan)
    buckets = pruning.proven_buckets(scan, plan, shortcuts)
    counted = buckets or store_partials(scan, plan, shortcuts.late)
    partials = split_keys(engine, plan, counted)
    has_earlier = bool(plan.question.against)
    sides = summarize(engine, plan, counted, partials, "earlier" if has_earlier else "0")
    keys = engine.store(
        plan.leaders_of(f"(FROM {buckets} WHERE hot)" if buckets else partials.name)
    )
    engine.drop(counted)
    return Leaders(plan, keys, sides[0].whole, sides[1].whole if has_earlier else None)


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
    """Under --split, a partial result for each item. Each different cell is split only once."""
    if plan.question.split is None:
        return partials
    return engine.store(plan.merge(f"({plan.split(partials.name)})"))


def summarize(
    engine: Engine, plan: Plan, counted: Stored, summed: Stored, by: str
) -> Mapping[int, Summary]:
    """For each value of the SQL `by`, also those that no row has."""
    tables = {"counted": counted, "summed": summed}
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
    size = source.options.ngram if source.schema.unit is Unit.WORD else 1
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
        unit=f"{size}-gram" if size > 1 else source.schema.unit,
        relation=Relation(engine, rows),
    )


def top_sql(engine: Engine, source: Source, question: Question) -> str:
    """The ranking as one statement for plain DuckDB. It depends on the files' layouts and types."""
    dataset, request = open_request(engine, source, question)
    reader = Reader(engine, dataset, Flow.UNCUT)
    view = reader.view(
        request.likely_fields, lambda typed: request.plan(engine, typed).fields
    ).outcome
    plan = request.plan(engine, view.dataset)
    steps = {"input": standalone_rows(view, plan.fields), "records": plan.records("input")}
    if question.split is not None:
        steps["items"] = plan.split("records")
    return chain(
        **steps,
        partials=plan.combine(list(steps)[-1]),
        totals=plan.totals("partials"),
        leaders=plan.leaders("totals"),
        placed=plan.placed("leaders"),
        result=result.result(plan, "placed", "(SELECT sum(value) FROM totals)") + ";",
    )
