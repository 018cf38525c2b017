"""What is known of a column, and the type in which each use of it reads it."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from sqltopn.errors import BadValueError
from sqltopn.input.values import numbers, stored
from sqltopn.input.values.base import (
    EmptyType,
    Evidence,
    Seen,
    StoredType,
    TextType,
    ValueType,
    cells_of,
    filled_cells,
)
from sqltopn.input.values.dates import DateType
from sqltopn.input.values.numbers import NumberType

# A sample shows that a column is text if it has this many words, and few values beside them.
_CONVINCING_WORDS = 32


class Form(Enum):
    TEXT = auto()  # As a key.
    TYPED = auto()  # In the column's own type.
    NUMBER = auto()  # Anything else is a bad value.
    SUMMABLE = auto()  # The same, but never floating.
    DATE = auto()
    ORDERED = auto()  # A date if that is the column's type, and else a number.
    CLOCK = auto()  # A date with its time as written, whatever its zone.
    FILE = auto()  # Not a column: the name of the row's file.
    GROUP = auto()  # Not a column: the group of the row's file, as text.
    SPLIT = auto()  # Not a column: the number of the row's split, in a task that has several.
    ROW = auto()  # Not a column: the row's number in its part.


class Use(Enum):
    QUERY = auto()
    EQUALITY = auto()  # A cell that is not of the form just equals nothing.
    EXPORT = auto()  # Text keeps its spelling.
    TEXT_EXPORT = auto()  # So do numbers and dates, unless their notation is not plain.


class Field(NamedTuple):
    column: str
    form: Form
    use: Use = Use.QUERY


FILE = Field("", Form.FILE)
FORMS_BY_NAME = {"text": Form.TEXT, "number": Form.NUMBER, "date": Form.DATE}


class TypesInDoubt(Exception):
    """A sample is not enough to give these columns their types."""

    def __init__(self, columns: list[str]) -> None:
        super().__init__(columns)
        self.columns = columns


def is_uniform(evidence: Evidence) -> bool:
    """Whether any sample of these cells leads to one type, or else to a census.

    Among codes, many words, or both numbers and dates, it can matter which cells a sample takes.
    """
    amounts, dates, words = (cells_of(evidence, sort) for sort in ("number", "date", "word"))
    has_codes = "code" in evidence or numbers.has_codes(evidence)
    has_many_words = words >= max(_CONVINCING_WORDS, (amounts + dates) / 10)
    return not (has_codes or has_many_words or (amounts and dates))


class Column(NamedTuple):
    """Its `evidence` is from a sample, unless it is `settled`."""

    name: str
    # What its schema or the user says that it is.
    declared: Form | None = None
    declared_by_user: bool = False
    is_count: bool = False
    # Whether its format gives each text just as it is to be counted.
    is_final: bool = False
    # The types that the files store it in, with "" for a file of text.
    stored_types: frozenset[str] = frozenset()
    holds_lists: bool = False
    # If its files have several formats, of which one stores it as dates or as truths.
    spelled_as: stored.Sort | None = None
    # Whether one file may write its whole numbers as 7.0, and another as 7.
    may_mix_floats: bool = False
    unreadable: str = ""
    date_order: str | None = None
    evidence: Evidence | None = None
    settled: bool = False

    def type_for(self, form: Form, use: Use = Use.QUERY) -> ValueType:
        if self.unreadable:
            raise BadValueError(self.unreadable, self.name)
        form = self._ordered if form is Form.ORDERED else form
        found = self._known(form) or self._from_evidence(form, use)
        if found.problem or (use is Use.EQUALITY and found.guessed):
            raise BadValueError(found.problem, self.name) if self.settled else self._doubt
        if isinstance(found, TextType):
            found = replace(
                found,
                verbatim=use in (Use.EXPORT, Use.TEXT_EXPORT),
                is_final=self.is_final,
                spelled_as=self.spelled_as,
            )
        else:
            found = replace(found, plain=use is Use.TEXT_EXPORT, lenient=use is Use.EQUALITY)
        if (
            self.may_mix_floats
            and found.sql == "VARCHAR"
            and isinstance(found, TextType | NumberType)
        ):
            if not self.settled:
                raise self._doubt
            return replace(found, drops_point_zero="+floats" in (self.evidence or {}))
        return found

    def needs_evidence(self, form: Form) -> bool:
        form = self._ordered if form is Form.ORDERED else form
        return not self.settled and not self.unreadable and not self._known(form)

    @property
    def stored_type(self) -> str:
        """The one that all files agree on, if they do."""
        return min(self.stored_types) if len(self.stored_types) == 1 else ""

    @property
    def holds_dates(self) -> bool:
        if self.declared:
            return self.declared is Form.DATE
        return stored.is_temporal(self.stored_type) or self.is_mostly("date")

    @property
    def _ordered(self) -> Form:
        return Form.DATE if self.holds_dates else Form.NUMBER

    def is_mostly(self, sort: str) -> bool:
        evidence = self.evidence or {}
        return 2 * cells_of(evidence, sort) > filled_cells(evidence)

    @property
    def _doubt(self) -> TypesInDoubt:
        return TypesInDoubt([self.name])

    def _known(self, form: Form) -> ValueType | None:
        """The type, if it does not depend on the values."""
        form = self.declared or form if form is Form.TYPED else form
        if form in (Form.NUMBER, Form.SUMMABLE):
            return NumberType.stored_as(self.stored_type)
        if form is Form.TEXT:
            return TextType()
        is_date = form in (Form.DATE, Form.CLOCK) and stored.is_temporal(self.stored_type)
        if self.stored_type and (is_date or form is Form.TYPED):
            return StoredType(name=self.stored_type, clock_time=form is Form.CLOCK)
        return None

    def _from_evidence(self, form: Form, use: Use) -> ValueType:
        if (evidence := self.evidence) is None:
            raise self._doubt
        guessed, asked = not self.settled, form is not Form.TYPED or bool(self.declared)
        form = self.declared or self._inferred(evidence) if form is Form.TYPED else form
        if form in (Form.NUMBER, Form.SUMMABLE):
            number = NumberType.of(self.name, evidence, guessed, inferred=not asked)
            if self.is_count:  # 5% and $5 are no counts.
                return replace(number, is_count=True, units=(), remark="")
            summed = form is Form.SUMMABLE and not number.problem
            return (
                number.for_sums(self.name, evidence.get("number", Seen()).magnitude)
                if summed
                else number
            )
        if form in (Form.DATE, Form.CLOCK):
            date = DateType.of(self.name, evidence, guessed, self.date_order, asked)
            if form is Form.CLOCK or use is Use.TEXT_EXPORT:
                return replace(date, clock_time=True)
            return date.as_moments(self.name, evidence)
        if evidence:
            return self._text(evidence)
        # DuckDB makes NULL of a function of this type without reading it, so no scan would notice.
        is_doubtful = guessed and use is Use.QUERY
        return EmptyType(guessed=guessed, problem="not yet counted" * is_doubtful)

    def _inferred(self, evidence: Evidence) -> Form:
        """A number or a date if most of the filled cells are. A code among bare numbers is text."""
        short = 0 if self.date_order else evidence.get("+short", Seen()).cells
        if 2 * (cells_of(evidence, "date") - short) > filled_cells(evidence):
            return Form.DATE
        has_codes = "code" in evidence or short or numbers.has_codes(evidence)
        is_long_id = evidence.get("+whole", Seen()).digits > numbers.MOST_DIGITS
        if self.is_mostly("number") and (
            numbers.units_in(evidence) or not (has_codes or is_long_id)
        ):
            return Form.NUMBER
        return Form.TEXT

    def _text(self, evidence: Evidence) -> TextType:
        has_codes = "code" in evidence or numbers.has_codes(evidence)
        if self.is_mostly("+short but padded") and not has_codes:
            seen = evidence["+short but padded"]
            return TextType(
                problem=f"{seen.file}: {self.name} holds values such as {seen.example}, which may "
                f"be dates or codes.\nSay which: --type {self.name}=date or --type {self.name}=text"
            )
        words, values = cells_of(evidence, "word"), cells_of(evidence, "number", "date")
        is_sure = self.settled or has_codes or words >= max(_CONVINCING_WORDS, 3 * values)
        return TextType(problem="" if is_sure else "not yet counted")
