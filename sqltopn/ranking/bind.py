"""Hold a question against a dataset: fill in its defaults, find its columns, and type them."""

from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.input.columns import Field, Form
from sqltopn.input.dataset import Dataset, require_typed_columns
from sqltopn.model.question import Measure, Question
from sqltopn.ranking import expressions
from sqltopn.ranking.aggregates import AGGREGATES
from sqltopn.ranking.plan import Plan, own_name
from sqltopn.runtime.engine import Engine


class Request(NamedTuple):
    """A question in the dataset's own names, with the `fields` for its keys and its measure.

    Its filter is parsed as `condition`, and mentions the columns in `filtered`.
    """

    question: Question
    fields: dict[str, Field]
    condition: expressions.Node | None
    filtered: dict[str, Field]

    @property
    def likely_fields(self) -> list[Field]:
        return [*self.fields.values(), *self.filtered.values()]

    def plan(self, engine: Engine, dataset: Dataset) -> Plan:
        """The reader may find that types were guessed wrong, so this can be needed twice."""
        types = {name: dataset.type_of(wanted) for name, wanted in self.fields.items()}
        plan = Plan(self.question, self.fields, types.get(own_name("value")))
        if not self.condition:
            return plan
        from sqltopn.ranking.comparisons import Binder  # Most questions need not load it.

        binder = Binder(engine, dataset, self.filtered)
        sql, fields = binder.bind("--where", self.question.where or "", self.condition)
        return replace(plan, fields=self.fields | fields, condition=sql)


def resolve(engine: Engine, dataset: Dataset, question: Question) -> Request:
    question = _in_own_names(dataset, question.with_defaults(dataset.schema))
    require_typed_columns([dataset], dataset.options)
    aggregate = AGGREGATES[question.measure or Measure.COUNT]
    if question.share and not aggregate.bounds:
        raise UsageError(f"--share needs a count or a sum; --{question.measure} has no total")

    fields = {
        own_name(f"key_{number}"): Field(column, Form.TEXT)
        for number, column in enumerate(question.keys, 1)
    }
    if question.of and aggregate.of_text:
        fields[own_name("item")] = Field(question.of, Form.TEXT)
    elif question.of:
        form = Form.SUMMABLE if aggregate.adds else Form.NUMBER
        fields[own_name("value")] = Field(question.of, form)
        if (
            dataset[question.of].declared_by_user
            and dataset[question.of].declared is not Form.NUMBER
        ):
            raise UsageError(
                f"--{question.measure} needs numbers, but --type says that {question.of} has none"
            )

    condition, filtered = None, {}
    if question.where is not None and dataset.columns:  # Empty files have nothing to filter.
        condition = expressions.parse(engine, "--where", question.where)
        names = expressions.names_in(condition)
        for column in (column for column in dataset.columns if column.lower() in names):
            is_measured = column == question.of and not aggregate.of_text
            filtered[column] = Field(column, Form.NUMBER if is_measured else Form.TYPED)
    request = Request(question, fields, condition, filtered)
    dataset.require([wanted.column for wanted in request.likely_fields])
    return request


def _in_own_names(dataset: Dataset, question: Question) -> Question:
    if not question.by:
        raise UsageError(f"a table needs --by COLUMN; the columns are {', '.join(dataset.columns)}")
    by, per = tuple(map(dataset.column, question.by)), tuple(map(dataset.column, question.per))
    if len({*by, *per}) < len(by + per):
        raise UsageError(f"each column can be a key only once, but these are {', '.join(per + by)}")
    of = None if question.of is None else dataset.column(question.of)
    label = question.label or (f"{question.measure}_{of}" if of else question.measure)
    return replace(question, by=by, per=per, of=of, label=str(label))
