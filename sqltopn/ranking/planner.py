"""A request becomes a plan: each term gets its SQL, over fields of the types that it needs."""

import re
from typing import TYPE_CHECKING

from sqltopn.errors import UsageError
from sqltopn.formats.prose.words import Wording
from sqltopn.model.formulas import Call, Measure
from sqltopn.model.periods import Last
from sqltopn.ranking import expressions, periods
from sqltopn.ranking.aggregates import AGGREGATES, Aggregate, PlannedCall, Precision
from sqltopn.ranking.formulas import PlannedFormula
from sqltopn.ranking.items import ListItems, Words
from sqltopn.ranking.plan import FILTER, Plan, own_name
from sqltopn.ranking.recent import PERIOD, Recent
from sqltopn.ranking.request import Request, form_for
from sqltopn.ranking.terms import ResolvedCall, ResolvedFormula, Term
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import as_text, case, is_numeric
from sqltopn.values import stored
from sqltopn.values.fields import FILE, GROUP, Field, Form
from sqltopn.values.floating import FLOATING, text_without_nan
from sqltopn.values.numbers import BIGINT_DIGITS, MOST_DIGITS, NumberType
from sqltopn.values.text import clean_text

if TYPE_CHECKING:
    from sqltopn.ranking.binder import Bound

# A floating value is summed with this many places, so that the order of the rows cannot matter.
_FLOATING_PLACES = 12
_JSON_ITEMS = "json_extract_string(TRY_CAST({0} AS JSON), '$[*]')"
_STORED_ITEMS = "TRY_CAST({0} AS VARCHAR[])"


def plan_for(engine: Engine, dataset: Dataset, request: Request) -> Plan:
    """The reader may find that types were guessed wrong, so this can be needed twice."""
    try:
        return _Planner(engine, dataset, request).plan()
    except UsageError:
        for wanted in request.likely_fields:  # No guess may be why a question is refused.
            dataset[wanted.column].require_census(wanted.form)
        raise


