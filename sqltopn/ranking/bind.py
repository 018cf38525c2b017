"""Hold a question against a dataset: fill in its defaults, and find its columns."""

import shlex
from contextlib import suppress
from dataclasses import replace

from sqltopn.errors import SqltopnError, UsageError
from sqltopn.model.account import Account
from sqltopn.model.options import ReadOptions
from sqltopn.model.periods import Last
from sqltopn.model.question import Question
from sqltopn.ranking import expressions, terms
from sqltopn.ranking.plan import adds_up
from sqltopn.ranking.request import Request
from sqltopn.ranking.terms import Term
from sqltopn.reader.dataset import Dataset, require_fitting_options
from sqltopn.reader.sources import (
    Source,
    describe_source,
    described_again,
    on_stop_words,
    with_stop_words,
)
from sqltopn.runtime.engine import Engine
from sqltopn.values.fields import FILE, Field, Form, Use


def open_request(engine: Engine, source: Source, question: Question) -> tuple[Dataset, Request]:
    dataset, request = _described_for(engine, source, question)
    if any(key.is_words for key in request.keys) and not dataset.options.stop_word_set:
        options = with_stop_words(dataset.options)
        account = dataset.own_account + Account(other_notices=on_stop_words(options))
        dataset = replace(dataset, options=options, own_account=account)
    return dataset, request


def _described_for(engine: Engine, source: Source, question: Question) -> tuple[Dataset, Request]:
    """Columns that first show late in a file are looked for only if the question may name one."""
    dataset = describe_source(engine, source, in_full=False)
    if partial := [part.table for part in dataset.parts if not part.table.is_complete]:
        with suppress(SqltopnError):
            request = _resolve(engine, dataset, question)
            if all(request.names <= set(map(str.lower, table.all_columns)) for table in partial):
                return dataset, request
        dataset = described_again(engine, dataset)
    return dataset, _resolve(engine, dataset, question)


def _resolve(engine: Engine, dataset: Dataset, asked: Question) -> Request:
    question = asked.with_defaults(dataset.schema)
    per = [terms.read_key(engine, dataset, "--per", text) for text in question.per]
    by = [terms.read_key(engine, dataset, "--by", text) for text in question.by]
    _require_fitting_options(dataset, per + by)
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

    parsed = question.parsed_measure
    ranked = parsed._replace(alias=question.label or parsed.alias)
    shown = [terms.read_measure(engine, dataset, option, ranked)]
    shown += [terms.read_extra(engine, dataset, text) for text in question.with_]
    conditions = (terms.read_condition(engine, dataset, "--where", c) for c in question.conditions)
    dated = None
    if question.last is not None:
        column, _, period = Last.parse(question.last)
        dated = terms.read_term(engine, dataset, "--last", column)._replace(period=period)
        if question.is_against_previous:
            _require_whole_periods(dated, per)

    named = replace(
        question,
        by=[term.name for term in by],
        per=[term.name for term in per],
        label=shown[0].name,
        with_=[extra.name for extra in shown[1:]],
    )
    request = Request(
        named, per + by, shown, list(filter(None, conditions)), dated, question.is_against_previous
    )
    request = request._replace(mentioned=_mentioned(dataset, request))
    dataset.require([wanted.column for wanted in request.likely_fields if wanted != FILE])
    return request


def _require_fitting_options(dataset: Dataset, keys: list[Term]) -> None:
    options, usual = dataset.options, ReadOptions()
    if any(key.is_words for key in keys):  # The options of the kind `text` then fit any.
        options = replace(options, ngram=usual.ngram, keep_case=usual.keep_case, stop_words=())
    require_fitting_options([dataset], options)


def _require_fitting_keys(question: Question, per: list[Term], by: list[Term]) -> None:
    keys = per + by
    if len({(term.column or term.text, term.period, term.is_words) for term in keys}) < len(keys):
        names = ", ".join(term.name for term in keys)
        raise UsageError(f"each column can be a key only once, but these are {names}")
    if sum(term.is_words for term in keys) + (question.split is not None) > 1:
        raise UsageError("only one key can be cut into parts, by COL:words or by --split")
    if question.is_against_previous and sum(bool(term.period) for term in per) > 1:
        raise UsageError("--against previous goes back by one period, but --per has several")
    if question.is_against_previous and not (question.last or any(term.period for term in per)):
        raise UsageError("--against previous needs --last date:month or --per date:month")


def _require_whole_periods(dated: Term, per: list[Term]) -> None:
    """A period that --last has cut would make the next one look like a great rise."""
    for key in per:
        is_same = (key.column or key.text) == (dated.column or dated.text)
        if is_same and key.period and dated.period and not key.period.is_part_of(dated.period):
            raise UsageError(
                f"--last could cut a {key.period} in two, and --against previous compares whole "
                f"ones.\nCount in those, as in --last {shlex.quote(f'{dated.text}:3{key.period}s')}"
            )


def _mentioned(dataset: Dataset, request: Request) -> dict[str, Field]:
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
