"""The last step of a plan: the ranked rows, with the columns that the user sees."""

from sqltopn.model.question import Measure
from sqltopn.model.results import Role
from sqltopn.ranking.aggregates import AGGREGATES, COMMONEST, Value
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.sql import identifier, is_numeric, render


def result(plan: Plan, placed: str, total: str) -> str:
    """`total` is SQL for the sum over all keys."""
    question, (ranked, *extras) = plan.question, plan.values
    values = ["rank", *plan.keys, _shown(plan, ranked, "value")]
    values += [_shown(plan, extra, _finished(extra)) for extra in extras]
    if question.share:
        whole = f"nullif({'placed.whole' if plan.per else total}, 0)"
        running = f"sum(placed.value) OVER ({plan.partition} ORDER BY placed.position)"
        values += [f"placed.value / {whole}", f"{running} / {whole}"]
    if question.against:
        values += [
            _shown(plan, ranked, "previous"),
            _shown(plan, ranked, "change"),
            "previous_rank",
        ]
    named = zip(values, question.columns, strict=True)
    columns = ", ".join(f"{value} AS {identifier(name)}" for value, name in named)
    order = ", ".join([*(f"placed.{key} ASC NULLS LAST" for key in plan.per), "placed.position"])
    return render("rank/result", placed=placed, columns=columns, shown=plan.shown, order=order)


def roles(plan: Plan) -> tuple[Role, ...]:
    def role(value: Value) -> Role:
        if value.aggregate.is_rounded and plan.question.round is None:
            return Role.AVERAGE
        is_count = value.aggregate.of_text and value.aggregate is not COMMONEST
        return Role.NUMBER if is_count or is_numeric(value.kind) else Role.TEXT

    shares = [Role.SHARE] * 2 * plan.question.share
    earlier = [Role.NUMBER, Role.CHANGE, Role.EARLIER_RANK] * bool(plan.question.against)
    return Role.RANK, *[Role.TEXT] * len(plan.keys), *map(role, plan.values), *shares, *earlier


def _finished(extra: Value) -> str:
    """Under --movers, a key may have no rows now, which counts and sums show as 0."""
    is_count = extra.aggregate in (AGGREGATES[Measure.COUNT], AGGREGATES[Measure.DISTINCT])
    if is_count or extra.aggregate.bounds:
        return f"if(placed.rows = 0, 0, {extra.finished})"
    return extra.finished


def _shown(plan: Plan, value: Value, sql: str) -> str:
    """Whole numbers have one type in every mode, though a parcel turns them into decimals."""
    places, aggregate = plan.question.round, value.aggregate
    if aggregate.of_text or not value.sql:
        return sql if aggregate is COMMONEST else f"CAST({sql} AS BIGINT)"
    if value.kind == "DOUBLE" and places is not None:
        return _rounded_as_written(sql, places)
    if value.kind == "DOUBLE" or not is_numeric(value.kind):
        return sql
    if value.precision.scale or aggregate.is_rounded:
        return sql if places is None else f"CAST(round({sql}, {places}) AS DECIMAL(38, {places}))"
    return f"CAST({sql} AS HUGEINT)" if aggregate.adds or value.kind != "BIGINT" else sql


def _rounded_as_written(double: str, places: int) -> str:
    """By way of its text: in binary, 1.005 is a little less, and round() would give 1.00."""
    exact = f"TRY_CAST(CAST({double} AS VARCHAR) AS DECIMAL(38, {places}))"
    # One that is too large for a decimal has no fraction to round.
    return f"coalesce(CAST(CAST({exact} AS VARCHAR) AS DOUBLE), {double})"
