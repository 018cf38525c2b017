"""Hold a question against a dataset: fill in its defaults, find its columns, and type them."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sqltopn.errors import SqltopnError, UsageError
from sqltopn.input.dataset import Dataset, require_fitting_options
from sqltopn.input.fields import FILE, GROUP, Field, Form, Use
from sqltopn.input.sources import Source, describe_source, described_again
from sqltopn.input.values import stored
from sqltopn.input.values.floating import FLOATING, text_without_nan
from sqltopn.input.values.numbers import BIGINT_DIGITS, MOST_DIGITS, NumberType
from sqltopn.input.values.text import clean_text
from sqltopn.model.question import Measure, Question
from sqltopn.ranking import expressions, terms
from sqltopn.ranking.aggregates import AGGREGATES, COMMONEST, Aggregate, Precision, Value
from sqltopn.ranking.plan import FILTER, Plan, own_name
from sqltopn.ranking.terms import Measured, Term
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import as_text, is_numeric

if TYPE_CHECKING:
    from sqltopn.ranking.binder import Bound

# A floating value is summed with this many places, so that the order of the rows cannot matter.
_FLOATING_PLACES = 12
_JSON_ITEMS = "json_extract_string(TRY_CAST({0} AS JSON), '$[*]')"
_STORED_ITEMS = "TRY_CAST({0} AS VARCHAR[])"


class Request(NamedTuple):
    """A question whose columns have their names in the result, and its terms as they were read."""

    question: Question
    keys: list[Term]
    measures: list[Measured]
    conditions: list[Term]
    # The columns that expressions mention, by name.
    mentioned: dict[str, Field]

    @property
    def _terms(self) -> list[Term]:
        return [*self.keys, *self.conditions, *(m.term for m in self.measures if m.term)]

    @property
    def names(self) -> set[str]:
        """In lower case: all that it takes for columns."""
        plain = {(term.column or term.text).lower() for term in self._terms if not term.tree}
        return plain.union(*(expressions.references(term.tree or {}) for term in self._terms))

    @property
    def expressions(self) -> dict[str, str]:
        """How the user wrote each term that is an expression, by its name in a plan."""
        named = [(f"key_{number}", term) for number, term in enumerate(self.keys, 1)]
        for position, (measure, term, _) in enumerate(self.measures):
            named += [(Value(_aggregate(measure), position).name, term)] if term else []
        written = {name: f"{term.option} {term.text}" for name, term in named if term.tree}
        if self.conditions:
            written[FILTER] = " ".join(f"--where {term.text}" for term in self.conditions)
        return written

    @property
    def is_repeatable(self) -> bool:
        """Whether equal rows always count alike, whatever the time, chance or other files."""
        return all(expressions.is_repeatable(term.tree) for term in self._terms if term.tree)

    @property
    def likely_fields(self) -> list[Field]:
        keys = (
            Field(t.column, Form.CLOCK if t.period else Form.TEXT) for t in self.keys if t.column
        )
        measured = (
            Field(term.column, _form_for(_aggregate(measure)))
            for measure, term, _ in self.measures
            if term and term.column
        )
        # A sample mostly shows at once that two columns of stored text are not numerals.
        paired = {n for t in self._terms if t.tree for n in expressions.compared_names(t.tree)}
        numerals = (
            Field(wanted.column, Form.NUMBER)
            for name, wanted in self.mentioned.items()
            if name.lower() in paired and wanted != FILE
        )
        return [*keys, *measured, *self.mentioned.values(), *numerals]

    @property
    def columns(self) -> set[str]:
        return {wanted.column for wanted in self.likely_fields}

    def plan(self, engine: Engine, dataset: Dataset) -> Plan:
        """The reader may find that types were guessed wrong, so this can be needed twice."""
        try:
            return self._plan(engine, dataset)
        except UsageError:
            for wanted in self.likely_fields:  # No guess may be why a question is refused.
                dataset[wanted.column].require_census(wanted.form)
            raise

    def _plan(self, engine: Engine, dataset: Dataset) -> Plan:
        planner = _Planner(engine, dataset, self)
        keys, values, conditions = [], [], []
        for position, term in enumerate(self.keys, 1):
            keys.append(planner.text(term, f"key_{position}"))
            planner.end_term(f"key_{position}")
        lists = planner.list_readings(self.keys[-1]) if self.question.split else []
        if self.conditions:
            conditions = [f"(\n{planner.bound(term).sql}\n)" for term in self.conditions]
            planner.end_term(FILTER)
        for position, measured in enumerate(self.measures):
            values.append(planner.value(measured, position))
            if measured.term:
                planner.end_term(values[-1].name)
        if self.question.against:
            planner.fields[own_name("earlier")] = GROUP
        if not planner.fields:  # The rows are counted and checked all the same.
            planner.fields[own_name("file")] = FILE
        return Plan(
            self.question,
            planner.fields,
            keys,
            values,
            expressions.all_in_turn(conditions),
            self.is_repeatable,
            planner.reads,
            list_readings=lists,
        )


def open_request(engine: Engine, source: Source, question: Question) -> tuple[Dataset, Request]:
    """Columns that first show late in a file are looked for only if the question may name one."""
    dataset = describe_source(engine, source, in_full=False)
    if partial := [part.table for part in dataset.parts if not part.table.is_complete]:
        with suppress(SqltopnError):
            request = _resolve(engine, dataset, question)
            if all(request.names <= set(map(str.lower, table.all_columns)) for table in partial):
                return dataset, request
        dataset = described_again(engine, dataset)
    return dataset, _resolve(engine, dataset, question)


def _resolve(engine: Engine, dataset: Dataset, question: Question) -> Request:
    question = question.with_defaults(dataset.schema)
    require_fitting_options([dataset], dataset.options)
    if not question.by:
        raise UsageError(
            f"a table needs --by COLUMN; the columns are {', '.join(dataset.columns)[:1000]}\n"
            "`sqltopn look` shows what they hold, and suggests questions.\n"
            "For prose, use `sqltopn top text`, and for whole lines `sqltopn top lines`."
        )
    if (question.share or question.against) and not _aggregate(question.measure).bounds:
        option = "--share" if question.share else "--against"
        raise UsageError(f"{option} needs a count or a sum; --{question.measure} has no total")

    per = [terms.read_term(engine, dataset, "--per", text) for text in question.per]
    by = [terms.read_term(engine, dataset, "--by", text) for text in question.by]
    if len({(term.column or term.text, term.period) for term in per + by}) < len(per + by):
        names = ", ".join(term.name for term in per + by)
        raise UsageError(f"each column can be a key only once, but these are {names}")
    of = None
    if question.of is not None:
        of = terms.read_term(engine, dataset, f"--{question.measure}", question.of)
    measures = [Measured(question.measure, of, question.label)]
    measures += [terms.read_extra(engine, dataset, text) for text in question.with_]
    conditions = [
        Term(
            "--where", text, tree=expressions.parse(engine, "--where", text, list(dataset.columns))
        )
        for text in (unicodedata.normalize("NFC", given) for given in question.conditions)
        if dataset.columns  # Empty files have nothing to filter.
    ]

    named = replace(
        question,
        by=[term.name for term in by],
        per=[term.name for term in per],
        label=measures[0].name,
        with_=[measured.name for measured in measures[1:]],
    )
    mentioned = _mentioned(dataset, [*per, *by, *conditions], measures)
    request = Request(named, per + by, measures, conditions, mentioned)
    dataset.require([wanted.column for wanted in request.likely_fields if wanted != FILE])
    return request


def _mentioned(dataset: Dataset, others: list[Term], measures: list[Measured]) -> dict[str, Field]:
    trees = [term.tree for term in [*others, *(m.term for m in measures)] if term and term.tree]
    names = {name for tree in trees for name in expressions.names_in(tree)}
    # A column that is added up is a number to the other terms too, whatever codes it has.
    summed = {m.term.column for m in measures if m.term and _aggregate(m.measure).adds}
    fields = {
        column: Field(column, Form.NUMBER)
        if column in summed
        else Field(column, Form.TYPED, Use.EXPRESSION)
        for column in dataset.columns
        if column.lower() in names
    }
    is_free = terms.FILE_NAME not in map(str.lower, dataset.columns)
    return fields | ({terms.FILE_NAME: FILE} if is_free and terms.FILE_NAME in names else {})


def _aggregate(measure: Measure | None) -> Aggregate:
    return AGGREGATES[measure] if measure else COMMONEST


def _form_for(aggregate: Aggregate) -> Form:
    return Form.TEXT if aggregate.of_text else Form.SUMMABLE if aggregate.adds else Form.ORDERED


class _Planner:
    """Gives each term its SQL, and collects the `fields` that this reads."""

    def __init__(self, engine: Engine, dataset: Dataset, request: Request) -> None:
        self._engine, self._dataset, self._request = engine, dataset, request
        self.fields: dict[str, Field] = {}
        self.reads: dict[str, tuple[str, ...]] = {}
        self._in_term: dict[str, Field] = {}

    def end_term(self, name: str) -> None:
        """The fields that were asked for since the last term are this one's."""
        self.fields |= self._in_term
        self.reads[name], self._in_term = tuple(self._in_term), {}

    def _read(self, name: str, wanted: Field) -> str:
        self._dataset.type_of(wanted)  # Any doubt about its type shows now, before any scan.
        self._in_term[own_name(name)] = wanted
        return own_name(name)

    def bound(self, term: Term, exact: bool = False) -> "Bound":
        found = self._bind(term, exact)
        self._in_term |= found.fields
        return found

    def _bind(self, term: Term, exact: bool = False) -> "Bound":
        from sqltopn.ranking.binder import Binder  # Most questions need not load it.

        request = self._request
        folds = request.question.ignore_case and term.option == "--where"
        caseless = {key.column for key in request.keys if folds and key.column and not key.period}
        return Binder(self._engine, self._dataset, request.mentioned, caseless).bind(term, exact)

    def list_readings(self, key: Term) -> list[str]:
        """In a JSON file, the first list of a column may come at any time."""
        types = {self._bind(key).type} if key.tree else self._dataset[key.column or ""].stored_types
        lists = {kind for kind in types if stored.category_of(kind) is stored.Category.LIST}
        reads_json = any(part.table.is_sparse for part in self._dataset.parts) and types != lists
        return [_JSON_ITEMS] * (reads_json or "JSON" in types) + [_STORED_ITEMS] * bool(lists)

    def text(self, term: Term, name: str) -> str:
        if term.period:
            return terms.PERIODS[term.period].format(self._moment(term, name))
        if term.column:
            text, column = (
                self._read(name, Field(term.column, Form.TEXT)),
                self._dataset[term.column],
            )
            return text if column.stored_types.isdisjoint(FLOATING) else text_without_nan(text)
        if not term.tree:
            return self._read(name, FILE)
        sql, kind, _ = self.bound(term)
        return clean_text(f"({sql})") if kind == "VARCHAR" else as_text(f"({sql})", kind)

    def _moment(self, term: Term, name: str) -> str:
        if term.column:
            return self._read(name, Field(term.column, Form.CLOCK))
        if not term.tree or not stored.is_temporal((found := self.bound(term)).type):
            raise UsageError(f"{term.option}: {term.text} is no date, so it has no {term.period}")
        return f"({found.sql})"

    def value(self, measured: Measured, position: int) -> Value:
        aggregate, term, name = _aggregate(measured.measure), measured.term, f"value_{position}"
        if not term:
            return Value(aggregate, position)
        if aggregate.of_text:
            return Value(aggregate, position, self.text(term, name), "VARCHAR")
        if term.period or not (term.column or term.tree):
            raise UsageError(f"{term.option} needs numbers, but {term.name} is text")
        if not term.column:
            return self._computed(aggregate, position, term)
        column, wanted = self._dataset[term.column], Field(term.column, _form_for(aggregate))
        if column.declared_by_user and column.declared is Form.TEXT:
            raise UsageError(f"{term.option} needs numbers, but --type makes {term.column} text")
        if aggregate.adds and column.holds_dates:
            raise UsageError(f"{term.option} needs numbers. To rank dates, use --min or --max.")
        kind = self._dataset.type_of(wanted)
        numbers = kind if isinstance(kind, NumberType) else NumberType()
        precision = Precision(numbers.scale, MOST_DIGITS - max(numbers.digits, BIGINT_DIGITS))
        return Value(aggregate, position, self._read(name, wanted), kind.sql, precision)

    def _computed(self, aggregate: Aggregate, position: int, term: Term) -> Value:
        sql, kind, _ = self.bound(term, exact=True)
        sql = f"(\n{sql}\n)"
        if kind in FLOATING:  # An infinite value counts as missing.
            kind = f"DECIMAL({MOST_DIGITS},{_FLOATING_PLACES})" if aggregate.adds else "DOUBLE"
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
        return Value(aggregate, position, sql, kind, precision)
