"""Show results in a terminal."""

from sqltopn.model.look import LookResult
from sqltopn.output.looks import look_lines
from sqltopn.output.text import Screen


def plain_text(look: LookResult) -> str:
    """Return the text that the command would write to a pipe."""
    return "\n".join(look_lines(look, Screen()))
