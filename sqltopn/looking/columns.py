"""Find what each column is. Whatever would stop a question about it becomes a note."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import BadValueError
from sqltopn.looking import strays
from sqltopn.looking.counting import Counts, figures_of, with_types
from sqltopn.looking.notations import notation_of
from sqltopn.model.look import ColumnLook, TypeName
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import Scan
from sqltopn.values.base import MISSING, Cell, TextType, ValueType
from sqltopn.values.columns import Column
from sqltopn.values.fields import Field, Form
from sqltopn.values.numbers import NumberType
from sqltopn.values.stored import Category, category_of

_TYPE_NAMES: dict[Category, TypeName] = {Category.NUMBER: "number", Category.DATE: "date"}


class _Typing(NamedTuple):
    """How a column is read. With no type of `values`, it is text or has a `problem`."""

    name: TypeName
    values: ValueType | None = None
    problem: str = ""


class _Unread(TextType):
    """The type of numbers or dates that cannot be read yet. Only missing cells are known."""

    def convert(self, cell: Cell, when_bad: str = "", when_missing: str = "") -> str:
        return f"if({cell.matches(MISSING)}, NULL, {cell.clean})"


class Findings(NamedTuple):
    """The look at each column, with the dataset whose types are now settled.

    `skipped` names the columns whose bad values count as missing.
    """

    columns: list[ColumnLook]
    counts: Counts
    dataset: Dataset
    skipped: list[str]


def look_at_columns(scan: Scan, counts: Counts, n: int) -> Findings:
    """Get each column's figures, with its `n` commonest values.

    Numbers and dates are first summed up as such. If other cells turn up among them, the column is
    mixed, and is summed up again as text.
    """
    engine, dataset = scan.engine, with_types(scan.engine, scan.dataset, counts)
    typings = {name: _typing(dataset, dataset[name]) for name in dataset.columns}
    types = {name: typing.values for name, typing in typings.items() if typing.values}
    typed = figures_of(engine, dataset, counts, types, n)
    with_strays = [name for name, figures in typed.items() if figures.strays]
    # As in `sql`, a column that is only inferred to hold numbers keeps its words.
    skipped = [name for name in with_strays if dataset[name].declared and dataset.options.skipping]
    mixed = {name: typed[name] for name in with_strays if name not in skipped}
    texts = {
        name: _text_type(dataset, name, typings[name])
        for name in counts.columns
        if name in mixed or name not in typed
    }
    figures = typed | figures_of(engine, dataset, counts, texts, n)
    examples = strays.placed(scan, mixed)
    lacking = {
        name: f"{part.file.name} has no such column, so its rows count as missing here"
        for name, part in dataset.gaps.items()
    }

    def look_at(name: str, typing: _Typing) -> ColumnLook:
        notes = [typing.problem, typing.values.notice if typing.values else "", lacking.get(name)]
        look = ColumnLook(name, typing.name, notation_of(dataset, name, typing.values))
        if own := figures.get(name):
            look = replace(look, missing=counts.kept - own.filled, distinct=own.distinct)
            look = replace(look, min=own.min, max=own.max, top=own.top)
        if name in mixed:
            low, high = mixed[name].min, mixed[name].max
            look = replace(look, type="mixed", min=low, max=high, stray=examples[name])
            notes.insert(0, strays.note(dataset[name], types[name], typing.name, examples[name]))
        elif typing.problem and typing.name != "text":
            look = replace(look, min=None, max=None)
        return replace(look, note="\n".join(filter(None, notes)))

    return Findings([look_at(*named) for named in typings.items()], counts, dataset, skipped)


def _typing(dataset: Dataset, column: Column) -> _Typing:
    """Find the type that a question would give the column, or why it would stop."""
    try:
        kind = dataset.type_of(Field(column.name, Form.TYPED))
    except BadValueError as problem:
        return _Typing(column.likely_type, problem=str(problem))
    if isinstance(kind, NumberType) and kind.scale == 1 and kind.units:
        kind = replace(kind, scale=2)  # Money is shown with both of its places.
    name = _TYPE_NAMES.get(category_of(kind.sql))
    return _Typing(name, kind) if name else _Typing("text")


def _text_type(dataset: Dataset, column: str, typing: _Typing) -> ValueType:
    """Return the type that reads a column as text: that of `--by`, if that can read it."""
    if typing.problem and typing.name != "text":
        return _Unread()
    with suppress(BadValueError):
        return dataset.type_of(Field(column, Form.TEXT))
    return TextType()
