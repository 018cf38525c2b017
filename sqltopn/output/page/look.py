"""A look as a card for each column."""

from collections.abc import Iterator

from sqltopn.model.look import ColumnLook, LookResult, TableLook
from sqltopn.model.numbers import percent
from sqltopn.output import look_words as words
from sqltopn.output.page.markup import bar, paragraphs, tag, text
from sqltopn.output.scales import Scale

_LONGEST_VALUE, _LONGEST_END = 120, 40


def look_html(look: LookResult) -> Iterator[str]:
    facts = paragraphs([*words.reading(look), *words.summary(look)], "quiet")
    heading = tag("h1", text(look.name)) + "\n" + paragraphs([words.size(look)], "size")
    yield tag("header", heading + facts + paragraphs(words.notes(look), "note")) + "\n"
    cards = [*map(_table, look.tables), *(_column(c, look.rows_matched) for c in look.columns)]
    sections = [tag("div", "\n".join(cards), "cards") + "\n", _suggestions(look)]
    # Below many cards, nobody would find the suggestions.
    yield from reversed(sections) if len(cards) > words.MANY_COLUMNS else sections


def _suggestions(look: LookResult) -> str:
    items = "".join(
        paragraphs([purpose], "quiet") + tag("pre", text(command)) + "\n"
        for purpose, command in look.suggestions
    )
    return items and tag("section", tag("h2", text(words.invitation(look))) + items, "next") + "\n"


def _table(table: TableLook) -> str:
    facts = paragraphs([words.table_size(table)]) + paragraphs([", ".join(table.columns)], "quiet")
    return _card(table.name, "", _note(table.note) or facts)


def _column(column: ColumnLook, rows: int) -> str:
    ends, values = words.spelled(column)
    missing = f"{words.count(column.missing)} missing"
    missing += f" ({percent(column.missing / rows)})" if column.missing else ""
    facts = paragraphs([f"{words.count(column.distinct)} distinct, {missing}"])
    span = tag("small", " to ").join(tag("bdi", text(_cut(end, _LONGEST_END))) for end in ends)
    facts += (span and tag("p", span)) + paragraphs([column.notation], "quiet")
    common = "".join(
        tag(
            "li",
            tag("bdi", text(_cut(value, _LONGEST_VALUE)))
            + tag("span", words.count(count), "count")
            + tag("span", bar(count, Scale(0, rows)), "whole"),
        )
        for value, (_, count) in zip(values, column.top, strict=True)
    )
    badge = tag("span", column.type, f"type is-{column.type}")
    return _card(column.name, badge, facts + (common and tag("ol", common)) + _note(column.note))


def _card(name: str, badge: str, inner: str) -> str:
    return tag("section", tag("h2", tag("bdi", text(name)) + badge) + inner, "card")


def _note(note: str) -> str:
    return paragraphs([note], "note")


def _cut(value: str, length: int) -> str:
    return value if len(value) <= length else value[: length - 1] + "…"
