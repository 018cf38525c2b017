"""Choose the type in which a column is read, from what is known of it and how it is used."""

from dataclasses import replace
from typing import Literal, NamedTuple, TypeVar

from sqltopn.errors import BadValueError, shell_word
from sqltopn.runtime.sql import in_expression
from sqltopn.values import amounts, date_formats, dates, numbers, stored
from sqltopn.values.base import (
    EmptyType,
    FloatWithoutNan,
    Profile,
    StoredType,
    Tally,
    TextType,
    ValueType,
    cells_of,
    filled_cells,
)
from sqltopn.values.dates import DateType
from sqltopn.values.fields import Form, Use
from sqltopn.values.numbers import NumberType
from sqltopn.values.stored import Category
from sqltopn.values.trouble import Cause, Trouble

_TextOrNumber = TypeVar("_TextOrNumber", TextType, NumberType)

FORMS_BY_NAME = {"text": Form.TEXT, "number": Form.NUMBER, "date": Form.DATE}
# Users never see this problem: a guessed type with any problem leads to a census.
_NOT_YET = "a sample cannot tell"
_SEVERAL_VALUES = (
    "{0} has several values in a cell, so it is no number.\n"
    "To find one of them, write list_contains(regexp_extract_all({1}, '[0-9.]+'), '80'), "
    "with your number in place of 80."
)


