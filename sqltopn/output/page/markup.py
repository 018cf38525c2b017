"""The pieces of a page. All text goes through `text`, so that it cannot become markup."""

from collections.abc import Iterable, Sequence
from html import escape

from sqltopn.output.grid import NULL
from sqltopn.output.scales import Scale
from sqltopn.output.text import safe_lines

MISSING = f'<span class="null">{NULL}</span>'
TABLE_END = "</tbody></table></div>\n"


def text(content: str | None) -> str:
    """Control characters are spelled out, as on a terminal."""
    return MISSING if content is None else escape(safe_lines(content), quote=False)


def texts(contents: Sequence[str | None]) -> Iterable[str]:
    """The same for many, which mostly need no change."""
    present = [content for content in contents if content is not None]
    whole = "".join(present)
    return (
        present if len(present) == len(contents) and text(whole) == whole else map(text, contents)
    )


def tag(name: str, inner: str, classes: str = "") -> str:
    """`inner` is markup already."""
    opening = f'{name} class="{classes}"' if classes else name
    return f"<{opening}>{inner}</{name}>"


def extra_cell(name: str, inner: str, classes: str) -> str:
    """On a phone it leaves its column, so it carries the column's name."""
    return f'<td class="{classes} extra" data-name="{escape(safe_lines(name))}">{inner}</td>'


def paragraphs(texts: Iterable[str], classes: str = "") -> str:
    return "".join(tag("p", text(content), classes) + "\n" for content in texts if content)


def table_start(headings: Iterable[str], classes: str = "", widths: str = "") -> str:
    """`headings` are th elements."""
    box = f"scroll {classes}".strip()
    return (
        f'<div class="{box}"><table>{widths}\n<thead><tr>{"".join(headings)}</tr></thead><tbody>\n'
    )


def bar(length: float, scale: Scale, classes: str = "") -> str:
    """It starts at the scale's zero. With no length it is unseen, but keeps its place."""
    left, right = sorted([scale.place(0), scale.place(length)])
    style = f"width:{right - left:.2%}" + (f";margin-left:{left:.2%}" if left else "")
    names = f"bar {classes or ('negative' if length < 0 else '')}".strip()
    return f'<span class="{names}" style="{style if length else "visibility:hidden"}"></span>'


def legend(meanings: dict[str, str]) -> str:
    """What the bars of each class stand for."""
    items = (
        tag("span", tag("span", "", f"swatch {name}") + text(meaning))
        for name, meaning in meanings.items()
    )
    return tag("p", " ".join(items), "legend") + "\n"
