"""Turn a request into a plan: each term gets its SQL, over fields of the types that it needs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from sqltopn.errors import UsageError
from sqltopn.formats.prose.words import Wording
from sqltopn.model.formulas import Call, Measure
from sqltopn.model.periods import Last
from sqltopn.ranking import periods
from sqltopn.ranking.aggregates import AGGREGATES, Aggregate, PlannedCall, Precision
from sqltopn.ranking.formulas import PlannedFormula
from sqltopn.ranking.items import ListItems, Words
from sqltopn.ranking.periods import Timeline, require_time_of_day
from sqltopn.ranking.plan import FILTER, KEPT, RULED_OUT, Plan, own_name
from sqltopn.ranking.request import Request, form_for
from sqltopn.ranking.terms import ResolvedCall, ResolvedFormula, Term
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import as_text, case, is_numeric
from sqltopn.values import stored
from sqltopn.values.columns import Column
from sqltopn.values.fields import FILE, GROUP, Field, Form
from sqltopn.values.numbers import BIGINT_DIGITS, MOST_DIGITS, NumberType
from sqltopn.values.stored import FLOATING, text_without_nan
from sqltopn.values.text import clean_text

if TYPE_CHECKING:
    from sqltopn.ranking.binder import Binder, Bound

# A floating value is summed with this many places, so that the order of the rows cannot matter.
_FLOATING_PLACES = 12
_JSON_ITEMS = "json_extract_string(TRY_CAST({0} AS JSON), '$[*]')"
_STORED_ITEMS = "TRY_CAST({0} AS VARCHAR[])"


def plan_for(engine: Engine, dataset: Dataset, request: Request) -> Plan:
    """Plan a request for the types known so far, which the reader may yet overturn."""
    try:
        return _Planner(engine, dataset, request).plan()
    except UsageError:
        for wanted in request.likely_fields:  # Refuse only for known types, never guessed ones.
            dataset[wanted.column].require_census(wanted.form)
        raise


class _Planner:
    """Plan one term after another, and gather the fields that they read."""

    def __init__(self, engine: Engine, dataset: Dataset, request: Request) -> None:
        self._engine, self._dataset, self._request = engine, dataset, request
        self._fields: dict[str, Field] = {}
        self._written: dict[str, str] = {}
        self._values: list[PlannedCall] = []

    def plan(self) -> Plan:
        request, question = self._request, self._request.question
        keys = {f"key_{position}": term for position, term in enumerate(request.keys, 1)}
        for name, term in keys.items():
            self._note(name, [term])
        self._note(FILTER, request.conditions)
        key_texts = list(map(self._key, request.keys))
        tests = list(map(self._bound, request.conditions))
        verdict, filter_columns = _verdict(tests)
        formulas = [self._formula(each, each is request.formulas[0]) for each in request.formulas]
        timeline = self._timeline(keys, tests)
        if question.earlier_paths:
            self._fields[own_name("earlier")] = GROUP
        return Plan(
            question,
            self._fields or {own_name("file"): FILE},  # With no field, rows are still checked.
            key_texts,
            self._values,
            formulas,
            verdict,
            filter_columns,
            self._written,
            items=self._items(keys),
            timeline=timeline,
            period_keys={name: term for name, term in keys.items() if term.period},
            has_sides=bool(question.earlier_paths),
        )

    def _note(self, name: str, terms: Iterable[Term | None]) -> None:
        """Note how the user wrote the expressions of one of the plan's terms, in case it fails."""
        if computed := [f"{term.option} {term.text}" for term in terms if term and term.tree]:
            self._written[name] = " ".join(dict.fromkeys(computed))

    def _read(self, wanted: Field) -> str:
        """Ask for a field, and return its name in SQL."""
        self._dataset.type_of(wanted)  # Any doubt about its type shows now, before any scan.
        name = own_name(f"{wanted.column} as {wanted.form.name.lower()}")
        self._fields[name] = wanted
        return name

    def _bound(self, term: Term, exact: bool = False) -> "Bound":
        """Bind an expression on the dataset's columns, and ask for its fields."""
        found = self._binder(term, self._dataset, self._request.mentioned).bind(term, exact)
        self._fields |= found.fields
        return found

    def _binder(self, term: Term, dataset: Dataset, own: Mapping[str, Field]) -> "Binder":
        """Make the binder for a term. Under --ignore-case, a condition ignores that of keys."""
        from sqltopn.ranking.binder import Binder  # Most questions need not load it.

        request = self._request
        keys = [key.column for key in request.keys if key.column and not key.period]
        caseless = own if term in request.word_conditions else keys
        folds = request.question.ignore_case and term.is_condition
        return Binder(self._engine, dataset, own, caseless if folds else ())

    # Keys

    def _text(self, term: Term) -> str:
        """Return SQL for a term's value as text."""
        if term.period:
            return periods.key_of(term.period, self._moment(term))
        if term.column:
            text, column = self._read(Field(term.column, Form.TEXT)), self._dataset[term.column]
            return text if column.stored_types.isdisjoint(FLOATING) else text_without_nan(text)
        if not term.tree:
            return self._read(FILE)
        sql, kind, _ = self._bound(term)
        return clean_text(sql) if kind == "VARCHAR" else as_text(sql, kind)

    def _key(self, term: Term) -> str:
        """Return SQL for a key's text.

        Under COL:words, a cell that spells a list becomes its items joined by blank lines. So the
        list's quotes and escapes make no words, and no n-gram runs over two items.
        """
        text = self._text(term)
        if not term.is_words:
            return text
        # Each reading is a template of SQL, which gives NULL if the cell is no such list.
        attempts = [
            f"array_to_string({reading.format(text)}, repeat(chr(10), 2))"
            for reading in self._list_readings(term)
        ]
        joined = f"coalesce({', '.join(attempts)}, {text})"
        return case({f"starts_with({text}, '[')": joined}, text) if attempts else text

    def _moment(self, term: Term) -> str:
        """Return SQL for a term's date or time, or refuse a term that has none."""
        if term.column:
            wanted = Field(term.column, Form.CLOCK)
            sql, kind = self._read(wanted), self._dataset.type_of(wanted).sql
        elif term.tree and stored.is_temporal((found := self._bound(term)).type):
            sql, kind = found.sql, found.type
        else:
            raise UsageError(f"{term.option}: {term.text} is no date, so it has no {term.period}")
        require_time_of_day(self._dataset, term, kind)
        return sql

    def _items(self, keys: dict[str, Term]) -> ListItems | Words | None:
        """Say how a key is cut into words or list items, if one is."""
        separator = self._request.question.split
        for name, term in keys.items():
            if term.is_words:
                return self._words(name, term.name)
            if term.is_of_items:
                return ListItems(name, ",", [_STORED_ITEMS], term.text)
        *_, (name, term) = keys.items()
        return None if separator is None else ListItems(name, separator, self._list_readings(term))

    def _words(self, key: str, word: str) -> Words:
        """Plan a key of words. Conditions on them see a table whose one column is called `word`."""
        column = Column(word, Form.TEXT, declared_by_user=True, profile={}, settled=True)
        words = replace(self._dataset, columns={word: column})
        own = {word: Field(word, Form.TEXT)}
        tests = [self._binder(t, words, own).bind(t, False) for t in self._request.word_conditions]
        fields = {name: wanted for test in tests for name, wanted in test.fields.items()}
        if any(wanted.form is not Form.TEXT for wanted in fields.values()):
            raise UsageError(f"--where: {word} is text, so compare it with text in single quotes")
        options = self._dataset.options
        wording = Wording(options.ngram, options.keep_case, options.stop_word_set)
        return Words(key, wording, _all_of(tests), list(fields))

    def _list_readings(self, key: Term) -> list[str]:
        """Return SQL for each way in which the key may spell a list; in JSON, any cell may."""
        types = self._dataset[key.column or ""].stored_types
        if key.tree:
            types = frozenset([self._bound(key).type])
        lists = {kind for kind in types if stored.category_of(kind) is stored.Category.LIST}
        reads_json = any(part.table.is_sparse for part in self._dataset.parts) and types != lists
        readings = {_JSON_ITEMS: reads_json or "JSON" in types, _STORED_ITEMS: bool(lists)}
        return [reading for reading, applies in readings.items() if applies]

    # Periods

    def _timeline(self, keys: dict[str, Term], tests: list["Bound"]) -> Timeline | None:
        """Plan the timeline, if there is one, with the calls that find where it ends."""
        question, term = self._request.question, self._request.dated
        if not term or not term.period:
            return None
        moment = self._moment(term)
        key = next((name for name, key in keys.items() if key is term), None)
        if key and term.tree and tests:  # A key may fail on the rows that --where leaves out.
            moment = f"try({moment})"
        columns = {term.column} if term.column else set(self._bound(term).columns)
        on_dates = [test for test in tests if test.columns and columns.issuperset(test.columns)]
        date = case({_all_of(on_dates): moment})

        def of_all_rows(measure: Measure, sql: str) -> PlannedCall:
            return self._add(PlannedCall(AGGREGATES[measure], sql=sql, is_of_all_rows=True), term)

        last = Last.parse(question.last) if question.last else None
        return Timeline(
            moment,
            term.period,
            last.length if last and not key else 1,
            of_all_rows(Measure.MIN, date),
            of_all_rows(Measure.MAX, date),
            of_all_rows(Measure.MAX, periods.fineness_of(term.period, moment)),
            of_all_rows(Measure.MAX, f"{moment} IS NOT NULL AND ({date}) IS NULL"),
            last,
            key,
            question.is_against_previous,
            bool(question.earlier_paths),
        )

    # Measures

    def _formula(self, resolved: ResolvedFormula, is_ranked: bool) -> PlannedFormula:
        """Plan the formula of --measure, which `is_ranked`, or of one --with."""
        formula, text, _ = resolved.written
        is_compared = is_ranked and bool(self._request.question.against)
        exact = is_compared or not isinstance(formula, Call)
        calls = {call: self._call(each, exact, is_ranked) for call, each in resolved.calls.items()}
        return PlannedFormula.of_formula(f"{resolved.option} {text}", formula, calls)

    def _call(self, call: ResolvedCall, exact: bool, is_ranked: bool) -> PlannedFormula:
        """Plan one call, as a formula of its own. An `exact` one can be computed with."""
        aggregate, term, conditions = call
        value = self._value(aggregate, term, exact) if term else PlannedCall(aggregate)
        measured, test = value.sql, _all_of(map(self._bound, conditions))
        if conditions:
            value = _filtered(value, test)
        if aggregate.of_items or aggregate.of_text:
            value = self._with_items(value._replace(position=len(self._values)), is_ranked)
        planned = PlannedFormula.of_call(self._add(value, term, *conditions))
        if not (conditions and measured and aggregate.bounds):
            return planned
        # The other rows add 0 to a filtered sum, which would hide that its own have no values.
        is_known = case({test: f"({measured}) IS NOT NULL"})
        known = self._add(PlannedCall(AGGREGATES[Measure.MAX], sql=is_known))
        return planned._replace(
            values=(*planned.values, known),
            sql=f"if({known.finished} IS FALSE, NULL, {planned.sql})",
        )

    def _add(self, value: PlannedCall, *terms: Term | None) -> PlannedCall:
        """Give a call its place among the others. It is made of these terms."""
        value = value._replace(position=len(self._values))
        self._values.append(value)
        self._note(value.name, terms)
        return value

    def _with_items(self, value: PlannedCall, is_ranked: bool) -> PlannedCall:
        """Give a call its column of items, which is shared with a call of the same cells.

        A commonest value keeps its case, so it can share only with another such.
        """
        for other in self._values:
            are_alike = other.aggregate.is_a_name == value.aggregate.is_a_name
            if other.item and other.sql == value.sql and are_alike:
                return value._replace(item=other.item, has_own_partials=other.has_own_partials)
        may_part_keys = is_ranked or not self._request.needs_whole_keys
        has_own_partials = may_part_keys and value.aggregate.of_items is not None
        return value._replace(item=value.own("item"), has_own_partials=has_own_partials)

    def _value(self, aggregate: Aggregate, term: Term, exact: bool) -> PlannedCall:
        """Plan what an aggregate measures in each row: a text, a column or an expression."""
        if aggregate.of_text:
            may_be_number = aggregate.is_a_name and self._may_be_number(term)
            number = term.as_sql if may_be_number else ""
            return PlannedCall(
                aggregate, sql=self._text(term), kind="VARCHAR", may_be_number=number
            )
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

    def _may_be_number(self, term: Term) -> bool:
        """Tell from its type alone whether a term may hold numbers; a look would take a scan."""
        if term.period or not term.column:
            return bool(term.tree and not term.period and is_numeric(self._bound(term).type))
        column = self._dataset[term.column]
        if column.declared:
            return column.declared is Form.NUMBER
        return not column.stored_type or is_numeric(column.stored_type)

    def _computed(self, aggregate: Aggregate, term: Term, exact: bool) -> PlannedCall:
        """Plan a measured expression, cast to a type in which it can be added or ordered."""
        sql, kind, _ = self._bound(term, exact=True)
        if kind in FLOATING:  # An infinite value counts as missing.
            kind = f"DECIMAL({MOST_DIGITS},{_FLOATING_PLACES})" if exact else "DOUBLE"
            # By way of its text, which has no binary noise to be rounded.
            sql = f"if(isfinite({sql}), CAST(CAST({sql} AS VARCHAR) AS {kind}), NULL)"
        elif kind in ("BOOLEAN", '"NULL"') or (is_numeric(kind) and not kind.startswith("DECIMAL")):
            kind = "DECIMAL(38,0)" if "HUGE" in kind or kind == "UBIGINT" else "BIGINT"
            sql = f"CAST({sql} AS {kind})"
        elif not is_numeric(kind) and (aggregate.adds or not stored.is_temporal(kind)):
            dates = " To rank dates, use --min or --max." if stored.is_temporal(kind) else ""
            raise UsageError(f"{term.option} needs numbers, but {term.text} is {kind}.{dates}")
        scale = re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", kind)
        precision = Precision(int(scale[1]) if scale else 0, MOST_DIGITS - BIGINT_DIGITS - 1)
        return PlannedCall(aggregate, sql=sql, kind=kind, precision=precision)


