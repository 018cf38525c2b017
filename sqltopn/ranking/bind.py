"""Hold a question against a dataset: fill in its defaults, find its columns, and type them."""

from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.input.dataset import Dataset, Field, Form
from sqltopn.model.question import Measure, Question
from sqltopn.ranking.aggregates import AGGREGATES
from sqltopn.ranking.expressions import check_alone, columns_in
from sqltopn.ranking.plan import Plan, own_name
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier


class Request(NamedTuple):
    """A question in the dataset's own names, with what must be read for it."""

    question: Question
    fields: dict[str, Field]
    filtered: tuple[str, ...]

    def plan(self, engine: Engine, dataset: Dataset) -> Plan:
        """The reader may find that types were guessed wrong, so this can be needed twice."""
        types = {name: dataset.type_of(wanted) for name, wanted in self.fields.items()}
        if (where := self.question.where) is not None:
            seen = {column: types[identifier(column)].sql for column in self.filtered}
            check_alone(engine, "--where", where, seen, dataset.columns)
        return Plan(self.question, self.fields, types.get(own_name("value")))


def resolve(engine: Engine, dataset: Dataset, question: Question) -> Request:
    question = _in_own_names(dataset, question.with_defaults(dataset.schema))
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
        fields[own_name("value")] = Field(question.of, Form.NUMBER)

    filtered = []
    if question.where is not None and not dataset.columns:  # Empty files: nothing to filter.
        question = replace(question, where="true")
    elif question.where is not None:
        filtered = columns_in(engine, "--where", question.where, dataset.columns)
    for column in filtered:
        measured = Field(column, Form.NUMBER)
        is_number = measured in fields.values() or column == dataset.schema.number
        fields[identifier(column)] = measured if is_number else Field(column, Form.TYPED)
    dataset.require(wanted.column for wanted in fields.values())
    return Request(question, fields, tuple(filtered))


def _in_own_names(dataset: Dataset, question: Question) -> Question:
    if not question.by:
        raise UsageError(f"a table needs --by COLUMN; the columns are {', '.join(dataset.columns)}")
    by, per = tuple(map(dataset.column, question.by)), tuple(map(dataset.column, question.per))
    if len({*by, *per}) < len(by + per):
        raise UsageError(f"each column can be a key only once, but these are {', '.join(per + by)}")
    of = None if question.of is None else dataset.column(question.of)
    label = question.label or (f"{question.measure}_{of}" if of else question.measure)
    return replace(question, by=by, per=per, of=of, label=str(label))
