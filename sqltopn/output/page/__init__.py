"""Render a document as HTML: a page of its own, or a part of a notebook.

All text goes through `markup.text`, so that it cannot become markup.
"""

from collections.abc import Iterator
from importlib import resources
from string import Template

from sqltopn.model.numbers import plural
from sqltopn.output import tradeoff
from sqltopn.output.document import (
    Block,
    Card,
    CardLine,
    Cards,
    Document,
    Paragraph,
    Plot,
    Table,
    paragraphs,
)
from sqltopn.output.documents import AnyResult, document_of
from sqltopn.output.page.markup import bar, legend, paragraph, tag, text
from sqltopn.output.page.tables import table_chunks
from sqltopn.output.scales import BLUE, GREY, RED, Scale, length_of, scale_of

# In characters: the most of a card's label.
_LONGEST_LABEL = 120
_BARS_OF_FAULTS = {"counted": "counted", "lost": "lost on the way", "previous": "not a true leader"}


def whole_page(document: Document) -> Iterator[str]:
    """Yield a page that needs nothing else, in chunks."""
    head = Template(_read("head.html")).substitute(title=text(document.name), style=_style())
    body = _body(document)
    yield head + next(body)  # A query that fails at once then prints nothing.
    yield from body
    yield "</main>\n</body>\n</html>\n"


def notebook_cell(result: AnyResult, left_out: int = 0) -> str:
    """Show a result in a notebook. Its style reaches no further, and suits any theme."""
    body = "".join(_body(document_of(result, for_page=True)))
    if left_out:
        body += paragraph(Paragraph(f"{plural(left_out, 'more row')} not shown here.", "quiet"))
    # Without the last two classes, a notebook would typeset $...$ as mathematics.
    classes = "sqltopn tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">\n<style>\n{_style()}</style>\n{body}</div>\n'


def _style() -> str:
    return Template(_read("result.css")).substitute(blue=BLUE, red=RED, grey=GREY)


def _read(name: str) -> str:
    return (resources.files(__name__) / name).read_text(encoding="utf-8")


def _body(document: Document) -> Iterator[str]:
    if document.header:
        yield tag("header", "".join(map(paragraph, document.header))) + "\n"
    for section in document.sections:
        for block in section:
            yield from _chunks(block)
    if document.footer:
        yield tag("footer", "".join(map(paragraph, paragraphs(document.footer)))) + "\n"


def _chunks(block: Block) -> Iterator[str]:
    match block:
        case Table():
            yield from table_chunks(block)
        case Paragraph():
            yield paragraph(block)
        case Cards(cards, layout):
            if any(line.fault for card in cards for line in card.lines):
                yield legend(_BARS_OF_FAULTS)
            yield (
                tag("div", "\n".join(_card(card, block) for card in cards), f"cards {layout}")
                + "\n"
            )
        case Plot():
            yield _plot(block)


def _card(card: Card, cards: Cards) -> str:
    """Show one of some cards. It has a scale of its own, so that huge values dwarf no other's."""
    values = [value for line in card.lines for value in (line.value, line.beside)]
    scale = scale_of([cards.full_bar, *values]) if cards.has_bars else None
    badge = tag("span", card.kind, f"kind is-{card.kind}") if card.kind else ""
    lines = "".join(_card_line(line, scale) for line in card.lines)
    parts = [
        tag("h2", tag("bdi", text(card.title)) + badge),
        paragraph(Paragraph(card.summary)),
        paragraph(Paragraph(" to ".join(card.ends))),
        paragraph(Paragraph(card.detail, "quiet")),
        tag("ol", lines) if lines else "",
        paragraph(Paragraph(card.note, "note")),
    ]
    return tag("section", "".join(parts), "card")


def _card_line(line: CardLine, scale: Scale | None) -> str:
    """Show a label and its value, with the bar beneath so that it has the card's whole width."""
    is_long = len(line.label) > _LONGEST_LABEL
    # The element bdi keeps a text's direction of writing from its neighbours.
    label = tag("bdi", text(line.label[: _LONGEST_LABEL - 1] + "…" if is_long else line.label))
    if line.fault:
        label += " " + tag("span", line.fault, "fault")
    if line.true_text:
        label += " " + tag("small", f"really {text(line.true_text)}")
    cells = tag("span", str(line.rank or ""), "rank") + tag("span", label, "label")
    cells += tag("span", text(line.text), "value")
    return tag("li", cells + (tag("span", _bars(line, scale), "track") if scale else "")) + "\n"


def _bars(line: CardLine, scale: Scale) -> str:
    """Draw what was counted and, after it, the rest of the true value."""
    length, true_length = length_of(line.value), length_of(line.beside)
    if true_length and not length:
        return bar(true_length, scale, "lost")
    counted = bar(length, scale, "intruding" if line.fault == "intruding" else "")
    if true_length > length > 0:
        return counted + bar(true_length - length, Scale(0, scale.span), "lost")
    return counted


def _plot(plot: Plot) -> str:
    """Draw the plot as SVG, in the colour of the text around it."""
    shapes = []
    for points, colour, width in plot.lines:
        # A first step of no length makes a single point show.
        path = "M " + " L ".join(f"{x:.1f},{y:.1f}" for x, y in [points[0], *points])
        style = f'fill="none" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"'
        shapes.append(f'<path d="{path}" {style}/>')
    for label in plot.labels:
        anchor = {"left": "start", "center": "middle", "right": "end"}[label.align]
        style = 'font-weight="600"' if label.is_bold else 'opacity=".72"'
        place = f'x="{label.x:.1f}" y="{label.y:.1f}" dy=".35em" text-anchor="{anchor}"'
        shapes.append(f"<text {place} {style}>{text(label.text)}</text>")
    return (
        f'<div class="scroll"><svg viewBox="0 0 {tradeoff.WIDTH} {plot.height}" role="img" '
        f'aria-label="{tradeoff.TITLE}" font-size="{tradeoff.TEXT_SIZE}" fill="currentColor" '
        'style="min-width:30rem;max-width:50rem">\n' + "\n".join(shapes) + "</svg></div>\n"
    )