class Column(NamedTuple):
    """What is known of one column, in all the files that have it.

    Its `profile` counts its cells by category. That comes from a sample at first, and from all rows
    once a census has `settled` it.
    """

    name: str
    # What its schema or the user says that it is.
    declared: Form | None = None
    declared_by_user: bool = False
    # Whether it holds the counts of a word list, which take no unit and may not be missing.
    is_count: bool = False
    # Whether its format gives each text just as it is to be counted.
    is_final: bool = False
    # The types that the files store it in, with "" for a file of text.
    stored_types: frozenset[str] = frozenset()
    holds_lists: bool = False
    # Whether a cell may hold several values side by side, as a log's 80,443 or 500 123 does.
    joins_values: bool = False
    # If its files have several formats, of which one stores it as dates or as booleans.
    spelled_as: Category | None = None
    # Whether one file may write its whole numbers as 7.0, and another as 7.
    may_mix_floats: bool = False
    # Why no query can read it, if so.
    unreadable: str = ""
    # From --dates: dmy, mdy or ymd.
    date_order: str | None = None
    # From --type COL=date:FORMAT.
    date_format: str = ""
    profile: Profile | None = None
    settled: bool = False

    def type_for(self, form: Form, use: Use = Use.QUERY) -> ValueType:
        """Choose the type that reads the column in this form, for this use.

        It raises Trouble if only a census can tell, and BadValueError if no type can read it.
        """
        is_exported = use in (Use.EXPORT, Use.TEXT_EXPORT)
        if use is Use.CELL:
            return TextType(is_final=True)
        if form is Form.TYPED and (is_exported or use is Use.SHOWN) and self.is_mixed:
            return TextType(notice=self._notice_of_mix, verbatim=is_exported)
        found = self._sound_type(form, Use.QUERY if use is Use.SHOWN else use)
        if isinstance(found, TextType):
            spelled_as = Category.DATE if use is Use.DATE_KEY else self.spelled_as
            text = replace(found, verbatim=is_exported, is_final=self.is_final)
            text = self._with_floats_matched(replace(text, spelled_as=spelled_as))
            return text if is_exported else self._matched_by_value(text)
        compares_codes = form is Form.NUMBER and "code" in (self.profile or {})
        found = replace(
            found,
            plain=use is Use.TEXT_EXPORT,
            lenient=use is Use.EQUALITY,
            may_be_text=(form is Form.TYPED or compares_codes) and not self.declared,
        )
        return self._with_floats_matched(found) if isinstance(found, NumberType) else found

    def is_guessed(self, form: Form) -> bool:
        """Tell whether its type in this form depends on values that no census has seen."""
        form = self._form_to_order_by if form is Form.ORDERED else form
        return not self.settled and not self.unreadable and not self._type_without_profile(form)

    def require_census(self, form: Form = Form.TYPED) -> None:
        """Make the reader take a census, if the type in this form is still a guess.

        Call it before a decision that rests on the type, and that no scan will put to the test.
        """
        if self.is_guessed(form):
            raise self._census_needed

    @property
    def stored_type(self) -> str:
        """Return the SQL type that all files store it in, or "" if they differ or hold text."""
        return min(self.stored_types) if len(self.stored_types) == 1 else ""

    @property
    def holds_dates(self) -> bool:
        if self.declared:
            return self.declared is Form.DATE
        return stored.is_temporal(self.stored_type) or self.is_mostly("date")

    @property
    def likely_type(self) -> Literal["date", "number", "text"]:
        """Name its type by what most of its cells look like, even if they cannot be read."""
        if self.holds_dates:
            return "date"
        is_stored = stored.category_of(self.stored_type) is Category.NUMBER
        is_number = self.declared is Form.NUMBER or self.is_mostly("number") or is_stored
        return "number" if is_number else "text"

    @property
    def has_zones(self) -> bool:
        """Tell whether its times have offsets from UTC, so that each is a definite moment."""
        if self.stored_type == stored.MOMENT:
            return True
        if self.date_format:
            return date_formats.has_offsets(self.date_format)
        return dates.are_moments(self.profile or {})

    def holds_numerals(self, only: bool) -> bool:
        """Tell whether its cells are numbers, even if leading zeros such as 007 make it text.

        With `only`, every filled cell must be a number; otherwise most must.
        """
        profile = self.profile or {}
        has_others = cells_of(profile, "number") < filled_cells(profile)
        has_codes = "code" in profile or "+lookalike" in profile or numbers.has_long_ids(profile)
        if self.declared or has_codes or (only and has_others):
            return False
        self.require_census(Form.NUMBER)
        return self.is_mostly("number")

    @property
    def is_mixed(self) -> bool:
        """Tell whether a census has shown words among the column's numbers or dates.

        An export, or a statement that only shows such a column, keeps it as text and so loses no
        cell. Before a census the answer is no. A word then fails the scan, which leads to one.
        """
        if not self.settled or self._type_without_profile(Form.TYPED) or self.declared:
            return False
        profile = self.profile or {}
        has_words = cells_of(profile, self._usual_category) < filled_cells(profile)
        return has_words and self._inferred_form(profile) is not Form.TEXT

    @property
    def _usual_category(self) -> str:
        return "date" if self.is_mostly("date") else "number"

    @property
    def _notice_of_mix(self) -> str:
        """Say that a mixed column is kept as text, and quote one of its words."""
        usual = self._usual_category
        word = min(
            tally.example
            for category, tally in (self.profile or {}).items()
            if not category.startswith((usual, "+", "missing"))
        )
        return (
            f"{self.name} is kept as text, since not all of it is {usual}s: {word[:60]}; "
            f"--type {shell_word(f'{self.name}={usual}')} makes such cells bad values"
        )

    @property
    def _form_to_order_by(self) -> Form:
        return Form.DATE if self.holds_dates else Form.NUMBER

    def is_mostly(self, category: str) -> bool:
        """Tell whether over half of the filled cells have this category or trait."""
        profile = self.profile or {}
        return 2 * cells_of(profile, category) > filled_cells(profile)

    @property
    def _census_needed(self) -> Trouble:
        """Return the exception that makes the reader take a census and try again."""
        return Trouble(Cause.DOUBTFUL_TYPE, [self.name])

    def _sound_type(self, form: Form, use: Use) -> ValueType:
        """Choose a type that has no problem, or else ask for a census, or stop the run."""
        if self.unreadable:
            raise BadValueError(self.unreadable, self.name)
        form = self._form_to_order_by if form is Form.ORDERED else form
        found = self._type_without_profile(form, use) or self._type_from_profile(form, use)
        # A test of equality fails on no cell, so no scan would prove its guess.
        if found.problem or (use is Use.EQUALITY and found.guessed):
            self.require_census(form)
            raise BadValueError(found.problem, self.name)
        return found

    def _with_floats_matched(self, kind: _TextOrNumber) -> _TextOrNumber:
        """Make 7.0 and 7 one text, if one file writes whole numbers in each way."""
        if not self.may_mix_floats or kind.sql != "VARCHAR":
            return kind
        if not self.settled:
            raise self._census_needed
        return replace(kind, drops_point_zero="+floats" in (self.profile or {}))

    def _matched_by_value(self, text: TextType) -> TextType:
        """Make equal dates or numbers one key, if some file stores the column as those."""
        if text.spelled_as not in (Category.DATE, Category.NUMBER):
            return text
        if self.declared_by_user and self.declared is Form.TEXT:
            return replace(text, spelled_as=None)
        if not self.settled:  # No cell is a bad key, so no scan would prove a guess.
            raise self._census_needed
        if text.spelled_as is Category.NUMBER:
            values = NumberType.for_keys(self.name, self.profile or {})
            if values.problem:
                raise BadValueError(values.problem, self.name)
            return replace(text, values=values)
        days = self.type_for(Form.DATE, Use.TEXT_EXPORT) if self.holds_dates else None
        return replace(text, values=days)

    def _type_without_profile(self, form: Form, use: Use = Use.QUERY) -> ValueType | None:
        """Return the type if a declaration or the files' own types decide it, and else None."""
        if form is Form.TYPED and self.declared:
            form = self.declared
        if form in (Form.NUMBER, Form.SUMMABLE):
            if self.joins_values:
                return NumberType(
                    problem=_SEVERAL_VALUES.format(self.name, in_expression(self.name))
                )
            return NumberType.stored_as(self.stored_type)
        if form is Form.TEXT or (form is Form.TYPED and self.joins_values):
            return TextType()
        clock_time = _is_clock_time(form, use)
        if stored.is_temporal(self.stored_type):
            return StoredType(name=self.stored_type, clock_time=clock_time)
        if self.date_format:
            return date_formats.type_for(self.name, self.date_format, clock_time)
        if self.stored_type and form is Form.TYPED:
            has_nan = use is Use.EXPRESSION and self.stored_type in stored.FLOATING
            return (FloatWithoutNan if has_nan else StoredType)(name=self.stored_type)
        return None

    def _type_from_profile(self, form: Form, use: Use) -> ValueType:
        """Choose the type from the cells that a sample or a census has seen."""
        if (profile := self.profile) is None:
            raise self._census_needed
        guessed, asked = not self.settled, form is not Form.TYPED or bool(self.declared)
        if form is Form.TYPED:
            form = self.declared or self._inferred_form(profile)
        if form in (Form.NUMBER, Form.SUMMABLE):
            number = NumberType.of(self.name, profile, guessed, inferred=not asked)
            if self.is_count:  # 5% and $5 are no counts.
                return replace(number, is_count=True, units=(), notice="")
            if form is Form.SUMMABLE and not number.problem:
                return number.for_sums(self.name, profile.get("number", Tally()).magnitude)
            return number
        if form in (Form.DATE, Form.CLOCK):
            date = DateType.of(self.name, profile, guessed, self.date_order, asked)
            if _is_clock_time(form, use):
                return replace(date, clock_time=True)
            date = date.noting_lost_zones(self.name)
            return date if use is Use.TEXT_EXPORT else date.as_moments(self.name, profile)
        if profile:
            return _guessed_text(profile) if guessed else self._settled_text(profile)
        # No cell was filled. DuckDB computes a function of an empty column without reading it, so
        # a scan would not notice if that were a wrong guess.
        is_computed = use in (Use.QUERY, Use.EXPRESSION)
        return EmptyType(guessed=guessed, problem=_NOT_YET if guessed and is_computed else "")

    def _inferred_form(self, profile: Profile) -> Form:
        """Choose a date or a number if most of the filled cells are one, and else text.

        One code, such as 007 or A12, makes text of numbers that have no unit.
        """
        # The likes of 1.2.24 may be versions, so they count as dates only under --dates.
        short = 0 if self.date_order else profile.get("+short", Tally()).cells
        if 2 * (cells_of(profile, "date") - short) > filled_cells(profile):
            return Form.DATE
        has_codes = "code" in profile or short or numbers.has_codes(profile)
        has_ids = has_codes or numbers.has_long_ids(profile)
        if self.is_mostly("number") and (numbers.units_in(profile) or not has_ids):
            return Form.NUMBER
        return Form.TEXT

    def _settled_text(self, profile: Profile) -> TextType:
        """Return the text type, with a problem if the cells may as well be dates, as 01.02.24."""
        has_codes = "code" in profile or numbers.has_codes(profile)
        if self.is_mostly("+short but padded") and not has_codes:
            short = profile["+short but padded"]
            return TextType(
                problem=f"{short.file}: {self.name} holds values such as {short.example}, which "
                "may be dates or codes.\n"
                f"Say which: --type {shell_word(f'{self.name}=date')} or "
                f"--type {shell_word(f'{self.name}=text')}"
            )
        return TextType()


def _is_clock_time(form: Form, use: Use) -> bool:
    """Tell whether times are wanted as the clock showed them, whatever their zone."""
    return form is Form.CLOCK or use is Use.EXPRESSION


def _guessed_text(profile: Profile) -> TextType:
    """Return a text type for a sample, which fails on any cell that is a number or a date.

    Such cells might outnumber the words in the whole column, which only a census can tell. If the
    sample has a code, bare numbers are allowed, since they would be text anyway.
    """
    has_codes = "code" in profile or "+code" in profile
    has_amounts = numbers.units_in(profile) if has_codes else cells_of(profile, "number")
    rival_amounts = amounts.with_a_unit() if has_codes else amounts.any_amount()
    return TextType(
        guessed=True,
        problem=_NOT_YET if has_amounts or cells_of(profile, "date") else "",
        rivals=f"{rival_amounts}|{dates.ANY_DATE}",
        has_codes=has_codes,
    )
