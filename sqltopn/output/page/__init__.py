"""Results as HTML: a page of their own, or a part of a notebook."""

from collections.abc import Iterator
from importlib import resources
from string import Template

from sqltopn.model.jobs import ComparisonResult
from sqltopn.model.look import LookResult
from sqltopn.model.numbers import plural
from sqltopn.model.results import Ranking, Rows
from sqltopn.output import captions
from sqltopn.output.page.comparison import comparison_html
from sqltopn.output.page.look import look_html
from sqltopn.output.page.markup import paragraphs, text
from sqltopn.output.page.ranking import ranking_html
from sqltopn.output.page.rows import rows_html
from sqltopn.output.scales import BLUE, GREY, RED


def whole_page(result: Rows | Ranking | ComparisonResult | LookResult, name: str) -> Iterator[str]:
    """`name` is the title of rows, which answer no question that we could put into words."""
    if isinstance(result, LookResult):
        title = f"A look at {result.name}"
    else:
        title = name if isinstance(result, Rows) else captions.title(result.question)
    head = Template(_read("head.html")).substitute(title=text(title), style=_style())
    body = _body(result)
    yield head + next(body)  # A query that fails at once then prints nothing.
    yield from body
    yield "</main>\n</body>\n</html>\n"


def notebook_cell(result: Rows | Ranking | ComparisonResult | LookResult, left_out: int = 0) -> str:
    """The style reaches no further than this result, and takes the notebook's colours."""
    more = [f"{plural(left_out, 'more row')} not shown here."] if left_out else []
    # Without the last two classes, a notebook would typeset $...$ as mathematics.
    return (
        f'<div class="sqltopn tex2jax_ignore mathjax_ignore">\n<style>\n{_style()}</style>\n'
        f"{''.join(_body(result))}{paragraphs(more, 'quiet')}</div>\n"
    )


def _body(result: Rows | Ranking | ComparisonResult | LookResult) -> Iterator[str]:
    if isinstance(result, Rows):
        return rows_html(result)
    if isinstance(result, LookResult):
        return look_html(result)
    return ranking_html(result) if isinstance(result, Ranking) else comparison_html(result)


def _style() -> str:
    return Template(_read("result.css")).substitute(blue=BLUE, red=RED, grey=GREY)


def _read(name: str) -> str:
    return (resources.files(__name__) / name).read_text(encoding="utf-8")
