"""Write the last step of a plan: the ranked rows, with the columns that the user sees."""

from sqltopn.model.results import Role, fraction_of
from sqltopn.ranking.formulas import PlannedFormula
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, is_numeric, render


def result(plan: Plan, placed: str, total: str) -> str:
    """Return the query for the ranking as it is shown. `total` is SQL for the sum of all keys."""
    question, (ranked, *extras) = plan.question, plan.formulas
    places = question.round
    values = ["rank", *plan.keys, _shown(ranked, "value", places)]
    values += [_shown(extra, _finished(extra), places) for extra in extras]
    if question.share:
        whole = f"nullif({'placed.whole' if plan.per else total}, 0)"
        running = f"sum(placed.value) OVER ({plan.partition} ORDER BY placed.position)"
        values += [f"placed.value / {whole}", f"{running} / {whole}"]
    if question.against:
        change = _shown(ranked.change("value", "previous"), "change", places)
        values += [_shown(ranked, "previous", places), change, "previous_rank"]
    named = zip(values, question.columns, strict=True)
    columns = ", ".join(f"{value} AS {identifier(name)}" for value, name in named)
    return _in_order(plan, placed, columns)


def exact_growth(engine: Engine, plan: Plan, placed: str) -> tuple[float | None, ...] | None:
    """Return each ranked row's change as a fraction, if --round will make its values inexact."""
    question = plan.question
    if not question.against or question.round is None or not is_numeric(plan.formulas[0].kind):
        return None
    fractions = engine.rows(_in_order(plan, placed, fraction_of("change", "previous")))
    return tuple(fraction for (fraction,) in fractions)


def _in_order(plan: Plan, placed: str, columns: str) -> str:
    """Return a query for these columns of the rows that are shown, in their order."""
    # Our columns are qualified, since one of the result may have the same name.
    groups = "placed.group_position" if plan.question.groups else plan.group_order("placed.")
    order = ", ".join(filter(None, [groups, "placed.position"]))
    return render("rank/result", placed=placed, columns=columns, shown=plan.shown, order=order)


def roles(plan: Plan) -> tuple[Role, ...]:
    """Say what each column of the result is, so that an output can format it."""

    def role(formula: PlannedFormula) -> Role:
        if formula.is_rounded and plan.question.round is None:
            return Role.AVERAGE
        return Role.NUMBER if is_numeric(formula.kind) else Role.TEXT

    formulas = list(map(role, plan.formulas))
    shares = [Role.SHARE, Role.SHARE] if plan.question.share else []
    earlier = [formulas[0], Role.CHANGE, Role.EARLIER_RANK] if plan.question.against else []
    return Role.RANK, *[Role.TEXT] * len(plan.keys), *formulas, *shares, *earlier


def _finished(extra: PlannedFormula) -> str:
    """Return SQL for a column of --with. Under --movers, a key may have no rows now."""
    if extra.of_no_rows == "NULL":
        return extra.sql
    return f"if(placed.rows = 0, {extra.of_no_rows}, {extra.sql})"


def _shown(formula: PlannedFormula, sql: str, places: int | None) -> str:
    """Return SQL for a value as it is shown, rounded to any `places`.

    Whole numbers are cast back to their type, since a job's partitions store them as decimals.
    """
    if formula.kind.endswith("INT"):
        return f"CAST({sql} AS {formula.kind})"
    if places is None or not is_numeric(formula.kind):
        return sql
    if formula.kind == "DOUBLE":
        return _rounded_as_written(sql, places)
    return f"CAST(round({sql}, {places}) AS DECIMAL(38, {places}))"


def _rounded_as_written(double: str, places: int) -> str:
    """Round a double by its text: in binary 1.005 is a little less, and would give 1.00."""
    exact = f"TRY_CAST(CAST({double} AS VARCHAR) AS DECIMAL(38, {places}))"
    # One that is too large for a decimal has no fraction to round.
    return f"coalesce(CAST(CAST({exact} AS VARCHAR) AS DOUBLE), {double})"
