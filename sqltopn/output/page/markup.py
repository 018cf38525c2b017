"""The small pieces of a page."""

from functools import lru_cache
from html import escape

from sqltopn.output.document import NULL, Paragraph
from sqltopn.output.scales import Scale
from sqltopn.output.text import safe_lines


def text(content: str | None) -> str:
    """Make any text safe to show. Control characters are spelled out, as on a terminal."""
    return (
        tag("span", NULL, "null") if content is None else escape(safe_lines(content), quote=False)
    )


def tag(name: str, inner: str, classes: str = "") -> str:
    """Make an element. `inner` must be markup already."""
    opening = f'{name} class="{classes}"' if classes else name
    return f"<{opening}>{inner}</{name}>"


def paragraph(block: Paragraph) -> str:
    """Show a paragraph or a heading. Its subject stands out by having the other weight."""
    if not block.text:
        return ""
    inner = text(block.text)
    if block.subject:
        inner = f"{tag('span', text(block.subject), 'subject')} {inner}"
    name = {"title": "h1", "heading": "h2", "command": "pre"}.get(block.style, "p")
    return tag(name, inner, block.style) + "\n"


@lru_cache(maxsize=1024)  # In a long ranking, most rows have the value of the one before.
def bar(length: float, scale: Scale, kind: str = "") -> str:
    """Draw a bar from the scale's zero. With no length it is unseen, but keeps its place."""
    left, right = sorted([scale.place(0), scale.place(length)])
    style = f"width:{right - left:.2%}" + (f";margin-left:{left:.2%}" if left else "")
    classes = f"bar {kind or ('negative' if length < 0 else '')}".strip()
    return f'<span class="{classes}" style="{style if length else "visibility:hidden"}"></span>'


def legend(meanings: dict[str, str]) -> str:
    """Say what the bars of each kind stand for."""
    items = (
        tag("span", tag("span", "", f"swatch {kind}") + text(meaning))
        for kind, meaning in meanings.items()
    )
    return tag("p", " ".join(items), "legend") + "\n"
