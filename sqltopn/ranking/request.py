"""Hold a question against a dataset, which makes it a request.

Its defaults are filled in, each of its texts is read as a term, and options that do not fit
together are refused. No types are known yet, so a request has no SQL.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import SqltopnError, UsageError, shell_word
from sqltopn.lookups.columns import describe_with_lookups
from sqltopn.lookups.dataset import JoinedDataset
from sqltopn.model.account import Account
from sqltopn.model.options import ReadOptions
from sqltopn.model.periods import Last
from sqltopn.model.question import Question
from sqltopn.ranking import expressions, terms
from sqltopn.ranking.aggregates import Aggregate
from sqltopn.ranking.misleading import require_one_year
from sqltopn.ranking.plan import adds_up
from sqltopn.ranking.terms import ResolvedCall, ResolvedFormula, Term
from sqltopn.reader.dataset import Dataset, require_fitting_options
from sqltopn.reader.sources import (
    Source,
    described_again,
    on_stop_words,
    with_stop_words,
)
from sqltopn.runtime.engine import Engine
from sqltopn.values.date_formats import lacks_year
from sqltopn.values.fields import FILE, Field, Form, Use


class Request(NamedTuple):
    """A question whose texts are read as terms. Its `question` has the result's column names."""

    question: Question
    keys: list[Term]
    # What is ranked by, and then each --with.
    formulas: list[ResolvedFormula]
    conditions: list[Term]
    # The conditions on the key of COL:words, which choose among the words.
    word_conditions: list[Term]
    # The dates of the timeline (periods.py): a key whose periods are compared, or those of --last.
    dated: Term | None
    # The columns that expressions mention, by name.
    mentioned: Mapping[str, Field] = {}
    # The strategies that send only some keys need one partial result for each.
    needs_whole_keys: bool = False

    @property
    def calls(self) -> list[ResolvedCall]:
        return [call for formula in self.formulas for call in formula.calls.values()]

    @property
    def terms(self) -> list[Term]:
        in_calls = (term for call in self.calls for term in (call.term, *call.conditions))
        return list(filter(None, [*self.keys, *self.conditions, *in_calls, self.dated]))

    @property
    def names(self) -> set[str]:
        """Return all the names that it takes for columns, in lower case."""
        return {name for term in self.terms for name in term.references}

    @property
    def likely_fields(self) -> list[Field]:
        """List the fields that its plan will probably read, so that a sample can type them."""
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
        return [*keys, *measured, *self.mentioned.values()]

    @property
    def ordered_columns(self) -> list[str]:
        """List the columns whose order decides the answer, as for --last or a maximum."""
        measured = (call.term for call in self.calls if form_for(call.aggregate) is Form.ORDERED)
        return sorted({term.column for term in [self.dated, *measured] if term and term.column})

    def sums_of_only(self, columns: Collection[str]) -> list[str]:
        """List the terms that are added up and have no other columns than these."""
        allowed = set(map(str.lower, columns))
        summed = [call.term for call in self.calls if call.term and call.aggregate.bounds]
        return [term.source for term in summed if term.references and term.references <= allowed]

    @property
    def columns(self) -> set[str]:
        return {wanted.column for wanted in self.likely_fields}


def form_for(aggregate: Aggregate) -> Form:
    """Return the form in which an aggregate reads its column."""
    return Form.TEXT if aggregate.of_text else Form.SUMMABLE if aggregate.adds else Form.ORDERED


def open_request(
    engine: Engine, source: Source, question: Question
) -> tuple[JoinedDataset, Request]:
    """Describe the source and resolve the question against it, ready for a scan."""
    dataset, request = _described_for(engine, source, question)
    if any(key.is_words for key in request.keys) and not dataset.options.stop_word_set:
        options = with_stop_words(dataset.options)
        account = dataset.account + Account(other_notices=on_stop_words(options))
        dataset = replace(dataset, options=options, account=account)
    for column in request.ordered_columns:
        if lacks_year(dataset[column].date_format):
            require_one_year(engine, dataset, column)
    return dataset, request


def _described_for(
    engine: Engine, source: Source, question: Question
) -> tuple[JoinedDataset, Request]:
    """Describe the source as far as the question needs, and resolve the question.

    Columns that first show late in a file are looked for only if the question may name one.
    """
    dataset = describe_with_lookups(engine, source)
    if partial := [part.table for part in dataset.parts if not part.table.is_complete]:
        with suppress(SqltopnError):
            request = resolve(engine, dataset, question)
            if all(request.names <= set(map(str.lower, table.all_columns)) for table in partial):
                return dataset, request
        dataset = JoinedDataset.of(described_again(engine, dataset.own), dataset.joins)
    return dataset, resolve(engine, dataset, question)


