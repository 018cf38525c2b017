"""Read a key or a measure as written: a column, `file`, a period, words or an expression."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqltopn.errors import UsageError, shell_word
from sqltopn.model import formulas
from sqltopn.model.formulas import Call, Measure, WrittenFormula
from sqltopn.model.periods import Period
from sqltopn.ranking import expressions
from sqltopn.ranking.aggregates import COMMONEST, Aggregate, aggregate_called
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.reader import Reader
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, in_expression
from sqltopn.values.fields import Field, Form

FILE_NAME, _WORDS = "file", "words"
_ALIAS = re.compile(rf"(?is)(.*\S)\s+{formulas.ALIAS}")
_ENDS_IN_PERIOD = re.compile(f":({'|'.join(Period)})$")


class Term(NamedTuple):
    """What one row gives: a `column`, an expression's `tree` or, with neither, its file's name.

    `option` and `text` say where and how the user wrote it.
    """

    option: str
    text: str
    column: str | None = None
    tree: expressions.Node | None = None
    period: Period | None = None
    alias: str | None = None
    is_words: bool = False
    # Whether it is a field of each item of a list, as in makers.name.
    is_of_items: bool = False
    is_condition: bool = False

    @property
    def source(self) -> str:
        """Return its column or its expression, without any period."""
        return self.column or self.text

    @property
    def references(self) -> set[str]:
        """Return the names that it takes for columns, in lower case."""
        return expressions.references(self.tree) if self.tree else {self.source.lower()}

    @property
    def as_sql(self) -> str:
        """Spell it as users would within an expression."""
        return in_expression(self.column) if self.column else self.text

    @property
    def name(self) -> str:
        """Return the name of its column in the result."""
        unit = "word" if self.is_words else self.period
        return str(self.alias or unit or self.column or " ".join(self.text.split()))


class ResolvedCall(NamedTuple):
    """A call whose texts are read: an aggregate of a term, in the rows that meet conditions."""

    aggregate: Aggregate
    term: Term | None = None
    conditions: Sequence[Term] = ()


class ResolvedFormula(NamedTuple):
    """The formula of --measure or of one --with, with each of its calls resolved."""

    option: str
    written: WrittenFormula
    calls: Mapping[Call, ResolvedCall]

    @property
    def name(self) -> str:
        """Return the name of its column in the result, such as sum_payment."""
        call, text, alias = self.written
        if alias or not isinstance(call, Call) or call.condition:
            return alias or text
        if not (term := self.calls[call].term):
            return str(call.function)
        return term.alias or "_".join(filter(None, [call.function, term.name]))


def read_keys(engine: Engine, dataset: Dataset, option: str, texts: Sequence[str]) -> list[Term]:
    """Read the keys of --by or --per. One text may name several, as in origin,dest."""
    keys = []
    for text in texts:
        column = re.sub(r":\w+$", "", _without_alias(dataset, text)[0])
        is_a_column = dataset.columns and dataset.find(column)
        keys += [text] if is_a_column else formulas.split_at_commas(text)
    return [read_key(engine, dataset, option, key) for key in keys]


def read_key(engine: Engine, dataset: Dataset, option: str, text: str) -> Term:
    """Read the text of a key. A column of exactly that name comes before any other meaning."""
    body, alias = _without_alias(dataset, text)
    # Empty files have a column of any name, which must not hide a period.
    if (column := dataset.find(body)) and (dataset.columns or not _ENDS_IN_PERIOD.search(body)):
        return Term(option, body, column, alias=alias)
    body = body.strip()
    if body.lower() == FILE_NAME:
        return Term(option, FILE_NAME, alias=alias)
    if body.lower() in list(Period):
        raise _period_without_dates(engine, dataset, option, body.lower())
    inner, colon, unit = body.rpartition(":")
    unit, units = unit.strip().lower(), [*Period, _WORDS]
    if colon and not inner.endswith(":") and (unit in units or dataset.find(inner)):
        if unit not in units:
            raise UsageError(f"{option}: {unit} is not one of {', '.join(units)}")
        term = read_term(engine, dataset, option, inner)._replace(alias=alias)
        if unit == _WORDS:
            return term._replace(is_words=True)
        return term._replace(period=Period(unit))
    if re.fullmatch(r"[\w ]*", body) and not re.search(r"(?i)\b(case|is|not|and|or)\b", body):
        raise dataset.unknown_column(body)
    if of_items := _field_of_items(dataset, body):
        tree = expressions.snippet(engine, of_items)
        return Term(option, body, tree=tree, alias=alias, is_of_items=True)
    tree = expressions.parse(engine, option, body, list(dataset.columns))
    names = tree.get("column_names", ())
    if len(names) == 1 and (column := dataset.find(names[0])):
        return Term(option, body, column, alias=alias)
    return Term(option, body, tree=tree, alias=alias)


def _period_without_dates(engine: Engine, dataset: Dataset, option: str, period: str) -> UsageError:
    """Return the error for a bare period, which shows it after each column that a sample dates."""
    reader = Reader(engine, dataset)
    reader.guess(Field(column, Form.TYPED) for column in dataset.columns)
    dated = [name for name, column in reader.dataset.columns.items() if column.holds_dates]
    if not dated:
        return dataset.unknown_column(period)
    ways = " or ".join(f"{option} {shell_word(f'{column}:{period}')}" for column in dated)
    return UsageError(f"no column is called {period}.\nFor the {period} of a date, write {ways}")


def _field_of_items(dataset: Dataset, name: str) -> str | None:
    """Return SQL for the list that a name such as makers.name means, if `makers` holds lists."""
    for column in dataset.columns:
        path = re.fullmatch(rf"(?i){re.escape(column)}((?:\.\w+)+)", name)
        if path and dataset[column].holds_lists:
            return f"json_extract_string({identifier(column)}::JSON, '$[*]{path[1]}')"
    return None


def read_term(engine: Engine, dataset: Dataset, option: str, text: str) -> Term:
    """Read a term as `read_key` does, where a row can have only one value."""
    term = read_key(engine, dataset, option, text)
    if term.is_words or term.is_of_items:
        raise only_a_key(option, text)
    return term


def only_a_key(option: str, text: str) -> UsageError:
    """Return the error for words or items in a place that takes one value from each row."""
    return UsageError(f"{option}: a row may have many of {text}, so that can only be a key")


def read_conditions(
    engine: Engine, dataset: Dataset, option: str, texts: Iterable[str]
) -> list[Term]:
    """Read conditions, with a term for each of the parts that AND joins."""
    if not dataset.columns:  # Empty files have nothing to filter.
        return []
    columns = list(dataset.columns)
    return [
        Term(option, text, tree=part, is_condition=True)
        for text in texts
        for part in expressions.conjuncts(
            expressions.parse(engine, option, text, columns, is_condition=True)
        )
    ]


def read_measure(
    engine: Engine, dataset: Dataset, option: str, parsed: WrittenFormula
) -> ResolvedFormula:
    """Read the argument and the condition of each call in a formula."""

    def measured(call: Call) -> ResolvedCall:
        function, argument, condition = call
        return ResolvedCall(
            aggregate_called(function) if function else COMMONEST,
            None if argument is None else read_term(engine, dataset, option, argument),
            read_conditions(engine, dataset, option, [condition] if condition else []),
        )

    return ResolvedFormula(
        option, parsed, {c: measured(c) for c in formulas.calls_in(parsed.formula)}
    )


def read_extra(engine: Engine, dataset: Dataset, text: str) -> ResolvedFormula:
    """Read one --with. Anything but a measure stands for its commonest value.

    That is written as a call without a function's name.
    """
    body, alias = _without_alias(dataset, text)

    def is_column(name: str) -> bool:
        return bool(dataset.columns and dataset.find(name))

    # Beside a column of that name, `count` is the number of rows only when it stands alone.
    counts_rows = re.fullmatch(r"(?i)\s*count\s*", body) or (
        re.fullmatch(r"(?i)(count|[-+*/\s\d.()])+", body)
        and Measure.COUNT in body.lower()
        and not is_column(Measure.COUNT)
    )
    if not counts_rows and (is_column(body) or not formulas.has_call(body)):
        parsed = WrittenFormula(Call("", body), body, alias)
    else:
        parsed = formulas.parse("--with", text)
    return read_measure(engine, dataset, "--with", parsed)


def _without_alias(dataset: Dataset, text: str) -> tuple[str, str | None]:
    """Split `TEXT as NAME` in two, unless a column has that whole name."""
    named = None if dataset.columns and dataset.find(text) else _ALIAS.fullmatch(text)
    return (named[1], formulas.alias_in(named)) if named else (text, None)