class _Planner:
    def __init__(self, engine: Engine, dataset: Dataset, request: Request) -> None:
        self._engine, self._dataset, self._request = engine, dataset, request
        self._fields: dict[str, Field] = {}
        self._reads: dict[str, tuple[str, ...]] = {}
        self._written: dict[str, str] = {}
        self._values: list[PlannedCall] = []
        self._in_term: dict[str, Field] = {}

    def plan(self) -> Plan:
        request, question, keys = self._request, self._request.question, {}
        for position, term in enumerate(request.keys, 1):
            keys[name := f"key_{position}"] = self._text(term)
            self._end_term(name, term)
        conditions = [self._condition(term) for term in request.conditions]
        if conditions:
            self._end_term(FILTER, *request.conditions)
        formulas = [
            self._formula(resolved, resolved is request.formulas[0])
            for resolved in request.formulas
        ]
        per = zip(keys, request.keys[: len(question.per)], strict=False)
        dated = [(key, t.period) for key, t in per if t.period and request.is_against_previous]
        has_earlier_files = bool(question.against) and not request.is_against_previous
        recent = self._recent(request.is_against_previous and not dated, has_earlier_files)
        if has_earlier_files:
            self._fields[own_name("earlier")] = GROUP
        return Plan(
            question,
            self._fields or {own_name("file"): FILE},  # The rows are checked all the same.
            list(keys.values()),
            self._values,
            formulas,
            expressions.all_in_turn(conditions),
            request.is_repeatable,
            self._reads,
            self._written,
            items=self._items(dict(zip(keys, request.keys, strict=True))),
            recent=recent,
            has_sides=has_earlier_files,
            period_key=dated[0] if dated else None,
        )

    def _end_term(self, name: str, *terms: Term | None) -> None:
        """The fields that were asked for since the last term are this one's."""
        self._fields |= self._in_term
        self._reads[name], self._in_term = tuple(self._in_term), {}
        if computed := [f"{term.option} {term.text}" for term in terms if term and term.tree]:
            self._written[name] = " ".join(computed)

    def _read(self, wanted: Field) -> str:
        self._dataset.type_of(wanted)  # Any doubt about its type shows now, before any scan.
        name = own_name(f"{wanted.column} as {wanted.form.name.lower()}")
        self._in_term[name] = wanted
        return name

    def _bound(self, term: Term, exact: bool = False) -> "Bound":
        found = self._bind(term, exact)
        self._in_term |= found.fields
        return found

    def _bind(self, term: Term, exact: bool = False) -> "Bound":
        from sqltopn.ranking.binder import Binder  # Most questions need not load it.

        request = self._request
        folds = request.question.ignore_case and term.is_condition
        caseless = {key.column for key in request.keys if folds and key.column and not key.period}
        return Binder(self._engine, self._dataset, request.mentioned, caseless).bind(term, exact)

    def _condition(self, term: Term) -> str:
        return f"(\n{self._bound(term).sql}\n)"

    # Keys

    def _text(self, term: Term) -> str:
        if term.period:
            return periods.key_of(term.period, self._moment(term))
        if term.column:
            text, column = self._read(Field(term.column, Form.TEXT)), self._dataset[term.column]
            return text if column.stored_types.isdisjoint(FLOATING) else text_without_nan(text)
        if not term.tree:
            return self._read(FILE)
        sql, kind, _ = self._bound(term)
        return clean_text(f"({sql})") if kind == "VARCHAR" else as_text(f"({sql})", kind)

    def _moment(self, term: Term) -> str:
        if term.column:
            return self._read(Field(term.column, Form.CLOCK))
        if not term.tree or not stored.is_temporal((found := self._bound(term)).type):
            raise UsageError(f"{term.option}: {term.text} is no date, so it has no {term.period}")
        return f"({found.sql})"

    def _items(self, keys: dict[str, Term]) -> ListItems | Words | None:
        options, separator = self._dataset.options, self._request.question.split
        for name in (name for name, term in keys.items() if term.is_words):
            return Words(name, Wording(options.ngram, options.keep_case, options.stop_word_set))
        *_, (name, term) = keys.items()
        return None if separator is None else ListItems(name, separator, self._list_readings(term))

    def _list_readings(self, key: Term) -> list[str]:
        """In a JSON file, the first list of a column may come at any time."""
        types = {self._bind(key).type} if key.tree else self._dataset[key.column or ""].stored_types
        lists = {kind for kind in types if stored.category_of(kind) is stored.Category.LIST}
        reads_json = any(part.table.is_sparse for part in self._dataset.parts) and types != lists
        return [_JSON_ITEMS] * (reads_json or "JSON" in types) + [_STORED_ITEMS] * bool(lists)

    def _recent(self, with_previous: bool, with_files: bool) -> Recent | None:
        term, span = self._request.dated, self._request.question.last
        if not term or not span:
            return None
        moment, states = self._moment(term), []
        self._end_term(PERIOD)
        for end in Measure.MIN, Measure.MAX:
            value = PlannedCall(
                AGGREGATES[end], len(self._values), self._moment(term), is_of_all_rows=True
            )
            self._values.append(value)
            self._end_term(value.name, term)
            states.append(value.name)
        return Recent(Last.parse(span), moment, states[0], states[1], with_previous, with_files)

    # Measures

    def _formula(self, resolved: ResolvedFormula, is_ranked: bool) -> PlannedFormula:
        formula, text, _ = resolved.written
        is_compared = is_ranked and bool(self._request.question.against)
        exact = is_compared or not isinstance(formula, Call)
        values = {call: self._add(each, exact, is_ranked) for call, each in resolved.calls.items()}
        return PlannedFormula.of_formula(f"{resolved.option} {text}", formula, values)

    def _add(self, measured: ResolvedCall, exact: bool, is_ranked: bool) -> PlannedCall:
        """If it is to be `exact`, it will be computed with."""
        aggregate, term, condition = measured
        value = self._value(aggregate, term, exact) if term else PlannedCall(aggregate)
        value = value._replace(position=len(self._values))
        if condition:
            value = _filtered(value, self._condition(condition))
        if aggregate.of_items or aggregate.of_text:
            value = self._with_items(value, is_ranked)
        self._values.append(value)
        if value.sql:
            self._end_term(value.name, term, condition)
        return value

    def _with_items(self, value: PlannedCall, is_ranked: bool) -> PlannedCall:
        """A name keeps its case, so it can share its items only with another."""
        for other in self._values:
            are_alike = other.aggregate.is_a_name == value.aggregate.is_a_name
            if other.item and other.sql == value.sql and are_alike:
                return value._replace(item=other.item, has_own_partials=other.has_own_partials)
        may_part_keys = is_ranked or not self._request.needs_whole_keys
        has_own_partials = may_part_keys and value.aggregate.of_items is not None
        return value._replace(item=value.own("item"), has_own_partials=has_own_partials)

    def _value(self, aggregate: Aggregate, term: Term, exact: bool) -> PlannedCall:
        if aggregate.of_text:
            return PlannedCall(aggregate, sql=self._text(term), kind="VARCHAR")
        if term.period or not (term.column or term.tree):
            raise UsageError(f"{term.option} needs numbers, but {term.name} is text")
        if not term.column:
            return self._computed(aggregate, term, exact or aggregate.adds)
        column = self._dataset[term.column]
        if column.declared_by_user and column.declared is Form.TEXT:
            raise UsageError(f"{term.option} needs numbers, but --type makes {term.column} text")
        if aggregate.adds and column.holds_dates:
            raise UsageError(f"{term.option} needs numbers. To rank dates, use --min or --max.")
        form = Form.SUMMABLE if exact and not column.holds_dates else form_for(aggregate)
        kind = self._dataset.type_of(wanted := Field(term.column, form))
        numbers = kind if isinstance(kind, NumberType) else NumberType()
        precision = Precision(numbers.scale, MOST_DIGITS - max(numbers.digits, BIGINT_DIGITS))
        return PlannedCall(aggregate, sql=self._read(wanted), kind=kind.sql, precision=precision)

    def _computed(self, aggregate: Aggregate, term: Term, exact: bool) -> PlannedCall:
        sql, kind, _ = self._bound(term, exact=True)
        sql = f"(\n{sql}\n)"
        if kind in FLOATING:  # An infinite value counts as missing.
            kind = f"DECIMAL({MOST_DIGITS},{_FLOATING_PLACES})" if exact else "DOUBLE"
            # By way of its text, which has no binary noise to be rounded.
            sql = f"if(isfinite({sql}), CAST(CAST({sql} AS VARCHAR) AS {kind}), NULL)"
        elif kind in ("BOOLEAN", '"NULL"') or (is_numeric(kind) and not kind.startswith("DECIMAL")):
            kind = "DECIMAL(38,0)" if "HUGE" in kind or kind == "UBIGINT" else "BIGINT"
            sql = f"CAST({sql} AS {kind})"
        elif not is_numeric(kind) and (aggregate.adds or not stored.is_temporal(kind)):
            dates = " To rank dates, use --min or --max." * stored.is_temporal(kind)
            raise UsageError(f"{term.option} needs numbers, but {term.text} is {kind}.{dates}")
        scale = re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", kind)
        precision = Precision(int(scale[1]) if scale else 0, MOST_DIGITS - BIGINT_DIGITS - 1)
        return PlannedCall(aggregate, sql=sql, kind=kind, precision=precision)


def _filtered(value: PlannedCall, condition: str) -> PlannedCall:
    """As in a spreadsheet, a count or sum is 0 if none of a key's rows meets the condition."""
    if not value.sql:
        return value._replace(aggregate=AGGREGATES[Measure.SUM], sql=case({condition: "1"}, "0"))
    return value._replace(
        sql=case({condition: value.sql}, "0" if value.aggregate.bounds else "NULL")
    )