def resolve(engine: Engine, dataset: Dataset, asked: Question) -> Request:
    """Read each text of a question against the dataset's columns, and check the whole."""
    question = asked.with_defaults(dataset.schema)
    per = terms.read_keys(engine, dataset, "--per", question.per)
    by = terms.read_keys(engine, dataset, "--by", question.by)
    _require_fitting_options(dataset, per + by)
    if question.ignore_case and dataset.options.keep_case:
        raise UsageError("give --ignore-case or --keep-case, not both")
    if not by:
        raise UsageError(
            f"a table needs --by COLUMN; the columns are {', '.join(dataset.columns)[:1000]}\n"
            "`sqltopn look` shows what they hold, and suggests questions.\n"
            "For prose, use `sqltopn top text`, and for whole lines `sqltopn top lines`."
        )
    _require_fitting_keys(question, per, by)
    option = "--measure" if asked.of is None else f"--{question.measure}"
    if question.share and not adds_up(question):
        raise UsageError(f"--share needs one count or sum; this {option} has no total")

    parsed = question.written_measure
    ranked = parsed._replace(alias=question.label or parsed.alias)
    shown = [terms.read_measure(engine, dataset, option, ranked)]
    shown += [terms.read_extra(engine, dataset, text) for text in question.with_]
    on_rows, on_words = _conditions(engine, dataset, question, per + by)
    dated = _dates_of_timeline(engine, dataset, question, per + by)

    named = replace(
        question,
        by=[term.name for term in by],
        per=[term.name for term in per],
        label=shown[0].name,
        with_=[extra.name for extra in shown[1:]],
    )
    request = Request(named, per + by, shown, on_rows, on_words, dated)
    request = request._replace(mentioned=_mentioned(dataset, request))
    dataset.require([wanted.column for wanted in request.likely_fields if wanted != FILE])
    return request


def _conditions(
    engine: Engine, dataset: Dataset, question: Question, keys: list[Term]
) -> tuple[list[Term], list[Term]]:
    """Read --where, and set apart what it asks of each word of a key such as text:words."""
    word = {key.name.lower() for key in keys if key.is_words and not dataset.find(key.name)}
    conditions = terms.read_conditions(engine, dataset, "--where", question.conditions)
    on_words = [condition for condition in conditions if condition.references & word]
    return [condition for condition in conditions if condition not in on_words], on_words


def _require_fitting_options(dataset: Dataset, keys: list[Term]) -> None:
    """Refuse options for reading that do not apply to these files."""
    options, usual = dataset.options, ReadOptions()
    if any(key.is_words for key in keys):  # The options of the kind `text` then fit any.
        options = replace(options, ngram=usual.ngram, keep_case=usual.keep_case, stop_words=())
    require_fitting_options([dataset], options)


def _require_fitting_keys(question: Question, per: list[Term], by: list[Term]) -> None:
    """Refuse keys that do not fit with each other, or with --split or --against."""
    keys = per + by
    if len({(term.source, term.period, term.is_words) for term in keys}) < len(keys):
        names = ", ".join(term.name for term in keys)
        raise UsageError(f"each column can be a key only once, but these are {names}")
    is_split = question.split is not None and not by[0].is_of_items
    if sum(term.is_words or term.is_of_items for term in keys) + is_split > 1:
        raise UsageError("only one key can be cut into words or items")
    if question.earlier_paths and any(not (term.column or term.tree) for term in keys):
        raise UsageError("--against: no file is on both sides, so with that key all would be new")
    if question.split is not None and by[0].period:
        raise UsageError(f"--split is for lists, but a {by[0].period} is none")


def _dates_of_timeline(
    engine: Engine, dataset: Dataset, question: Question, keys: list[Term]
) -> Term | None:
    """Choose the term whose dates make the timeline, if the question needs one."""
    periods = [key for key in keys if key.period]
    of_last = None
    if question.last is not None:
        column, _, period = Last.parse(question.last)
        of_last = terms.read_term(engine, dataset, "--last", column)
        if of_last.period:
            raise UsageError(f"--last takes one period, as in {of_last.text}:{period}")
        of_last = of_last._replace(period=period)
    if not question.is_against_previous:
        return of_last or (periods[-1] if periods and question.against else None)
    if len(periods) > 1:
        names = " and ".join(key.name for key in periods)
        raise UsageError(f"--against previous goes back by one period, but the keys have {names}")
    if not (dated := periods[0] if periods else of_last):
        raise UsageError(
            "--against previous needs periods to go back by: add --last date:month, "
            "--per date:month or --by date:month, with your column of dates.\n"
            "For a path of that name, write ./previous."
        )
    for key in keys:
        if key.source == dated.source and not key.period:
            raise UsageError(
                f"{key.option} {key.text}: no date is in two periods, so every key would be new.\n"
                f"To compare each day with the one before, write {shell_word(key.text + ':day')}."
            )
    if periods and of_last:
        _require_whole_periods(dated, of_last)
    return dated


def _require_whole_periods(key: Term, of_last: Term) -> None:
    """Refuse a --last that could cut one of the key's periods, whose change would then be wrong."""
    assert key.period and of_last.period
    if key.source != of_last.source or not key.period.is_part_of(of_last.period):
        raise UsageError(
            f"--last could cut a {key.period} of {key.text} in two, and --against previous "
            "compares whole ones.\n"
            f"Count in those, as in --last {shell_word(f'{key.text}:3{key.period}s')}"
        )


def _mentioned(dataset: Dataset, request: Request) -> dict[str, Field]:
    """Return the field for each column that the request's expressions name."""
    trees = [term.tree for term in request.terms if term.tree]
    names = {name for tree in trees for name in expressions.names_in(tree)}
    # A column that is added up is a number to the other terms too, whatever codes it has.
    summed = {call.term.column for call in request.calls if call.term and call.aggregate.adds}
    fields = {
        column: Field(column, Form.NUMBER)
        if column in summed
        else Field(column, Form.TYPED, Use.EXPRESSION)
        for column in dataset.columns
        if column.lower() in names
    }
    is_free = terms.FILE_NAME not in map(str.lower, dataset.columns)
    return fields | ({terms.FILE_NAME: FILE} if is_free and terms.FILE_NAME in names else {})
