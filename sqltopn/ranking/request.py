"""A question as it was read: its terms, and the fields that they are likely to need."""

from collections.abc import Mapping
from typing import NamedTuple

from sqltopn.model.question import Question
from sqltopn.ranking import expressions
from sqltopn.ranking.aggregates import Aggregate
from sqltopn.ranking.terms import Measured, Shown, Term
from sqltopn.values.fields import FILE, Field, Form


class Request(NamedTuple):
    """The columns of its `question` have their names in the result."""

    question: Question
    keys: list[Term]
    # What is ranked by, and then each --with.
    shown: list[Shown]
    conditions: list[Term]
    # The dates of --last.
    dated: Term | None
    is_against_previous: bool
    # The columns that expressions mention, by name.
    mentioned: Mapping[str, Field] = {}
    # The strategies that send only some keys need one partial result for each.
    needs_whole_keys: bool = False

    @property
    def calls(self) -> list[Measured]:
        return [call for shown in self.shown for call in shown.calls.values()]

    @property
    def terms(self) -> list[Term]:
        in_calls = (term for call in self.calls for term in (call.term, call.condition))
        return list(filter(None, [*self.keys, *self.conditions, *in_calls, self.dated]))

    @property
    def names(self) -> set[str]:
        """In lower case: all that it takes for columns."""
        plain = {(term.column or term.text).lower() for term in self.terms if not term.tree}
        return plain.union(*(expressions.references(term.tree or {}) for term in self.terms))

    @property
    def has_expressions(self) -> bool:
        return any(term.tree for term in self.terms)

    @property
    def is_repeatable(self) -> bool:
        """Whether equal rows always count alike, whatever the time, chance or other files."""
        return all(expressions.is_repeatable(term.tree) for term in self.terms if term.tree)

    @property
    def likely_fields(self) -> list[Field]:
        keys = (
            Field(term.column, Form.CLOCK if term.period else Form.TEXT)
            for term in [*self.keys, self.dated]
            if term and term.column
        )
        measured = (
            Field(term.column, Form.CLOCK if term.period else form_for(aggregate))
            for aggregate, term, _ in self.calls
            if term and term.column
        )
        # A sample mostly shows at once that two columns of stored text are not numerals.
        paired = {n for t in self.terms if t.tree for n in expressions.compared_names(t.tree)}
        numerals = (
            Field(wanted.column, Form.NUMBER)
            for name, wanted in self.mentioned.items()
            if name.lower() in paired and wanted != FILE
        )
        return [*keys, *measured, *self.mentioned.values(), *numerals]

    @property
    def columns(self) -> set[str]:
        return {wanted.column for wanted in self.likely_fields}


def form_for(aggregate: Aggregate) -> Form:
    return Form.TEXT if aggregate.of_text else Form.SUMMABLE if aggregate.adds else Form.ORDERED