def _all_of(tests: Iterable["Bound"]) -> str:
    """Join conditions as AND does, but test each only on the rows that met the ones before."""
    *earlier, last = [test.sql for test in tests] or ["true"]
    return case({f"{condition} IS NOT TRUE": "false" for condition in earlier}, last)


def _verdict(tests: list["Bound"]) -> tuple[str, list[str]]:
    """Return SQL for what --where says of a row, and the columns that a verdict can blame."""
    columns = list(dict.fromkeys(column for test in tests for column in test.columns))
    failures = {}
    for test in tests:
        blamed = {
            f"{name} IS NULL AND {test.sql} IS NULL": str(columns.index(wanted.column) + 1)
            for name, wanted in test.fields.items()
            if wanted != FILE
        }
        failures[f"{test.sql} IS NOT TRUE"] = case(blamed, RULED_OUT)
    return case(failures, KEPT), columns


def _filtered(value: PlannedCall, condition: str) -> PlannedCall:
    """Limit a call to some rows. As in a spreadsheet, a count or sum of none is 0."""
    if not value.sql:
        return value._replace(aggregate=AGGREGATES[Measure.SUM], sql=case({condition: "1"}, "0"))
    return value._replace(
        sql=case({condition: value.sql}, "0" if value.aggregate.bounds else "NULL")
    )
