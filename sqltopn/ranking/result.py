"""Write the last step of a plan: the ranked rows, with the columns that the user sees."""

from sqltopn.model.results import Role, fraction_of
from sqltopn.ranking.formulas import PlannedFormula
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, is_numeric, render


def result(plan: Plan, placed: str, total: str) -> tuple[str, tuple[Role, ...]]:
    """Return the query for the ranking as it is shown, and the role of each of its columns.

    `total` is SQL for the sum of all keys.
    """
    question, (ranked, *extras) = plan.question, plan.formulas

    def shown(formula: PlannedFormula, sql: str) -> tuple[str, Role]:
        return _rounded(formula, sql, question.round), _role(formula, question.round)

    columns = [("rank", Role.RANK), *((key, Role.TEXT) for key in plan.keys)]
    columns += [shown(ranked, "value"), *(shown(extra, _finished(extra)) for extra in extras)]
    if question.share:
        whole = f"nullif({'placed.whole' if plan.per else total}, 0)"
        running = f"sum(placed.value) OVER ({plan.partition} ORDER BY placed.position)"
        columns += [(f"placed.value / {whole}", Role.SHARE), (f"{running} / {whole}", Role.SHARE)]
    if question.against:
        columns += [
            shown(ranked, "previous"),
            (_rounded(ranked.change("value", "previous"), "change", question.round), Role.CHANGE),
            ("previous_rank", Role.EARLIER_RANK),
        ]
    named = zip(columns, question.columns, strict=True)
    selected = ", ".join(f"{sql} AS {identifier(name)}" for (sql, _), name in named)
    return _in_order(plan, placed, selected), tuple(role for _, role in columns)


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


def _role(formula: PlannedFormula, places: int | None) -> Role:
    """Say what a formula's values are, so that an output can format them."""
    if formula.is_rounded and places is None:
        return Role.AVERAGE
    return Role.NUMBER if is_numeric(formula.kind) else Role.TEXT


def _finished(extra: PlannedFormula) -> str:
    """Return SQL for a column of --with. Under --movers, a key may have no rows now."""
    if extra.of_no_rows == "NULL":
        return extra.sql
    return f"if(placed.rows = 0, {extra.of_no_rows}, {extra.sql})"


def _rounded(formula: PlannedFormula, sql: str, places: int | None) -> str:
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
